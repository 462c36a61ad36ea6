// A volume is slices of `height` rows of `pitch` pixels, of which the first `width` count. Each
// launch covers a band: the slices from `first_slice` on, and in each the rows from `first_row` on.
// PIXEL_BYTES is 4 for float, 2 for ushort and 1 for uchar. With KEYS, 4 is for uint.
#ifdef KEYS
#define PIXEL uint
#elif PIXEL_BYTES == 4
#define PIXEL float
#define FLOATS
#elif PIXEL_BYTES == 2
#define PIXEL ushort
#else
#define PIXEL uchar
#endif

#define VOLUME_PARAMETERS int width, int height, int pitch, int first_slice, int first_row
#define SLICE (first_slice + (int)get_global_id(2))
#define SLICE_START ((ulong)SLICE * (uint)height * (uint)pitch)
