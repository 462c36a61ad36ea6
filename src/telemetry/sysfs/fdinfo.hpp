#pragma once

#include <map>
#include <optional>
#include <string>

namespace gpuinfo::sysfs {

/// What a DRM driver tells of one open file, in /proc/PID/fdinfo.
struct DrmClient {
  struct Engine {
    double busy = 0;                ///< Nanoseconds, or else cycles.
    std::optional<double> elapsed;  ///< In cycles, where `busy` is.
    double capacity = 1;            ///< How many units share the count.
  };

  std::optional<uint64_t> id;  ///< Equal for descriptors that share the file.
  std::optional<std::string> pci_address;
  std::optional<uint64_t> memory_bytes;  ///< On the card, or for a GPU without any, of the host.
  std::map<std::string, Engine> engines;
};

DrmClient parse_fdinfo(std::string_view text);

}  // namespace gpuinfo::sysfs
