#include "commands/check/run.hpp"

#include <algorithm>

#include "base/seed.hpp"
#include "commands/bench/run.hpp"
#include "commands/stress/run.hpp"
#include "diagnosis/peak_rates.hpp"
#include "inventory/collect.hpp"

namespace gpuinfo {
namespace {

StressOptions load_for(const CheckOptions& options) {
  const Level level = options.policy.level;
  StressOptions load{.seed = fresh_seed()};
  if (level == Level::quick) {
    load.duration_seconds = 0.25;
    load.phases = {"fp32", "memory", "transfer"};
    load.buffer_limit_bytes = 128 * kMiB;
  } else if (level == Level::sweep) {
    load.duration_seconds = 2;
    load.sweep = true;
  } else {
    load.duration_seconds = options.duration_seconds.value_or(level == Level::standard ? 50 : 3600);
  }
  load.all_memory = level >= Level::sweep;
  // A quarter of a second overheats nothing.
  load.needs_guard = level != Level::quick && !options.force;
  return load;
}

/// Changes the tests' device indices from those of a partial snapshot to those of the whole one.
void renumber(TestResults& tests, const Snapshot& part, const Snapshot& whole) {
  const auto renumber_one = [&](std::optional<int>& device) {
    if (!device) return;
    const std::string id = part.devices.at(*device).routes.front().seen.id();
    device = std::ranges::find_if(whole.devices, [&id](const PhysicalDevice& known) {
               return std::ranges::count(known.device.apis, id, &ApiEntry::id) > 0;
             })->index();
  };
  for (Result& result : tests.results) renumber_one(result.device);
  for (Finding& finding : tests.findings) renumber_one(finding.device);
  for (Note& note : tests.notes) renumber_one(note.device);
}

/// Takes the targets that have been tested already out of the plan, and returns the others.
std::vector<Target> still_to_test(std::vector<Target> targets, TestResults& early) {
  std::erase_if(targets, [&early](const Target& target) {
    const auto of_device = [&target](const Result& result) {
      return result.device == target.device;
    };
    const auto would_not_compile = [&target](const Finding& finding) {
      return finding.device == target.device && finding.id == FindingId::compiler_broken;
    };
    // Only now is it known that OpenCL can be used where CUDA cannot load the kernels.
    if (target.address.api != Api::cuda ||
        (target.fallback && std::ranges::any_of(early.findings, would_not_compile))) {
      std::erase_if(early.results, of_device);
      std::erase_if(early.findings, would_not_compile);
    }
    return std::ranges::any_of(early.results, of_device);
  });
  return targets;
}

/// Starting a driver takes longer than the quick tests. So CUDA's GPUs are tested by the worker
/// that has just listed them, and OpenCL is asked while they work.
Observation observe_quickly(Supervisor& supervisor, const Selection& selection,
                            const StressOptions& load) {
  Collector collector(supervisor,
                      {Detail::health, /*whole_stack=*/true, /*keep_cuda_worker=*/true});
  Observation seen;
  std::optional<Snapshot> part;
  // An index means nothing before every API has answered.
  if (std::ranges::none_of(selection.selectors, &Selector::is_specific) &&
      selection.api <= ApiChoice::cuda)
    part = collector.nvidia_part();

  if (part) {
    TestResults skipped_again_below;
    std::vector<Target> targets = choose_targets(*part, selection, {"check"}, skipped_again_below);
    std::erase_if(targets, [](const Target& target) { return target.address.api != Api::cuda; });
    const auto start = Clock::now();
    const auto collect_meanwhile = [&](bool loading) {
      if (loading || seconds_since(start) > 1) collector.start_opencl();
      collector.advance();
    };
    if (!targets.empty())
      run_stress(*part, targets, load, start, supervisor, seen.tests,
                 {collector.take_cuda_worker(), collect_meanwhile});
  }
  seen.snapshot = collector.finish();
  if (part) renumber(seen.tests, *part, seen.snapshot);
  Worker* waiting = collector.take_cuda_worker();
  const auto planned = choose_targets(seen.snapshot, selection, {"check"}, seen.tests);
  const auto remaining = still_to_test(planned, seen.tests);
  run_stress(seen.snapshot, remaining, load, Clock::now(), supervisor, seen.tests, {waiting});
  if (waiting) waiting->stop(0);
  supervisor.run();
  if (!remaining.empty()) refresh_kernel_log(seen.snapshot);
  return seen;
}

Observation observe_in_turn(Supervisor& supervisor, const Selection& selection,
                            const CheckOptions& options) {
  const bool sweep = options.policy.level == Level::sweep;
  Collector collector(supervisor,
                      {Detail::health, /*whole_stack=*/true, /*keep_cuda_worker=*/sweep});
  Observation seen{.snapshot = collector.finish()};
  if (options.policy.level == Level::passive) return seen;
  const auto targets =
      choose_targets(seen.snapshot, selection, {"check", !options.force}, seen.tests);
  if (!sweep)
    run_benchmarks(seen.snapshot, targets, {.benchmarks = {Benchmark::bandwidth}}, supervisor,
                   seen.tests);
  Worker* waiting = collector.take_cuda_worker();
  run_stress(seen.snapshot, targets, load_for(options), Clock::now(), supervisor, seen.tests,
             {waiting});
  if (waiting) waiting->stop(0);
  supervisor.run();
  if (sweep) add_shares_of_peak(seen.snapshot, seen.tests.results);
  refresh_kernel_log(seen.snapshot);
  return seen;
}

}  // namespace

Observation observe_fitness(RunOptions request, const CheckOptions& options) {
  // Stopping the workers and writing the report are within the deadline too.
  constexpr double kEndingSeconds = kGraceSeconds + kLastWaitSeconds + 0.05;
  if (const auto seconds = options.deadline_seconds)
    request.supervision.deadline = after(*seconds - std::min(kEndingSeconds, *seconds / 4));
  Supervisor supervisor(request.supervision);
  Observation seen = options.policy.level == Level::quick
                         ? observe_quickly(supervisor, request.selection, load_for(options))
                         : observe_in_turn(supervisor, request.selection, options);
  seen.level = options.policy.level;
  seen.selection = request.selection;
  return seen;
}

}  // namespace gpuinfo
