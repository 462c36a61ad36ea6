#include "inventory/kernel_drivers.hpp"

#include <algorithm>
#include <set>

#include "host/files.hpp"
#include "host/pci.hpp"
#include "inventory/join.hpp"
#include "snapshot/connection.hpp"

namespace gpuinfo {
namespace {

Strings nodes_to_open(const Snapshot& snapshot) {
  const auto listed = std::ranges::count_if(snapshot.nvml().devices, [](const ApiDevice& seen) {
    return !seen.instance && !seen.failure;
  });
  const bool some_unlisted =
      snapshot.cuda().devices.empty() || listed < snapshot.system.bound_nvidia_gpus();
  Strings paths;
  if (snapshot.system.nvidia_module || !snapshot.nvml().devices.empty())
    paths = {"/dev/nvidiactl", "/dev/nvidia-uvm"};
  for (const std::string& name : list_folder(system_path("/dev"))) {
    // Opening a GPU's own node wakes it, which takes seconds, so that is only done when needed.
    if (name.starts_with("nvidia") && all_digits(name.substr(6)) && some_unlisted)
      paths.push_back("/dev/" + name);
    if (name == "kfd") paths.emplace_back("/dev/kfd");
  }
  for (const PciGpu& gpu : snapshot.system.gpus) {
    if (gpu.driver != "nvidia")
      paths.insert(paths.end(), gpu.render_nodes.begin(), gpu.render_nodes.end());
  }
  return paths;
}

/// A GPU that no API lists is read too, so that a broken driver cannot hide its faults.
SysfsRequest sysfs_request(Snapshot snapshot, Detail detail, size_t topology_from_gpus) {
  join_devices(snapshot);
  std::set<std::string> addresses;
  Strings of_nvidia;
  for (const PhysicalDevice* known : snapshot.all_devices()) {
    const std::string address = known->sysfs_address();
    // For a plain list, NVML gives everything about NVIDIA's GPUs.
    const bool wanted = detail > Detail::identity || !known->has_nvidia_driver();
    // HIP can compute on a GPU that has no OpenCL driver.
    const bool may_compute =
        known->hidden_by != HiddenBy::display ||
        (detail == Detail::health && !snapshot.system.kfd_nodes_at(address).empty());
    if (wanted && may_compute && !address.empty() && is_folder(system_path(pci_folder(address))))
      addresses.insert(address);
    if (known->has_nvidia_driver()) of_nvidia.push_back(address);
  }
  SysfsRequest request{{addresses.begin(), addresses.end()}, of_nvidia};
  const Scope::Devices gpus = whole_gpus(snapshot, snapshot.all_devices());
  for (const PhysicalDevice* gpu : gpus) {
    if (detail == Detail::health && gpus.size() >= topology_from_gpus &&
        !gpu->sysfs_address().empty())
      request.topology_of.push_back(gpu->sysfs_address());
  }
  return request;
}

}  // namespace

std::optional<WorkerSpec> device_files_worker(Snapshot& snapshot) {
  const Strings paths = nodes_to_open(snapshot);
  if (paths.empty()) return std::nullopt;
  WorkerSpec spec(kDeviceFilesJob, paths);
  spec.on_message = [&snapshot](const Message& message) {
    if (const auto node = message.as(kNodeMessage)) snapshot.nodes.push_back(*node);
  };
  spec.on_end = [&snapshot, paths](const WorkerOutcome& outcome) {
    snapshot.kernel_drivers = outcome;
    // A file that was never tried must not look as if it were hidden on purpose.
    for (size_t i = snapshot.nodes.size(); outcome.failed() && i < paths.size(); ++i)
      snapshot.nodes.push_back({paths[i], ETIMEDOUT});
  };
  return spec;
}

std::optional<WorkerSpec> sysfs_worker(Snapshot& snapshot, Detail detail,
                                       size_t topology_from_gpus) {
  const SysfsRequest request = sysfs_request(snapshot, detail, topology_from_gpus);
  if (request.addresses.empty() && request.topology_of.empty()) return std::nullopt;
  WorkerSpec spec(kSysfsJob, request);
  spec.on_message = [&snapshot](const Message& message) {
    if (const auto read = message.as(kSysfsMessage)) snapshot.sysfs[read->pci_address] = read->gpu;
    if (const auto topology = message.as(kTopologyMessage)) snapshot.topology = *topology;
  };
  spec.on_end = [&snapshot, request](const WorkerOutcome& outcome) {
    snapshot.sysfs_outcome = outcome;
    for (int slot = 0; outcome.failed() && slot < std::ssize(request.addresses); ++slot) {
      const NoValue reason{Absence::timed_out,
                           driver_death(outcome, "The kernel driver", slot).summary};
      const auto read = snapshot.sysfs.try_emplace(request.addresses[slot],
                                                   SysfsGpu{Sensors::without_values(reason)});
      // The processes come in a message of their own, after the rest.
      if (auto& processes = read.first->second.sensors.processes; !processes.value)
        processes = reason;
    }
  };
  return spec;
}

}  // namespace gpuinfo
