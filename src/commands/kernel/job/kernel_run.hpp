#pragma once

#include "commands/kernel/run.hpp"
#include "harness/job/device_session.hpp"

namespace gpuinfo {

/// The test `kernel.run`. Throws UsageError if the arguments do not fit the kernel's parameters.
/// Returns false if the kernel has ruined the context.
bool run_user_kernel(DeviceSession& session, const KernelOptions& options, const Kernel& kernel,
                     const KernelFacts& facts, Result& result);

}  // namespace gpuinfo
