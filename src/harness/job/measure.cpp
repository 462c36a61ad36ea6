#include "harness/job/measure.hpp"

#include <algorithm>

#include "base/statistics.hpp"

namespace gpuinfo {
namespace {

struct Sample {
  double host_seconds = 0, device_seconds = 0;
};

/// With `from_idle`, the host's clock sees this work alone. Otherwise the preparation still runs
/// while the work is enqueued, which keeps the launch's own delay out of the device's time.
Sample take_sample(DeviceContext& session, const Trial& trial, bool from_idle) {
  session.check_in();
  trial.prepare();
  if (trial.queue && from_idle) trial.queue->finish();
  const auto start = Clock::now();
  Sample sample;
  if (trial.queue) {
    const auto span = trial.queue->timed(trial.run);
    trial.queue->finish();
    sample = {seconds_since(start), span->seconds()};
  } else {
    trial.run();
    sample.host_seconds = seconds_since(start);
  }
  trial.verify();
  return sample;
}

/// Some drivers stamp events out of order, in the wrong unit, with constants or not at all.
bool plausible(const Sample& sample) {
  constexpr double kShortestCommandSeconds = 100e-9;
  return sample.device_seconds >= kShortestCommandSeconds &&
         sample.device_seconds <= sample.host_seconds * 1.02;
}

bool timers_agree(const Sample& sample) {
  constexpr double kWaitingSeconds = 200e-6;
  return plausible(sample) && sample.device_seconds >= sample.host_seconds * 0.8 - kWaitingSeconds;
}

/// The device's time for a sample on which the host's clock agrees, if there is one.
std::optional<double> confirm_timer(DeviceContext& session, const Trial& trial) {
  for (int tries = 0; trial.queue && tries < 3; ++tries) {
    const Sample sample = take_sample(session, trial, true);
    if (timers_agree(sample)) return sample.device_seconds;
  }
  return std::nullopt;
}

/// The host's clock gives only an upper bound for an overlapped sample. A confirmed sample gives
/// the lower bound.
bool in_line_with(double confirmed_seconds, const Sample& sample) {
  constexpr double kLaunchSeconds = 50e-6;
  return plausible(sample) && sample.device_seconds >= confirmed_seconds * 0.8 - kLaunchSeconds;
}

}  // namespace

double measure(DeviceContext& session, const Trial& trial, Result& result) {
  constexpr size_t kFewestSamples = 3, kMostSamples = 31;
  take_sample(session, trial, true);
  std::optional<double> confirmed = confirm_timer(session, trial);

  std::vector<double> seconds;
  const auto end = after(trial.budget_seconds);
  while (seconds.size() < kFewestSamples || (seconds.size() < kMostSamples && Clock::now() < end)) {
    const Sample sample = take_sample(session, trial, !confirmed);
    if (!confirmed || in_line_with(*confirmed, sample)) {
      seconds.push_back(confirmed ? sample.device_seconds : sample.host_seconds);
      continue;
    }
    // Either the device has sped up or its timer has gone wrong.
    confirmed = confirm_timer(session, trial);
    if (confirmed) seconds.push_back(*confirmed);
    if (!confirmed) seconds.clear();
  }
  std::ranges::sort(seconds);
  if (trial.fastest_seconds) *trial.fastest_seconds = seconds.front();
  const size_t count = seconds.size();
  const double median = median_of(seconds);
  result.metrics["spread_ratio"] = (seconds[count - 1 - count / 4] - seconds[count / 4]) / median;
  result.metrics["samples"] = count;
  result.metrics["errors"] = 0;
  result.details["timer"] = confirmed ? "device" : "host";
  return median;
}

double measure_once(DeviceContext& session, const Trial& trial, Result& result) {
  const Sample sample = take_sample(session, trial, true);
  result.metrics["samples"] = 1;
  result.details["timer"] = timers_agree(sample) ? "device" : "host";
  return timers_agree(sample) ? sample.device_seconds : sample.host_seconds;
}

}  // namespace gpuinfo
