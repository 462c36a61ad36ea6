// A machine as it really is, and the snapshot that its kernel and drivers would give of it.
#pragma once

#include <random>
#include <set>

#include "commands/observation.hpp"

namespace gpuinfo::test {

enum class HardwareFault {
  none,
  ecc,
  failed_remap,
  xid,              ///< Xid 48 in the log.
  lost,             ///< NVML counts it, and cannot reach it.
  vanished,         ///< Xid 79 in the log, and gone from the bus.
  not_initialised,  ///< Bound to its module, and in no API.
  wrong_results
};
GPUINFO_ENUM_NAMES(HardwareFault, "none", "ecc", "failed-remap", "xid", "lost", "vanished",
                   "not-initialised", "wrong-results")

enum class SoftwareFault {
  empty_icd,
  icd_library_gone,
  icd_crashes,
  loader_missing,
  cuda_stub,
  cuda_missing,
  cuda_hangs,
  uvm_broken
};
GPUINFO_ENUM_NAMES(SoftwareFault, "empty-icd", "icd-library-gone", "icd-crashes", "loader-missing",
                   "cuda-stub", "cuda-missing", "cuda-hangs", "uvm-broken")

/// A container lacks the files of others' GPUs. In a Slurm job, a cgroup refuses them.
enum class Setting { bare_metal, container, slurm_job };
GPUINFO_ENUM_NAMES(Setting, "bare-metal", "container", "slurm-job")

struct GpuModel {
  int number = 0;  ///< Gives its PCI address, UUID and device file.
  Vendor vendor = Vendor::nvidia;
  int instances = 0;  ///< Of MIG; 0 for a whole GPU.
  bool exclusive = false;
  bool allotted = true;  ///< To this container or job.
  HardwareFault fault = HardwareFault::none;
  GPUINFO_JSON(GpuModel, number, vendor, instances, exclusive, allotted, fault)

  std::string address() const;
  /// Of the GPU, or of one of its instances.
  std::string uuid(std::optional<int> instance = {}) const;
};

struct NodeModel {
  std::vector<GpuModel> gpus;
  Setting setting = Setting::bare_metal;
  int driver = 580;
  bool nvidia_opencl = true, pocl = false, integrated_gpu = false;
  bool log_readable = true, minors_known = true;
  std::set<SoftwareFault> faults;
  std::optional<std::string> visible_devices;  ///< UUIDs, or indices in PCI order.
  unsigned shuffle = 0;  ///< If not 0, seeds another order of devices, files and log lines.
  GPUINFO_JSON(NodeModel, gpus, setting, driver, nvidia_opencl, pocl, integrated_gpu, log_readable,
               minors_known, faults, visible_devices, shuffle)
};

/// A healthy machine with 1 to 16 GPUs.
NodeModel healthy_node(std::mt19937& random);
/// Breaks one to three GPUs that are allotted, in ways that leave a trace.
void add_hardware_faults(NodeModel& node, std::mt19937& random);
void add_software_faults(NodeModel& node, std::mt19937& random);

Snapshot snapshot_of(const NodeModel& node);
/// The snapshot, and the tests that the command would run with this policy.
Observation observation_of(const NodeModel& node, const Policy& policy);

}  // namespace gpuinfo::test
