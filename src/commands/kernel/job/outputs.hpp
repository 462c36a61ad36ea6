#pragma once

#include "commands/kernel/job/argument_buffer.hpp"
#include "commands/kernel/run.hpp"
#include "harness/job/device_session.hpp"

namespace gpuinfo {

/// Reads back what a kernel left in its buffers, and describes that in `result`. The first device
/// saves it in the reference file, and later ones report where they differ from it.
void examine_outputs(DeviceSession& session, const KernelOptions& options,
                     std::span<ArgumentBuffer> buffers, Result& result);

}  // namespace gpuinfo
