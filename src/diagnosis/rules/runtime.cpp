// Rules on what happened when the drivers ran.
#include <fmt/format.h>

#include <algorithm>

#include "diagnosis/causes.hpp"
#include "diagnosis/fixes.hpp"

namespace gpuinfo::rules {
namespace {

/// NVIDIA's OpenCL is built on CUDA, and fails whenever CUDA does.
Part part_of(const IcdFacts& icd) { return icd.is_nvidia() ? kCuda : icd_part(icd); }

/// Whether a GPU of this driver's vendor is on the bus, and meant to compute.
bool has_missing_gpu(const Snapshot& snapshot, const IcdFacts& icd) {
  return icd.vendor() && !icd.is_nvidia() &&
         std::ranges::any_of(snapshot.unlisted, [&icd](const PhysicalDevice& known) {
           return known.visibility == Visibility::missing && known.vendor == icd.vendor();
         });
}

std::string no_devices_fix(const Snapshot& snapshot, const IcdFacts& icd) {
  if (has_missing_gpu(snapshot, icd))
    return "This driver may not support the GPU, or the kernel driver rejected it. See why:" +
           as_root(snapshot.system, "dmesg | grep -E 'amdgpu|kfd|i915|xe '");
  if (icd.is_nvidia() && snapshot.has_nvidia_gpu())
    return "NVIDIA's OpenCL lists only the GPUs that CUDA can use, so fix CUDA first.";
  const std::string name = lowercase(icd.entry.library);
  if (contains(name, "rusticl")) {
    return std::string(
               "Rusticl lists only the devices of the drivers that RUSTICL_ENABLE names:\nexport "
               "RUSTICL_ENABLE=") +
           (snapshot.system.has(Vendor::amd)     ? "radeonsi"
            : snapshot.system.has(Vendor::intel) ? "iris"
                                                 : "llvmpipe");
  }
  if (!contains(name, "pocl"))
    return "This is normal on a machine without this vendor's hardware. To stop loading the "
           "driver:" +
           disable_icd(snapshot.system, icd);
  if (snapshot.system.variable("POCL_DEVICES"))
    return "PoCL may not recognise the devices that POCL_DEVICES names:\nunset POCL_DEVICES";
  return "PoCL needs a cache folder that it can write to:\nexport POCL_CACHE_DIR=\"$(mktemp -d)\"";
}

}  // namespace

Causes driver_deaths(const Snapshot& snapshot) {
  Causes causes;
  for (const DriverProbe* probe : {&snapshot.cuda(), &snapshot.nvml()}) {
    const Part& part = probe->api == Api::cuda ? kCuda : kNvml;
    if (probe->outcome.failed())
      causes.push_back({driver_death(probe->outcome, probe->library()), part, {part, kNvml}});
  }
  if (snapshot.kernel_drivers.failed())
    causes.push_back({driver_death(snapshot.kernel_drivers, "The kernel driver")});
  if (snapshot.sysfs_outcome.failed()) {
    Finding finding = driver_death(snapshot.sysfs_outcome, "The kernel driver");
    // Each GPU is judged by the readings that it lost, but a stuck process concerns the machine.
    if (!snapshot.sysfs_outcome.stuck_pid) finding.severity = Severity::warning;
    causes.push_back({finding});
  }
  for (const IcdFacts& icd : snapshot.setup.icds) {
    if (icd.probe.hangs_at_exit)
      causes.push_back({{FindingId::driver_hung,
                         Severity::warning,
                         std::nullopt,
                         icd.probe.library() + " works, but keeps programs from exiting",
                         {"a process that had listed its devices did not end within --timeout"},
                         "Every OpenCL program will hang when it exits. Update that driver, or "
                         "stop loading it:" +
                             disable_icd(snapshot.system, icd),
                         Action::fix_software}});
    if (!icd.probe.outcome.failed()) continue;
    Finding finding = driver_death(icd.probe.outcome, icd.probe.library());
    if (!icd.probe.outcome.stuck_pid && !icd.is_nvidia()) finding.action = Action::fix_software;
    if (!icd.probe.outcome.stuck_pid)
      finding.fix = std::string(icd.probe.outcome.kind == WorkerOutcome::Kind::hung
                                    ? "If it is only slow, raise --timeout. Otherwise it"
                                    : "It") +
                    " takes every OpenCL program down with it. Reinstall it, or stop loading it:" +
                    disable_icd(snapshot.system, icd);
    causes.push_back({finding, part_of(icd), {part_of(icd), icd_part(icd)}});
  }
  return causes;
}

Causes icd_conflict(const Snapshot& snapshot) {
  const DriverProbe& loader = snapshot.loader();
  const auto works_alone = [](const IcdFacts& icd) {
    return icd.probe.outcome.finished() && !icd.is_loader;
  };
  if (!loader.outcome.failed() || !std::ranges::all_of(snapshot.setup.icds, works_alone)) return {};
  Finding finding = driver_death(loader.outcome, loader.library());
  if (snapshot.setup.icds.size() > 1) {
    finding.id = FindingId::icd_conflict;
    finding.action = Action::fix_software;
    finding.evidence.insert(
        finding.evidence.begin(),
        std::exchange(finding.summary, "Each OpenCL driver works alone, but together they fail"));
    finding.fix =
        "They probably load different builds of LLVM. Stop loading the drivers that you do not "
        "need:";
    for (const IcdFacts& icd : snapshot.setup.icds)
      *finding.fix += disable_icd(snapshot.system, icd);
  }
  return {{finding, kOpenclLoader}};
}

Causes failed_starts(const Snapshot& snapshot) {
  Causes causes;
  const auto add = [&causes](const std::string& library, const CallFailure& failure,
                             const Part& part) {
    causes.push_back(
        {{FindingId::driver_failed,
          Severity::error,
          std::nullopt,
          library + " does not start",
          {failure.describe()},
          failure.code == kMissingSymbol
              ? "Reinstall that driver."
              : fmt::format("See the usual causes with:\ngpuinfo doctor --explain {}:{}",
                            name_of(failure.api), failure.code)},
         part,
         {part}});
  };
  // A missing GPU that the log explains has a finding that says more.
  const auto unexplained = [&snapshot](const PhysicalDevice& known) {
    const LogEvent* failure = snapshot.latest_failure(known.sysfs_address());
    return known.vendor == Vendor::nvidia && known.visibility == Visibility::missing &&
           (!failure || failure->kind != LogEvent::Kind::init_failed);
  };
  for (const DriverProbe* probe : {&snapshot.cuda(), &snapshot.nvml()}) {
    // Libraries without a GPU are normal in images that run anywhere, and in jobs that have none.
    const bool expected =
        !snapshot.nvml().devices.empty() || !snapshot.cuda().devices.empty() ||
        (!snapshot.system.container && std::ranges::any_of(snapshot.unlisted, unexplained));
    if (probe->failure && (expected || !probe->found_no_gpu()))
      add(probe->library(), *probe->failure, probe->api == Api::cuda ? kCuda : kNvml);
  }
  for (const ApiDevice& seen : snapshot.cuda().devices) {
    if (seen.failure) add(seen.id(), *seen.failure, kCuda);
  }
  if (snapshot.loader().failure)
    add(snapshot.loader().library(), *snapshot.loader().failure, kOpenclLoader);
  for (const IcdFacts& icd : snapshot.setup.icds) {
    if (icd.probe.failure) add(icd.probe.library(), *icd.probe.failure, part_of(icd));
    for (const ApiPlatform& platform : icd.probe.platforms) {
      if (platform.failure) add(icd.probe.library(), *platform.failure, part_of(icd));
    }
  }
  return causes;
}

Causes platform_no_devices(const Snapshot& snapshot) {
  Causes causes;
  const bool others_have_devices = !snapshot.opencl.devices.empty();
  for (const IcdFacts& icd : snapshot.setup.icds) {
    const DriverProbe& probe = icd.probe;
    const auto failed = [](const ApiPlatform& platform) { return platform.failure.has_value(); };
    if (!probe.started() || !probe.outcome.finished() || !probe.devices.empty() || icd.is_loader ||
        std::ranges::any_of(probe.platforms, failed))
      continue;
    const std::string name = probe.platforms.empty()
                                 ? icd.entry.library
                                 : probe.platforms.front().name.value_or(icd.entry.library);
    const Part part = icd.is_nvidia() ? kCuda : devices_part(icd);
    // NVIDIA's OpenCL should list a GPU whenever CUDA does.
    const bool harmless = icd.is_nvidia()
                              ? snapshot.cuda().devices.empty() && others_have_devices
                              : !has_missing_gpu(snapshot, icd) &&
                                    (others_have_devices || !snapshot.cuda().devices.empty());
    causes.push_back({{FindingId::platform_no_devices,
                       harmless ? Severity::info : Severity::error,
                       std::nullopt,
                       "The OpenCL platform " + name + " has no devices",
                       {icd.entry.origin + " names " + icd.entry.library},
                       no_devices_fix(snapshot, icd)},
                      part,
                      {part}});
  }
  return causes;
}

Causes failed_contexts(const Snapshot& snapshot, const TestResults& tests) {
  Causes causes;
  for (Finding finding : tests.findings) {
    if (!is_context_failure(finding)) continue;
    if (finding.id == FindingId::compiler_broken) {
      finding.fix =
          snapshot.devices.at(*finding.device).find(Api::cuda)
              ? "libnvidia-nvvm and libnvidia-ptxjitcompiler must be installed, and must match the "
                "driver's version. In a container, update NVIDIA's container toolkit."
              : "Reinstall the driver with its compiler, and check that its cache folder and "
                "TMPDIR are writable.";
    }
    // This run has already done the diagnosis, so do not suggest `gpuinfo doctor`.
    if (finding.fix) finding.fix = replace_all(*finding.fix, "\ngpuinfo doctor\n", "\n");
    causes.push_back({finding, contexts_part(*finding.device), {contexts_part(*finding.device)}});
  }
  return causes;
}

}  // namespace gpuinfo::rules
