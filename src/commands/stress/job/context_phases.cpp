#include <fmt/format.h>

#include <future>

#include "commands/stress/job/phase.hpp"
#include "host/process_usage.hpp"
#include "report/test_descriptors.hpp"
#include "workloads/launch_counter.hpp"

namespace gpuinfo {
namespace {

/// Something that a context might leak, and how it has grown.
struct Gauge {
  const char* metric;
  const char* noun;
  double least_leak;  ///< Growth below this in a cycle is allocator noise.
  double first = 0, last = 0;
  int growing_cycles = 0;
};

class LeakWatch {
 public:
  explicit LeakWatch(DeviceSession& session) : session_(session) {}

  /// `free` is the device memory that the cycle's context saw.
  void after_cycle(std::optional<uint64_t> free) {
    const ProcessUsage usage = read_process_usage();
    knows_device_memory_ = free.has_value();
    const std::array<double, 4> now = {
        static_cast<double>(usage.virtual_bytes), static_cast<double>(usage.threads),
        static_cast<double>(usage.descriptors), -static_cast<double>(free.value_or(0))};
    for (size_t i = 0; i < now.size(); ++i) {
      Gauge& gauge = gauges_.at(i);
      // The first context fills the driver's caches, and that is no leak.
      if (cycles_ < 0) gauge.first = gauge.last = now.at(i);
      gauge.growing_cycles += now.at(i) - gauge.last >= gauge.least_leak ? 1 : 0;
      gauge.last = now.at(i);
    }
    ++cycles_;
  }

  void record(Result& result) const {
    Finding leak{
        FindingId::resource_leak,
        Severity::warning,
        std::nullopt,
        "The driver leaks resources each time a context is destroyed",
        {},
        "Keep one context for each device instead of creating new ones, and update the driver."};
    for (size_t i = 0; cycles_ > 0 && i < gauges_.size() - (knows_device_memory_ ? 0 : 1); ++i) {
      const Gauge& gauge = gauges_.at(i);
      const double each = std::max(0.0, gauge.last - gauge.first) / cycles_;
      result.metrics[gauge.metric] = each;
      // Other contexts and other processes move these numbers too, but not upward every time.
      if (cycles_ >= 4 && gauge.growing_cycles >= cycles_ * 0.9 && each >= gauge.least_leak) {
        leak.evidence.push_back(fmt::format("{}: {} more with each of {} contexts", gauge.noun,
                                            format_metric(result.test, gauge.metric, each),
                                            cycles_));
      }
    }
    if (!leak.evidence.empty()) session_.add_finding(leak);
  }

 private:
  DeviceSession& session_;
  std::array<Gauge, 4> gauges_ = {{{"leaked_address_space_bytes", "address space", 16.0 * kMiB},
                                   {"leaked_threads", "threads", 1},
                                   {"leaked_descriptors", "descriptors", 1},
                                   {"leaked_device_bytes", "device memory", 2.0 * kMiB}}};
  int cycles_ = -1;
  bool knows_device_memory_ = false;
};

}  // namespace

void run_contexts_phase(PhaseRun& phase) {
  LeakWatch leaks(phase.session);
  double creation_seconds = 0, contexts = 0;
  // A GPU in exclusive mode takes one context at a time.
  if (phase.session.target().exclusive) phase.session.close_context();
  phase.repeat(2, [&] {
    std::optional<uint64_t> free;
    {
      const auto start = Clock::now();
      const auto context = phase.session.device().make_context();
      creation_seconds += seconds_since(start);
      phase.result.metrics["creation_seconds"] = creation_seconds / ++contexts;
      prove_context(*context);
      free = context->free_bytes();
    }
    phase.prove_operations(1);
    leaks.after_cycle(free);
  });
  phase.record();
  phase.result.metrics["cycle_seconds"] = phase.result.metric("run_seconds").value_or(0) / contexts;
  leaks.record(phase.result);
}

void run_handoff(DeviceSession& session, Result& result) {
  Context& context = session.context();
  const auto queue = std::async(std::launch::async, [&context, slot = Channel::slot()] {
                       Channel::enter_slot(slot);
                       return context.make_queue();
                     }).get();
  LaunchCounter counter(context, *queue);
  const auto start = Clock::now();
  counter.launch();
  counter.verify();
  result.metrics = {{"operations_per_second", 1 / seconds_since(start)},
                    {"operations_checked", 1},
                    {"errors", 0}};
}

}  // namespace gpuinfo
