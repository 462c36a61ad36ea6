#pragma once

#include <functional>
#include <list>

#include "base/progress.hpp"
#include "process/worker.hpp"

namespace gpuinfo {

/// After a deadline, workers get this long to send their results, and then this long to exit.
constexpr double kGraceSeconds = 0.5, kLastWaitSeconds = 0.15;

/// The limits that a run puts on all its workers, and where its progress goes.
struct Supervision {
  double timeout_seconds = 30;
  std::optional<Clock::time_point> deadline;
  ProgressSink progress = [](const Progress&) {};
  /// Called for a worker that was killed and has still not ended.
  std::function<void(int pid)> on_left_behind = [](int) {};

  /// Why no more work may start: a signal or the deadline.
  std::optional<std::string> cut_short() const;
};

/// Runs workers side by side. No driver can block it or outlive it.
class Supervisor {
 public:
  explicit Supervisor(Supervision supervision) : supervision_(std::move(supervision)) {}

  /// May be called from callbacks. The reference lasts as long as the supervisor.
  Worker& start(WorkerSpec spec);
  /// Returns when every worker has ended. Calls `on_tick` at least 20 times a second.
  void run(const std::function<void()>& on_tick = {});
  /// The same, but returns as soon as `tick` gives true. The workers go on.
  void run_until(const std::function<bool()>& tick);
  /// Frees ended workers during a long run. No caller may hold a reference to one.
  void forget_ended_workers() { workers_.remove_if(std::not_fn(&Worker::running)); }

  const Supervision& supervision() const { return supervision_; }

 private:
  Supervision supervision_;
  std::list<Worker> workers_;
};

}  // namespace gpuinfo
