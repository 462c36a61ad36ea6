// For kernels that test several classes of instructions, each with a digest of its own. Their lists
// have rows CLASS(name, need, ...), and the host reads the same lists. A class runs only where its
// need is met, which workloads/instruction_classes.cpp must decide as this file does.
#ifndef GPUINFO_CLASSES
#define GPUINFO_CLASSES
#include "rounds.h"

// SM is the PTX target, or 0. Through OpenCL the host also sets the other four.
#ifdef CUDA
#define FP64 1
#define DENORMALS 1
#define EXACT_DIVISION 1
#define SUBGROUPS 1
#else
#define CUDA 0
#endif

enum {
  kMeets_nothing = 1,
  kMeets_nvidia = SM > 0,
  kMeets_other_vendor = SM == 0,
  kMeets_sm_70 = SM >= 70,
  kMeets_sm_75 = SM >= 75,
  kMeets_sm_80 = SM >= 80,
  kMeets_sm_89 = SM >= 89,
  kMeets_sm_90 = SM >= 90,
  kMeets_tanh = SM > 0 ? SM >= 75 : 1,
  kMeets_bulk_copy = SM >= 90 ? CUDA : 0,
  kMeets_fp64 = FP64,
  kMeets_denormals = DENORMALS,
  kMeets_exact_division = EXACT_DIVISION,
  kMeets_subgroups = SUBGROUPS,
  kMeets_reductions = SM > 0 ? SM >= 80 : SUBGROUPS,
  kMostClasses = 32
};

// PTX that refers to its operands by their names, and to its result as r.
#define IN(name) [name] "r"(name)
#define ASSEMBLY(text, result, operand) __asm__ volatile(text : [r] "=r"(result) : IN(operand))
#define ASSEMBLY2(text, result, first, second) \
  __asm__ volatile(text : [r] "=r"(result) : IN(first), IN(second))

INLINE void put_results(global uint2* results, const uint* digests, int classes) {
  UNROLLED for (int i = 0; i < kMostClasses; ++i) {
    if (i < classes) put_result(results + i * get_global_size(0), digests[i]);
  }
}

/// The body of a kernel whose classes check themselves against plain arithmetic: each row has an
/// expression in `key` that gives the bits that were wrong. Those go into the digest beside the
/// key, so a right digest also proves that the rounds ran. pool[0] makes the keys.
#define CHECK_EACH_ROUND(list)                                     \
  uint digests[kMostClasses] = {0};                                \
  int classes = 0;                                                 \
  _Pragma("unroll 1") for (uint turn = 0; turn < rounds; ++turn) { \
    KEEP_ROLLED;                                                   \
    const uint key = random_word(turn, pool[0]);                   \
    classes = 0;                                                   \
    list(CHECK_CLASS)                                              \
  }                                                                \
  put_results(results, digests, classes)
#define CHECK_CLASS(name, need, wrong_bits)                          \
  if (kMeets_##need) {                                               \
    digests[classes] = absorb(digests[classes], key ^ (wrong_bits)); \
    ++classes;                                                       \
  }

#endif
