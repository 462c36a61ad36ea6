// The supervisor's side of copies between devices.
#pragma once

#include <deque>
#include <list>
#include <set>

#include "commands/peer/protocol.hpp"
#include "process/supervisor.hpp"
#include "snapshot/snapshot.hpp"

namespace gpuinfo {

/// Takes each group of devices through all its pairs. One worker does that, since starting a driver
/// takes longer than the copies. Once a transfer has hung or ended it, each of the remaining pairs
/// gets a worker of its own, so that a fault is never attributed to the wrong pair.
class PeerDispatcher {
 public:
  PeerDispatcher(const Snapshot& snapshot, const std::vector<Target>& targets,
                 const PeerOptions& options, Supervisor& supervisor, TestResults& results);
  PeerDispatcher(const PeerDispatcher&) = delete;

  /// Starts what is due, and is true once nothing is left. For the supervisor's every tick.
  bool advance();
  /// Whether there is no pair, or none is left.
  bool is_empty() const { return groups_.empty(); }
  /// Ends the running workers, and starts no more.
  void stop();
  /// Waits for all of it, showing progress.
  void run();
  Progress progress() const;
  /// A worker that has started CUDA. It is used or stopped by the first advance().
  Worker* waiting_cuda_worker = nullptr;
  /// Called when a transfer starts.
  std::function<void(const Result&)> on_running = [](const Result&) {};

 private:
  struct Attempt {
    Worker* worker = nullptr;
    std::vector<PairTask> tasks;
    std::map<int, Result> running;  ///< By slot.
    std::vector<Result> halted;
  };

  void begin_group();
  void start(const std::vector<std::vector<PairTask>>& rounds);
  void take(Attempt& attempt, const Message& message);
  void record(Result result);
  void record_end(Attempt& attempt, const WorkerOutcome& outcome);
  void accept_halt(const Result& result);
  void avoid_further_hangs(const Result& latest);
  std::string link_of(int device, int peer) const;
  void skip_tasks(const std::function<bool(const PairTask&)>& which, const std::string& reason);
  void end_group();
  Api api() const { return groups_.front().front().address.api; }

  const Snapshot& snapshot_;
  PeerOptions options_;
  Supervisor& supervisor_;
  TestResults& results_;
  std::deque<std::vector<Target>> groups_;  ///< The members below describe the first group.
  std::vector<PairTask> pending_;
  size_t planned_ = 0;
  std::list<Attempt> attempts_;
  /// Transfers that halted together, where any of them may have held up the others.
  std::vector<Result> suspects_;
  std::vector<Result> hangs_;
  ptrdiff_t load_rounds_ = 1;  ///< Where pairs take turns, they share the load's time.
  std::string activity_;
  bool apart_ = false, stopped_ = false;
};

/// A skipped result under `key` for each target that has no other to copy to.
void skip_lone_targets(const Snapshot& snapshot, const std::vector<Target>& targets,
                       const std::string& key, TestResults& results);

}  // namespace gpuinfo
