// Figures that come from the difference between two readings of a GPU or MIG instance.
#pragma once

#include <map>

#include "base/units.hpp"
#include "telemetry/nvml/gpu.hpp"

namespace gpuinfo::nvml {

/// The performance counters (GPM) of Hopper and later. Its samples last as long as the worker.
class ActivityMeter {
 public:
  /// The activity since the previous reading. `part` is either `whole` or one of its MIG instances.
  std::optional<GpuActivity> read(Gpu& whole, Gpu& part);
  bool has_only_first_sample() const { return has_sample_ && attempts_ == 1; }

 private:
  std::optional<GpuActivity> compare_samples(const Driver& driver) const;

  std::array<GpmSample, 2> samples_{};
  bool has_sample_ = false;
  uint64_t attempts_ = 0;
  Clock::time_point due_;
  std::optional<GpuActivity> latest_;
};

/// The share of the time in which each process had a kernel running.
class ProcessMeter {
 public:
  /// Fills in the utilisation of each process in `sensors`, if the driver reports it.
  void read(Gpu& gpu, Sensors& sensors);

 private:
  void take_samples(Gpu& gpu, const Sensors& sensors);

  Counter latest_timestamp_ = 0;
  Clock::time_point due_;
  std::map<int, double> ratios_;
};

}  // namespace gpuinfo::nvml
