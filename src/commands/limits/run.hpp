#pragma once

#include "commands/run_options.hpp"
#include "harness/test_protocol.hpp"

namespace gpuinfo {

struct LimitsOptions {
  std::optional<MemorySize> max_size;
  bool force = false;
  GPUINFO_JSON(LimitsOptions, max_size)
};

/// Compares what each driver claims with what can be allocated, written and read back.
Report limits(const RunOptions& request, const LimitsOptions& options);
constexpr TestJob<LimitsOptions> kLimitsJob{"limits"};

}  // namespace gpuinfo
