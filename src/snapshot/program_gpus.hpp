#pragma once

#include "snapshot/code_fit.hpp"
#include "snapshot/snapshot.hpp"

namespace gpuinfo {

/// The GPUs that run the same code.
struct ProgramGpu {
  GpuTarget target;
  std::vector<int> devices;              ///< Empty for an AMD GPU that no API lists.
  std::optional<std::string> disguises;  ///< Its real target, under HSA_OVERRIDE_GFX_VERSION.
};

/// The latest CUDA that the driver supports, from CUDA or else from the kernel module's version.
std::optional<CudaVersion> driver_cuda_version(const Snapshot& snapshot);

/// The GPUs as a program with these variables sees them.
std::vector<ProgramGpu> program_gpus(const Snapshot& snapshot,
                                     const std::map<std::string, std::string>& variables);

}  // namespace gpuinfo
