#pragma once

#include "commands/run_options.hpp"
#include "commands/stream.hpp"

namespace gpuinfo {

struct TopOptions {
  bool once = false;
  std::optional<double> interval_seconds;
  std::optional<uint64_t> count;
};

/// Returns the last frame. Throws UsageError for a format that cannot be streamed.
Report top(const RunOptions& request, const TopOptions& options, Stream& stream);

}  // namespace gpuinfo
