#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace gpuinfo {

struct Mapping {
  uint64_t start = 0, end = 0;
  std::string permissions;
  std::string name;  ///< Empty for anonymous memory.
  uint64_t resident_bytes = 0, locked_bytes = 0;
  bool committed = false;  ///< Counts against the kernel's commit limit.

  uint64_t bytes() const { return end - start; }
  bool reserved() const { return permissions.starts_with("---"); }
};

struct AddressSpace {
  std::vector<Mapping> mappings;
  bool detailed = false;  ///< From smaps; a plain maps file has sizes only.
  size_t unreadable_lines = 0;
};

/// Reads the text of /proc/PID/smaps or /proc/PID/maps.
AddressSpace parse_smaps(std::string_view text);

}  // namespace gpuinfo
