#include "commands/stress/monitor.hpp"

#include <fmt/format.h>

#include <cmath>

#include "diagnosis/counters.hpp"
#include "diagnosis/health.hpp"
#include "diagnosis/links.hpp"
#include "report/peer_tests.hpp"
#include "report/test_descriptors.hpp"
#include "report/xid_catalog.hpp"

namespace gpuinfo {
namespace {

/// NVML's power is an average over the last second, so it trails a change of phase.
constexpr double kSettlingSeconds = 1.2;
/// A busy driver can keep NVML waiting for seconds, and that is no fault.
constexpr double kLongestUnguardedSeconds = 15;
constexpr double kMarginCelsius = 2, kFallbackLimitCelsius = 95;

}  // namespace

Monitor::Monitor(const Snapshot& snapshot, const std::vector<Target>& targets,
                 const StressOptions& options, Supervisor& supervisor, TestResults& results)
    : options_(options),
      results_(results),
      patience_seconds_(
          std::min(kLongestUnguardedSeconds, supervisor.supervision().timeout_seconds)) {
  std::vector<SensorSource> sources;
  for (const Target& target : targets) {
    const PhysicalDevice& gpu = snapshot.whole(snapshot.devices.at(target.device));
    const auto [entry, added] = watched_.try_emplace(
        target.device, Watched{&gpu.device, gpu.sensors, gpu.sensors, gpu.sensors.metrics()});
    entry->second.copies_over_pcie = gpu.copies_over_pcie();
    // The GPU's count of processes says nothing about one of its MIG instances.
    entry->second.own_processes += snapshot.devices.at(target.device).device.parent ? 1 << 16 : 1;
    const ApiRoute* nvml = gpu.find(Api::nvml);
    // A driver that has hung once would only hang again.
    const bool hung = gpu.sensors.temperature_celsius.is_fault() &&
                      gpu.sensors.temperature_celsius.absence.why == Absence::timed_out;
    const std::string files =
        snapshot.sysfs.contains(gpu.sysfs_address()) ? gpu.sysfs_address() : "";
    if (!added || hung || (!nvml && files.empty())) continue;
    entry->second.has_sensors = true;
    sources.push_back(
        {target.device, nvml ? std::optional(nvml->seen.ordinal) : std::nullopt, files});
  }
  if (sources.empty()) return;
  WorkerSpec spec(kMonitorJob, sources);
  spec.on_message = [this](const Message& message) {
    if (const auto read = message.as(kReading)) take(watched_.at(read->device), read->reading);
  };
  spec.on_end = [this, sources](const WorkerOutcome& outcome) {
    if (outcome.obstructed()) {
      results_.incomplete = outcome.cause;
      must_stop_ = true;
    }
    for (int slot = 0; outcome.failed() && slot < std::ssize(sources); ++slot) {
      // A crash ends all readings, and a hang only those of its own GPU.
      if (outcome.kind == WorkerOutcome::Kind::crashed || outcome.blamed.contains(slot))
        give_up(watched_.at(sources[slot].device),
                driver_death(outcome, "The sensors' driver",
                             outcome.blamed.contains(slot) ? std::optional(slot) : std::nullopt)
                    .summary);
    }
  };
  worker_ = &supervisor.start(spec);
}

void Monitor::enter_phase(int device, const std::string& key) {
  Watched& watched = watched_.at(device);
  if (std::exchange(watched.phase, key) != key) watched.phase_start = Clock::now();
  if (!load_start_) load_start_ = Clock::now();
  // The copies that first test each pair count as part of the peer phase.
  watched.series.enter_phase(seconds_since(*load_start_),
                             key.starts_with("peer.") ? peer_tests::kLoad : key);
  // The reading from before the load shows what it rose from.
  if (watched.answered && watched.series.phases.size() == 1 && watched.series.end_seconds == 0)
    extend_series(watched);
}

void Monitor::extend_series(Watched& watched) const {
  const Sensors& sensors = watched.latest;
  const auto watts = sensors.power_watts.value;
  if (!load_start_) return;
  watched.series.add(seconds_since(*load_start_), sensors.temperature_celsius.value,
                     watts ? std::optional(std::round(*watts)) : std::nullopt,
                     sensors.clock_hertz.value);
  watched.series.temperature_celsius.limit = watched.first.temperature_limit_celsius.value;
  watched.series.power_watts.limit = watched.first.power_limit_watts.value;
}

/// A quick check or a sweep is too brief for a chart, and its reports must stay small.
void Monitor::add_series(int device, const Watched& watched) {
  const StressSeries& series = watched.series;
  const auto first = std::ranges::find_if(results_.results, [device](const Result& result) {
    return result.device == device && result.status != Status::skipped;
  });
  const bool has_readings = !series.temperature_celsius.max.empty() ||
                            !series.power_watts.max.empty() || !series.clock_hertz.max.empty();
  if (first != results_.results.end() && has_readings && !options_.sweep &&
      options_.duration_seconds >= 1)
    first->details["series"] = series;
}

void Monitor::take(Watched& watched, const GpuReading& reading) {
  const Sensors& sensors = watched.latest = reading.sensors;
  if (!watched.copies_over_pcie) watched.latest.forget_pcie_links();
  ignore_brief_overshoot(watched);
  extend_series(watched);
  if (reading.has_counters) {
    watched.counted = sensors;
    // A GPU that was asleep has its first counts now.
    Json counts = sensors.metrics();
    for (const auto& item : watched.first_counts.items()) {
      if (!item.value().is_null()) counts[item.key()] = item.value();
    }
    watched.first_counts = counts;
  }
  // A temperature sensor that now gives only errors counts as not responding.
  if (sensors.temperature_celsius.value || !watched.first.temperature_celsius.value) {
    watched.answered = true;
    watched.unguarded_seconds = 0;
  }
  const bool too_hot = guard_temperature(watched);
  for (const Finding& finding : health_findings(*watched.device, sensors)) {
    if (!too_hot || finding.id != FindingId::over_temperature) report_once(watched, finding);
  }
  for (const int xid : reading.xids) {
    if (xid == kXidRecoveryAction)
      continue;  // The event lacks the action, and the sensors have it.
    Finding finding = xid_finding(xid);
    finding.device = watched.device->index;
    finding.evidence = {"an NVML event during " +
                        (watched.phase.empty() ? "start-up" : watched.phase)};
    report_once(watched, finding);
  }

  PhaseReadings& phase = watched.phases[watched.phase];
  // Until the readings have settled, only the latest counts.
  if (!phase.settled)
    phase = {.hottest = phase.hottest,
             .settled = seconds_since(watched.phase_start) > kSettlingSeconds};
  phase.power_sum += sensors.power_watts.value.value_or(0);
  phase.clock_sum += sensors.clock_hertz.value.value_or(0);
  phase.hottest = std::max(phase.hottest, sensors.temperature_celsius.value.value_or(0));
  ++phase.readings;
  if (const auto reasons = sensors.throttle_reasons.value; reasons && !watched.phase.empty()) {
    phase.throttle_reasons = phase.throttle_reasons.value_or(0) | *reasons;
    watched.throttle_reasons = watched.throttle_reasons.value_or(0) | *reasons;
  }
  watched.shared |= reading.processes > watched.own_processes;

  // An idle link slows down to save power, so it is judged only once transfers have woken it.
  if (watched.phase == "stress.transfer" && seconds_since(watched.phase_start) >= 0.3)
    follow_links(watched);
}

/// NVIDIA's margin is that of the chip's hottest spot. Under a heavy load the driver holds that a
/// little short of the hardware's limit, and overshoots for moments, which only counts as
/// `throttling`.
void Monitor::ignore_brief_overshoot(Watched& watched) {
  constexpr double kMomentSeconds = 1, kNearShutdownCelsius = -4;
  std::optional<double>& margin = watched.latest.thermal_margin_celsius.value;
  if (!margin) return;
  if (*margin > 0) watched.last_margin = {Clock::now(), *margin};
  if (watched.last_margin && seconds_since(watched.last_margin->first) < kMomentSeconds &&
      *margin > kNearShutdownCelsius)
    margin = watched.last_margin->second;
}

void Monitor::follow_links(Watched& watched) {
  auto& fastest = watched.links_under_load;
  for (const PathLink& link : watched.latest.pcie_links()) {
    const auto earlier = std::ranges::find(fastest, link.port, &PathLink::port);
    if (earlier == fastest.end()) {
      fastest.push_back(link);
    } else if (link.now.bytes_per_second() > earlier->now.bytes_per_second()) {
      *earlier = link;
    }
  }
}

bool Monitor::guard_temperature(Watched& watched) {
  const auto stop = [&](const std::string& evidence, bool main) {
    report_once(watched,
                {FindingId::over_temperature,
                 Severity::error,
                 watched.device->index,
                 "The load was stopped because the device got too hot",
                 {evidence},
                 std::string(kCheckCooling) + (main ? " --max-temperature sets the limit." : "")});
    return must_stop_ = true;
  };
  const auto margin = watched.latest.thermal_margin_celsius.value;
  for (const Temperature& one : watched.latest.temperatures()) {
    const bool main = one.sensor == kMainSensor;
    double limit = one.limit_celsius ? *one.limit_celsius - kMarginCelsius
                   : main && !margin ? kFallbackLimitCelsius
                                     : kHighestSafeCelsius;
    if (main) limit = options_.max_temperature_celsius.value_or(limit);
    if (one.celsius >= limit)
      return stop(fmt::format("{} reached {:.0f} °C, and the limit is {:.0f} °C",
                              main ? "it" : "its " + one.sensor + " sensor", one.celsius, limit),
                  main);
  }
  return margin && *margin <= 0 && stop(describe_margin(watched.latest), false);
}

void Monitor::tick() {
  // A long gap means that gpuinfo was suspended, and the load with it.
  const double elapsed = std::min(0.5, seconds_since(std::exchange(last_tick_, Clock::now())));
  for (auto& entry : watched_) {
    Watched& watched = entry.second;
    if (!watched.has_sensors || last_asked_ ||
        (watched.unguarded_seconds += elapsed) < patience_seconds_)
      continue;
    const Reading<double>& temperature = watched.latest.temperature_celsius;
    give_up(watched,
            (temperature.value ? "its sensors did not respond" : temperature.absence.detail) +
                " for " + format_seconds(patience_seconds_));
  }
}

bool Monitor::has_first_readings() const {
  return std::ranges::all_of(watched_, [](const auto& entry) {
    return !entry.second.has_sensors || entry.second.answered || entry.second.given_up;
  });
}

void Monitor::give_up(Watched& watched, const std::string& evidence) {
  const bool stops = options_.needs_guard && !last_asked_;
  must_stop_ |= stops;
  if (!std::exchange(watched.given_up, true))
    results_.add_once(
        {.id = FindingId::health_unreadable,
         .device = watched.device->index,
         .summary =
             stops ? "The load was stopped because the GPU's temperature could no longer be read"
                   : "The GPU's sensors stopped responding under load",
         .evidence = {evidence},
         .fix = "Look for the cause in the kernel log:\nsudo dmesg | tail -50"});
}

void Monitor::report_once(Watched& watched, const Finding& finding) {
  constexpr size_t kMostFindings = 32;
  if (watched.reported.size() >= kMostFindings || !watched.reported.insert(finding.summary).second)
    return;
  results_.add_once(finding);
}

std::string Monitor::summary(int device) const {
  const Sensors& sensors = watched_.at(device).latest;
  return (sensors.temperature_celsius.value
              ? fmt::format(", {:.0f} °C", *sensors.temperature_celsius.value)
              : "") +
         (sensors.power_watts.value ? fmt::format(", {:.0f} W", *sensors.power_watts.value) : "");
}

void Monitor::take_last_readings() {
  if (!worker_ || std::exchange(last_asked_, true)) return;
  const auto given_up = [](const auto& entry) { return entry.second.given_up; };
  std::ranges::any_of(watched_, given_up) ? worker_->stop(kGraceSeconds)
                                          : worker_->send(kLastReading);
}

void Monitor::judge(Watched& watched) {
  const int device = watched.device->index;
  if (const auto degraded = degraded_under_load(*watched.device, watched.links_under_load))
    report_once(watched, *degraded);
  for (const Finding& finding : rising_counters(*watched.device, watched.first_counts,
                                                watched.counted.value_or(watched.latest),
                                                {"during the run", seconds_since(start_)}))
    report_once(watched, finding);
  if (const auto unreadable = unreadable_health(*watched.device, watched.latest);
      unreadable && !watched.given_up)
    report_once(watched, *unreadable);
  const bool asked = options_.max_temperature_celsius.has_value();
  const bool never_had_one = watched.device->is_gpu() && !watched.first.temperature_celsius.value;
  if (!watched.latest.temperature_celsius.value && (asked || never_had_one)) {
    report_once(watched, {FindingId::test_skipped,
                          asked ? Severity::warning : Severity::info,
                          device,
                          asked ? "--max-temperature could not be enforced"
                                : "The load ran without a temperature limit",
                          {"the device has no temperature sensor that gpuinfo can read"}});
  }
}

void Monitor::add_readings(const Watched& watched, Result& result) {
  constexpr int kEnoughReadings = 3;
  const auto found = watched.phases.find(result.key);
  const PhaseReadings phase = found == watched.phases.end() ? PhaseReadings{} : found->second;
  const auto reasons = phase.settled && phase.readings >= kEnoughReadings
                           ? phase.throttle_reasons
                           : watched.throttle_reasons;
  if (reasons) result.details["throttle_reasons"] = *reasons;
  if (watched.shared) result.details["other_processes"] = true;
  // A sweep's benchmarks measure their own clock, and have no columns for the rest.
  if (phase.readings == 0 || !is_described(result, "power_watts")) return;
  const Sensors& sensors = watched.latest;
  if (sensors.power_watts.value) result.metrics["power_watts"] = phase.power_sum / phase.readings;
  if (sensors.power_limit_watts.value)
    result.metrics["power_limit_watts"] = *sensors.power_limit_watts.value;
  if (sensors.clock_hertz.value) result.metrics["clock_hertz"] = phase.clock_sum / phase.readings;
  if (sensors.temperature_celsius.value) result.metrics["temperature_celsius"] = phase.hottest;
  const auto link = narrowest(watched.links_under_load, &PathLink::now);
  if (result.key == "stress.transfer" && link) result.details["pcie_link"] = link->now;
}

void Monitor::finish() {
  for (auto& entry : watched_) judge(entry.second);
  for (Result& result : results_.results) {
    const auto watched = watched_.find(result.device.value_or(-1));
    if (watched != watched_.end() && result.status != Status::skipped)
      add_readings(watched->second, result);
  }
  for (const auto& [device, watched] : watched_) add_series(device, watched);
}

}  // namespace gpuinfo
