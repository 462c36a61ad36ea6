#include <fmt/format.h>

#include "commands/bench/job/benchmarks.hpp"
#include "commands/stress/job/phase.hpp"

namespace gpuinfo {
namespace {

class StressRun {
 public:
  StressRun(DeviceSession& session, const StressOptions& options)
      : session_(session), options_(options) {}

  /// Compiles everything first, so that all devices come under load at the same moment.
  void prepare() {
    for (const Phase& phase : all_phases()) {
      if (options_.phases.empty()
              ? phase.part > (options_.sweep ? Phase::Part::sweep : Phase::Part::usual)
              : std::ranges::count(options_.phases, phase.name) == 0)
        continue;
      session_.check_in();
      session_.show_progress(0, "preparing " + phase.name);
      try {
        phase.prepare(session_, options_);
        phases_.push_back(phase);
        weight_left_ += phase.weight;
      } catch (const WrongResult& wrong) {
        // At once, because the run may be stopped before this phase's turn.
        Result result = session_.new_result(test_of(phase), test_of(phase));
        session_.reproduce_with = reproduction(phase, 0);
        session_.fail(result, wrong);
        session_.channel().send(test_messages::kResult, result);
      } catch (const Unsupported& unsupported) {
        phases_.push_back({phase.name, 0, phase.part, {}, [unsupported](PhaseRun&) {
                             throw Unsupported(unsupported);
                           }});
      }
    }
    usable_bytes_ = session_.usable_bytes();
  }

  void run(Clock::time_point end) {
    start_ = running_time();
    // A slow start may shorten the run, but by at most a quarter.
    end_ = std::max(end, after(options_.duration_seconds * 0.75, start_));
    // With no phase to follow, the handoff alone must not make the device look tested.
    if (options_.isolation == Isolation::thread && weight_left_ > 0) {
      session_.run_test("stress.handoff", "stress.handoff",
                        [this](Result& result) { run_handoff(session_, result); });
    }
    for (const Phase& phase : phases_) run_phase(phase, share_of_time(phase));
  }

  /// The coordinator starts one device at a time, because their copies may share a link.
  void sweep() {
    // Long enough for the monitor to see the link awake.
    constexpr double kLinkSeconds = 0.42;
    start_ = running_time();
    end_ = after(options_.duration_seconds, start_);
    session_.reproduce_with = "gpuinfo bench bandwidth compute " + session_.target().selector();
    time_copies_briefly(session_);
    session_.channel().send(kCopiesTimed);
    time_arithmetic_briefly(session_);
    time_reads_briefly(session_);
    for (const Phase& phase : phases_) {
      if (phase.loads_link) session_.channel().wait_for(kLinksFree);
      run_phase(phase, phase.loads_link ? kLinkSeconds : 0);
    }
  }

 private:
  static std::string test_of(const Phase& phase) { return "stress." + phase.name; }

  double share_of_time(const Phase& phase) {
    const double seconds = std::max(0.0, Seconds(end_ - running_time()).count()) * phase.weight /
                           std::max(weight_left_, 1.0);
    weight_left_ -= phase.weight;
    return seconds;
  }

  void run_phase(const Phase& phase, double seconds) {
    session_.reproduce_with = reproduction(phase, seconds);
    session_.run_test(test_of(phase), test_of(phase), [&](Result& result) {
      PhaseRun run(session_, options_, usable_bytes_, after(seconds, running_time()), result,
                   [&](const std::string& state) {
                     session_.show_progress(
                         Seconds(running_time() - start_).count() / Seconds(end_ - start_).count(),
                         phase.name + (state.empty() ? "" : " " + state));
                   });
      try {
        phase.run(run);
        run.record();
      } catch (const Stopped&) {
        if (!run.record()) throw;
      }
    });
  }

  std::string reproduction(const Phase& phase, double seconds) const {
    std::string command =
        fmt::format("gpuinfo stress {} --phase {} --seed {} --duration {:.0f}s",
                    session_.target().selector(), phase.name, options_.seed, seconds + 2);
    if (options_.isolation == Isolation::thread) command += " --isolation thread";
    if (options_.contexts > 1) command += fmt::format(" --contexts {}", options_.contexts);
    if (const auto& memory = options_.memory)
      command += memory->share ? fmt::format(" --memory {:g}%", *memory->share * 100)
                               : fmt::format(" --memory {}", memory->bytes);
    return command;
  }

  DeviceSession& session_;
  const StressOptions& options_;
  std::vector<Phase> phases_;
  double weight_left_ = 0;
  uint64_t usable_bytes_ = 0;
  Clock::time_point start_, end_;
};

}  // namespace

void stress_job(const TestRequest<StressOptions>& request, Channel& channel) {
  const StressOptions& options = request.options;
  running_time();  // From here on, suspensions are noticed.
  const Clock::time_point end{Clock::duration(options.end_ticks)};
  run_sessions(request, channel, [&](DeviceSession& session) {
    StressRun run(session, options);
    run.prepare();
    channel.send(kReady);
    channel.wait_for(kGo);
    options.sweep ? run.sweep() : run.run(end);
  });
}

}  // namespace gpuinfo
