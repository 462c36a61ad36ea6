#pragma once

#include "snapshot/driver_probe.hpp"
#include "snapshot/system.hpp"

namespace gpuinfo {

/// A device as one API sees it, and the way to reach it again.
struct ApiRoute {
  ApiDevice seen;
  /// Set when the loader does not work: the library to call instead, and the platform within it.
  std::optional<std::string> vendor;
  int vendor_platform = 0;
  /// The full address on the bus. Nothing where the driver's own address could be several GPUs'.
  std::optional<std::string> pci_address = seen.pci_address;
};

enum class Visibility {
  usable,       ///< CUDA or OpenCL can use it.
  hidden,       ///< On purpose: see HiddenBy.
  partitioned,  ///< Work goes to its MIG instances instead.
  missing       ///< It should be usable, and is not.
};

enum class HiddenBy {
  nothing,
  variable,   ///< CUDA_VISIBLE_DEVICES, or another vendor's counterpart.
  isolation,  ///< A container, a cgroup or an option of the kernel module.
  mig,        ///< CUDA shows a process one MIG instance and, before R570, no whole GPU beside it.
  display     ///< It is there to drive a display.
};

/// One physical device or MIG instance, known from an API, the PCI bus or the kernel log.
struct PhysicalDevice {
  Device device;  ///< Without routes, it has a name and an address but no index.
  std::vector<ApiRoute> routes;
  std::optional<PciGpu> bus;
  std::optional<Vendor> vendor;
  Sensors sensors;  ///< A MIG instance has those of its GPU, but for memory and processes.
  Visibility visibility = Visibility::missing;
  HiddenBy hidden_by = HiddenBy::nothing;  ///< For a usable GPU, what hides it from CUDA alone.
  /// For a missing GPU whose device file cannot be traced: the other addresses that it may be at.
  Strings other_addresses;

  std::optional<int> index() const {
    return routes.empty() ? std::nullopt : std::optional(device.index);
  }
  const ApiRoute* find(Api api) const;
  /// Where the kernel's files about it are; empty if that is not known.
  std::string sysfs_address() const;
  /// Whether work can be sent to it; NVML alone only watches.
  bool usable() const { return find(Api::cuda) || find(Api::opencl); }
  bool has_mig_enabled() const;
  /// Whether it can be one of a pair. An iGPU has no link of its own.
  bool has_links() const { return !(bus && bus->is_part_of_cpu()); }
  bool copies_over_pcie() const { return !bus || bus->copies_over_pcie(); }
  /// Whether NVML counts it, but cannot reach it.
  bool lost() const;
  bool has_nvidia_driver() const {
    return find(Api::cuda) || find(Api::nvml) || (bus && bus->driver == "nvidia");
  }
  /// Why no work can be sent to it, as a clause.
  std::string why_unusable() const;
};

}  // namespace gpuinfo
