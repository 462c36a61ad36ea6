#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace gpuinfo {

/// The numbers in a file such as meminfo or status, in bytes where they end in "kB".
std::map<std::string, uint64_t> parse_counters(std::string_view text);

/// What decides whether a process may have more memory.
struct MemoryLimits {
  std::optional<uint64_t>
      available_bytes;  ///< Within the machine's memory and every cgroup's limit.
  std::optional<uint64_t> address_space_bytes, data_bytes;  ///< `ulimit -v` and `ulimit -d`.
  int overcommit_mode = 0;
  uint64_t commit_limit_bytes = 0, committed_bytes = 0, memory_and_swap_bytes = 0;
};

MemoryLimits read_memory_limits(const std::string& pid = "self");

}  // namespace gpuinfo
