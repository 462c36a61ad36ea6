// The benchmarks themselves, which run in a worker.
#pragma once

#include "commands/bench/run.hpp"
#include "harness/job/device_session.hpp"
#include "workloads/median.hpp"

namespace gpuinfo {

void bench_median(DeviceSession& session, const BenchOptions& options);
/// The same for the array of --input.
void bench_median_of_file(DeviceSession& session, const BenchOptions& options);
void bench_overlap(DeviceSession& session, const BenchOptions& options);
void bench_bandwidth(DeviceSession& session);
void bench_compute(DeviceSession& session);
void bench_latency(DeviceSession& session);

// The results that a sweep's speed is judged by. They use fewer and shorter samples.
void time_copies_briefly(DeviceSession& session);
void time_reads_briefly(DeviceSession& session);
void time_arithmetic_briefly(DeviceSession& session);

/// What a benchmark needs for a volume: copies of it on the device and on the host.
struct VolumeNeeds {
  int device_copies, host_copies;
  bool in_one_buffer;
};

/// The volume of the options, shrunk with a note if that is allowed. Throws Unsupported.
Volume fit_volume(DeviceSession& session, const BenchOptions& options, VolumeNeeds needs,
                  const std::string& benchmark);
Json volume_parameters(const Volume& volume, const BenchOptions& options);
void add_median_rates(const Volume& volume, double seconds, Result& result);

}  // namespace gpuinfo
