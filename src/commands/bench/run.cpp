#include "commands/bench/run.hpp"

#include "base/errors.hpp"
#include "base/seed.hpp"
#include "commands/peer/dispatcher.hpp"
#include "commands/test_run.hpp"
#include "diagnosis/links.hpp"
#include "diagnosis/peak_rates.hpp"
#include "harness/test_dispatcher.hpp"
#include "host/draft_file.hpp"
#include "host/output_file.hpp"
#include "host/temporary_folder.hpp"

namespace gpuinfo {
namespace {

/// A cold compilation adds a new entry to its driver's cache, so `latency` gets caches of its own.
void measure_latencies(std::vector<Target> targets, Supervisor& supervisor, TestResults& results) {
  std::erase_if(targets, [&results](const Target& target) {
    return std::ranges::any_of(results.results, [&target](const Result& result) {
      return result.device == target.device && result.api == target.address.api &&
             (result.test == "bench" ||
              (result.status == Status::fail && !result.metric("errors")));
    });
  });
  const TemporaryFolder cache("cache");
  TestDispatcher dispatcher("bench", supervisor, results);
  for (const char* variable : {"POCL_CACHE_DIR", "CUDA_CACHE_PATH", "MESA_SHADER_CACHE_DIR",
                               "NEO_CACHE_DIR", "AMD_COMGR_CACHE_DIR"}) {
    if (!cache.path().empty()) dispatcher.environment[variable] = cache.path();
  }
  dispatcher.run_in_turn(kBenchJob, targets, {.benchmarks = {Benchmark::latency}});
}

/// Every device filters the array, and the first whose output is verified saves it.
void filter_and_save(TestRun& run, BenchOptions options, DraftFile& draft) {
  const std::string& path = options.save->bytes;
  options.draft = {draft.own_path()};
  TestDispatcher dispatcher("bench", run.supervisor, run.results);
  for (const Target& target : run.targets) {
    const size_t earlier = run.results.results.size();
    dispatcher.run_in_turn(kBenchJob, {target}, options);
    const auto added = std::span(run.results.results).subspan(earlier);
    if (!options.draft || run.results.incomplete || added.size() != 1 ||
        added.front().status != Status::pass)
      continue;
    if (!draft.commit()) cannot_write(path, errno);
    options.draft.reset();
    added.front().details["saved_as"] = path;
    run.results.notes.push_back(
        {"Its output is saved as " + path + ".", target.device, added.front().api});
  }
  if (options.draft) run.results.notes.push_back({"Nothing was saved as " + path + "."});
}

}  // namespace

Volume parse_volume(std::string_view text, PixelType type) {
  const std::vector<uint64_t> sides = parse_sides(text);
  if (sides.size() < 2 || std::ranges::max(sides) > kLongestSide) {
    throw UsageError(
        "'" + std::string(text) +
        "' is not a size such as 1920x1080 or 512x512x512, with sides from 1 to 16777216");
  }
  const auto side = [&sides](size_t axis) {
    return static_cast<uint32_t>(axis < sides.size() ? sides[axis] : 1);
  };
  const Volume volume{side(0), side(1), side(2), type};
  if (uint64_t{volume.pitch()} * volume.height > UINT32_MAX)
    throw UsageError("a slice must have fewer than 2^32 pixels");
  return volume;
}

Volume volume_of_array(const NpyFile& file) {
  const auto refuse = [&file](const std::string& why) {
    throw UsageError("cannot filter '" + file.path.bytes + "': " + why);
  };
  const std::map<std::string, PixelType> types = {{"float32", PixelType::f32},
                                                  {"uint16", PixelType::u16},
                                                  {"int16", PixelType::u16},
                                                  {"uint8", PixelType::u8}};
  const auto type = types.find(file.type.name());
  if (type == types.end())
    refuse("it holds " + file.type.name() +
           ", not float32, uint16, int16 or uint8; convert it with astype()");
  const std::vector<uint64_t>& shape = file.shape;
  if (shape.size() != 2 && shape.size() != 3)
    refuse("it has " + count_of(shape.size(), "dimension") + ", not 2 or 3");
  if (file.data_bytes == 0) refuse("it has no pixels");
  if (std::ranges::max(shape) > kLongestSide) refuse("a side is longer than 16777216 pixels");
  const auto side = [&shape](size_t from_end) {
    return static_cast<uint32_t>(from_end < shape.size() ? shape[shape.size() - 1 - from_end] : 1);
  };
  return {side(0), side(1), side(2), type->second, type->second == PixelType::f32};
}

void run_benchmarks(const Snapshot& snapshot, const std::vector<Target>& targets,
                    const BenchOptions& options, Supervisor& supervisor, TestResults& results) {
  BenchOptions alone = options;
  const bool pairs = std::erase(alone.benchmarks, Benchmark::peer) > 0;
  if (alone.benchmarks.empty()) skip_lone_targets(snapshot, targets, kPeerStart, results);
  const bool latency = std::erase(alone.benchmarks, Benchmark::latency) > 0;
  if (!alone.benchmarks.empty())
    TestDispatcher("bench", supervisor, results).run_in_turn(kBenchJob, targets, alone);
  if (latency) measure_latencies(targets, supervisor, results);
  if (pairs) PeerDispatcher(snapshot, targets, {.seed = fresh_seed()}, supervisor, results).run();
  add_shares_of_peak(snapshot, results.results);
}

Report bench(const RunOptions& request, const BenchOptions& options) {
  std::optional<DraftFile> draft;
  if (options.save &&
      (!draft.emplace(options.save->bytes) ||
       !reserve_space(draft->descriptor(),
                      options.input->header_in_c_order().size() + options.input->data_bytes)))
    cannot_write(options.save->bytes, errno);
  TestRun run(request.supervision, request.selection.with(Selection::Cpus::if_no_gpu), {"bench"});
  for (const PhysicalDevice& known : run.snapshot.devices) {
    if (known.sensors.compute_processes.value > 0)
      run.results.notes.push_back(
          {"Other processes are computing on this GPU, so its figures may be low.", known.index()});
  }
  if (draft) {
    filter_and_save(run, options, *draft);
    add_shares_of_peak(run.snapshot, run.results.results);
  } else {
    run_benchmarks(run.snapshot, run.targets, options, run.supervisor, run.results);
  }
  if (run.results.has_pairs()) refresh_kernel_log(run.snapshot);
  for (const Target& target : run.targets) {
    if (const auto slot = slow_slot(run.snapshot.devices.at(target.device)))
      run.results.add_once(*slot);
  }
  return run.report();
}

}  // namespace gpuinfo
