#pragma once

#include "harness/job/device_session.hpp"

namespace gpuinfo {

/// How long the samples of one result take.
constexpr double kUsualBudgetSeconds = 0.25, kBriefBudgetSeconds = 0.025;

/// One timed piece of work. Every sample is prepared and verified on its own, so that a launch
/// that is silently dropped cannot pass for a fast one.
struct Trial {
  /// Its timer is used while it agrees with the host's clock. Without a queue the host's clock is
  /// used, and `run` must wait for its own work.
  Queue* queue = nullptr;
  std::function<void()> prepare = [] {};
  std::function<void()> run;
  std::function<void()> verify = [] {};
  double budget_seconds = kUsualBudgetSeconds;
  double* fastest_seconds = nullptr;  ///< Receives the time of the fastest sample.
};

/// Warms up, samples, and returns the median seconds. Adds the spread (the middle half of the
/// samples, over the median), their count and the timer to `result`.
double measure(DeviceContext& session, const Trial& trial, Result& result);

/// Takes one sample, for work that is too long to repeat. It uses the device's timer if the host's
/// clock agrees.
double measure_once(DeviceContext& session, const Trial& trial, Result& result);

}  // namespace gpuinfo
