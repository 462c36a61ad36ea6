#pragma once

#include <optional>
#include <string>

#include "base/json.hpp"
#include "base/text.hpp"

namespace gpuinfo {

struct ApplicationClock {
  double hertz = 0, default_hertz = 0;
  GPUINFO_JSON(ApplicationClock, hertz, default_hertz)
};

/// What an administrator may have changed, and what it is by default. Empty where it is not known.
struct GpuSettings {
  std::optional<double> default_power_limit_watts;
  std::optional<ApplicationClock> clock, memory_clock;
  std::optional<std::string> performance_level;  ///< AMD's; "auto" by default.
  std::optional<bool> ecc, default_ecc;
  bool virtual_gpu = false;  ///< A hypervisor may give its time to other machines.
  Strings unread;  ///< The calls that were refused or failed, for settings that the GPU has.
  GPUINFO_JSON(GpuSettings, default_power_limit_watts, clock, memory_clock, performance_level, ecc,
               default_ecc, virtual_gpu, unread)
};

}  // namespace gpuinfo
