// The floating-point formats of GPUs, as bits on the host.
#pragma once

#include "workloads/host_data.hpp"

namespace gpuinfo {

struct FloatFormat {
  int exponent_bits, fraction_bits;
  uint64_t largest;        ///< The bits of the largest finite number.
  bool saturates = false;  ///< Conversions stop at that number, and do not go on to infinity.

  int bits() const { return 1 + exponent_bits + fraction_bits; }
  int bias() const { return (1 << (exponent_bits - 1)) - 1; }
};

constexpr FloatFormat kE4m3{4, 3, 0x7e, true}, kE5m2{5, 2, 0x7b, true}, kFp16{5, 10, 0x7bff},
    kBf16{8, 7, 0x7f7f}, kTf32{8, 10, 0x3fbff}, kFp32{8, 23, 0x7f7fffff},
    kFp64{11, 52, 0x7fefffffffffffff};

/// Rounds to nearest, ties to even. The value must be finite.
uint64_t encode(const FloatFormat& format, double value);
/// The bits must be those of a finite number.
double decode(const FloatFormat& format, uint64_t bits);

/// Computes a × b + c so that encode() then rounds it only once. A double must hold a × b exactly.
double fused(double a, double b, double c);

/// A finite number other than zero, of about 2^exponent or as near as the format gets. Many have
/// few bits or long runs of ones, which make the ties and carries that random bits do not.
uint64_t random_float(const FloatFormat& format, int exponent, RandomWords& random);

}  // namespace gpuinfo
