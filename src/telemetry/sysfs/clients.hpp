#pragma once

#include <set>

#include "host/process_table.hpp"
#include "snapshot/sensors.hpp"
#include "telemetry/sysfs/fdinfo.hpp"

namespace gpuinfo::sysfs {

/// Who is on an AMD or Intel GPU, from DRM's fdinfo and from KFD. From the second reading on, also
/// how much each of them works.
class Clients {
 public:
  Clients(std::string pci_address, bool whole_commands);

  /// After the GPU's own load has been read, which it stands in for where the driver has none.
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
  /// Whether it computes, though its driver does not say so.
  bool has_compute_runtime(int pid, std::map<int, bool>& known) const;

  std::string address_;
  std::set<std::string> kfd_ids_;
  ProcessTable table_;
  // Of the reading before.
  std::map<uint64_t, DrmClient> clients_;
  std::map<int, bool> runtimes_;
  std::optional<Clock::time_point> read_at_;
};

}  // namespace gpuinfo::sysfs
