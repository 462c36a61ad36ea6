#include "commands/bench/job/benchmarks.hpp"
#include "commands/bench/job/clock_meter.hpp"
#include "harness/job/measure.hpp"
#include "workloads/load_run.hpp"

namespace gpuinfo {
namespace {

void time_load(DeviceSession& session, const std::string& test,
               const std::function<Load(DeviceContext&)>& make, bool brief = false) {
  session.run_test(test, test, [&](Result& result) {
    LoadRun run(session, make(session));
    auto key = static_cast<uint32_t>(fresh_seed());
    const uint32_t rounds = run.calibrate(brief ? 0.005 : 0.02, key);
    ClockMeter clock(session);
    double operations = 0;
    const double seconds =
        measure(session,
                {.queue = &run.queue(),
                 .prepare = [&] { run.prepare(++key, rounds); },
                 .run = [&] { run.launch(); },
                 .verify =
                     [&] {
                       operations = run.verify();
                       clock.sample();
                     },
                 .budget_seconds = brief ? kBriefBudgetSeconds : kUsualBudgetSeconds},
                result);
    result.metrics.update(
        {{"operations_per_second", operations / seconds}, {"operations_checked", operations}});
    clock.record(result);
    result.details["instruction"] = run.load().instruction;
  });
}

}  // namespace

void bench_compute(DeviceSession& session) {
  time_load(session, "compute.fp32", fp32_load);
  time_load(session, "compute.fp64", fp64_load);
  time_load(session, "compute.int32", int_load);
  if (session.capabilities().compute_capability == 0) return;
  for (const TensorFormat format : all_values<TensorFormat>())
    time_load(session, "compute.tensor-" + name_of(format),
              [format](DeviceContext& device) { return tensor_load(device, format); });
}

void time_arithmetic_briefly(DeviceSession& session) {
  time_load(session, "compute.fp32", fp32_load, true);
}

}  // namespace gpuinfo
