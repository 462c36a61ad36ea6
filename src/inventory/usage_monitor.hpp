#pragma once

#include <ctime>

#include "inventory/collect.hpp"
#include "inventory/usage_protocol.hpp"
#include "process/supervisor.hpp"
#include "snapshot/usage_sample.hpp"

namespace gpuinfo {

struct UsageOptions {
  double interval_seconds = 1;
  bool activity = false;           ///< See UsageRequest.
  bool asks_every_api = false;     ///< Even where NVML knows every GPU.
  bool starts_unnumbered = false;  ///< Gives samples while a slow API has yet to fix the indices.
};

/// Reads every GPU at an interval through workers, and creates no context. A GPU whose driver hangs
/// or crashes keeps its last readings, and is tried again.
class UsageMonitor {
 public:
  UsageMonitor(const Supervision& supervision, const UsageOptions& options);
  UsageMonitor(const UsageMonitor&) = delete;

  /// Waits for the next reading of each GPU that answers. Calls `go_on` at least 20 times a second,
  /// and returns false as soon as `go_on` does, or the run is cut short.
  bool wait(const std::function<bool()>& go_on = [] { return true; });
  UsageSample sample() const;
  /// Whether a GPU that answers still lacks the figures that take two samples.
  bool awaits_second_sample() const;

 private:
  struct Source {
    UsageRequest alone;  ///< For a worker that reads nothing else.
    Clock::time_point heard = Clock::now();
    bool answered = false, fresh = false, awaits_second_sample = false;
    std::optional<Finding> death;
    std::optional<Clock::time_point> retry;
    std::optional<int> lingering_pid;  ///< Its last worker, while that survives SIGKILL.
  };

  void start(const UsageRequest& request);
  void take(const Message& message);
  void add_nvml_sources(int count);
  void note_end(const UsageRequest& request, const WorkerOutcome& outcome);
  void discount_pause();
  bool run_until(const std::function<bool()>& done, const std::function<bool()>& go_on);
  bool wait_for_first_readings(const std::function<bool()>& go_on);
  void place_unnamed_gpus();
  void add_other_gpus();
  void take_listing();
  bool is_stale(const Source& source) const;

  Supervisor supervisor_;
  UsageOptions options_;
  UsageRequest request_;
  Snapshot snapshot_;
  std::optional<Collector> listing_;  ///< Of CUDA and OpenCL, until they have answered.
  std::map<int, NvmlUsage> nvml_;
  std::map<std::string, Source> sources_;
  bool nvml_starting_ = true, begun_ = false;
  Clock::time_point last_first_answer_, due_, last_tick_ = Clock::now();
  std::clock_t last_cpu_ = std::clock();
};

}  // namespace gpuinfo
