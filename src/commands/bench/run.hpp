#pragma once

#include "base/volume.hpp"
#include "commands/run_options.hpp"
#include "harness/target.hpp"
#include "harness/test_protocol.hpp"
#include "host/npy.hpp"

namespace gpuinfo {

enum class Benchmark { median, overlap, bandwidth, compute, latency, peer };
GPUINFO_ENUM_NAMES(Benchmark, "median", "overlap", "bandwidth", "compute", "latency", "peer")

struct BenchOptions {
  std::vector<Benchmark> benchmarks = all_values<Benchmark>();
  Volume volume{512, 512, 512};
  bool size_asked = false;  ///< A size from --size is never reduced to fit the device.
  int window = 7;
  Storage storage = Storage::buffer;
  std::optional<NpyFile> input;  ///< The user's array, which `volume` then describes.
  /// The path of --save, and the temporary file that replaces it once a device has filled it.
  std::optional<RawText> save, draft;
  GPUINFO_JSON(BenchOptions, benchmarks, volume, size_asked, window, storage, input, save, draft)
};

/// `WxH` or `WxHxD`. Throws UsageError.
Volume parse_volume(std::string_view text, PixelType type);
/// The dimensions and type of an array, with its first axis as the slices. Throws UsageError.
Volume volume_of_array(const NpyFile& file);

/// Benchmarks one target after another, then their pairs, and adds to the results.
void run_benchmarks(const Snapshot& snapshot, const std::vector<Target>& targets,
                    const BenchOptions& options, Supervisor& supervisor, TestResults& results);
Report bench(const RunOptions& request, const BenchOptions& options);
constexpr TestJob<BenchOptions> kBenchJob{"bench"};

}  // namespace gpuinfo
