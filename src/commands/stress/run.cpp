#include "commands/stress/run.hpp"

#include "commands/peer/schedule.hpp"
#include "commands/stress/coordinator.hpp"
#include "commands/stress/merge_contexts.hpp"
#include "commands/test_run.hpp"
#include "diagnosis/peak_rates.hpp"
#include "report/test_descriptors.hpp"

namespace gpuinfo {
namespace {

int contexts_on(const Target& target, const StressOptions& options) {
  return target.exclusive ? 1 : options.contexts;
}

/// The targets of each worker: a thread for each context.
std::vector<std::vector<Target>> plan_workers(const std::vector<Target>& targets,
                                              const StressOptions& options) {
  std::vector<std::vector<Target>> workers;
  for (Target target : targets) {
    if (workers.empty() || options.isolation == Isolation::process) workers.emplace_back();
    const int contexts = contexts_on(target, options);
    target.sharers =
        contexts * static_cast<int>(std::ranges::count(targets, target.device, &Target::device));
    target.host_sharers = options.contexts * static_cast<int>(targets.size());
    workers.back().insert(workers.back().end(), contexts, target);
  }
  return workers;
}

/// Leaves out the GPUs whose temperature sensor has failed, so that none is loaded unguarded.
std::vector<Target> guarded_targets(const Snapshot& snapshot, std::vector<Target> targets,
                                    const StressOptions& options, TestResults& results) {
  std::erase_if(targets, [&](const Target& target) {
    const bool unguarded =
        options.needs_guard &&
        snapshot.devices.at(target.device).sensors.temperature_celsius.is_fault();
    if (unguarded)
      results.results.push_back(
          {.test = "stress",
           .key = "stress",
           .device = target.device,
           .api = target.address.api,
           .status = Status::skipped,
           .reason = "its temperature cannot be read; --force loads it anyway"});
    return unguarded;
  });
  return targets;
}

/// The share of the duration that goes to the pairs; nothing if they are not to run.
std::optional<double> share_of_pairs(const Snapshot& snapshot, const std::vector<Target>& targets,
                                     const StressOptions& options) {
  constexpr double kUsualShare = 0.07;
  const auto asked = static_cast<double>(std::ranges::count(options.phases, "peer")),
             all = static_cast<double>(options.phases.size());
  if (all > 0 && asked == 0) return std::nullopt;
  if (all > 0 && asked == all) return 1;
  if (options.sweep || peer_groups(snapshot, targets).empty()) return 0;
  return all > 0 ? asked / all : kUsualShare;
}

/// Adds the hardware's peak rate, if the phase had the device to itself for long enough to reach
/// it.
void add_peak(const Snapshot& snapshot, Result& result) {
  const auto peak =
      result.metric("run_seconds") >= 0.5 ? stated_peak(result, snapshot) : std::nullopt;
  const TestDescriptor& test = describe_test(result);
  const PhysicalDevice& known = snapshot.devices.at(*result.device);
  const bool arithmetic = test.peak < PeakKind::memory;
  if (!(peak > 0) || result.details.contains("other_apis") || (known.device.parent && !arithmetic))
    return;
  // A card may boost above its stated clock.
  const auto clock = result.metric("clock_hertz"), stated = peaks_of(known).clock_hertz;
  result.details["peak_" + std::string(test.score)] =
      *peak * (arithmetic && clock && stated > 0 ? std::max(1.0, *clock / *stated) : 1);
}

/// Returns whether the load may go on.
bool run_round(const Snapshot& snapshot, const std::vector<Target>& targets,
               const StressOptions& options, Supervisor& supervisor, TestResults& results,
               const LoadHooks& hooks) {
  TestResults round;
  TestDispatcher dispatcher("stress", supervisor, round);
  const auto share = share_of_pairs(snapshot, targets, options);
  const double pair_seconds = options.duration_seconds * share.value_or(0);
  StressOptions alone = options;
  alone.duration_seconds -= pair_seconds;
  alone.end_ticks -= std::chrono::duration_cast<Clock::duration>(Seconds(pair_seconds)).count();
  if (share && !options.phases.empty())
    skip_lone_targets(snapshot, targets, peer_tests::kLoad, round);
  PeerDispatcher pairs(snapshot, share ? targets : std::vector<Target>{},
                       {.brief = true,
                        .load_seconds = pair_seconds,
                        .end_ticks = options.end_ticks,
                        .seed = options.seed},
                       supervisor, round);
  // That worker has started all GPUs, which only the pairs need.
  (pairs.is_empty() ? dispatcher.waiting_cuda_worker : pairs.waiting_cuda_worker) =
      hooks.waiting_cuda_worker;
  for (const auto& slots : plan_workers(share == 1 ? std::vector<Target>{} : targets, options))
    dispatcher.start(kStressJob, slots, alone);
  Monitor monitor(snapshot, targets, options, supervisor, round);
  StressCoordinator coordinator(dispatcher, monitor, options, round, pairs);
  coordinator.tick();  // With only the pairs to run, there may be no worker yet to wait for.
  dispatcher.run([&] {
    coordinator.tick();
    hooks.on_tick(coordinator.started());
  });

  merge_contexts(round);
  for (Result& result : round.results) {
    if (result.peer) continue;
    const Target& target = *std::ranges::find(targets, result.device, &Target::device);
    if (result.test != "stress")
      result.parameters.update({{"isolation", options.isolation},
                                {"contexts", contexts_on(target, options)},
                                {"duration_seconds", options.duration_seconds}});
    // What shared the GPU or its link, for the judging of speed.
    const auto on_device = std::ranges::count(targets, result.device, &Target::device);
    if (on_device > 1) result.details["other_apis"] = true;
    if (on_device < std::ssize(targets) && result.key == "stress.transfer")
      result.details["other_devices"] = true;
  }
  for (const Target& target : targets) {
    if (contexts_on(target, options) < options.contexts)
      round.notes.push_back({"In exclusive mode a GPU allows one context, so only one was used.",
                             target.device, target.address.api});
  }
  monitor.finish();
  for (Result& result : round.results) {
    if (result.device) add_peak(snapshot, result);
  }
  results.append(round);
  return !monitor.must_stop() && !results.incomplete;
}

}  // namespace

void run_stress(const Snapshot& snapshot, const std::vector<Target>& targets,
                const StressOptions& options, Clock::time_point start, Supervisor& supervisor,
                TestResults& results, const LoadHooks& hooks) {
  if (results.incomplete) return;
  StressOptions timed = options;
  for (const auto& round : in_rounds(guarded_targets(snapshot, targets, options, results))) {
    timed.end_ticks = after(options.duration_seconds, start).time_since_epoch().count();
    if (!run_round(snapshot, round, timed, supervisor, results, hooks)) return;
    start = Clock::now();
  }
}

Report stress(const RunOptions& request, StressOptions options) {
  const auto start = Clock::now();
  TestRun run(request.supervision, request.selection, {"stress", !options.force});
  run.policy.purpose = Purpose::stress;
  options.needs_guard = !options.force;
  run_stress(run.snapshot, run.targets, options, start, run.supervisor, run.results);
  if (run.results.has_pairs()) refresh_kernel_log(run.snapshot);
  return run.report();
}

}  // namespace gpuinfo
