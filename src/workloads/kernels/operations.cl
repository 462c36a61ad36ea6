// Runs each operation of a list on the host's operands: half_operations.h if HALF is set, and
// alu_operations.h otherwise. The pool has the first set of every problem, then the second.
#include "classes.h"
#include "operands.h"

#pragma OPENCL FP_CONTRACT OFF
#if FP64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#if SM > 0
#define OPERANDS \
  IN(a), IN(b), IN(c), IN(x), IN(y), IN(z), IN(p), IN(q), IN(s), [u] "l"(u), [v] "l"(v)
#define OP(ptx, expression)                          \
  __asm__ volatile(ptx : [r] "=r"(word) : OPERANDS); \
  answer = absorb(answer, word);
#define OP64(ptx, expression)                        \
  __asm__ volatile(ptx : [r] "=l"(wide) : OPERANDS); \
  answer = absorb(absorb(answer, (uint)wide), (uint)(wide >> 32));
#define NVIDIA_OP OP
#else
#define OP(ptx, expression) answer = absorb(answer, (uint)(expression));
#define OP64(ptx, expression) \
  wide = expression;          \
  answer = absorb(absorb(answer, (uint)wide), (uint)(wide >> 32));
#define NVIDIA_OP(ptx, expression)

#if HALF
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define FP16(expression) as_uint(expression)
#define fused fma
#else
INLINE uint to_fp16(float value) {
  ushort bits = 0;
  vstore_half_rte(value, 0, (private half*)&bits);
  return bits;
}

INLINE float from_fp16(uint word) {
  const ushort bits = (ushort)word;
  return vload_half(0, (const private half*)&bits);
}

#if __OPENCL_C_VERSION__ < 120
#define popcount count_ones
INLINE uint count_ones(uint bits) {
  uint count = 0;
  for (; bits != 0; bits &= bits - 1) ++count;
  return count;
}
#endif
#endif
#endif

#define CLASS(name, need, operations) \
  if (kMeets_##need) {                \
    uint answer = answers[classes];   \
    operations;                       \
    answers[classes++] = answer;      \
  }

kernel void solve(ROUND_PARAMETERS(operands_t)) {
  uint digests[kMostClasses] = {0};
  int classes = 0;
  FOR_EACH_ROUND(entry, get_global_id(0), kChainPool) {
    uint answers[kMostClasses] = {0};
    _Pragma("unroll 1") for (uint set = 0; set < kOperandSets; ++set) {
      KEEP_ROLLED;
      const operands_t given = pool[set * kChainPool + entry];
      const uint a = given.a, b = given.b, c = given.c, x = given.x, y = given.y, z = given.z;
      const uint p = given.p, q = given.q, s = mix_bits(set + 1);
      const ulong u = given.u, v = given.v;
      uint word;
      ulong wide;
      classes = 0;
#if HALF && SM == 0
      const half2 h = as_half2(a), i = as_half2(b), j = as_half2(c);
#endif
#if HALF
#include "half_operations.h"
#else
#include "alu_operations.h"
#endif
    }
    UNROLLED for (int i = 0; i < kMostClasses; ++i) digests[i] = fold(digests[i], answers[i]);
  }
  put_results(results, digests, classes);
}
