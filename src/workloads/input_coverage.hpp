#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

namespace gpuinfo {

/// Divides the 2^32 inputs of a function into runs, and counts how many have been verified without
/// a gap.
class InputCoverage {
 public:
  struct Run {
    uint32_t first;
    uint64_t count;
  };

  /// The first run starts at `key`.
  Run take(uint32_t key, uint64_t count) {
    if (!origin_) next_ = origin_.emplace(key);
    const Run run{next_, count};
    next_ += static_cast<uint32_t>(count);
    return run;
  }

  /// A run after a gap is not counted. The next pass over the inputs closes the gap.
  void prove(const Run& run) {
    const uint32_t known = origin_.value() + static_cast<uint32_t>(proven_) - run.first;
    if (known < run.count) proven_ = std::min(kInputs, proven_ + run.count - known);
  }

  double ratio() const { return static_cast<double>(proven_) / kInputs; }

 private:
  static constexpr uint64_t kInputs = uint64_t{1} << 32;

  std::optional<uint32_t> origin_;
  uint32_t next_ = 0;
  uint64_t proven_ = 0;
};

}  // namespace gpuinfo
