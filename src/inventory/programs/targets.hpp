// Finds out what the arguments of `doctor` are, and reads them.
#pragma once

#include "host/library_search.hpp"
#include "snapshot/snapshot.hpp"

namespace gpuinfo {

struct ProgramRequest {
  Strings paths;
  std::optional<int> pid;

  bool empty() const { return paths.empty() && !pid; }
};

/// Throws UsageError for a target that is missing, unreadable or of another kind.
void require_readable_targets(const ProgramRequest& request);

/// With an empty request, reads the active Python environment. `machine` has the GPUs.
ProgramSetup read_programs(const ProgramRequest& request, const Snapshot& machine,
                           const std::function<bool()>& interrupted);

}  // namespace gpuinfo
