#pragma once

#include <cstdint>
#include <string>

namespace gpuinfo {

struct ProcessUsage {
  uint64_t virtual_bytes = 0, peak_virtual_bytes = 0, threads = 0, descriptors = 0;
};

/// Zeros for what cannot be read.
ProcessUsage read_process_usage(const std::string& pid = "self");

}  // namespace gpuinfo
