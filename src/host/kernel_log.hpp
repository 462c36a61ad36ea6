#pragma once

#include <optional>
#include <string>
#include <vector>

namespace gpuinfo {

struct LoggedXid {
  int number = 0;
  std::optional<std::string> pci_address;
  double age_seconds = 0;
  std::string line;
};

/// NVIDIA's Xid messages in the kernel's ring buffer, oldest first. Nothing if it cannot be read.
std::optional<std::vector<LoggedXid>> read_logged_xids();

}  // namespace gpuinfo
