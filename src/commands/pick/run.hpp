#pragma once

#include "commands/run_options.hpp"
#include "diagnosis/pick.hpp"

namespace gpuinfo {

/// Looks at the GPUs until enough are free, or `wait_seconds` have passed.
Report pick(const Supervision& supervision, const PickPolicy& policy, double wait_seconds);

}  // namespace gpuinfo
