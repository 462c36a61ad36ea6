// Makes random volumes, and checks a median by counting ranks, which shares nothing with the
// networks.
#include "formulas.h"
#include "tally.h"
#include "volume.h"

kernel void randomize(global PIXEL* volume, VOLUME_PARAMETERS, ulong first_position, uint key) {
  const int x = get_global_id(0), y = first_row + (int)get_global_id(1);
  if (x >= pitch || y >= height) return;
  const ulong position = SLICE_START + (uint)y * (uint)pitch + x;
  const uint bits = random_pixel(first_position + position, key, PIXEL_BYTES);
#ifdef FLOATS
  volume[position] = as_float(bits);
#else
  volume[position] = bits;
#endif
}

kernel void check_ranks(global const PIXEL* restrict input, global const PIXEL* restrict output,
                        VOLUME_PARAMETERS, int window, global uint* tally) {
  const int x = get_global_id(0), y = first_row + (int)get_global_id(1), radius = window / 2;
  uint matched = 0;
  if (x < width && y < height) {
    const ulong position = SLICE_START + (uint)y * (uint)pitch + x;
    const PIXEL median = output[position];
    int below = 0, not_above = 0;
    for (int row = y - radius; row <= y + radius; ++row) {
      global const PIXEL* line =
          input + SLICE_START + (uint)clamp(row, 0, height - 1) * (uint)pitch;
      for (int column = x - radius; column <= x + radius; ++column) {
        const PIXEL value = line[clamp(column, 0, width - 1)];
        below += value < median;
        not_above += value <= median;
      }
    }
    matched = below <= window * window / 2 && not_above > window * window / 2;
#ifdef FLOATS
    if (!matched) record_mismatch(tally, position, as_uint(median));
#else
    if (!matched) record_mismatch(tally, position, median);
#endif
  }
  ADD_TO_TALLY(tally, matched);
}

kernel void checksum(global const uint* words, ulong count, global uint* sums) {
  uint sum = 0;
  for (ulong i = get_global_id(0); i < count; i += get_global_size(0))
    sum += random_word(i, words[i]);
  ADD_TO_TALLY(sums, sum);
}
