#pragma once

#include <set>

#include "host/process_table.hpp"
#include "snapshot/sensors.hpp"
#include "telemetry/sysfs/fdinfo.hpp"

namespace gpuinfo::sysfs {

/// Finds the processes on an AMD or Intel GPU, from DRM's fdinfo and from KFD. From the second
/// reading on, it also gives the utilisation of each.
class Clients {
 public:
  Clients(std::string pci_address, bool whole_commands);

  /// Call this after reading the GPU's utilisation. If the driver reports none, this fills it in.
  void read(Sensors& sensors);

 private:
  struct Use {
    GpuProcess process{.kind = GpuProcess::Kind::graphics};
    bool has_counters = false, has_worked = false, on_compute_engine = false, through_kfd = false;
    std::map<std::string, double> engine_ratios;
  };
  using Uses = std::map<int, Use>;

  /// Returns whether every process could be looked at.
  bool add_drm_clients(Uses& uses);
  void add_kfd_processes(Uses& uses) const;
  /// Whether the process has loaded a compute runtime, for drivers that do not report compute use.
  bool has_compute_runtime(int pid, std::map<int, bool>& known) const;

  std::string address_;
  std::set<std::string> kfd_ids_;
  ProcessTable table_;
  // From the previous reading.
  std::map<uint64_t, DrmClient> clients_;
  std::map<int, bool> runtimes_;
  std::optional<Clock::time_point> read_at_;
};

}  // namespace gpuinfo::sysfs
