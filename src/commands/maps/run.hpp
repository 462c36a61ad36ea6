#pragma once

#include "commands/run_options.hpp"

namespace gpuinfo {

/// Loads, uses and releases each driver in a new process, and explains its address space.
Report maps(const RunOptions& request);

// These explain another process, and load no driver. Both throw UsageError.
Report maps_of_process(int pid);
Report maps_of_file(const std::string& path);

}  // namespace gpuinfo
