#include "commands/bench/job/clock_meter.hpp"

#include <cmath>

#include "base/statistics.hpp"
#include "workloads/source.hpp"

namespace gpuinfo {
namespace {

struct Counts {
  uint64_t cycles = 0, nanoseconds = 0;
};

}  // namespace

ClockMeter::ClockMeter(DeviceSession& session) : session_(session) {
  if (session.capabilities().compute_capability > 0)
    counts_ = session.context().allocate(sizeof(Counts));
}

void ClockMeter::sample() {
  constexpr uint32_t kCycles = 2'000'000;
  if (!counts_) return;
  const Kernel& kernel =
      session_.kernel(embedded_source("clock", {"clock.cl"}, {}), "count_cycles");
  Queue& queue = session_.queue();
  Counts counts;
  queue.fill(*counts_, sizeof counts, 0);
  queue.launch(kernel, {}, {counts_.get(), kCycles});
  queue.read(*counts_, 0, std::as_writable_bytes(std::span(&counts, 1)));
  queue.finish();
  if (counts.cycles == 0) throw WrongResult{.summary = "the kernel that counts cycles did not run"};
  if (counts.nanoseconds == 0) return;
  samples_.push_back(1e9 * static_cast<double>(counts.cycles) /
                     static_cast<double>(counts.nanoseconds));
}

void ClockMeter::record(Result& result) const {
  if (!samples_.empty())
    result.metrics["clock_hertz"] = std::round(median_of(samples_) / 1e6) * 1e6;
}

}  // namespace gpuinfo
