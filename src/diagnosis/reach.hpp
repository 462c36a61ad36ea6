// Which GPUs no API can use, and which software faults explain that.
#pragma once

#include "diagnosis/causes.hpp"
#include "diagnosis/policy.hpp"

namespace gpuinfo {

/// A GPU that should be usable, and is not.
struct UnreachedGpu {
  Finding finding;  ///< `gpu-unusable`
  Parts needs;      ///< A fault of any of these explains it.
};

std::vector<UnreachedGpu> unreached_gpus(const Snapshot& snapshot, const Scope& scope,
                                         const Policy& policy);

/// Whether the scope should have a Jetson's GPU, and lacks it because CUDA does not start. Neither
/// an API nor the PCI bus shows that GPU, so it is not among the unreached GPUs.
bool lacks_soc_gpu(const Snapshot& snapshot, const Scope& scope, const Policy& policy);

/// Whether a software fault makes a GPU of the scope unusable, or its health unreadable.
bool costs_a_gpu(const Cause& cause, const Snapshot& snapshot, const Scope& scope,
                 const Policy& policy, const std::vector<UnreachedGpu>& unreached);

}  // namespace gpuinfo
