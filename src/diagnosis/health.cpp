#include "diagnosis/health.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/units.hpp"
#include "diagnosis/fixes.hpp"
#include "diagnosis/links.hpp"
#include "diagnosis/memory_health.hpp"
#include "report/xid_catalog.hpp"

namespace gpuinfo {
namespace {

std::optional<Finding> throttling(const Device& device, const Sensors& sensors) {
  // Idling and the power cap are normal.
  const Strings reasons =
      throttle::describe(sensors.throttle_reasons.value.value_or(0) & ~throttle::kPowerCap);
  if (reasons.empty()) return std::nullopt;
  const std::string heat = sensors.temperature_celsius.value
                               ? fmt::format(", at {:.0f} °C", *sensors.temperature_celsius.value)
                               : "";
  return Finding{FindingId::throttling,
                 Severity::warning,
                 device.index,
                 "The GPU is throttling its clocks to protect itself",
                 {"the driver reports " + join(reasons, " and ") + heat},
                 kCheckSupply};
}

std::optional<Finding> overheating(const Device& device, const Sensors& sensors) {
  // Throttling holds a GPU at about its limit. Further above it, throttling has stopped helping.
  constexpr double kOvershootCelsius = 2;
  Strings evidence;
  double worst = -1;
  for (const Temperature& one : sensors.temperatures()) {
    const double limit = one.limit_celsius.value_or(kHighestSafeCelsius);
    if (one.celsius < limit) continue;
    worst = std::max(worst, one.celsius - limit);
    evidence.push_back(
        fmt::format("its {} sensor reads {:.0f} °C, and {} {:.0f} °C", one.sensor, one.celsius,
                    one.limit_celsius ? "its limit is" : "no GPU should reach", limit));
  }
  if (const auto margin = sensors.thermal_margin_celsius.value;
      margin && *margin <= 0 && -*margin > worst) {
    worst = -*margin;
    evidence.push_back(describe_margin(sensors));
  }
  if (evidence.empty()) return std::nullopt;
  const bool above = worst >= kOvershootCelsius;
  return Finding{
      FindingId::over_temperature,
      above ? Severity::error : Severity::warning,
      device.index,
      above ? "The GPU is above its temperature limit" : "The GPU is at its temperature limit",
      evidence,
      kCheckCooling};
}

std::vector<Finding> findings_of_gpu(const Snapshot& snapshot, const PhysicalDevice& known) {
  Sensors sensors = known.sensors;
  sensors.lost = known.lost();
  std::vector<Finding> findings = health_findings(known.device, sensors);
  if (!sensors.lost)
    std::ranges::copy(link_findings(snapshot, known), std::back_inserter(findings));
  auto unreadable = unreadable_health(known.device, sensors);
  if (!unreadable) return findings;
  if (known.has_nvidia_driver() && snapshot.nvml().failure) {
    unreadable->action = Action::fix_software;
    unreadable->fix = "NVML does not start. Fix that first.";
  }
  findings.push_back(*unreadable);
  return findings;
}

}  // namespace

std::vector<Finding> health_findings(const Device& device, const Sensors& sensors) {
  std::vector<Finding> findings;
  if (sensors.lost_until_reset) {
    findings.push_back(
        {FindingId::gpu_lost,
         Severity::error,
         device.index,
         "The GPU does not respond, and needs a reset",
         {"NVML returns NVML_ERROR_RESET_REQUIRED"},
         "Stop the programs that use the GPU, then reset it or reboot." + reset_command(device),
         Action::reset});
  } else if (sensors.lost) {
    findings.push_back(lost_gpu(device, "NVML counts the GPU, but cannot access it"));
  }
  std::ranges::copy(memory_findings(device, sensors), std::back_inserter(findings));
  if (const Recovery recovery = sensors.recovery.value.value_or(Recovery::none);
      recovery != Recovery::none) {
    Finding& finding = findings.emplace_back(recovery_finding(recovery));
    finding.device = device.index;
    finding.evidence = {"NVML reports the recovery action " + name_of(recovery)};
    if (finding.action == Action::reset) *finding.fix += reset_command(device);
  }
  for (const auto& finding : {overheating(device, sensors), throttling(device, sensors),
                              fabric_health(device, sensors), noisy_nvlink(device, sensors)}) {
    if (finding) findings.push_back(*finding);
  }
  return findings;
}

std::optional<Finding> unreadable_health(const Device& device, const Sensors& sensors) {
  if (sensors.lost) return std::nullopt;
  std::map<std::string, Strings> readings_by_cause;
  Sensors::for_each_reading(sensors, [&](const char* name, const auto& reading) {
    if (reading.is_fault()) readings_by_cause[reading.absence.detail].emplace_back(name);
  });
  if (readings_by_cause.empty()) return std::nullopt;
  bool decisive = false;
  Sensors::for_each_decisive_reading(
      sensors, [&decisive](const char*, const auto& reading) { decisive |= reading.is_fault(); });
  Finding finding{FindingId::health_unreadable,
                  decisive ? Severity::error : Severity::warning,
                  device.index,
                  decisive ? "The GPU's health counters cannot be read"
                           : "Some of the GPU's sensors cannot be read",
                  {},
                  "Look for the cause in the kernel log, and reset the GPU or reboot if the "
                  "problem persists:\nsudo dmesg | tail -50"};
  if (!decisive) finding.action = Action::inspect;
  for (const auto& [cause, names] : readings_by_cause)
    finding.evidence.push_back(
        (names.size() > 3 ? count_of(names.size(), "reading") : join(names, ", ")) + ": " + cause);
  return finding;
}

std::vector<Finding> hardware_findings(const Snapshot& snapshot, const Scope& scope) {
  std::vector<Finding> findings;
  for (const PhysicalDevice* known : scope.judged) {
    if (std::ranges::any_of(known->routes,
                            [](const ApiRoute& route) { return route.seen.watchdog; }))
      findings.push_back(watchdog_finding(known->device.index));
    // An instance has the health of its GPU, which is judged with it.
    if (&snapshot.whole(*known) != known && !known->lost()) continue;
    for (Finding& finding : findings_of_gpu(snapshot, *known)) {
      finding.device = known->index();
      finding.pci_address = known->device.pci_address;
      findings.push_back(finding);
    }
  }
  return findings;
}

std::string describe_temperatures(const Sensors& sensors) {
  Strings seen;
  for (const Temperature& one : sensors.temperatures())
    seen.push_back(
        fmt::format("{} {:.0f}{} °C", one.sensor, one.celsius,
                    one.limit_celsius ? fmt::format(" of {:.0f}", *one.limit_celsius) : ""));
  return join(seen, ", ");
}

std::string describe_margin(const Sensors& sensors) {
  const double margin = sensors.thermal_margin_celsius.value.value_or(0);
  return fmt::format("it is {:.0f} °C {} the point at which the hardware throttles: {}",
                     std::abs(margin), margin > 0 ? "below" : "above",
                     describe_temperatures(sensors));
}

Finding recovery_finding(Recovery recovery) {
  const auto asks = [](Severity severity, Action action, const std::string& request,
                       const char* fix) {
    return Finding{.id = FindingId::reset_required,
                   .severity = severity,
                   .summary = "The driver asks for " + request,
                   .fix = fix,
                   .action = action};
  };
  switch (recovery) {
    case Recovery::reset:
      return asks(Severity::error, Action::reset, "a reset of the GPU",
                  "Stop the programs that use the GPU, then reset it or reboot.");
    case Recovery::drain_and_reset:
      return asks(Severity::error, Action::reset, "a reset once the running jobs have ended",
                  "Start no new jobs on the GPU, and reset it when it is idle.");
    case Recovery::reboot:
      return asks(Severity::error, Action::reboot, "a reboot",
                  "Reboot. A reset of the GPU is not enough.");
    case Recovery::drain_peers:
      return asks(Severity::warning, Action::restart_application,
                  "peer-to-peer traffic to be stopped",
                  "Stop the programs that use several GPUs, and check again.");
    case Recovery::recover_imex:
      return asks(Severity::error, Action::fix_software, "a recovery of the IMEX domain",
                  "Restart nvidia-imex on the nodes of this NVLink domain.");
    case Recovery::none:
    case Recovery::unknown: break;
  }
  return asks(Severity::warning, Action::inspect, "a recovery action that gpuinfo does not know",
              "See GPU Recovery Action in:\nnvidia-smi -q");
}

std::string reset_command(const Device& device) { return nvidia_smi(device, "--gpu-reset"); }

Finding lost_gpu(const Device& device, const std::string& evidence) {
  return {FindingId::gpu_lost, Severity::error,
          device.index,        "The driver has lost contact with this GPU",
          {evidence},          kCheckPower};
}

Finding watchdog_finding(int device) {
  return {FindingId::watchdog,
          Severity::info,
          device,
          "The display watchdog ends kernels that run for more than a few seconds",
          {"the driver reports a kernel execution timeout; applications then see \"out of "
           "resources\" or a launch timeout"},
          "Split long kernels into shorter launches, or compute on a GPU that drives no display."};
}

}  // namespace gpuinfo
