// What a stress phase is, and what it runs in. Phases run in a worker.
#pragma once

#include <deque>

#include "commands/stress/run.hpp"
#include "harness/job/device_session.hpp"
#include "process/running_time.hpp"

namespace gpuinfo {

/// One phase on one session: its time, its sequence of keys, and the totals of the work that it has
/// verified.
class PhaseRun {
 public:
  /// `end` is by running_time(). `show_progress` is given a few words on how the phase is doing.
  PhaseRun(DeviceSession& session, const StressOptions& options, uint64_t usable_bytes,
           Clock::time_point end, Result& result,
           std::function<void(const std::string&)> show_progress);

  /// Calls `step` until the time is up, and at least `fewest` times. A WrongResult from it is
  /// counted, and the first is reported at once.
  void repeat(int fewest, const std::function<void()>& step);
  /// Runs `check`, and handles a WrongResult as repeat() does.
  void guarded(const std::function<void()>& check);
  /// Runs the host's own work, during which the device idles, and leaves it out of the rate.
  void untimed(const std::function<void()>& work);

  /// The same seed gives the same keys.
  uint32_t next_key();
  /// A size in whole cells, up to `wanted`, of which a phase may have `copies`. Throws Unsupported.
  uint64_t buffer_size(uint64_t wanted, int copies) const;
  void prove_operations(double operations);
  void prove_bytes(uint64_t bytes);
  /// Puts the totals into the result. Returns false if no work has been verified.
  bool record();

  DeviceSession& session;
  const StressOptions& options;
  const uint64_t usable_bytes;
  Result& result;
  bool has_rate = true;  ///< False where the device was not kept busy.

 private:
  /// What had been proven when a step ended.
  struct Mark {
    double seconds, operations;
  };

  /// Where only data moves, an operation is a 32-bit word that was read or written.
  double operations() const { return operations_ > 0 ? operations_ : bytes_ / 4; }
  std::optional<double> step_rate() const;

  std::deque<Mark> latest_marks_;
  Clock::time_point start_ = running_time(), end_;
  std::function<void(const std::string&)> show_progress_;
  uint64_t keys_ = 0, errors_ = 0;
  double operations_ = 0, bytes_ = 0;
  std::optional<double> seconds_to_last_proof_;
};

struct Phase {
  /// The shortest run that it is a part of.
  enum class Part { sweep, usual, on_request };

  std::string name;
  double weight;  ///< Its share of the duration.
  Part part;
  /// Compiles before the load starts. Throws Unsupported if the device lacks a feature that the
  /// phase needs, and WrongResult if the warm-up fails.
  std::function<void(DeviceSession&, const StressOptions&)> prepare;
  std::function<void(PhaseRun&)> run;
  bool loads_link = false;
};

std::vector<Phase> all_phases();

void run_memory_phase(PhaseRun& phase);
void run_transfer_phase(PhaseRun& phase);
void run_contexts_phase(PhaseRun& phase);
/// Makes a queue in another thread, and works with it in this one.
void run_handoff(DeviceSession& session, Result& result);

}  // namespace gpuinfo
