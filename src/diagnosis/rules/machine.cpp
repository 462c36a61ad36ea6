// Rules on the PCI bus, device files and the limits of this process.
#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "base/units.hpp"
#include "diagnosis/causes.hpp"
#include "diagnosis/fixes.hpp"
#include "diagnosis/log_events.hpp"
#include "snapshot/error_codes.hpp"

namespace gpuinfo::rules {
namespace {

std::string driver_fix(const Snapshot& snapshot, const PciGpu& gpu) {
  const System& system = snapshot.system;
  if (system.container) return "Kernel drivers belong to the host, so run gpuinfo doctor there.";
  if (gpu.driver == "vfio-pci")
    return "The GPU is reserved for a virtual machine. To return it to the host:" +
           as_root(system, "driverctl unset-override " + gpu.address);
  if (gpu.vendor != Vendor::nvidia)
    return "Load the driver, and see why it did not bind:" +
           as_root(system, gpu.vendor == Vendor::amd ? "modprobe amdgpu" : "modprobe i915") +
           as_root(system, "dmesg | tail -50");
  if (gpu.driver == "nouveau" && (snapshot.cuda().path || snapshot.nvml().path))
    return "NVIDIA's driver is installed, but nouveau took the GPU first. Block nouveau, rebuild "
           "the initramfs, and reboot:\necho 'blacklist nouveau' | " +
           as_root(system, "tee /etc/modprobe.d/blacklist-nouveau.conf").substr(1) +
           rebuild_initramfs(system);
  if (gpu.driver == "nouveau")
    return "Install NVIDIA's driver, which replaces nouveau, and reboot:" +
           install(system, Package::nvidia_driver);
  if (system.nvidia_module)
    return "The module is loaded but refused this GPU. See why:" +
           as_root(system, "dmesg | grep NVRM");
  if (system.secure_boot)
    return "Secure Boot refuses unsigned modules. Enrol the key that signs NVIDIA's module, and "
           "reboot:" +
           as_root(system, "mokutil --import /var/lib/dkms/mok.pub");
  return "After a kernel update the module must be rebuilt. If the driver was never installed, use "
         "the last command:" +
         as_root(system, "dkms autoinstall") + as_root(system, "modprobe nvidia") +
         install(system, Package::nvidia_driver);
}

std::string permission_fix(const System& system, const DeviceNode& node) {
  if (node.error == EPERM) {
    return "A cgroup denies access to the device. Ask the scheduler for a GPU (srun --gpus 1), or "
           "start the container with the device (docker run --gpus all, or --device " +
           node.path + ").";
  }
  if (!node.group_may_use || node.group == "root")
    return "Give all users access to the file:" + as_root(system, "chmod a+rw " + node.path);
  if (system.container) return "Start the container with --group-add " + node.group + ".";
  return "Join the file's group, then log in again:" +
         as_root(system, "usermod -aG " + shell_quote(node.group) + " \"$USER\"");
}

bool short_of_memory(const DriverProbe& probe, uint64_t limit) {
  const std::string said = probe.load_error.value_or("") + probe.outcome.output;
  if (contains(said, "failed to map segment") || contains(said, "annot allocate memory") ||
      contains(said, "bad_alloc") || contains(said, "out of memory"))
    return true;
  // Under a limit this low, a driver dies or finds nothing without saying why.
  const bool found_nothing = probe.outcome.kind == WorkerOutcome::Kind::crashed ||
                             probe.outcome.obstructed() ||
                             (probe.path && probe.platforms.empty() && probe.api == Api::opencl);
  return (probe.api == Api::cuda && probe.failed_with(cuda::kOutOfMemory)) ||
         (found_nothing && limit < kGiB);
}

}  // namespace

Causes gpu_without_driver(const Snapshot& snapshot) {
  Causes causes;
  for (const PhysicalDevice& known : snapshot.unlisted) {
    // In a container without any GPU, also report the host's GPUs that lack a driver.
    const bool matters = known.visibility == Visibility::missing ||
                         (known.hidden_by == HiddenBy::isolation && !snapshot.has_usable_gpu());
    if (!known.bus || known.bus->has_compute_module() || !matters) continue;
    const PciGpu& gpu = *known.bus;
    Finding finding{FindingId::gpu_without_driver,
                    Severity::error,
                    std::nullopt,
                    fmt::format("An {} GPU {}", name_of(gpu.vendor),
                                gpu.driver ? "is bound to " + *gpu.driver : "has no kernel driver"),
                    {},
                    driver_fix(snapshot, gpu)};
    if (!gpu.driver) add_refusal(finding, snapshot.events(), gpu);
    const Strings quoted = std::exchange(finding.evidence, {});
    auto same = std::ranges::find(causes, finding.summary,
                                  [](const Cause& cause) { return cause.finding.summary; });
    Cause& cause = same == causes.end() ? causes.emplace_back(Cause{finding}) : *same;
    cause.finding.evidence.push_back("PCI device " + gpu.address);
    for (const std::string& line : quoted) {
      if (std::ranges::count(cause.finding.evidence, line) == 0)
        cause.finding.evidence.push_back(line);
    }
    cause.covers.push_back(gpu_part(gpu.address));
    if (gpu.vendor == Vendor::nvidia && snapshot.nvml().devices.empty() &&
        snapshot.cuda().devices.empty())
      cause.covers.insert(cause.covers.end(), {kCuda, kNvml, kOpenclLoader});
  }
  return causes;
}

Causes device_permission(const Snapshot& snapshot) {
  Causes causes;
  for (const bool nvidia : {true, false}) {
    // The other vendors' nodes matter only if a GPU behind them is wanted and missing.
    const auto wanted = [&snapshot](const IcdFacts& icd) {
      const auto missing = [](const PhysicalDevice& known) {
        return known.visibility == Visibility::missing && known.vendor != Vendor::nvidia;
      };
      // Mesa comes with the desktop, so it is no sign that anyone wants to compute on an iGPU.
      const bool meant = icd.vendor() || !snapshot.has_usable_gpu() ||
                         std::ranges::any_of(snapshot.unlisted, missing);
      return meant && !icd.is_nvidia() && !contains(icd.entry.library, "pocl") &&
             icd.probe.devices.empty();
    };
    if (nvidia ? !snapshot.cuda().devices.empty()
               : snapshot.has_usable_gpu() && std::ranges::none_of(snapshot.setup.icds, wanted))
      continue;
    Cause cause{{FindingId::device_permission, Severity::error, std::nullopt,
                 "This user may not open the GPU's device files"}};
    bool a_gpu_opens = false, only_by_cgroup = true;
    for (const DeviceNode& node : snapshot.nodes) {
      if (node.path.starts_with("/dev/nvidia") != nvidia) continue;
      a_gpu_opens |= node.of_one_gpu() && node.error == 0;
      if (!node.refused()) continue;
      only_by_cgroup &= node.error == EPERM;
      cause.finding.evidence.push_back(fmt::format("open({}): {}; its group is {}", node.path,
                                                   std::strerror(node.error), node.group));
      if (!cause.finding.fix || node.error == EACCES)
        cause.finding.fix = permission_fix(snapshot.system, node);
    }
    // A cgroup that leaves some GPUs open hides the others on purpose.
    if (!cause.finding.fix || ((a_gpu_opens || snapshot.has_usable_gpu()) && only_by_cgroup))
      continue;
    if (nvidia) cause.covers = {kCuda, kNvml};
    for (const IcdFacts& icd : snapshot.setup.icds) {
      if (!nvidia && wanted(icd)) cause.covers.push_back(devices_part(icd));
    }
    causes.push_back(cause);
  }
  return causes;
}

Causes address_space_limit(const Snapshot& snapshot) {
  const auto limit = snapshot.memory.address_space_bytes ? snapshot.memory.address_space_bytes
                                                         : snapshot.memory.data_bytes;
  if (!limit && snapshot.memory.overcommit_mode != 2) return {};
  const std::string option = snapshot.memory.address_space_bytes ? "ulimit -v" : "ulimit -d";
  Cause cause{
      {FindingId::address_space_limit,
       Severity::error,
       std::nullopt,
       "A limit on address space keeps a driver from starting, although memory is free",
       {limit ? fmt::format("{} is {} ({})", option, *limit / kKiB,
                            format_bytes(static_cast<double>(*limit)))
              : "vm.overcommit_memory is 2"},
       limit ? "Drivers reserve far more address space than they use, and NVIDIA's reserves over "
               "12 GiB. Raise the limit. If a scheduler set it, raise it in the job's settings:\n" +
                   option + " unlimited"
             : "Let the kernel overcommit:" +
                   as_root(snapshot.system, "sysctl vm.overcommit_memory=0")}};
  const auto consider = [&](const DriverProbe& probe, const Part& part) {
    if (!short_of_memory(probe, limit.value_or(UINT64_MAX))) return;
    cause.finding.evidence.push_back(
        probe.failure ? probe.failure->describe()
                      : probe.load_error.value_or(probe.library() + " does not start"));
    cause.covers.insert(cause.covers.end(), {part, kOpenclLoader});
  };
  consider(snapshot.cuda(), kCuda);
  for (const IcdFacts& icd : snapshot.setup.icds) consider(icd.probe, icd_part(icd));
  return cause.covers.empty() ? Causes{} : Causes{cause};
}

}  // namespace gpuinfo::rules
