#include "workloads/tally.hpp"

namespace gpuinfo {

Tally::Tally(DeviceContext& device)
    : device_(device), buffer_(device.context().allocate(sizeof last_)) {
  device.queue().fill(*buffer_, sizeof last_, 0);
}

Tally::Count Tally::count() {
  // The counters only grow, so a read that did not happen, or that returns old data, counts as no
  // matches.
  const auto before = last_;
  Queue& queue = device_.queue();
  queue.read(*buffer_, 0, std::as_writable_bytes(std::span(last_)));
  queue.finish();
  uint64_t matched = 0;
  for (size_t i = 0; i < kTallyCounters; ++i)
    matched += static_cast<uint32_t>(last_[i] - before[i]);
  const uint64_t expected = std::exchange(expected_, 0);
  Count count{std::max(matched, expected) - std::min(matched, expected)};
  if (last_[kTallyClaimed] != 0) {
    count.first = {uint64_t{last_[kTallyPositionHigh]} << 32 | last_[kTallyPositionLow],
                   last_[kTallyActual]};
    count.unproven = std::max<uint64_t>(count.unproven, 1);
    last_ = {};
    queue.fill(*buffer_, sizeof last_, 0);
  }
  return count;
}

}  // namespace gpuinfo
