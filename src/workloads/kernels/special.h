// The functions of the `special` phase. Valid as OpenCL C and as C++.
#ifndef GPUINFO_SPECIAL
#define GPUINFO_SPECIAL

enum {
  kSpecialBatch = 64,          ///< The inputs of one item in a round.
  kSpecialSamples = 1021,      ///< The inputs of each function whose results the host checks.
  kSpecialStride = 0x2545f491  ///< Odd, so that steps of it reach every float.
};

// Each has its PTX instruction, OpenCL's nearest to the hardware's own, and OpenCL's with a
// specified error.
// clang-format off
#define SPECIAL_CLASSES(CLASS) \
  CLASS("exp2", nothing, "ex2.approx.ftz.f32", native_exp2(x), exp2(x)) \
  CLASS("log2", nothing, "lg2.approx.ftz.f32", native_log2(x), log2(x)) \
  CLASS("reciprocal", nothing, "rcp.approx.ftz.f32", native_recip(x), 1 / x) \
  CLASS("rsqrt", nothing, "rsqrt.approx.ftz.f32", native_rsqrt(x), rsqrt(x)) \
  CLASS("sine", nothing, "sin.approx.ftz.f32", native_sin(x), sin(x)) \
  CLASS("tanh", tanh, "tanh.approx.f32", tanh(x), tanh(x))
// clang-format on

#endif
