// The table of phases, and those that run arithmetic loads.
#include <thread>

#include "commands/stress/job/steady_load.hpp"
#include "workloads/patterns.hpp"

namespace gpuinfo {
namespace {

using LoadMaker = std::function<std::vector<Load>(DeviceContext&)>;

Load hottest_load(DeviceContext& session) {
  try {
    return tensor_load(session, TensorFormat::bf16);
  } catch (const Unsupported&) {
    return fp32_load(session);
  }
}

void prepare_patterns(DeviceSession& session, const StressOptions&) {
  const auto page = session.context().allocate(4 * kKiB);
  PatternTester tester(session, FindingId::memory_error);
  const Pattern pattern{.key = static_cast<uint32_t>(fresh_seed())};
  tester.write({page.get(), 4 * kKiB}, pattern);
  tester.check({page.get(), 4 * kKiB}, pattern);
  tester.verify();
}

/// Some drivers compile at the first launch, so this launches too.
void prepare_load(DeviceSession& session, const Load& load) {
  LoadRun run(session, load);
  run.prepare(0, 1);
  run.launch();
  run.verify();
}

Phase phase_of_loads(const std::string& name, double weight, const LoadMaker& make) {
  return {name, weight, Phase::Part::sweep,
          [make](DeviceSession& session, const StressOptions& options) {
            // A sweep has no fixed duration, so it can compile when the phase starts.
            if (options.sweep) return;
            for (const Load& load : make(session)) prepare_load(session, load);
          },
          [make](PhaseRun& phase) {
            if (phase.options.sweep) return run_on_every_multiprocessor(phase, make(phase.session));
            SteadyLoad load(phase, make(phase.session));
            phase.repeat(load.cycle(), [&] { load.step(); });
            load.finish();
          }};
}

Phase load_phase(const std::string& name, double weight,
                 const std::function<Load(DeviceContext&)>& make) {
  return phase_of_loads(name, weight,
                        [make](DeviceContext& device) { return std::vector{make(device)}; });
}

Phase tensor_phase(const std::string& name, double weight, TensorFormat format) {
  return load_phase(name, weight,
                    [format](DeviceContext& device) { return tensor_load(device, format); });
}

void prepare_power(DeviceSession& session, const StressOptions& options) {
  prepare_load(session, hottest_load(session));
  prepare_patterns(session, options);
}

/// Runs the arithmetic that draws the most power, while keeping the memory bus busy. The load
/// pauses while `resting` returns true.
void run_hot_mix(PhaseRun& phase, bool (*resting)()) {
  const uint64_t size = phase.buffer_size(2 * kGiB, 1);
  const auto buffer = phase.session.context().allocate(size);
  PatternTester tester(phase.session, FindingId::memory_error);
  SteadyLoad load(phase, {hottest_load(phase.session)});
  phase.repeat(2, [&] {
    if (resting()) load.drain();
    for (; resting(); phase.session.check_in())
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    load.step();
    tester.verify();
    const Pattern pattern{.key = phase.next_key()};
    tester.write({buffer.get(), size}, pattern);
    tester.check({buffer.get(), size}, pattern);
    phase.session.queue().flush();
  });
  load.drain();
  phase.guarded([&] { tester.verify(); });
}

/// All workers read the same clock, so all devices switch together: 4, 2 and 1 times a second.
bool pulse_is_off() {
  const auto eighths = static_cast<uint64_t>(Seconds(Clock::now().time_since_epoch()).count() * 8);
  return (eighths >> (eighths / 16 % 3)) % 2 == 1;
}

}  // namespace

std::vector<Phase> all_phases() {
  using enum Phase::Part;
  return {load_phase("fp32", 3, fp32_load),
          load_phase("fp64", 2, fp64_load),
          load_phase("int", 2, int_load),
          load_phase("local", 2, local_load),
          tensor_phase("tensor", 3, TensorFormat::bf16),
          tensor_phase("tensor-fp16", 1, TensorFormat::fp16),
          tensor_phase("tensor-tf32", 1, TensorFormat::tf32),
          tensor_phase("tensor-fp8", 1, TensorFormat::fp8),
          tensor_phase("tensor-int8", 1, TensorFormat::int8),
          tensor_phase("tensor-fp64", 1, TensorFormat::fp64),
          phase_of_loads("tensor-range", 1, tensor_range_loads),
          load_phase("alu", 1.5, alu_load),
          load_phase("half", 1, half_load),
          load_phase("special", 1.5, special_load),
          load_phase("warp", 1, warp_load),
          phase_of_loads("sram", 1, sram_loads),
          {"memory", 5, sweep, prepare_patterns, run_memory_phase},
          {"transfer", 2, sweep, prepare_patterns, run_transfer_phase, /*loads_link=*/true},
          {"power", 8, usual, prepare_power,
           [](PhaseRun& phase) { run_hot_mix(phase, [] { return false; }); }},
          {"pulse", 8, on_request, prepare_power,
           [](PhaseRun& phase) { run_hot_mix(phase, pulse_is_off); }},
          {"contexts", 3, usual, [](DeviceSession&, const StressOptions&) {}, run_contexts_phase}};
}

}  // namespace gpuinfo
