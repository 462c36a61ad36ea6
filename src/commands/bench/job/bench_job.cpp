#include "commands/bench/job/benchmarks.hpp"

namespace gpuinfo {

void bench_job(const TestRequest<BenchOptions>& request, Channel& channel) {
  const BenchOptions& options = request.options;
  run_sessions(request, channel, [&options](DeviceSession& session) {
    for (size_t i = 0; i < options.benchmarks.size(); ++i) {
      const Benchmark benchmark = options.benchmarks[i];
      if (const size_t count = options.benchmarks.size(); count > 1)
        session.show_progress(static_cast<double>(i) / static_cast<double>(count));
      session.reproduce_with =
          "gpuinfo bench " + name_of(benchmark) + " " + session.target().selector();
      switch (benchmark) {
        case Benchmark::median:
          (options.input ? bench_median_of_file : bench_median)(session, options);
          break;
        case Benchmark::overlap: bench_overlap(session, options); break;
        case Benchmark::bandwidth: bench_bandwidth(session); break;
        case Benchmark::compute: bench_compute(session); break;
        case Benchmark::latency: bench_latency(session); break;
        case Benchmark::peer: break;  // It has a job of its own.
      }
    }
  });
}

}  // namespace gpuinfo
