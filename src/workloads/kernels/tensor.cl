// Matrix products on NVIDIA's tensor cores, with `wgmma` if WARPGROUPS is set and `mma.sync`
// otherwise, in the format that a macro such as FORMAT_bf16 names. Each warp adds kTensorTiles
// products of 16 rows by COLUMNS columns to its sums, over and over. Rows and columns are 8 words
// long, so the formats differ only in how many numbers a word holds. The pool has the right-hand
// tiles, which all share, and then two left-hand tiles a problem, all in the order of the
// instructions' fragments.
#include "rounds.h"

#define TILE_WORDS (COLUMNS * 8)

#if defined(FORMAT_fp64)
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double word_t, sum_t;
#define WORD "d"
#define SUM "+d"
// Adding zero makes the two zeros one.
#define FOLD(digest, sum) \
  fold(fold(digest, (uint)as_ulong(sum + 0)), (uint)(as_ulong(sum + 0) >> 32))
#elif defined(FORMAT_int8)
typedef uint word_t, sum_t;
#define WORD "r"
#define SUM "+r"
#define FOLD fold
#else
typedef uint word_t;
typedef float sum_t;
#define WORD "r"
#define SUM "+f"
#define FOLD(digest, sum) fold(digest, as_uint(sum + 0))
#endif

// The depth and the types of an instruction, and wgmma's last operands: add, and no negation or
// transposition. fp8 takes one of its two formats on each side.
#if defined(FORMAT_bf16)
#define TYPES(layout, again) "k16" layout ".f32.bf16.bf16" again(".f32")
#define OPTIONS "1, 1, 1, 0"
#elif defined(FORMAT_fp16)
#define TYPES(layout, again) "k16" layout ".f32.f16.f16" again(".f32")
#define OPTIONS "1, 1, 1, 0"
#elif defined(FORMAT_tf32)
#define TYPES(layout, again) "k8" layout ".f32.tf32.tf32" again(".f32")
#define OPTIONS "1, 1, 1"
#elif defined(FORMAT_fp8)
#define TYPES(layout, again) "k32" layout ".f32.e4m3.e5m2" again(".f32")
#define OPTIONS "1, 1, 1"
#elif defined(FORMAT_int8)
#define TYPES(layout, again) "k32" layout ".s32.s8.s8" again(".s32")
#define OPTIONS "1"
#else
#define TYPES(layout, again) "k8" layout ".f64.f64.f64" again(".f64")
#endif
#define WITH(text) text
#define WITHOUT(text)

typedef struct __attribute__((aligned(16))) {
  word_t word[4];
} fragment_t;

#define SUMS2(i) SUM(sums[i]), SUM(sums[i + 1])
#define SUMS4(i) SUMS2(i), SUMS2(i + 2)
#define LEFT WORD(left.word[0]), WORD(left.word[1]), WORD(left.word[2]), WORD(left.word[3])

#ifdef WARPGROUPS
#define SUMS16(i) SUMS4(i), SUMS4(i + 4), SUMS4(i + 8), SUMS4(i + 12)
#define SUMS64(i) SUMS16(i), SUMS16(i + 16), SUMS16(i + 32), SUMS16(i + 48)

INLINE void multiply(sum_t* sums, fragment_t left, local const uint* right) {
  // No swizzle: 8x8 blocks lie 128 bytes apart along K and 256 along N, counted in units of 16.
  const ulong descriptor = ((ulong)right & 0x3ffff) >> 4 | 8UL << 16 | 16UL << 32;
  __asm__ volatile(
      "wgmma.mma_async.sync.aligned.m64n256" TYPES("", WITHOUT) " {"
      "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18,"
      " %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, "
      "%35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, %49, %50, %51,"
      " %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63, %64, %65, %66, %67, "
      "%68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, %80, %81, %82, %83, %84,"
      " %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95, %96, %97, %98, %99, %100, "
      "%101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111, %112, %113, %114, "
      "%115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127"
      "}, {%128, %129, %130, %131}, %132, " OPTIONS ";"
      : SUMS64(0), SUMS64(64)
      : LEFT, "l"(descriptor));
}
#elif SM == 70
/// Volta multiplies four 8x8 matrices at once, of which each lane holds a row and a column.
INLINE void multiply(sum_t* sums, fragment_t left, const word_t* right) {
  UNROLLED for (int i = 0; i < COLUMNS / 4; i += 2) {
    __asm__ volatile(
        "mma.sync.aligned.m8n8k4.row.col.f32.f16.f16.f32 {%0, %1, %2, %3, %4, %5, %6, %7}, "
        "{%8, %9}, {%10, %11}, {%0, %1, %2, %3, %4, %5, %6, %7};"
        : SUMS4(i / 4 * 8), SUMS4(i / 4 * 8 + 4)
        : "r"(left.word[i % 4]), "r"(left.word[i % 4 + 1]), "r"(right[i]), "r"(right[i + 1]));
  }
}
#elif SM == 75 && defined(FORMAT_fp16)
/// Turing's instruction has half the depth.
INLINE void multiply(sum_t* sums, fragment_t left, const word_t* right) {
  UNROLLED for (int i = 0; i < COLUMNS / 4; ++i) {
    __asm__ volatile(
        "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, "
        "{%0, %1, %2, %3};"
        : SUMS4(i / 2 * 4)
        : "r"(left.word[i % 2 * 2]), "r"(left.word[i % 2 * 2 + 1]), "r"(right[i]));
  }
}
#elif SM == 75 || (SM == 80 && defined(FORMAT_fp64))
#ifdef FORMAT_fp64
#define QUARTER "m8n8k4.row.col.f64.f64.f64.f64"
#else
#define QUARTER "m8n8k16.row.col.s32.s8.s8.s32"
#endif
/// These instructions have half the depth and half the rows.
INLINE void multiply(sum_t* sums, fragment_t left, const word_t* right) {
  UNROLLED for (int i = 0; i < COLUMNS / 2; ++i) {
    __asm__ volatile("mma.sync.aligned." QUARTER " {%0, %1}, {%2}, {%3}, {%0, %1};"
                     : SUMS2(i / 4 * 4 + i % 2 * 2)
                     : WORD(left.word[i % 4]), WORD(right[i / 2]));
  }
}
#else
INLINE void multiply(sum_t* sums, fragment_t left, const word_t* right) {
  UNROLLED for (int i = 0; i < COLUMNS / 8; ++i) {
    __asm__ volatile(
        "mma.sync.aligned.m16n8" TYPES(
            ".row.col", WITH) " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : SUMS4(4 * i)
        : LEFT, WORD(right[2 * i]), WORD(right[2 * i + 1]));
  }
}
#endif

kernel void solve(ROUND_PARAMETERS(word_t)) {
  const uint lane = get_local_id(0) % 32;
#ifdef WARPGROUPS
  local uint right[kTensorTiles][TILE_WORDS] __attribute__((aligned(128)));
  for (uint i = get_local_id(0); i < kTensorTiles * TILE_WORDS; i += get_local_size(0))
    right[i / TILE_WORDS][i % TILE_WORDS] = pool[i];
  __asm__ volatile("fence.proxy.async.shared::cta;" ::: "memory");
  barrier(CLK_LOCAL_MEM_FENCE);
#else
  word_t right[kTensorTiles][TILE_WORDS / 32];
  UNROLLED for (int tile = 0; tile < kTensorTiles; ++tile) {
    UNROLLED for (int i = 0; i < TILE_WORDS / 32; ++i) right[tile][i] =
        pool[tile * TILE_WORDS + i * 32 + lane];
  }
#endif
  global const fragment_t* problems = (global const fragment_t*)(pool + kTensorTiles * TILE_WORDS);
  uint digest = 0;
  FOR_EACH_ROUND(entry, get_global_id(0) / 32, kTeamPool) {
    const fragment_t left[2] = {problems[entry * 64 + lane], problems[entry * 64 + 32 + lane]};
    sum_t sums[COLUMNS / 2];
    UNROLLED for (int i = 0; i < COLUMNS / 2; ++i) sums[i] = 0;
    _Pragma("unroll 1") for (int cycle = 0; cycle < kTensorCycles; ++cycle) {
      KEEP_ROLLED;
#ifdef WARPGROUPS
      __asm__ volatile("wgmma.fence.sync.aligned;" ::: "memory");
#endif
      UNROLLED for (int tile = 0; tile < kTensorTiles; ++tile)
          multiply(sums, left[tile % 2], right[tile]);
#ifdef WARPGROUPS
      __asm__ volatile("wgmma.commit_group.sync.aligned;\nwgmma.wait_group.sync.aligned 0;"
                       : SUMS64(0), SUMS64(64)
                       :
                       : "memory");
#endif
    }
    uint answer = 0;
    UNROLLED for (int i = 0; i < COLUMNS / 2; ++i) answer = FOLD(answer, sums[i]);
    digest = fold(digest, answer);
  }
  put_result(results, digest);
}
