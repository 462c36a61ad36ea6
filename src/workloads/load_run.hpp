#pragma once

#include "workloads/loads.hpp"

namespace gpuinfo {

/// One launch of a load at a time, on a queue of its own: prepare, launch, then verify.
class LoadRun {
 public:
  LoadRun(DeviceContext& device, Load load);

  /// Finds the rounds that make a launch last about `seconds`, verifying each try.
  uint32_t calibrate(double seconds, uint32_t key);

  /// Uploads new problems, and fills the results with kPoison.
  void prepare(uint32_t key, uint32_t rounds);
  void launch();
  /// Launches, waits, and returns the seconds that this took.
  double launch_and_wait();
  /// Waits for the launch and checks every item's results. Returns the operations that this proves.
  /// Throws WrongResult.
  double verify();

  Queue& queue() { return *queue_; }
  const Load& load() const { return load_; }
  /// The multiprocessors that gave correct answers. Empty if kernels cannot identify them.
  const std::set<uint32_t>& multiprocessors_seen() const { return multiprocessors_seen_; }
  /// What the latest results were compared with: "host", "vote" or "bounds and vote".
  std::string reference() const;

 private:
  DeviceContext& device_;
  Load load_;
  const Kernel& kernel_;
  LaunchShape shape_;
  uint64_t items_;
  Problems problems_;
  uint32_t key_ = 0, rounds_ = 0;
  std::set<uint32_t> multiprocessors_seen_;
  std::unique_ptr<Buffer> pool_, results_, scratch_;
  std::unique_ptr<PinnedMemory> staged_pool_, fetched_;
  std::unique_ptr<Queue> queue_;
};

}  // namespace gpuinfo
