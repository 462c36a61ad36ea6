#pragma once

#include "commands/kernel/run.hpp"
#include "drivers/device.hpp"

namespace gpuinfo {

/// The device's limits that a kernel exceeds in any launch.
Strings broken_limits(const KernelFacts& kernel, const Capabilities& device);
/// The rules that a launch with --global and --local would break.
Strings broken_launch_rules(const KernelFacts& kernel, const Capabilities& device,
                            const KernelOptions& options);

/// CUDA chooses no block, so this is a large one that divides the global size.
std::vector<uint64_t> usual_block(const KernelFacts& kernel, const std::vector<uint64_t>& global);

}  // namespace gpuinfo
