// The worker's side of the protocol.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <set>
#include <string_view>

#include "base/units.hpp"
#include "process/protocol.hpp"

namespace gpuinfo {

/// A worker's connection to its supervisor. Any thread may use it.
class Channel {
 public:
  /// Waits for the next job. Nothing if the supervisor asks to stop instead.
  std::optional<Assignment> next_assignment();

  template <typename Body>
  void send(MessageKind<Body> kind, const std::type_identity_t<Body>& body) {
    send_json(kind.name, body);
  }
  void send(MessageKind<> kind) { send_json(kind.name, {}); }
  /// Names what the calling thread is about to do, so that a crash or a hang is attributed to it.
  void stage(std::string_view name) { send(protocol::kStage, std::string(name)); }
  /// Shows that a long stage is still making progress. It is cheap enough for every round of a
  /// loop. It blocks while the supervisor is stopped, so that no load runs unsupervised.
  void heartbeat();
  /// Suspends the calling thread's deadline until its next message. The worker as a whole must
  /// still send messages.
  void idle() { send(protocol::kIdle); }
  /// Gives the calling thread a stage and a deadline of its own.
  static void enter_slot(int slot);
  static int slot();
  /// Runs `work` for 0 to `count` - 1, each in a thread and slot of its own, so that one that hangs
  /// holds up no other.
  void side_by_side(int count, const std::function<void(int)>& work);

  /// Whether the supervisor has sent a message of this kind. Does not wait.
  bool received(MessageKind<> kind);
  /// Waits while the supervisor is stopped, as heartbeat() does.
  bool stop_requested();
  /// Waits, as long as it takes, for a message of this kind or a request to stop.
  void wait_for(MessageKind<> kind);

 private:
  void send_json(std::string_view kind, const Json& body);
  /// Reads the messages that have arrived, after waiting up to `milliseconds` for one.
  void receive(int milliseconds);
  void wait_for_supervisor();

  std::mutex sending_, receiving_;
  MessageReader reader_;
  std::set<std::string, std::less<>> received_;
  std::optional<Assignment> assignment_;
  std::atomic<Clock::time_point> supervisor_seen_ = Clock::now();
};

/// The function behind a job's name.
struct JobEntry {
  template <typename Request>
  JobEntry(Job<Request> job, void (*function)(const Request&, Channel&))
      : name(job.name), run([function](const Json& request, Channel& channel) {
          function(request.get<Request>(), channel);
        }) {}

  std::string_view name;
  std::function<void(const Json&, Channel&)> run;
};

/// The main function of a worker. It never runs exit handlers, because drivers often crash or hang
/// in them.
[[noreturn]] void run_worker(const std::vector<JobEntry>& jobs);

}  // namespace gpuinfo
