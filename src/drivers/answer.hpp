// The typed value and the readable text of one property, whichever API it came from.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "snapshot/driver_error.hpp"

namespace gpuinfo {

struct Answer {
  Json value;
  std::string text;
};

enum class Unit {
  none,
  boolean,
  hex,
  bytes,
  kibibytes,
  bits,
  kilohertz,
  megahertz,
  nanoseconds,
  duration,  ///< In nanoseconds, shown in a larger unit.
  compute_mode,
  milliwatts,
  celsius,
  percent
};

/// A flag bit or an enumerator, with the API's name for it and gpuinfo's label.
struct Constant {
  uint64_t value;
  const char* name;
  const char* label;
};
using Constants = std::span<const Constant>;

/// CUDA and NVML give the compute modes the same numbers.
inline constexpr Constant kComputeModes[] = {
    {0, "NVML_COMPUTEMODE_DEFAULT", "shared"},
    {1, "NVML_COMPUTEMODE_EXCLUSIVE_THREAD", "exclusive to one thread"},
    {2, "NVML_COMPUTEMODE_PROHIBITED", "prohibited"},
    {3, "NVML_COMPUTEMODE_EXCLUSIVE_PROCESS", "exclusive to one process"}};

/// The value stays as the API gave it; only the text is scaled.
Answer number_answer(Json number, Unit unit);
Answer text_answer(const std::string& text);
Answer list_answer(const std::vector<Answer>& items);
Answer enum_answer(uint64_t value, Constants constants);
/// Bits that have no name come out in hexadecimal.
Answer flags_answer(uint64_t bits, Constants constants);
Answer failed_answer(Api api, int code);

Property make_property(std::string name, std::string label, std::string group, Answer answer);

}  // namespace gpuinfo
