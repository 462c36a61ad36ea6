#include "process/supervisor.hpp"

#include <algorithm>

#include "process/interrupt.hpp"

namespace gpuinfo {

std::optional<std::string> Supervision::cut_short() const {
  if (interrupting_signal() != 0) return "interrupted";
  if (deadline && Clock::now() >= *deadline) return "the deadline passed";
  return std::nullopt;
}

Worker& Supervisor::start(WorkerSpec spec) {
  return workers_.emplace_back(std::move(spec), supervision_.timeout_seconds);
}

void Supervisor::run(const std::function<void()>& on_tick) {
  run_until([&on_tick] {
    if (on_tick) on_tick();
    return false;
  });
}

void Supervisor::run_until(const std::function<bool()>& tick) {
  Clock::time_point last_round = Clock::now(), resumed;
  while (std::ranges::any_of(workers_, &Worker::running)) {
    std::vector<pollfd> descriptors;
    double wait_seconds = 1;
    for (Worker& worker : workers_) {
      if (!worker.running()) continue;
      if (supervision_.cut_short()) worker.stop(kGraceSeconds);
      wait_seconds = std::min(wait_seconds, worker.prepare_wait(descriptors));
    }
    poll(descriptors.data(), descriptors.size(), static_cast<int>(wait_seconds * 1000));
    const auto& deadline = supervision_.deadline;
    // If the deadline passed while gpuinfo was stopped, the workers still get their grace period.
    if (seconds_since(std::exchange(last_round, Clock::now())) > 1 && deadline &&
        resumed < *deadline)
      resumed = last_round;
    const bool late =
        deadline && seconds_since(std::max(*deadline, resumed)) > kGraceSeconds + kLastWaitSeconds;
    for (Worker& worker : workers_) {
      if (!worker.running()) continue;
      worker.advance();
      if (late && worker.running()) worker.abandon();
      if (const auto pid = worker.left_behind()) supervision_.on_left_behind(*pid);
    }
    if (tick()) return;
  }
}

}  // namespace gpuinfo
