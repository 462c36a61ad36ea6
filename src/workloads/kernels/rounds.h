// The shape of every arithmetic load. The host prepares a small pool of problems and works out
// their answers. Each item solves one after another for `rounds` rounds, and folds its answers into
// a digest that the host can predict cheaply. A kernel with several classes of instructions gives a
// digest for each: those of all items for the first class, then for the second, and so on.
// Valid as OpenCL C and as C++.
#ifndef GPUINFO_ROUNDS
#define GPUINFO_ROUNDS
#include "formulas.h"

enum {
  kChainPool = 257,  ///< Problems for one item. A prime, so that every lane meets all of them.
  kChains = 8,
  kChainSteps = 512,
  kTeamPool = 13,  ///< Problems for a warp or a group.
  kLocalSteps = 32,
  kLocalCounters = 16,
  kTensorCycles = 128,
  kTensorTiles = 4,
};

/// Invertible in both arguments, so that no single wrong value can vanish.
FORMULA uint fold(uint digest, uint value) { return digest * 0x01000193U + value; }

/// The same, and wrong top bits cannot cancel each other either.
FORMULA uint absorb(uint digest, uint value) {
  digest = fold(digest, value);
  return digest ^ digest >> 15;
}

/// A unit is a multiprocessor's number, times this, plus that of one of its warp schedulers.
enum { kSchedulers = 4 };

/// Goes out beside the digest. The check bits keep a damaged number from blaming another unit.
FORMULA uint unit_stamp(uint unit) { return unit | (unit ^ 0x5aa5U) << 16; }

#ifndef __cplusplus

#define ROUND_PARAMETERS(type) \
  global const type *restrict pool, global uint2 *restrict results, uint rounds
#define UNROLLED _Pragma("unroll")
#define FOR_EACH_ROUND(entry, start, pool_size)                         \
  for (uint turn = 0, entry = (uint)(start) % pool_size; turn < rounds; \
       ++turn, entry = entry + 1 == pool_size ? 0 : entry + 1)

#define INLINE static inline __attribute__((always_inline))

// Older clangs leave a loop's pragma out of the PTX, and the driver may take seconds to unroll it.
#ifdef PTX
#define KEEP_ROLLED __asm__ volatile(".pragma \"nounroll\";")
#else
#define KEEP_ROLLED
#endif

static inline void put_result(global uint2* results, uint digest) {
  uint multiprocessor = 0, warp = 0;
#ifdef PTX
  __asm__ volatile("mov.u32 %0, %%smid;\nmov.u32 %1, %%warpid;" : "=r"(multiprocessor), "=r"(warp));
#endif
  results[get_global_id(0)] =
      (uint2)(digest, unit_stamp(multiprocessor * kSchedulers + warp % kSchedulers));
}

#endif
#endif
