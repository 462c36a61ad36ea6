#include "diagnosis/stack_checks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "base/units.hpp"

namespace gpuinfo {
namespace {

Strings pci_devices(const Snapshot& snapshot) {
  std::map<Vendor, Strings> addresses;
  for (const PciGpu& gpu : snapshot.system.gpus) addresses[gpu.vendor].push_back(gpu.address);
  Strings seen;
  for (const auto& [vendor, list] : addresses)
    seen.push_back(name_of(vendor) + " at " + join(list, ", "));
  return seen;
}

Strings kernel_modules(const Snapshot& snapshot) {
  Strings seen;
  if (snapshot.system.nvidia_module)
    seen.push_back("nvidia " + *snapshot.system.nvidia_module +
                   (snapshot.system.uvm_loaded ? ", nvidia_uvm" : ""));
  for (const PciGpu& gpu : snapshot.system.gpus) {
    const std::string driver = gpu.driver.value_or("none for " + gpu.address);
    if (std::ranges::count(seen, driver) == 0 &&
        (driver != "nvidia" || !snapshot.system.nvidia_module))
      seen.push_back(driver);
  }
  for (const KfdNode& node : snapshot.system.kfd_nodes) {
    if (!node.gfx_target.empty() && std::ranges::count(seen, node.gfx_target) == 0)
      seen.push_back(node.gfx_target);
  }
  return seen;
}

Strings device_nodes(const Snapshot& snapshot) {
  Strings seen;
  for (const DeviceNode& node : snapshot.nodes)
    seen.push_back(node.path +
                   (node.error == 0 ? "" : fmt::format(" ({})", std::strerror(node.error))));
  return seen;
}

Strings nvidia_libraries(const Snapshot& snapshot) {
  Strings seen;
  for (const auto* copies : {&snapshot.cuda_copies, &snapshot.nvml_copies}) {
    if (!copies->empty()) seen.push_back(copies->front().real_path);
  }
  return seen;
}

Strings loader_in_use(const Snapshot& snapshot) {
  if (!snapshot.loader().path && snapshot.loader().outcome.failed() &&
      !snapshot.setup.loaders.empty())
    return {snapshot.setup.loaders.front().path};
  return snapshot.loader().path ? Strings{*snapshot.loader().path +
                                          (snapshot.setup.rules.is_ocl_icd ? " (ocl-icd)" : "")}
                                : Strings{};
}

Strings registered_drivers(const Snapshot& snapshot) {
  Strings seen;
  for (const IcdFacts& icd : snapshot.setup.icds)
    seen.push_back(
        fmt::format("{} ({})", base_name(icd.entry.library), base_name(icd.entry.origin)));
  return seen;
}

Strings settings(const Snapshot& snapshot) {
  Strings seen;
  for (const auto& [name, value] : snapshot.system.environment) {
    // Lists of paths can fill the screen, and the other rows show their effect.
    const bool lists_paths = name.starts_with("LD_") || name.starts_with("OCL_ICD_");
    seen.push_back(lists_paths ? name : name + "=" + value);
  }
  if (snapshot.memory.address_space_bytes)
    seen.push_back("ulimit -v " + std::to_string(*snapshot.memory.address_space_bytes / kKiB));
  return seen.empty() ? Strings{"no variable that affects drivers is set"} : seen;
}

Check stack_check(CheckName name, const Strings& seen, const std::string& if_nothing,
                  bool all_healthy = true) {
  if (seen.empty())
    return {name_of(name), std::nullopt,
            all_healthy ? CheckState::not_applicable : CheckState::unknown, if_nothing};
  return {name_of(name), std::nullopt, all_healthy ? CheckState::pass : CheckState::unknown,
          join(seen, "; ")};
}

Check initialisation_check(const Snapshot& snapshot) {
  Strings seen;
  bool healthy = true;
  for (const auto& [name, probe] : {std::pair{"CUDA", &snapshot.cuda()},
                                    {"OpenCL", &snapshot.loader()},
                                    {"NVML", &snapshot.nvml()}}) {
    if (!probe->devices.empty())
      seen.push_back(fmt::format("{} has {}", name, count_of(probe->devices.size(), "device")));
    const bool failed = probe->failure && (snapshot.has_nvidia_gpu() || !probe->found_no_gpu());
    if (failed) seen.push_back(probe->failure->describe());
    if (!probe->outcome.finished())
      seen.push_back(std::string(name) + " did not finish responding");
    healthy &= !failed && probe->outcome.finished();
  }
  return stack_check(CheckName::initialisation, seen, "no API has a device", healthy);
}

Check kernel_log_check(const Snapshot& snapshot) {
  const auto lines = std::ranges::count_if(snapshot.events(), [&snapshot](const LogEvent& event) {
    return event.vendor || (event.kind == LogEvent::Kind::iommu_fault &&
                            snapshot.find_at(event.pci_address.value_or("")));
  });
  if (!snapshot.lists_gpu() && snapshot.system.gpus.empty() && lines == 0)
    return stack_check(CheckName::kernel_log, {}, "not checked, because there is no GPU");
  if (!snapshot.kernel_log.value)
    return stack_check(CheckName::kernel_log, {},
                       "/dev/kmsg cannot be read, so logged faults are unknown", false);
  return stack_check(
      CheckName::kernel_log,
      {lines == 0 ? "nothing about a GPU" : count_of(lines, "kind") + " of event about GPUs"}, "");
}

}  // namespace

std::vector<Check> stack_checks(const Snapshot& snapshot) {
  const System& system = snapshot.system;
  const auto bound = [](const PciGpu& gpu) { return gpu.driver || gpu.integrated; };
  const auto opens = [](const DeviceNode& node) { return node.error == 0; };
  const auto loads = [](const IcdFacts& icd) {
    return icd.probe.started() && icd.probe.outcome.finished();
  };
  return {
      stack_check(CheckName::pci, pci_devices(snapshot),
                  system.pci_readable ? "no GPU is on the PCI bus" : "/sys/bus/pci cannot be read",
                  system.pci_readable),
      stack_check(CheckName::module, kernel_modules(snapshot), "no GPU needs a kernel module",
                  std::ranges::all_of(system.gpus, bound)),
      stack_check(CheckName::nodes, device_nodes(snapshot), "no GPU has device files",
                  std::ranges::all_of(snapshot.nodes, opens)),
      stack_check(CheckName::libraries, nvidia_libraries(snapshot),
                  "CUDA and NVML are not installed"),
      stack_check(CheckName::loader, loader_in_use(snapshot), "there is no OpenCL loader",
                  snapshot.loader().path || !snapshot.loader().outcome.failed()),
      stack_check(CheckName::icd, registered_drivers(snapshot), "no OpenCL driver is registered",
                  std::ranges::all_of(snapshot.setup.icds, loads)),
      stack_check(CheckName::environment, settings(snapshot), ""),
      initialisation_check(snapshot),
      kernel_log_check(snapshot)};
}

}  // namespace gpuinfo
