#include "commands/bench/job/benchmarks.hpp"
#include "harness/job/measure.hpp"

namespace gpuinfo {

void bench_median(DeviceSession& session, const BenchOptions& options) {
  session.run_test("median", "median", [&](Result& result) {
    const Volume volume = fit_volume(session, options, {2, 0, true}, "median");
    result.parameters = volume_parameters(volume, options);
    const auto input = session.context().allocate(volume.bytes()),
               output = session.context().allocate(volume.bytes());
    MedianFilter filter(session, volume, options.window);
    Queue& queue = session.queue();
    RandomContent content{static_cast<uint32_t>(fresh_seed())};
    uint64_t sampled = 0;
    const double seconds =
        measure(session,
                {.queue = &queue,
                 .prepare =
                     [&] {
                       ++content.key;
                       filter.randomize(*input, volume, content);
                       queue.fill(*output, volume.bytes(), kPoison);
                     },
                 .run = [&] { filter.enqueue(queue, *input, *output, volume); },
                 .verify =
                     [&] {
                       filter.verify(*input, *output, volume);
                       sampled = filter.verify_sample(*output, volume, content.pixels(volume));
                     }},
                result);
    add_median_rates(volume, seconds, result);
    result.metrics["pixels_checked_on_host"] = sampled;
  });
}

}  // namespace gpuinfo
