#pragma once

#include "harness/job/device_session.hpp"

namespace gpuinfo {

/// Measures the clock that a device's units run at, which may lie above the one its driver states.
/// Only kernels on NVIDIA's devices can tell; elsewhere it measures nothing.
class ClockMeter {
 public:
  explicit ClockMeter(DeviceSession& session);

  /// Takes about a millisecond.
  void sample();
  /// Adds the median of the samples, to the nearest megahertz.
  void record(Result& result) const;

 private:
  DeviceSession& session_;
  std::unique_ptr<Buffer> counts_;
  std::vector<double> samples_;
};

}  // namespace gpuinfo
