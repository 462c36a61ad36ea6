#pragma once

#include "snapshot/code_fit.hpp"
#include "snapshot/programs.hpp"

namespace gpuinfo {

/// Throws UsageError if there is no such process, or if this user may not examine it.
void require_readable_process(int pid);

/// A process with its own environment, and the libraries that it has mapped.
ProgramTarget read_running_process(int pid, const std::vector<GpuTarget>& gpus);

}  // namespace gpuinfo
