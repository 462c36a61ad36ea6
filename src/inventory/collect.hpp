#pragma once

#include "process/supervisor.hpp"
#include "snapshot/snapshot.hpp"

namespace gpuinfo {

struct CollectOptions {
  /// From `health` on, the PCI bus, the device files and the OpenCL setup are read too.
  Detail detail = Detail::identity;
  /// Also what the doctor's rules need: the kernel log, and each OpenCL driver asked alone.
  bool whole_stack = false;
  /// Leaves CUDA's worker waiting for a test, which then need not start the driver again.
  bool keep_cuda_worker = false;
  /// Lets each OpenCL driver that is asked alone run its exit handlers too.
  bool tries_exit = false;
  /// False leaves out NVML and sysfs, for a caller that reads those itself.
  bool reads_sensors = true;
  /// The topology is read if there are at least this many GPUs. The rules need it only for pairs.
  size_t topology_from_gpus = 2;
};

/// Fills a Snapshot through the workers of a supervisor, which may run tests meanwhile.
class Collector {
 public:
  /// Reads the files, and starts to ask CUDA and NVML.
  Collector(Supervisor& supervisor, const CollectOptions& options);
  Collector(const Collector&) = delete;

  /// Waits for CUDA and NVML alone, and gives what they know. OpenCL's GPUs may yet change the
  /// indices.
  Snapshot nvidia_part();
  /// Starts to ask OpenCL, unless that has been done.
  void start_opencl();
  /// Starts the workers that are due, and returns true once everything is collected. Call it on
  /// every tick of the supervisor.
  bool advance();
  /// Waits for the rest.
  Snapshot finish();
  /// CUDA's worker if it is waiting, else null. The caller gives it a job or stops it.
  Worker* take_cuda_worker();

 private:
  struct Running {
    const DriverProbe* probe;  ///< Null for the workers that read the kernel drivers' files.
    Worker* worker;
    bool busy() const { return worker->running() && !worker->waiting(); }
  };

  Worker& start(DriverProbe& probe, Detail detail, const EnvironmentChanges& environment = {});
  void ask_vendors();
  void read_driver_files();
  void start_follow_ups();
  bool busy() const;
  void report_progress() const;
  Snapshot joined() const;

  Supervisor& supervisor_;
  CollectOptions options_;
  Snapshot snapshot_;
  std::vector<Running> running_;
  Worker *cuda_ = nullptr, *loader_ = nullptr;
  std::optional<std::vector<IcdEntry>> registered_;
  bool retried_nvml_ = false, reading_files_ = false, following_up_ = false, cut_short_ = false;
};

/// Adds what the kernel has logged since the snapshot was taken, for example during the tests.
void refresh_kernel_log(Snapshot& snapshot);

Snapshot take_snapshot(const Supervision& supervision, const CollectOptions& options);

}  // namespace gpuinfo
