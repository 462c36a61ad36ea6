#include "commands/stress/job/steady_load.hpp"

#include <fmt/format.h>

namespace gpuinfo {
namespace {

void describe_loads(const std::vector<Load>& loads, Result& result) {
  Strings instructions;
  for (const Load& load : loads) {
    instructions.push_back(load.instruction);
    for (const auto& [name, reason] : load.skipped_classes)
      result.details["skipped_classes"][name] = reason;
  }
  result.parameters["instruction"] = join(instructions, ", ");
}

void record_proof(PhaseRun& phase, const LoadRun& run, size_t multiprocessors) {
  Result& result = phase.result;
  result.details["reference"] = run.reference();
  if (const auto& inputs = run.load().input_coverage)
    result.metrics["inputs_covered_ratio"] = inputs->ratio();
  if (multiprocessors > 0)
    result.metrics.update({{"multiprocessors_covered", multiprocessors},
                           {"multiprocessors", phase.session.capabilities().units}});
}

/// The driver chooses where groups run, so it may take several launches to reach them all.
constexpr int kMostLaunches = 10;

/// 0 where a kernel cannot tell which one it is on.
size_t multiprocessors_of(const PhaseRun& phase) {
  const Capabilities& caps = phase.session.capabilities();
  return caps.compute_capability > 0 ? caps.units : 0;
}

void warn_if_some_were_missed(PhaseRun& phase, size_t reached) {
  const size_t wanted = multiprocessors_of(phase);
  if (reached < wanted && phase.result.status != Status::fail)
    phase.session.add_finding({.id = FindingId::test_skipped,
                               .severity = Severity::warning,
                               .summary = phase.result.key + " did not run on every multiprocessor",
                               .evidence = {fmt::format("it ran on {} of {}", reached, wanted)}});
}

}  // namespace

SteadyLoad::SteadyLoad(PhaseRun& phase, const std::vector<Load>& loads)
    : phase_(phase), loads_(loads.size()) {
  describe_loads(loads, phase.result);
  for (const Load& load : loads) {
    LoadRun& run = runs_.emplace_back(phase.session, load);
    uint32_t& rounds = rounds_.emplace_back(1);
    phase.guarded([&] { rounds = run.calibrate(load.launch_seconds, phase.next_key()); });
  }
  if (loads_ == 1) runs_.emplace_back(phase.session, loads.front());
}

void SteadyLoad::step() {
  if (in_flight_.size() == 2) verify_oldest();
  const size_t turn = steps_++ % runs_.size();
  runs_[turn].prepare(phase_.next_key(), rounds_[turn % loads_]);
  runs_[turn].launch();
  in_flight_.push_back(&runs_[turn]);
}

void SteadyLoad::drain() {
  while (!in_flight_.empty()) verify_oldest();
  std::vector<std::set<uint32_t>> seen(loads_);
  for (size_t i = 0; i < runs_.size(); ++i)
    seen[i % loads_].insert(runs_[i].multiprocessors_seen().begin(),
                            runs_[i].multiprocessors_seen().end());
  reached_ = std::ranges::min(seen, {}, [](const auto& one) { return one.size(); }).size();
  record_proof(phase_, runs_.front(), reached_);
}

void SteadyLoad::finish() {
  drain();
  for (int more = 0; more < kMostLaunches && reached_ < multiprocessors_of(phase_) &&
                     phase_.result.status != Status::fail;
       ++more) {
    phase_.session.check_in();
    for (int i = 0; i < cycle(); ++i) step();
    drain();
  }
  warn_if_some_were_missed(phase_, reached_);
}

void SteadyLoad::verify_oldest() {
  LoadRun& run = *in_flight_.front();
  in_flight_.pop_front();
  phase_.guarded([&] { phase_.prove_operations(run.verify()); });
}

void run_on_every_multiprocessor(PhaseRun& phase, const std::vector<Load>& loads) {
  // Enough that every lane meets many problems.
  constexpr double kLaunchSeconds = 0.004, kMostRounds = 256;
  const size_t wanted = multiprocessors_of(phase);
  describe_loads(loads, phase.result);
  phase.has_rate = false;
  size_t fewest = wanted;
  for (const Load& load : loads) {
    LoadRun run(phase.session, load);
    const auto& seen = run.multiprocessors_seen();
    double rounds = 1;
    phase.guarded([&] {
      for (int launches = 0; launches < 2 || (seen.size() < wanted && launches < kMostLaunches);
           ++launches) {
        phase.session.check_in();
        run.prepare(phase.next_key(), static_cast<uint32_t>(rounds));
        rounds = std::clamp(rounds * kLaunchSeconds / run.launch_and_wait(), 1.0, kMostRounds);
        phase.prove_operations(run.verify());
      }
    });
    fewest = std::min(fewest, seen.size());
    record_proof(phase, run, fewest);
  }
  warn_if_some_were_missed(phase, fewest);
}

}  // namespace gpuinfo
