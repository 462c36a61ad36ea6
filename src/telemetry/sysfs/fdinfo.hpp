#pragma once

#include <map>
#include <optional>
#include <string>

namespace gpuinfo::sysfs {

/// What a DRM driver reports about one open file, in /proc/PID/fdinfo.
struct DrmClient {
  struct Engine {
    double busy = 0;                ///< Nanoseconds, or else cycles.
    std::optional<double> elapsed;  ///< Set only if `busy` is in cycles.
    double capacity = 1;            ///< How many units share the count.
  };

  std::optional<uint64_t> id;  ///< Equal for descriptors that share the file.
  std::optional<std::string> pci_address;
  std::optional<uint64_t> memory_bytes;  ///< VRAM, or host memory for a GPU without VRAM.
  std::map<std::string, Engine> engines;
};

DrmClient parse_fdinfo(std::string_view text);

}  // namespace gpuinfo::sysfs
