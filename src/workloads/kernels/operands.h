// The operands of alu_operations.h and half_operations.h. Valid as OpenCL C and as C++.
#ifndef GPUINFO_OPERANDS
#define GPUINFO_OPERANDS

enum { kOperandSets = 16 };  ///< In one problem.

/// All as bits. For `half`, a to c are pairs of fp16 and x to z pairs of bf16. No float is a NaN,
/// an infinity or a negative zero.
typedef struct __attribute__((aligned(16))) {
  uint a, b, c;  ///< Integers. c is neither 0 nor -1.
  uint x, y, z;  ///< fp32, of every size that the device supports. y is not 0.
  uint p, q;     ///< fp32 from 2^-26 to below 2^31, where conversions round.
  ulong u, v;    ///< fp64. v is not 0, and becomes a float that the device supports.
} operands_t;

/// Byte i of the result is the one of `low` and `high` that digit i of `choice` names.
FORMULA uint permute_bytes(uint low, uint high, uint choice) {
  uint result = 0;
  for (int i = 0; i < 4; ++i) {
    const uint byte = choice >> 4 * i;
    result |= ((byte & 4 ? high : low) >> 8 * (byte & 3) & 0xff) << 8 * i;
  }
  return result;
}

#endif
