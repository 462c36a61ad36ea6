#include "snapshot/gfx_override.hpp"

#include <fmt/format.h>

#include "snapshot/system.hpp"

namespace gpuinfo {

std::string overridden_gfx_target(const std::string& version) {
  std::vector<unsigned> numbers;
  for (const std::string& part : split(version, ".")) {
    if (const auto number = parse_integer<unsigned>(part)) numbers.push_back(*number);
  }
  return numbers.size() == 3 ? gfx_target_name(numbers[0], numbers[1], numbers[2]) : "";
}

std::string gfx_override_for(const std::string& target) {
  const size_t size = target.size();
  return fmt::format("{}.{}.{}", target.substr(3, size - 5), target[size - 2],
                     parse_integer<int>(target.substr(size - 1), 16).value_or(0));
}

bool runs_with_gfx_override(const std::string& built, const std::string& gpu) {
  // From RDNA (gfx1010) on, targets that differ only in the last digit can share code.
  constexpr size_t kLength = std::string_view("gfx1030").size();
  return built.size() == kLength && gpu.size() == kLength &&
         built.starts_with(gpu.substr(0, kLength - 1));
}

}  // namespace gpuinfo
