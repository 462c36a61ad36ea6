#include "workloads/float_format.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace gpuinfo {

uint64_t encode(const FloatFormat& format, double value) {
  const int lowest = 1 - format.bias();
  const int exponent = value == 0 ? lowest : std::max(std::ilogb(value), lowest);
  // A normal number's leading one carries into the exponent's field.
  const uint64_t magnitude =
      (static_cast<uint64_t>(exponent - lowest) << format.fraction_bits) +
      std::llrint(std::ldexp(std::abs(value), format.fraction_bits - exponent));
  return uint64_t{std::signbit(value)} << (format.bits() - 1) |
         std::min(magnitude, format.largest + !format.saturates);
}

double decode(const FloatFormat& format, uint64_t bits) {
  const uint64_t one = uint64_t{1} << format.fraction_bits;
  const auto field = static_cast<int>(bits / one % (1U << format.exponent_bits));
  const double magnitude = std::ldexp(static_cast<double>(bits % one + (field > 0 ? one : 0)),
                                      std::max(field, 1) - format.bias() - format.fraction_bits);
  return bits >> (format.bits() - 1) & 1 ? -magnitude : magnitude;
}

double fused(double a, double b, double c) {
  const double product = a * b, sum = product + c, part = sum - product;
  const double lost = (product - (sum - part)) + (c - part);
  // Rounding to odd: the last bit remembers that the sum was not exact.
  if (lost == 0 || std::bit_cast<uint64_t>(sum) % 2 == 1) return sum;
  return std::nextafter(sum, lost > 0 ? HUGE_VAL : -HUGE_VAL);
}

uint64_t random_float(const FloatFormat& format, int exponent, RandomWords& random) {
  const uint64_t all = (uint64_t{1} << format.fraction_bits) - 1,
                 tail = all >> random.between(0, format.fraction_bits);
  uint64_t fraction = uint64_t{random()} << 32;
  fraction = (fraction | random()) & all;
  const int shape = random.between(0, 7);
  if (shape < 3) fraction &= ~tail;
  if (shape == 3) fraction |= tail;
  const uint64_t field = std::clamp(exponent + format.bias(), 0,
                                    static_cast<int>(format.largest >> format.fraction_bits));
  return uint64_t{random.one_in(2)} << (format.bits() - 1) |
         std::clamp<uint64_t>(field << format.fraction_bits | fraction, 1, format.largest);
}

}  // namespace gpuinfo
