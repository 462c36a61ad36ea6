#pragma once

#include <list>
#include <span>

#include "snapshot/log_event.hpp"
#include "snapshot/opencl_setup.hpp"
#include "snapshot/physical_device.hpp"
#include "snapshot/programs.hpp"
#include "snapshot/topology.hpp"

namespace gpuinfo {

struct Probes {
  DriverProbe cuda{.api = Api::cuda}, nvml{.api = Api::nvml}, loader{.api = Api::opencl};
  /// One for each registered OpenCL library that was asked alone.
  std::list<DriverProbe> vendors;
  GPUINFO_JSON(Probes, cuda, nvml, loader, vendors)

  const DriverProbe* find_vendor(const std::string& library) const;
};

/// The OpenCL platforms and devices, numbered as an application would see them where possible.
struct OpenclView {
  std::vector<ApiPlatform> platforms;
  std::vector<ApiRoute> devices;
  bool own_numbering = false;
};

/// Everything that was observed. It is plain data, and all that the rules may know.
struct Snapshot {
  Host host;
  std::string taken_at;
  double uptime_seconds = 0;  ///< When it was begun, on the clock of the kernel log.
  System system;
  MemoryLimits memory;
  Reading<std::vector<LogEvent>> kernel_log;
  Probes probes;
  std::map<std::string, SysfsGpu> sysfs;  ///< By PCI address.
  Topology topology;
  std::vector<DeviceNode> nodes;
  WorkerOutcome kernel_drivers;  ///< How opening the device files ended.
  WorkerOutcome sysfs_outcome;
  std::vector<LibraryCopy> cuda_copies, nvml_copies;
  bool wsl_has_cuda = false;
  OpenclSetup setup;
  ProgramSetup programs;
  /// Why some of it is absent: an interrupt, the deadline, or a worker that was obstructed.
  std::optional<std::string> incomplete;
  GPUINFO_JSON(Snapshot, host, taken_at, uptime_seconds, system, memory, kernel_log, probes, sysfs,
               nodes, kernel_drivers, sysfs_outcome, cuda_copies, nvml_copies, wsl_has_cuda, setup,
               programs, topology, incomplete)

  // join_devices() works these out from the rest, so a saved snapshot leaves them out.
  OpenclView opencl;
  std::vector<PhysicalDevice> devices;   ///< What an API lists, each at the position of its index.
  std::vector<PhysicalDevice> unlisted;  ///< GPUs that only the PCI bus or the kernel log shows.

  const DriverProbe& cuda() const { return probes.cuda; }
  const DriverProbe& nvml() const { return probes.nvml; }
  const DriverProbe& loader() const { return probes.loader; }
  /// The listed ones, then the unlisted.
  std::vector<const PhysicalDevice*> all_devices() const;
  /// The whole GPU at a PCI address, listed or not, or else a partition of it, or null.
  const PhysicalDevice* find_at(const std::string& pci_address) const;
  /// The GPU of a MIG instance, and otherwise the device itself.
  const PhysicalDevice& whole(const PhysicalDevice& device) const;
  bool lists_gpu() const;
  bool has_usable_gpu() const;
  /// A Jetson's GPU is not on the PCI bus, and may have no NVML.
  bool has_nvidia_gpu() const {
    return !nvml().devices.empty() || !cuda().devices.empty() || system.has(Vendor::nvidia) ||
           cuda_misses_soc_gpu();
  }
  /// Whether there is a GPU outside the PCI bus that CUDA should list, and that nothing lists.
  bool cuda_misses_soc_gpu() const;
  /// The kernel log's events; none if it could not be read.
  std::span<const LogEvent> events() const;
  /// The latest of them that tells of a failure of the GPU at this address, or null.
  const LogEvent* latest_failure(const std::string& pci_address) const;
};

/// What the tests sent. Devices go by their index in the snapshot.
struct TestResults {
  std::vector<Result> results;
  std::vector<Finding> findings;
  std::vector<Note> notes;
  std::optional<std::string> incomplete;  ///< Why not all that was planned has run.
  GPUINFO_JSON(TestResults, results, findings, notes, incomplete)

  bool has_pairs() const;
  void append(const TestResults& more);
  /// Adds a finding, unless one already says the same about the same device.
  void add_once(const Finding& finding);
};

}  // namespace gpuinfo
