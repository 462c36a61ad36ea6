// The median of each WINDOW x WINDOW neighbourhood of a slice, edges clamped. An item makes a tile
// of outputs with the generated network, which comes before this file. With PACKED it makes two
// tiles, one above the other, in the 16-bit halves of its registers. With IMAGES the slices lie one
// below the other in a 2D image.
#include "volume.h"

#define RADIUS (WINDOW / 2)
#define SIDE_VECTORS ((RADIUS + TILE_WIDTH - 1) / TILE_WIDTH)
#define MARGIN (SIDE_VECTORS * TILE_WIDTH)
#define ROWS (TILE_HEIGHT + 2 * RADIUS)
#define COLUMNS (TILE_WIDTH + 2 * MARGIN)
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
#define P(n, row, column) value_t v##n = patch[row][column + MARGIN - RADIUS];
#define L(n, a, b) value_t v##n = LESSER(v##a, v##b);
#define H(n, a, b) value_t v##n = GREATER(v##a, v##b);
#define X(low, high, a, b) L(low, a, b) H(high, a, b)
#define O(n, row, column) medians[row][column] = v##n;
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

kernel void median(STORAGE, VOLUME_PARAMETERS, uint one, uint minus_one) {
  const int tile = get_global_id(0), x = tile * TILE_WIDTH;
  const int y = first_row + (int)get_global_id(1) * TILE_HEIGHT * TILES;
  if (x >= width || y >= height) return;

  value_t patch[ROWS][COLUMNS];
#ifdef IMAGES
  UNROLLED for (int row = 0; row < ROWS; ++row) {
    UNROLLED for (int column = MARGIN - RADIUS; column < COLUMNS - MARGIN + RADIUS; ++column) {
      patch[row][column] =
          READ_PIXEL(min(x + column - MARGIN, width - 1), clamp(y + row - RADIUS, 0, height - 1));
    }
  }
#else
  const uint row_vectors = (uint)pitch / TILE_WIDTH;
  global const vector_t* top = (global const vector_t*)(input + SLICE_START) + tile;
  span_t spans[ROWS + (TILES - 1) * TILE_HEIGHT][2 * SIDE_VECTORS + 1];
  UNROLLED for (int row = 0; row < ROWS + (TILES - 1) * TILE_HEIGHT; ++row) {
    global const vector_t* middle =
        top + (uint)clamp(y + row - RADIUS, 0, height - 1) * row_vectors;
    UNROLLED for (int step = -SIDE_VECTORS; step <= SIDE_VECTORS; ++step) {
      if (step == 0 || (uint)(tile + step) < row_vectors)
        spans[row][step + SIDE_VECTORS].vector = middle[step];
    }
  }
  UNROLLED for (int row = 0; row < ROWS; ++row) {
    UNROLLED for (int column = 0; column < COLUMNS; ++column) {
      patch[row][column] =
          PICK(spans[row][column / TILE_WIDTH],
               spans[row + (TILES - 1) * TILE_HEIGHT][column / TILE_WIDTH], column % TILE_WIDTH);
    }
  }
  if (x < RADIUS || x + TILE_WIDTH + RADIUS > width) {
    // Beyond an edge, each column repeats its inner neighbour.
    UNROLLED for (int column = MARGIN - 1; column >= MARGIN - RADIUS; --column) {
      if (x + column - MARGIN >= 0) continue;
      UNROLLED for (int row = 0; row < ROWS; ++row) patch[row][column] = patch[row][column + 1];
    }
    UNROLLED for (int column = MARGIN + 1; column < COLUMNS - MARGIN + RADIUS; ++column) {
      if (x + column - MARGIN < width) continue;
      UNROLLED for (int row = 0; row < ROWS; ++row) patch[row][column] = patch[row][column - 1];
    }
  }
#endif

  value_t medians[TILE_HEIGHT][TILE_WIDTH];
  NETWORK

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
