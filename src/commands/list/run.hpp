#pragma once

#include "commands/run_options.hpp"

namespace gpuinfo {

/// The action of `list`, which is also that of a bare `gpuinfo`.
Report list(const RunOptions& request);

}  // namespace gpuinfo
