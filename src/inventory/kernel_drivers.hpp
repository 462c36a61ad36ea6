// Workers for sysfs and the device files. Reading those enters a kernel driver, and so can hang.
#pragma once

#include "process/worker.hpp"
#include "snapshot/snapshot.hpp"

namespace gpuinfo {

struct SysfsRequest {
  Strings addresses;
  Strings of_nvidia;    ///< Those whose processes NVML lists.
  Strings topology_of;  ///< The GPUs whose paths are to be read, if any.
  GPUINFO_JSON(SysfsRequest, addresses, of_nvidia, topology_of)
};

struct SysfsReading {
  std::string pci_address;
  SysfsGpu gpu;
  GPUINFO_JSON(SysfsReading, pci_address, gpu)
};

constexpr Job<Strings> kDeviceFilesJob{"nodes"};
constexpr Job<SysfsRequest> kSysfsJob{"sysfs"};
constexpr MessageKind<DeviceNode> kNodeMessage{"node"};
constexpr MessageKind<SysfsReading> kSysfsMessage{"sysfs"};
constexpr MessageKind<Topology> kTopologyMessage{"topology"};

// Each fills in its part of a snapshot whose drivers have been probed, and returns no worker if
// there is nothing to read.
std::optional<WorkerSpec> device_files_worker(Snapshot& snapshot);
/// With Detail::health, it also reads the topology if there are at least `topology_from_gpus` GPUs.
std::optional<WorkerSpec> sysfs_worker(Snapshot& snapshot, Detail detail,
                                       size_t topology_from_gpus);

}  // namespace gpuinfo
