// What the expressions of kernels/alu_operations.h and half_operations.h call, on the host.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>

#include "workloads/float_format.hpp"

namespace gpuinfo::opencl_builtins {

using std::fabs, std::floor, std::fma, std::fmax, std::fmin, std::max, std::min, std::rint,
    std::sqrt;

inline uint32_t as_uint(float value) { return std::bit_cast<uint32_t>(value); }
inline uint64_t as_ulong(double value) { return std::bit_cast<uint64_t>(value); }
inline float as_float(uint32_t bits) { return std::bit_cast<float>(bits); }
inline double as_double(uint64_t bits) { return std::bit_cast<double>(bits); }

inline uint64_t mul_hi(uint32_t a, uint32_t b) { return uint64_t{a} * b >> 32; }
inline int64_t mul_hi(int32_t a, int32_t b) { return int64_t{a} * b >> 32; }
inline int popcount(uint32_t bits) { return std::popcount(bits); }
inline int clz(uint32_t bits) { return std::countl_zero(bits); }

inline uint32_t reverse_bits(uint32_t bits) {
  uint32_t reversed = 0;
  for (int i = 0; i < 32; ++i) reversed = reversed << 1 | (bits >> i & 1);
  return reversed;
}

inline uint64_t to_fp16(float value) { return encode(kFp16, value); }
inline float from_fp16(uint32_t bits) { return static_cast<float>(decode(kFp16, bits)); }

/// Applies `operation` to the low halves of the three words, and to the high halves.
template <typename Operation>
uint64_t on_both_halves(const FloatFormat& format, uint32_t a, uint32_t b, uint32_t c,
                        Operation operation) {
  const auto half = [&](int shift) {
    const auto of = [&](uint32_t word) { return decode(format, word >> shift & 0xffff); };
    return encode(format, operation(of(a), of(b), of(c))) << shift;
  };
  return half(0) | half(16);
}

}  // namespace gpuinfo::opencl_builtins
