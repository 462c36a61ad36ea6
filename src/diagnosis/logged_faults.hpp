// What the kernel log says about the GPUs.
#pragma once

#include "snapshot/selection.hpp"

namespace gpuinfo {

struct LoggedFaults {
  std::vector<Finding> current;
  std::vector<Finding> set_aside;  ///< Old, resolved, or about other users' GPUs. All are info.
};

/// The latest event of each kind on each GPU, and the GPUs that failed and have left the bus.
LoggedFaults logged_faults(const Snapshot& snapshot, const Scope& scope, double since_seconds);

}  // namespace gpuinfo
