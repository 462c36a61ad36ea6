#pragma once

#include "commands/run_options.hpp"
#include "harness/target.hpp"
#include "harness/test_protocol.hpp"

namespace gpuinfo {

enum class Isolation { process, thread };
GPUINFO_ENUM_NAMES(Isolation, "process", "thread")

struct StressOptions {
  double duration_seconds = 30;
  Strings phases;  ///< Empty for the usual ones.
  Isolation isolation = Isolation::process;
  int contexts = 1;
  std::optional<MemorySize> memory;
  std::optional<uint64_t> buffer_limit_bytes;  ///< Caps what any phase allocates.
  bool all_memory = false;                     ///< Nothing is left for others.
  /// Times the device and its link, and runs each verifying phase once. The duration is only a
  /// guess.
  bool sweep = false;
  uint64_t seed = 0;
  std::optional<double> max_temperature_celsius;
  bool fail_fast = false, force = false;
  bool needs_guard = true;   ///< Whether the load stops when the temperature cannot be read.
  Clock::rep end_ticks = 0;  ///< When the load is to end. The clock is the same in every process.
  GPUINFO_JSON(StressOptions, duration_seconds, phases, isolation, contexts, memory,
               buffer_limit_bytes, all_memory, sweep, seed, end_ticks)
};

/// How a load shares its supervisor with a snapshot that is still being collected.
struct LoadHooks {
  Worker* waiting_cuda_worker = nullptr;
  std::function<void(bool loading)> on_tick = [](bool) {};
};

/// Loads all targets at once, and adds to the results. The duration counts from `start`.
void run_stress(const Snapshot& snapshot, const std::vector<Target>& targets,
                const StressOptions& options, Clock::time_point start, Supervisor& supervisor,
                TestResults& results, const LoadHooks& hooks = {});
Report stress(const RunOptions& request, StressOptions options);
constexpr TestJob<StressOptions> kStressJob{"stress"};
/// A session has compiled all that it needs, and waits for `kGo`.
constexpr MessageKind<> kReady{"ready"}, kGo{"go"};
/// In a sweep: one session has timed its copies, and then all sessions have.
constexpr MessageKind<> kCopiesTimed{"copies timed"}, kLinksFree{"links free"};

}  // namespace gpuinfo
