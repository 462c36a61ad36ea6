#include <fmt/format.h>

#include "commands/bench/job/benchmarks.hpp"
#include "harness/job/measure.hpp"
#include "workloads/launch_counter.hpp"
#include "workloads/load_run.hpp"

namespace gpuinfo {
namespace {

double launch_seconds(DeviceSession& session, bool wait_for_each, Result& result) {
  constexpr int kLaunches = 200;
  LaunchCounter counter(session.context(), session.queue());
  const auto run = [&] {
    for (int i = 1; i <= kLaunches; ++i) {
      counter.launch();
      if (wait_for_each || i == kLaunches) session.queue().finish();
    }
  };
  return measure(session, {.run = run, .verify = [&] { counter.verify(); }, .budget_seconds = 0.1},
                 result) /
         kLaunches;
}

double context_seconds(DeviceSession& session, Result& result) {
  std::unique_ptr<Context> context;
  return measure(session,
                 {.prepare = [&] { context.reset(); },
                  .run =
                      [&] {
                        context = session.device().make_context();
                        // Some drivers put the work off until there is a queue.
                        context->make_queue()->finish();
                      },
                  .verify = [&] { prove_context(*context); },
                  .budget_seconds = 0},
                 result);
}

/// Up to the end of the first launch, because some drivers only compile then.
double compile_seconds(DeviceSession& session, bool cached, Result& result) {
  std::optional<LaunchCounter> counter;
  return measure(session,
                 {.prepare = [&] { counter.reset(); },
                  .run =
                      [&] {
                        counter.emplace(
                            session.context(), session.queue(),
                            cached ? kUsualFactor : static_cast<uint32_t>(fresh_seed() >> 1 | 1));
                        counter->launch();
                        session.queue().finish();
                      },
                  .verify = [&] { counter->verify(); },
                  .budget_seconds = 0.1},
                 result);
}

/// What a host timer around one kernel of about 5 ms reads.
double timer_seconds(DeviceSession& session, bool wait, Result& result) {
  LoadRun run(session, int_load(session));
  const uint32_t rounds = run.calibrate(0.005, 0);
  return measure(session,
                 {.prepare =
                      [&] {
                        run.prepare(static_cast<uint32_t>(fresh_seed()), rounds);
                        run.queue().finish();
                      },
                  .run =
                      [&] {
                        run.launch();
                        if (wait) run.queue().finish();
                      },
                  .verify = [&] { run.verify(); },
                  .budget_seconds = 0.1},
                 result);
}

}  // namespace

void bench_latency(DeviceSession& session) {
  const auto add = [&session](const std::string& what, const auto& seconds_of, auto... variant) {
    double seconds = 0;
    session.run_test("latency." + what, "latency." + what, [&](Result& result) {
      seconds = seconds_of(session, variant..., result);
      result.metrics["median_seconds"] = seconds;
    });
    return seconds;
  };
  add("launch", launch_seconds, false);
  add("launch_and_wait", launch_seconds, true);
  add("compile_cold", compile_seconds, false);
  add("compile_cached", compile_seconds, true);
  const double without_wait = add("timer_without_wait", timer_seconds, false),
               with_wait = add("timer_with_wait", timer_seconds, true);
  // A GPU in exclusive mode takes one context at a time.
  session.close_context();
  add("context", context_seconds);
  if (without_wait > 0 && with_wait > 2 * without_wait) {
    session.add_note(
        fmt::format("A timer around a kernel reads {} if you wait for the device, but {} if you do "
                    "not wait. Without the wait, it measures only the time to enqueue the kernel.",
                    format_seconds(with_wait), format_seconds(without_wait)));
  }
}

}  // namespace gpuinfo
