// The supervisor's side of running tests on devices.
#pragma once

#include <list>

#include "harness/target.hpp"
#include "process/supervisor.hpp"

namespace gpuinfo {

/// Lets a worker compile PTX even where a variable forbids it. gpuinfo's kernels are PTX.
EnvironmentChanges allowing_jit();
/// Reuses the waiting worker if possible, which saves initialising the driver. With `narrows`, a
/// new CUDA worker sees only its own GPUs, so that other GPUs cannot slow or break it.
Worker& start_or_reuse(Supervisor& supervisor, WorkerSpec spec, const std::vector<Target>& targets,
                       Worker*& waiting_cuda_worker, bool narrows = true);

/// Starts workers for targets, and gathers what their sessions send.
class TestDispatcher {
 public:
  /// One target's slot of a worker.
  struct Member {
    Target target;
    Worker* worker = nullptr;
    ProgressRow progress;
    std::optional<Result> running;
    bool finished = false;
  };

  /// `test` names the result of a device that fails before its first test.
  TestDispatcher(std::string test, Supervisor& supervisor, TestResults& results)
      : test_(std::move(test)), supervisor_(supervisor), results_(results) {}

  /// One worker for all of `targets`.
  template <typename Options>
  void start(TestJob<Options> job, const std::vector<Target>& targets,
             const std::type_identity_t<Options>& options) {
    start_worker({job, {{test_, targets}, options}}, targets);
  }
  /// Waits for every worker, showing progress. Throws UsageError if one of them did.
  void run(const std::function<void()>& on_tick = {});
  /// A worker for each target in turn, so that none disturbs another's measurements.
  template <typename Options>
  void run_in_turn(TestJob<Options> job, const std::vector<Target>& targets,
                   const std::type_identity_t<Options>& options) {
    for (const Target& target : targets) {
      if (results_.incomplete) return;
      start(job, {target}, options);
      run();
    }
  }

  std::list<Member>& members() { return members_; }
  /// A worker that has initialised CUDA, for the first job that uses CUDA. run() stops it if no job
  /// did.
  Worker* waiting_cuda_worker = nullptr;
  /// See start_or_reuse() and allowing_jit().
  bool narrows = true, allows_jit = true;
  /// For every worker.
  EnvironmentChanges environment;
  /// May rewrite the finding for a worker that crashed or hung, if the driver is not at fault.
  std::function<void(const Member&, const WorkerOutcome&, Finding&)> explain_death;
  /// Sees every message from a session, before the dispatcher does.
  std::function<void(Member&, const Message&)> on_message;
  /// Extra text for a member's progress row.
  std::function<std::string(const Member&)> progress_suffix;
  /// Rows for work that shares the supervisor.
  std::function<Progress()> other_progress;

 private:
  void start_worker(WorkerSpec spec, const std::vector<Target>& targets);
  void take(Member& member, const Message& message);
  void record_worker_exit(Member& member, const WorkerOutcome& outcome, int slot);

  std::string test_;
  std::optional<std::string> usage_error_;
  std::list<Member> members_;
  Supervisor& supervisor_;
  TestResults& results_;
};

}  // namespace gpuinfo
