#pragma once

#include <sys/types.h>

#include "base/units.hpp"

namespace gpuinfo {

/// Distinguishes a killed process that only waits for a CPU from one that is stuck in the kernel.
/// Mesa's threads have the lowest priority, so on a busy host they can take a minute to end.
class StarvationMeter {
 public:
  explicit StarvationMeter(pid_t pid);

  void sample();
  /// Whether all its threads were runnable, and have used less CPU time than an exit may need. A
  /// stuck process sleeps, or spins for longer than that.
  bool may_be_ending(double exit_cpu_seconds) const;
  /// Whether it hardly ran, so that waiting would take too long.
  bool is_starved() const;

 private:
  double cpu_seconds() const;

  pid_t pid_;
  Clock::time_point start_ = Clock::now();
  double earlier_cpu_seconds_;
  int samples_ = 0, runnable_samples_ = 0;
};

}  // namespace gpuinfo
