// Approximate functions, with two results for each. The first is a digest over a run of inputs that
// every warp goes through, for a vote. The second is the bare result for one of the host's samples.
// pool[0] is where the run starts, and the samples of each function follow it.
#include "classes.h"
#include "special.h"

#if SM > 0
#define TEAM 32U
#define EVALUATE(ptx, expression) ASSEMBLY(ptx " %[r], %[bits];", word, bits)
#else
#define TEAM ((uint)get_local_size(0))
#define EVALUATE(ptx, expression) \
  x = as_float(bits);             \
  word = as_uint(expression)
#endif

#define RUN_CLASS(name, need, ptx, fast, precise)                                          \
  if (kMeets_##need) {                                                                     \
    uint digest = 0, bits = (pool[0] + get_local_id(0) % TEAM) * kSpecialStride;           \
    _Pragma("unroll 1") for (uint step = 0; step < rounds * (kSpecialBatch / 8); ++step) { \
      KEEP_ROLLED;                                                                         \
      UNROLLED for (int i = 0; i < 8; ++i, bits += TEAM * kSpecialStride) {                \
        EVALUATE(ptx, fast);                                                               \
        digest = absorb(digest, word);                                                     \
      }                                                                                    \
    }                                                                                      \
    bits = pool[1 + functions * kSpecialSamples + get_global_id(0) % kSpecialSamples];     \
    EVALUATE(ptx, precise);                                                                \
    digests[2 * functions] = digest;                                                       \
    digests[2 * functions++ + 1] = word;                                                   \
  }

kernel void solve(ROUND_PARAMETERS(uint)) {
  uint digests[kMostClasses] = {0}, word;
  float x;
  int functions = 0;
  SPECIAL_CLASSES(RUN_CLASS)
  put_results(results, digests, 2 * functions);
}
