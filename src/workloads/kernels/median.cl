// The median of each WINDOW x WINDOW neighbourhood of a slice, edges clamped. An item makes a tile
// of outputs with the generated networks, which come before this file: it sorts its own columns,
// takes its neighbours' from local memory, and merges them. With PACKED it makes two tiles, one
// above the other, in the 16-bit halves of its registers. With IMAGES the slices lie one below the
// other in a 2D image.
#include "volume.h"

#define RADIUS (WINDOW / 2)
#define ROWS (TILE_HEIGHT + 2 * RADIUS)
#define COLUMNS (TILE_WIDTH + 2 * RADIUS)
#define UNROLLED _Pragma("unroll")

#define PASTE(a, b) a##b
#define VECTOR_OF(type, count) PASTE(type, count)
typedef VECTOR_OF(PIXEL, TILE_WIDTH) vector_t;
typedef union {
  vector_t vector;
  PIXEL pixels[TILE_WIDTH];
} span_t;

#ifdef FLOATS
typedef float value_t;
#define FROM_BITS as_float
#else
typedef uint value_t;
#define FROM_BITS
#endif

#ifdef PACKED
#define ON_HALVES(name, instruction)                                      \
  static inline uint name(uint a, uint b) {                               \
    __asm__(instruction ".u16x2 %0, %1, %2;" : "=r"(a) : "r"(a), "r"(b)); \
    return a;                                                             \
  }
ON_HALVES(LESSER, "min")
ON_HALVES(GREATER, "max")
#elif defined(PTX) && defined(FLOATS)
// One instruction here. On CPUs, their care for NaNs makes the compiler take minutes.
#define LESSER fmin
#define GREATER fmax
#else
#define LESSER min
#define GREATER max
#endif

#ifdef PACKED
#define TILES 2
#else
#define TILES 1
#endif

// The steps of a network: a pixel, the lesser, the greater, both, both by way of their sum, an
// output.
// Not const: clang would try to fold each value through all those before it, for many seconds.
#define P(n, from) value_t v##n = from;
#define L(n, a, b) value_t v##n = LESSER(v##a, v##b);
#define H(n, a, b) value_t v##n = GREATER(v##a, v##b);
#define X(low, high, a, b) L(low, a, b) H(high, a, b)
#define O(n, to) to = v##n;
#ifdef PTX
// The factors are kernel arguments, or the compiler would turn the products back into additions,
// which use the pipe that the comparisons are waiting for.
static inline uint multiply_add(uint a, uint b, uint c) {
  __asm__("mad.lo.u32 %0, %1, %2, %3;" : "=r"(a) : "r"(a), "r"(b), "r"(c));
  return a;
}
#define S(low, high, a, b)     \
  L(low, a, b)                 \
  value_t v##high = FROM_BITS( \
      multiply_add(as_uint(v##low), minus_one, multiply_add(as_uint(v##a), one, as_uint(v##b))));
#else
#define S X
#endif

#ifdef IMAGES
#define STORAGE read_only image2d_t input, write_only image2d_t output
constant sampler_t kClamped =
    CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
#ifdef FLOATS
#define READ_PIXEL(x, y) read_imagef(input, kClamped, (int2)(x, SLICE * height + y)).s0
#define WRITE_PIXEL(x, y, value) \
  write_imagef(output, (int2)(x, SLICE * height + y), (float4)(value))
#else
#define READ_PIXEL(x, y) read_imageui(input, kClamped, (int2)(x, SLICE * height + y)).s0
#define WRITE_PIXEL(x, y, value) \
  write_imageui(output, (int2)(x, SLICE * height + y), (uint4)(value))
#endif
#else
#define STORAGE global const PIXEL *restrict input, global PIXEL *restrict output
#endif

#ifdef PACKED
/// Pixel `i` of two vectors, in one instruction. A byte fills its half, which keeps order.
static inline uint pick_pixels(vector_t upper, vector_t lower, int i) {
#if PIXEL_BYTES == 2
  const uint a = i < 2 ? as_uint2(upper).x : as_uint2(upper).y,
             b = i < 2 ? as_uint2(lower).x : as_uint2(lower).y;
#else
  const uint a = as_uint(upper), b = as_uint(lower);
#endif
  uint both;
  __asm__("prmt.b32 %0, %1, %2, %3;"
          : "=r"(both)
          : "r"(a), "r"(b),
            "r"(PIXEL_BYTES == 1 ? 0x4400 + 0x1111 * i : 0x5410 + 0x2222 * (i % 2)));
  return both;
}
#define PICK(upper, lower, i) pick_pixels(upper.vector, lower.vector, i)
#else
#define PICK(upper, lower, i) upper.pixels[i]
#endif

// A group of at most GROUP_SIZE items takes a run of tiles, which goes on from row to row. The HALO
// items at each end only sort columns for the others.
kernel void median(STORAGE, VOLUME_PARAMETERS, uint one, uint minus_one) {
  const int item = get_local_id(0), items = get_local_size(0);
  const uint row_vectors = (uint)pitch / TILE_WIDTH;
  const uint number = max((int)get_group_id(0) * (items - 2 * HALO) + item - HALO, 0);
  const int tile = number % row_vectors, x = tile * TILE_WIDTH;
  const int y = first_row + number / row_vectors * TILE_HEIGHT * TILES;

  value_t own[ROWS][TILE_WIDTH];
#ifdef IMAGES
  UNROLLED for (int row = 0; row < ROWS; ++row) {
    UNROLLED for (int i = 0; i < TILE_WIDTH; ++i) {
      own[row][i] = READ_PIXEL(x + i, clamp(y + row - RADIUS, 0, height - 1));
    }
  }
#else
  global const vector_t* top = (global const vector_t*)(input + SLICE_START) + tile;
#define SPAN(row) {top[(uint)clamp(y + row - RADIUS, 0, height - 1) * row_vectors]}
  UNROLLED for (int row = 0; row < ROWS; ++row) {
    const span_t upper = SPAN(row), lower = SPAN(row + (TILES - 1) * TILE_HEIGHT);
    UNROLLED for (int i = 0; i < TILE_WIDTH; ++i) own[row][i] = PICK(upper, lower, i);
  }
#endif
  { SORT_COLUMNS; }

  // Neighbouring items use neighbouring banks.
  local value_t sorted[ROWS][TILE_WIDTH][GROUP_SIZE];
  UNROLLED for (int row = 0; row < ROWS; ++row) {
    UNROLLED for (int i = 0; i < TILE_WIDTH; ++i) sorted[row][i][item] = own[row][i];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (item < HALO || item >= items - HALO || x >= width || y >= height) return;

  value_t patch[ROWS][COLUMNS];
  UNROLLED for (int column = 0; column < COLUMNS; ++column) {
    const int step = column - RADIUS;
    const uint at = item * TILE_WIDTH + (step < 0 ? max(step, -x) : min(step, width - 1 - x));
    UNROLLED for (int row = 0; row < ROWS; ++row) {
      patch[row][column] = step == 0 ? own[row][0] : sorted[row][at % TILE_WIDTH][at / TILE_WIDTH];
    }
  }
  value_t medians[TILE_HEIGHT][TILE_WIDTH];
  FIND_MEDIANS

  UNROLLED for (int row = 0; row < TILE_HEIGHT * TILES; ++row) {
    span_t span;
    UNROLLED for (int i = 0; i < TILE_WIDTH; ++i) {
#ifdef PACKED
      span.pixels[i] = medians[row % TILE_HEIGHT][i] >> (row / TILE_HEIGHT * 16);
#else
      span.pixels[i] = medians[row][i];
#endif
#ifdef IMAGES
      if (x + i < width && y + row < height) WRITE_PIXEL(x + i, y + row, span.pixels[i]);
#endif
    }
#ifndef IMAGES
    if (y + row < height)
      ((global vector_t*)(output + SLICE_START))[(uint)(y + row) * row_vectors + tile] =
          span.vector;
#endif
  }
}
