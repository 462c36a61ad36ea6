#include "inventory/join.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "base/pci_address.hpp"
#include "base/sort.hpp"
#include "inventory/opencl_view.hpp"
#include "inventory/sysfs_properties.hpp"
#include "inventory/visibility.hpp"
#include "snapshot/cuda_versions.hpp"
#include "snapshot/error_codes.hpp"

namespace gpuinfo {
namespace {

using Devices = std::vector<PhysicalDevice>;

/// Drivers disagree about the prefix, but not about the digits.
std::string uuid_digits(const ApiDevice& seen) {
  const std::string uuid = lowercase(seen.uuid.value_or(""));
  return uuid.starts_with("gpu-") || uuid.starts_with("mig-") ? uuid.substr(4) : uuid;
}

bool is_instance(const ApiDevice& seen) {
  return seen.instance || seen.uuid.value_or("").starts_with("MIG-");
}

/// One driver never lists a device twice, so two of its entries are two devices.
bool listed_by_same_driver(const PhysicalDevice& known, const ApiDevice& seen) {
  return std::ranges::any_of(known.routes, [&](const ApiRoute& route) {
    return route.seen.api == seen.api && route.seen.platform == seen.platform;
  });
}

/// The address of a device whose driver leaves out the PCI domain.
std::optional<std::string> address_with_domain(const ApiDevice& seen, const System& system) {
  const std::string place = without_domain(seen.pci_address.value());
  std::set<std::string> candidates;
  for (const KfdNode& node : system.kfd_nodes) {
    if (without_domain(node.address) == place) candidates.insert(node.address);
  }
  for (const PciGpu& gpu : system.gpus) {
    if (system.kfd_nodes.empty() && gpu.vendor == Vendor::amd &&
        without_domain(gpu.address) == place)
      candidates.insert(gpu.address);
  }
  if (candidates.size() <= 1) return candidates.empty() ? seen.pci_address : *candidates.begin();
  // ROCm numbers its GPUs in KFD's order, unless a variable picks among them.
  const bool in_order = !system.variable("ROCR_VISIBLE_DEVICES") &&
                        !system.variable("GPU_DEVICE_ORDINAL") &&
                        seen.ordinal < std::ssize(system.kfd_nodes) &&
                        candidates.contains(system.kfd_nodes[seen.ordinal].address);
  return in_order ? std::optional(system.kfd_nodes[seen.ordinal].address) : std::nullopt;
}

template <typename Predicate>
PhysicalDevice* only_match(Devices& devices, const ApiDevice& seen, Predicate matches) {
  PhysicalDevice* found = nullptr;
  for (PhysicalDevice& known : devices) {
    if (listed_by_same_driver(known, seen) || !std::ranges::any_of(known.routes, matches)) continue;
    if (found) return nullptr;
    found = &known;
  }
  return found;
}

PhysicalDevice* find_same(Devices& devices, const ApiRoute& route, const OpenclView& opencl) {
  const ApiDevice& seen = route.seen;
  const auto same_object = [&](const ApiRoute& known) {
    const ApiDevice& other = known.seen;
    return seen.api == Api::opencl && other.api == Api::opencl && other.handle == seen.handle &&
           opencl.platforms.at(other.platform).library ==
               opencl.platforms.at(seen.platform).library;
  };
  const auto same_uuid = [&](const ApiRoute& other) {
    return seen.uuid && uuid_digits(other.seen) == uuid_digits(seen);
  };
  const auto same_address = [&](const ApiRoute& other) {
    return route.pci_address && other.pci_address == route.pci_address &&
           !is_instance(other.seen) && !is_instance(seen);
  };
  PhysicalDevice* same = only_match(devices, seen, same_object);
  if (!same) same = only_match(devices, seen, same_uuid);
  if (!same) same = only_match(devices, seen, same_address);
  if (!same || !same->has_mig_enabled() || seen.api != Api::opencl) return same;
  // Under MIG, OpenCL may name the whole GPU while it runs on the instance that CUDA sees.
  const auto address = same->routes.front().seen.pci_address;
  PhysicalDevice* instance = only_match(devices, seen, [&](const ApiRoute& other) {
    return other.seen.api == Api::cuda && is_instance(other.seen) && other.pci_address == address;
  });
  return instance ? instance : same;
}

template <typename T>
std::optional<T> first_known(const PhysicalDevice& known, std::optional<T> ApiDevice::*field) {
  for (const ApiRoute& route : known.routes) {
    const std::optional<T>& value = route.seen.*field;
    if (value && *value != T{}) return value;
  }
  return std::nullopt;
}

std::optional<Vendor> vendor_of(const PhysicalDevice& known) {
  if (known.has_nvidia_driver()) return Vendor::nvidia;
  if (known.bus) return known.bus->vendor;
  const std::string name = known.device.vendor.value_or("");
  if (contains(name, "Advanced Micro")) return Vendor::amd;
  for (const Vendor vendor : all_values<Vendor>()) {
    if (contains(name, name_of(vendor))) return vendor;
  }
  return std::nullopt;
}

/// Why NVML gave nothing, or nothing more, about a GPU.
NoValue nvml_absence(const DriverProbe& nvml) {
  if (nvml.outcome.failed())
    return {nvml.outcome.kind == WorkerOutcome::Kind::hung ? Absence::timed_out : Absence::failed,
            driver_death(nvml.outcome, "NVML").summary};
  if (nvml.load_error) return {Absence::unsupported, "NVML is not installed"};
  if (nvml.failure) return nvml.failure->absence();
  return {Absence::not_permitted,
          nvml.outcome.finished() ? "NVML does not list it" : "the run was cut short"};
}

Sensors nvml_sensors_of(const PhysicalDevice& known, const Snapshot& snapshot) {
  if (const ApiRoute* nvml = known.find(Api::nvml)) {
    Sensors sensors = nvml->seen.sensors;
    if (known.lost() && !nvml->seen.uuid)
      sensors = Sensors::without_values(nvml->seen.failure->absence());
    sensors.lost = known.lost();
    sensors.lost_until_reset = known.lost() && nvml->seen.failure->code == nvml::kResetRequired;
    Sensors::for_each_reading(sensors, [&snapshot](const char*, auto& reading) {
      if (reading.is_fault() && reading.absence.detail.empty())
        reading = nvml_absence(snapshot.nvml());
    });
    return sensors;
  }
  return Sensors::without_values(nvml_absence(snapshot.nvml()));
}

const SysfsGpu* sysfs_of(const PhysicalDevice& known, const Snapshot& snapshot) {
  const auto read = snapshot.sysfs.find(known.sysfs_address());
  return read == snapshot.sysfs.end() ? nullptr : &read->second;
}

Sensors sensors_of(const PhysicalDevice& known, const Snapshot& snapshot) {
  const SysfsGpu* files = sysfs_of(known, snapshot);
  if (!known.has_nvidia_driver()) return files ? files->sensors : Sensors{};
  Sensors sensors = nvml_sensors_of(known, snapshot);
  if (files && known.has_links()) sensors.pcie_path = files->sensors.pcie_path;
  if (!known.copies_over_pcie()) sensors.forget_pcie_links();
  return sensors;
}

/// `show` lists the values from sysfs with NVML's properties, or else with the first API's.
void add_sysfs_properties(PhysicalDevice& known, const SysfsGpu& files, const System& system) {
  auto& apis = known.device.apis;
  if (apis.empty()) return;
  Properties& properties = (apis.back().api == Api::nvml ? apis.back() : apis.front()).properties;
  if (!properties.empty())
    std::ranges::copy(sysfs_properties(files, system.kfd_nodes_at(known.sysfs_address())),
                      std::back_inserter(properties));
}

void copy_readings(const Sensors& sensors, Device& device) {
  device.memory_used_bytes = sensors.memory_used_bytes.value;
  device.memory_free_bytes = sensors.memory_free_bytes.value;
  device.utilization_ratio = sensors.utilization_ratio.value;
  device.temperature_celsius = sensors.temperature_celsius.value;
  device.power_watts = sensors.power_watts.value;
  device.power_limit_watts = sensors.power_limit_watts.value;
  if (const auto link = narrowest(sensors.pcie_links(), &PathLink::best))
    device.best_link = link->best;
  if (sensors.processes.value) device.processes = sensors.processes.value->seen;
}

void describe(PhysicalDevice& known, const Snapshot& snapshot) {
  sort_by(known.routes, [](const ApiRoute& route) { return route.seen.api; });
  Device& device = known.device;
  const ApiRoute* nvml = known.find(Api::nvml);
  device.name = first_known(known, &ApiDevice::name).value_or("(unnamed device)");
  device.vendor = first_known(known, &ApiDevice::vendor);
  device.type = known.routes.front().seen.type;
  device.uuid = nvml && nvml->seen.uuid ? nvml->seen.uuid : first_known(known, &ApiDevice::uuid);
  // A Jetson's NVML leaves out the prefix that CUDA_VISIBLE_DEVICES needs.
  constexpr size_t kBareUuidLength = 36;
  if (nvml && nvml->seen.uuid && nvml->seen.uuid->size() == kBareUuidLength)
    device.uuid = "GPU-" + *nvml->seen.uuid;
  for (const ApiRoute& route : known.routes) {
    if (!device.pci_address) device.pci_address = route.pci_address;
  }
  device.memory_bytes = first_known(known, &ApiDevice::memory_bytes);
  constexpr uint64_t kAbsurdMemory = uint64_t{1} << 50;
  if (device.memory_bytes >= kAbsurdMemory) device.memory_bytes.reset();
  for (const PciGpu& gpu : snapshot.system.gpus) {
    const bool its_partition = !known.bus && gpu.vendor == Vendor::amd &&
                               gpu.address == first_function(device.pci_address.value_or(""));
    if (gpu.address == device.pci_address || its_partition) known.bus = gpu;
  }
  known.vendor = vendor_of(known);
  known.sensors = sensors_of(known, snapshot);
  copy_readings(known.sensors, device);
  if (const auto capability = first_known(known, &ApiDevice::compute_capability))
    device.compute_capability = fmt::format("{}.{}", *capability / 10, *capability % 10);
  if (const ApiRoute* cuda = known.find(Api::cuda)) device.cuda_version = cuda->seen.driver_version;
  for (const ApiRoute& route : known.routes) {
    const ApiDevice& seen = route.seen;
    if (seen.failure && seen.api != Api::nvml) continue;
    ApiEntry entry{seen.api, seen.id(), seen.driver_version, std::nullopt, seen.properties};
    if (seen.api == Api::opencl) entry.platform = seen.platform;
    // CUDA knows its own version, but not the driver's.
    if (seen.api == Api::cuda)
      entry.driver_version = nvml ? nvml->seen.driver_version : snapshot.system.nvidia_module;
    device.apis.push_back(std::move(entry));
  }
  device.serial = first_known(known, &ApiDevice::serial);
  device.vbios = first_known(known, &ApiDevice::vbios);
  device.ecc_enabled = known.sensors.settings.ecc;
  if (const SysfsGpu* files = sysfs_of(known, snapshot)) {
    if (!device.serial) device.serial = files->serial;
    if (!device.vbios) device.vbios = files->firmware;
    add_sysfs_properties(known, *files, snapshot.system);
  }
}

void number(Devices& devices) {
  sort_by(devices, [](const PhysicalDevice& known) {
    const Device& device = known.device;
    return std::tuple(device.type, !device.pci_address, device.pci_address,
                      !known.has_mig_enabled());
  });
  for (size_t i = 0; i < devices.size(); ++i) {
    Device& device = devices[i].device;
    device.index = static_cast<int>(i);
    for (size_t earlier = 0; earlier < i; ++earlier) {
      if (devices[earlier].has_mig_enabled() &&
          devices[earlier].device.pci_address == device.pci_address)
        device.parent = earlier;
    }
  }
}

void share_health(PhysicalDevice& instance, const PhysicalDevice& gpu) {
  const Sensors own = std::exchange(instance.sensors, gpu.sensors);
  instance.sensors.take_use_from(own);
}

}  // namespace

void join_devices(Snapshot& snapshot) {
  const Probes& probes = snapshot.probes;
  const OpenclView& opencl = snapshot.opencl = opencl_view(probes);
  Devices& devices = snapshot.devices = {};
  const auto add = [&](ApiRoute route) {
    if (route.seen.lacks_pci_domain && route.pci_address)
      route.pci_address = address_with_domain(route.seen, snapshot.system);
    // Before Thor, a Jetson's GPU is not on the PCI bus, and CUDA gives zeros for its address.
    if (route.pci_address == "0000:00:00.0" && is_tegra(route.seen.compute_capability.value_or(0)))
      route.pci_address.reset();
    PhysicalDevice* same = find_same(devices, route, opencl);
    (same ? *same : devices.emplace_back()).routes.push_back(route);
  };
  for (const ApiDevice& seen : probes.nvml.devices) add({seen});
  for (const ApiDevice& seen : probes.cuda.devices) {
    // A GPU that CUDA counts but cannot identify would be a second row for a GPU that NVML lists.
    if (!seen.failure) add({seen});
  }
  std::ranges::for_each(opencl.devices, add);
  for (PhysicalDevice& known : devices) describe(known, snapshot);
  number(devices);
  for (PhysicalDevice& known : devices) {
    if (known.device.parent) share_health(known, snapshot.whole(known));
  }
  work_out_visibility(snapshot);
  for (PhysicalDevice& known : snapshot.unlisted) {
    if (known.has_nvidia_driver()) continue;
    known.sensors = sensors_of(known, snapshot);
    copy_readings(known.sensors, known.device);
  }
}

}  // namespace gpuinfo
