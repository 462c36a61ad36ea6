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
  /// What is known besides sizes: smaps has both, `pmap -x` the first, and maps neither.
  bool has_resident = false, has_flags = false;
  size_t unreadable_lines = 0;

  /// Whether it cannot be one address space, as when two copies were joined.
  bool repeats_itself() const;
};

/// Reads the text of /proc/PID/smaps or /proc/PID/maps, or what pmap prints.
AddressSpace parse_smaps(std::string_view text);

}  // namespace gpuinfo
