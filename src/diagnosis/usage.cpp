#include "diagnosis/usage.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/units.hpp"
#include "diagnosis/listing.hpp"
#include "snapshot/occupancy.hpp"

namespace gpuinfo {
namespace {

Strings throttle_names(uint64_t bits) {
  // The most serious comes first.
  constexpr std::pair<uint64_t, const char*> kNames[] = {
      {throttle::kPowerBrake, "power-brake"},
      {throttle::kThermal | throttle::kHardwareThermal, "thermal"},
      {throttle::kHardware, "hardware"},
      {throttle::kPowerCap, "power-cap"},
      {throttle::kClockSetting, "clock-setting"}};
  Strings names;
  for (const auto& [mask, name] : kNames) {
    if ((bits & mask) != 0) names.emplace_back(name);
  }
  return names;
}

Finding silence_finding(const PhysicalDevice& known, const UsageSample::Silence& silence) {
  Finding finding = silence.death.value_or(Finding{
      .id = FindingId::driver_hung,
      .summary = "The driver has not responded for " + format_seconds(std::round(silence.seconds)),
      .fix = "If it still does not respond, find the cause with:\ngpuinfo doctor"});
  finding.severity = Severity::warning;
  finding.device = known.index();
  finding.pci_address = known.device.pci_address;
  return finding;
}

Device with_usage(const UsageSample& sample, const PhysicalDevice& known) {
  const Sensors& sensors = known.sensors;
  Device device = known.device;
  if (!device.memory_bytes && device.memory_used_bytes && device.memory_free_bytes)
    device.memory_bytes = *device.memory_used_bytes + *device.memory_free_bytes;
  Occupancy use = occupancy_of(sensors);
  if (known.has_mig_enabled()) {
    use = {UseState::unknown, "it is split into MIG instances"};
    device.processes.reset();
  }
  DeviceUsage& usage = device.usage.emplace();
  if (const auto silence = sample.silences.find(UsageSample::source_of(known));
      silence != sample.silences.end()) {
    use = {UseState::unknown, "its driver does not respond"};
    usage.stale_seconds = silence->second.seconds;
  }
  usage.state = use.state;
  if (!use.reason.empty()) usage.reason = use.reason;
  if (!device.parent) usage.clock_hertz = sensors.clock_hertz.value;
  if (const auto bits = sensors.throttle_reasons.value) usage.throttled_by = throttle_names(*bits);
  if (const ApiEntry* nvml = device.find_api(Api::nvml); nvml && sample.activity.contains(nvml->id))
    usage.activity = sample.activity.at(nvml->id);
  return device;
}

/// Why the list of processes may be incomplete.
std::optional<std::string> note_on_processes(const PhysicalDevice& known, const Device& device) {
  const DeviceUsage& usage = device.usage.value();
  if (known.has_mig_enabled() || known.lost() || usage.stale_seconds) return std::nullopt;
  if (usage.state == UseState::unknown) return usage.reason;
  // A process whose memory use the driver does not report may account for the rest.
  const auto is_unmeasured = [](const GpuProcess& process) { return !process.memory_bytes; };
  if (device.processes && std::ranges::any_of(*device.processes, is_unmeasured))
    return std::nullopt;
  return describe_unseen_use(known.sensors);
}

/// A GPU that no API lists can be selected too, by its address.
bool has_unmatched_selector(const Selection& selection, const Snapshot& snapshot) {
  return std::ranges::any_of(selection.selectors, [&snapshot](const Selector& selector) {
    return std::ranges::none_of(snapshot.all_devices(), [&selector](const PhysicalDevice* known) {
      return selector.matches(known->device);
    });
  });
}

}  // namespace

Report usage_report(const UsageSample& sample, const Selection& selection) {
  const Snapshot& snapshot = sample.snapshot;
  Report report = report_of_platforms(snapshot);
  report.findings = driver_failures(snapshot);
  Scope answering;
  for (const PhysicalDevice* known : snapshot.all_devices()) {
    const PhysicalDevice& whole = snapshot.whole(*known);
    if (!known->device.is_gpu() ||
        (!known->index() && !snapshot.sysfs.contains(known->sysfs_address())) ||
        (!selection.allows(known->device) && !selection.allows(whole.device)))
      continue;
    const Device& device = report.devices.emplace_back(with_usage(sample, *known));
    if (const auto remark = note_on_processes(*known, device))
      report.notes.push_back({fmt::format("GPU {}: {}.",
                                          known->index() ? std::to_string(device.index)
                                                         : device.pci_address.value_or(""),
                                          *remark),
                              known->index()});
    if (device.usage.value().stale_seconds) {
      if (!device.parent || !selection.allows(whole.device))
        report.findings.push_back(
            silence_finding(*known, sample.silences.at(UsageSample::source_of(*known))));
    } else if (!answering.judges(whole)) {
      answering.judged.push_back(&whole);
    }
  }
  add_health_warnings(snapshot, answering, report);
  if (!sample.numbered)
    report.notes.push_back({"CUDA or OpenCL has not responded yet, so the indices may change."});

  const auto count = [&report](UseState state) {
    return std::ranges::count_if(report.devices, [state](const Device& device) {
      return device.usage.value().state == state;
    });
  };
  report.coverage = fmt::format("{} idle, {} busy", count(UseState::idle), count(UseState::busy));
  if (snapshot.incomplete) {
    report.untested_reason = snapshot.incomplete;
  } else if (report.devices.empty() || has_unmatched_selector(selection, snapshot)) {
    const bool selected = !selection.selectors.empty() && snapshot.lists_gpu();
    report.untested_reason =
        selected ? selection.why_nothing_matches(snapshot).value_or("no GPU is selected")
                 : "no GPU was found";
    report.notes.push_back(selected ? what_exists(snapshot) : Note{kDoctorHint});
  }
  return report;
}

}  // namespace gpuinfo
