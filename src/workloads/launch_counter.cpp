#include "workloads/launch_counter.hpp"

#include <fmt/format.h>

namespace gpuinfo {

LaunchCounter::LaunchCounter(Context& context, Queue& queue, uint32_t factor)
    : queue_(queue),
      factor_(factor),
      program_(context.build(count_source(factor))),
      kernel_(program_->kernel("count_launch")),
      counter_(context.allocate(sizeof(uint32_t))) {
  queue.fill(*counter_, sizeof(uint32_t), 0);
}

void LaunchCounter::launch() {
  queue_.launch(*kernel_, {}, {counter_.get(), 1U});
  ++launches_;
}

void LaunchCounter::verify() {
  const uint32_t expected = launches_ * factor_;
  uint32_t actual = ~expected;
  queue_.read(*counter_, 0, std::as_writable_bytes(std::span(&actual, 1)));
  queue_.finish();
  if (actual == expected) return;
  throw WrongResult{.summary = "a minimal kernel that counts its launches gave a wrong count",
                    .evidence = {fmt::format("expected {:#010x}, got {:#010x}", expected, actual)}};
}

void prove_context(Context& context) {
  const auto queue = context.make_queue();
  LaunchCounter counter(context, *queue);
  counter.launch();
  counter.verify();
}

}  // namespace gpuinfo
