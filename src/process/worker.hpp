#pragma once

#include <poll.h>

#include <functional>
#include <map>
#include <vector>

#include "base/units.hpp"
#include "process/obstruction.hpp"
#include "process/protocol.hpp"
#include "process/spawn.hpp"
#include "process/starvation.hpp"
#include "snapshot/worker_outcome.hpp"

namespace gpuinfo {

struct WorkerSpec {
  template <typename Request>
  WorkerSpec(Job<Request> job, const std::type_identity_t<Request>& request)
      : assignment{std::string(job.name), request} {}

  Assignment assignment;
  EnvironmentChanges environment;
  std::function<void(const Message&)> on_message;
  std::function<void(const WorkerOutcome&)> on_end;
};

/// One supervised process. Nothing here blocks, because a Supervisor does the waiting. A worker
/// that cannot be started ends as obstructed at its first advance().
class Worker {
 public:
  Worker(WorkerSpec spec, double timeout_seconds);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  void send(MessageKind<> kind);
  /// Whether it has finished a job that `stays`, and waits for assign() or stop().
  bool waiting() const { return waiting_ && !ended_ && !killed_at_ && !kill_at_; }
  /// Gives a waiting worker its next job. Its environment stays as it is.
  void assign(WorkerSpec spec);
  /// Asks the job to report what it has, and kills it after `grace_seconds`.
  void stop(double grace_seconds);
  /// Kills it, and does not wait for its end.
  void abandon();

  std::optional<int> left_behind() const { return outcome_.abandoned_pid; }
  bool running() const { return !ended_; }
  /// Whether no more messages will come. Its driver may still be releasing the device.
  bool answered() const { return done_ || waiting_ || ended_; }
  double silent_seconds() const { return watched_seconds_ - last_message_; }

  /// Adds the descriptors to wait on, and returns how long the wait may last.
  double prepare_wait(std::vector<pollfd>& descriptors) const;
  /// Exchanges messages, enforces deadlines and notices the end.
  void advance();

 private:
  struct ThreadSlot {
    std::string stage = "start";
    double last_message = 0;
    bool idle = false;
  };

  void exchange();
  void handle(const Message& message);
  void note_crash(int slot);
  std::map<int, std::string> busy_slots() const;
  void blame_death();
  void blame_stalls();
  void enforce_deadlines();
  void kill_group();
  void wait_after_kill(double waited_seconds);
  void give_up();
  void end();

  WorkerSpec spec_;
  double timeout_seconds_;
  WorkerProcess process_;
  MessageReader reader_;
  std::string outbox_;
  std::map<int, ThreadSlot> slots_{{0, {}}};
  /// Slots with their stages: those that ever timed out, those that were busy at a crash, and the
  /// busy ones that have made no progress since the crash.
  std::map<int, std::string> stalled_, busy_at_crash_, suspects_;
  std::optional<StarvationMeter> starvation_;
  WorkerDeath death_;
  WorkerOutcome outcome_;
  Clock::time_point last_advance_ = Clock::now(), last_sign_of_life_;
  /// The clock of all the times below. It stands still while gpuinfo is stopped.
  double watched_seconds_ = 0;
  double last_message_ = 0;
  std::optional<double> kill_at_, killed_at_, crashed_at_;
  bool done_ = false, waiting_ = false, ended_ = false;
};

}  // namespace gpuinfo
