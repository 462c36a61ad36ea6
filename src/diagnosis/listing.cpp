#include "diagnosis/listing.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/sort.hpp"
#include "diagnosis/fixes.hpp"
#include "diagnosis/health.hpp"

namespace gpuinfo {
namespace {

Finding driver_failed(const std::string& what, const CallFailure& failure) {
  return {.id = FindingId::driver_failed,
          .summary = what,
          .evidence = {failure.describe()},
          .fix = kRunDoctor};
}

void add_probe_failure(const DriverProbe& probe, std::vector<Finding>& findings) {
  if (probe.outcome.failed()) {
    findings.push_back(driver_death(probe.outcome, probe.library()));
  } else if (probe.failure && !probe.vendor && !probe.found_no_gpu()) {
    findings.push_back(driver_failed(probe.library() + " did not start", *probe.failure));
  }
}

}  // namespace

Report report_of_platforms(const Snapshot& snapshot) {
  Report report;
  for (const ApiPlatform& seen : snapshot.opencl.platforms) {
    report.platforms.push_back({seen.index, seen.name, seen.vendor, seen.version, seen.library,
                                seen.device_count, seen.properties});
    if (seen.library.empty()) report.platforms.back().library.reset();
  }
  if (snapshot.opencl.own_numbering)
    report.notes.push_back(
        {"The OpenCL loader never listed its platforms, so gpuinfo numbered the opencl: ids "
         "itself. Other programs may see another order."});
  return report;
}

std::vector<Finding> driver_failures(const Snapshot& snapshot) {
  const Probes& probes = snapshot.probes;
  std::vector<Finding> findings;
  if (probes.loader.outcome.failed()) {
    for (const DriverProbe& vendor : probes.vendors) add_probe_failure(vendor, findings);
  }
  // The loader is at fault only if no vendor's driver fails on its own.
  if (findings.empty()) add_probe_failure(probes.loader, findings);
  add_probe_failure(probes.cuda, findings);
  add_probe_failure(probes.nvml, findings);
  for (const ApiPlatform& platform : snapshot.opencl.platforms) {
    if (platform.failure)
      findings.push_back(
          driver_failed(platform.library + " could not list its devices", *platform.failure));
  }
  for (const ApiDevice& seen : probes.cuda.devices) {
    if (seen.failure)
      findings.push_back(driver_failed("CUDA cannot use " + seen.id(), *seen.failure));
  }
  for (const WorkerOutcome* outcome : {&snapshot.kernel_drivers, &snapshot.sysfs_outcome}) {
    if (outcome->failed()) findings.push_back(driver_death(*outcome, "The kernel driver"));
  }
  for (Finding& finding : findings) finding.severity = Severity::warning;
  return findings;
}

Note what_exists(const Snapshot& snapshot) {
  if (snapshot.devices.empty()) return {kDoctorHint};
  Strings entries;
  for (const PhysicalDevice& known : snapshot.devices) {
    Strings ids;
    for (const ApiEntry& entry : known.device.apis) ids.push_back(entry.id);
    entries.push_back(
        fmt::format("{} is {} ({})", known.device.index, known.device.name, join(ids, ", ")));
  }
  return {"Devices here: " + join(entries, "; ") + "."};
}

Note what_gpus_exist(const Snapshot& snapshot) {
  return snapshot.lists_gpu() ? what_exists(snapshot) : Note{kDoctorHint};
}

std::vector<Note> doctor_notes(const Snapshot& snapshot) {
  std::vector<Note> notes;
  const OpenclView& opencl = snapshot.opencl;
  const auto gpu = std::ranges::find(opencl.devices, DeviceType::gpu,
                                     [](const ApiRoute& route) { return route.seen.type; });
  if (gpu != opencl.devices.end() && gpu->seen.platform != 0 && !opencl.own_numbering) {
    notes.push_back({fmt::format(
        "A program that takes the first OpenCL platform gets {}, not the GPU, which is on platform "
        "{}.",
        opencl.platforms.front().name.value_or("an unnamed platform"), gpu->seen.platform)});
  }
  if (snapshot.system.under_sudo) {
    notes.push_back(
        {"This ran under sudo, which hides permission problems and may have dropped the user's "
         "variables, such as LD_LIBRARY_PATH. Run it again without sudo."});
  }
  return notes;
}

void add_health_warnings(const Snapshot& snapshot, const Scope& scope, Report& report) {
  const bool nvml_failed = snapshot.nvml().failure || snapshot.nvml().outcome.failed();
  std::vector<Finding> findings = hardware_findings(snapshot, scope);
  // All become warnings, so only their order still tells which is a GPU's most serious fault.
  sort_by(findings, std::identity(), [](const Finding& one, const Finding& other) {
    return std::tie(one.device, other.severity, other.action) <
           std::tie(other.device, one.severity, one.action);
  });
  for (Finding& finding : findings) {
    const auto said = [&finding](const Finding& other) {
      return other.id == finding.id && other.device && other.device == finding.device &&
             (other.id == FindingId::gpu_lost || other.summary == finding.summary);
    };
    // A driver that failed has a finding of its own.
    if (finding.severity == Severity::info || std::ranges::any_of(report.findings, said) ||
        (finding.id == FindingId::health_unreadable && nvml_failed))
      continue;
    finding.severity = Severity::warning;
    report.findings.push_back(finding);
  }
}

Report list_devices(const Snapshot& snapshot, const Selection& selection) {
  Report report = report_of_platforms(snapshot);
  report.findings = driver_failures(snapshot);
  const auto problem = selection.why_nothing_matches(snapshot);
  report.untested_reason = snapshot.incomplete ? snapshot.incomplete : problem;
  if (problem && !snapshot.incomplete) report.notes.push_back(what_exists(snapshot));
  for (const PhysicalDevice& known : snapshot.devices) {
    if (!problem && !selection.allows(known.device)) continue;
    if (!problem) report.devices.push_back(known.device);
    if (!known.lost()) continue;
    report.findings.push_back(
        lost_gpu(known.device, known.find(Api::nvml)->seen.failure->describe()));
    report.findings.back().severity = Severity::warning;
  }
  return report;
}

}  // namespace gpuinfo
