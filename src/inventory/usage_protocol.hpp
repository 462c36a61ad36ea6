// What a UsageMonitor and its workers say to each other.
#pragma once

#include <cmath>

#include "inventory/kernel_drivers.hpp"

namespace gpuinfo {

struct UsageRequest {
  /// A reading is made at once, and then at each multiple of the interval from this time on.
  int64_t start_ticks = 0;
  double interval_seconds = 1;
  double timeout_seconds = 30;
  bool activity = false;        ///< Also the performance counters, and each process's share.
  Strings addresses;            ///< To read from sysfs. Without any, the worker asks NVML.
  std::optional<int> only_gpu;  ///< An NVML index.
  GPUINFO_JSON(UsageRequest, start_ticks, interval_seconds, timeout_seconds, activity, addresses,
               only_gpu)

  Clock::time_point next_reading() const {
    const Clock::time_point start{Clock::duration(start_ticks)};
    return after((std::floor(seconds_since(start) / interval_seconds) + 1) * interval_seconds,
                 start);
  }
};

/// One GPU that NVML lists, and then its MIG instances. Empty for one that this process may not
/// see.
struct NvmlUsage {
  int ordinal = 0;
  bool has_readings = false;  ///< The first message only names them.
  std::vector<ApiDevice> devices;
  std::map<std::string, GpuActivity> activity;  ///< By ApiDevice::id().
  bool awaits_second_sample = false;            ///< Some activity figures need two samples.
  GPUINFO_JSON(NvmlUsage, ordinal, has_readings, devices, activity, awaits_second_sample)
};

constexpr Job<UsageRequest> kUsageJob{"usage"};
constexpr MessageKind<int> kNvmlGpuCount{"count"};
constexpr MessageKind<NvmlUsage> kNvmlUsage{"usage"};

}  // namespace gpuinfo
