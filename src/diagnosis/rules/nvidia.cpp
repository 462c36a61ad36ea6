// Rules on why NVIDIA's libraries do not start.
#include <fmt/format.h>

#include <algorithm>

#include "diagnosis/causes.hpp"
#include "diagnosis/fixes.hpp"
#include "snapshot/error_codes.hpp"

namespace gpuinfo::rules {
namespace {

Causes nvidia_cause(FindingId id, const std::string& summary, const Strings& evidence,
                    const std::string& fix, Severity severity = Severity::error) {
  return {{{id, severity, std::nullopt, summary, evidence, fix}, kCuda, {kCuda}}};
}

bool nvml_works(const Snapshot& snapshot) {
  return snapshot.nvml().started() && !snapshot.nvml().devices.empty();
}

}  // namespace

Causes cuda_stub_library(const Snapshot& snapshot) {
  if (!snapshot.cuda().failed_with(cuda::kStubLibrary)) return {};
  const std::string path = snapshot.cuda().library();
  const bool by_variable =
      !snapshot.cuda_copies.empty() && snapshot.cuda_copies.front().from_library_path;
  Strings evidence = {
      snapshot.cuda().failure->describe(),
      path + " was found through " + (by_variable ? "LD_LIBRARY_PATH" : "the linker's cache")};
  if (snapshot.cuda_copies.size() > 1)
    evidence.push_back("it hides " + snapshot.cuda_copies[1].path);
  return nvidia_cause(
      FindingId::cuda_stub_library, "The toolkit's stub is loaded in place of the CUDA driver",
      evidence,
      by_variable
          ? "Stubs are for linking only. Remove their folder from the library path:" +
                drop_from_library_path(snapshot.system, path)
          : "Stubs are for linking only. Remove their folder from /etc/ld.so.conf.d, then:" +
                as_root(snapshot.system, "ldconfig"));
}

Causes driver_version_mismatch(const Snapshot& snapshot) {
  const auto& module = snapshot.system.nvidia_module;
  Strings evidence = {"the kernel module is " + module.value_or("of an unknown version")};
  const LibraryCopy* odd = nullptr;
  for (const auto* copies : {&snapshot.nvml_copies, &snapshot.cuda_copies}) {
    const auto version = copies->empty() ? std::nullopt : copies->front().version();
    if (version) evidence.push_back(copies->front().path + " is " + *version);
    if (version && module && version != module &&
        (copies == &snapshot.cuda_copies ? snapshot.cuda() : snapshot.nvml()).failure)
      odd = &copies->front();
  }
  const bool said_so = snapshot.nvml().failed_with(nvml::kVersionMismatch) ||
                       snapshot.cuda().failed_with(cuda::kSystemDriverMismatch) ||
                       snapshot.cuda().failed_with(cuda::kCompatNotSupported);
  // A compat library differs on purpose, and may fail for any other reason.
  if (!said_so && (!odd || contains(odd->real_path, "/compat"))) return {};
  for (const DriverProbe* probe : {&snapshot.nvml(), &snapshot.cuda()}) {
    if (probe->failure) evidence.push_back(probe->failure->describe());
  }
  std::string fix = "The driver was updated while the old module stayed loaded. Reboot:" +
                    as_root(snapshot.system, "reboot");
  if (snapshot.system.container)
    fix =
        "Remove NVIDIA's driver libraries from the image. The container runtime mounts the host's "
        "libraries.";
  if (odd && contains(odd->real_path, "/compat"))
    fix =
        "This forward-compatibility (compat) library does not work with the host's driver or GPU. "
        "Remove its folder from /etc/ld.so.conf.d, then:" +
        as_root(snapshot.system, "ldconfig");
  if (odd && odd->from_library_path)
    fix = "Remove the other version from the library path:" +
          drop_from_library_path(snapshot.system, odd->path);
  Causes causes =
      nvidia_cause(FindingId::driver_version_mismatch,
                   "NVIDIA's libraries and kernel module have different versions", evidence, fix);
  causes.front().covers.push_back(kNvml);
  const bool stray_copy = odd && (odd->from_library_path || contains(odd->real_path, "/compat"));
  if (!snapshot.system.container && !stray_copy) causes.front().finding.action = Action::reboot;
  return causes;
}

Causes cuda_library_missing(const Snapshot& snapshot) {
  const System& system = snapshot.system;
  if (snapshot.wsl_has_cuda && snapshot.cuda().devices.empty() &&
      !contains(snapshot.cuda().library(), "/wsl/") && !system.variable("CUDA_VISIBLE_DEVICES")) {
    return nvidia_cause(
        FindingId::cuda_library_missing, "WSL's own CUDA library is hidden",
        {snapshot.cuda().load_error.value_or(snapshot.cuda().library() + " is loaded instead")},
        "Do not install a Linux driver in WSL. Put the library that Windows provides first on the "
        "path:\nexport LD_LIBRARY_PATH=/usr/lib/wsl/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}");
  }
  const bool bound = system.bound_nvidia_gpus() > 0;
  if (!snapshot.cuda().load_error || (!nvml_works(snapshot) && !bound)) return {};
  const auto withheld = [](const PhysicalDevice& known) {
    return known.vendor != Vendor::nvidia || known.visibility == Visibility::hidden;
  };
  if (system.container && !nvml_works(snapshot) &&
      std::ranges::all_of(snapshot.unlisted, withheld)) {
    return nvidia_cause(FindingId::cuda_library_missing,
                        "The host has an NVIDIA GPU that this container was not given",
                        {*snapshot.cuda().load_error},
                        "If the container should have a GPU, start it with --gpus all.",
                        Severity::info);
  }
  return nvidia_cause(
      FindingId::cuda_library_missing, "The GPU has a driver, but the CUDA library is missing",
      {*snapshot.cuda().load_error},
      system.container
          ? "Start the container with -e NVIDIA_DRIVER_CAPABILITIES=compute,utility."
          : "Install the rest of the driver:" + install(system, Package::nvidia_driver));
}

Causes fabric_manager(const Snapshot& snapshot) {
  if (!snapshot.cuda().failed_with(cuda::kSystemNotReady)) return {};
  // From the B200 on, the switches are behind a network adapter and do not show on the PCI bus.
  const bool on_fabric = std::ranges::any_of(snapshot.nvml().devices, [](const ApiDevice& seen) {
    return seen.sensors.fabric.value.has_value();
  });
  const bool on_bus = snapshot.system.has_nvswitch;
  if (!on_bus && !on_fabric && snapshot.nvml().devices.size() < 4) return {};
  return nvidia_cause(
      FindingId::fabric_manager, "The GPUs are waiting for the fabric manager",
      {snapshot.cuda().failure->describe(),
       on_bus ? "there is an NVSwitch on the PCI bus"
       : on_fabric
           ? "NVML shows that the GPUs are on a fabric"
           : "on a board with several GPUs, the fabric manager is the usual cause of this error"},
      "Start the fabric manager on the host. Its version must be exactly the driver's:" +
          as_root(snapshot.system, "systemctl enable --now nvidia-fabricmanager"));
}

Causes uvm_unavailable(const Snapshot& snapshot) {
  if (!nvml_works(snapshot) || (!snapshot.cuda().failed_with(cuda::kUnknown) &&
                                !snapshot.cuda().failed_with(cuda::kNotInitialized)))
    return {};
  const System& system = snapshot.system;
  const auto node = std::ranges::find(snapshot.nodes, "/dev/nvidia-uvm", &DeviceNode::path);
  std::string state = "nvidia_uvm is loaded but does not work, which often happens after a suspend";
  std::string fix =
      "Reload the module. If CUDA still fails, disable HMM with the module option "
      "uvm_disable_hmm=1:" +
      as_root(system, "rmmod nvidia_uvm") + as_root(system, "modprobe nvidia_uvm");
  if (!system.uvm_loaded || (node != snapshot.nodes.end() && node->error == ENOENT)) {
    state =
        system.uvm_loaded ? "/dev/nvidia-uvm is missing" : "the nvidia_uvm module is not loaded";
    fix = (system.container ? "Load the module and create its device file on the host, before the "
                              "container starts:"
                            : "Load the module and create its device file:") +
          as_root(system, "nvidia-modprobe -u -c 0");
  }
  return nvidia_cause(FindingId::uvm_unavailable, "CUDA cannot use NVIDIA's unified memory module",
                      {snapshot.cuda().failure->describe() + ", while NVML works", state}, fix);
}

}  // namespace gpuinfo::rules
