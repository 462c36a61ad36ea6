// Whether GPU code runs on a GPU.
#pragma once

#include "snapshot/cuda_versions.hpp"
#include "snapshot/gpu_code.hpp"

namespace gpuinfo {

/// A GPU as a program sees it, given the program's driver and variables.
struct GpuTarget {
  std::string name;                   ///< "sm_90" or "gfx90a".
  std::optional<CudaVersion> driver;  ///< The latest CUDA that NVIDIA's driver supports.
  bool compiles_ptx = true;           ///< CUDA_DISABLE_PTX_JIT
  bool ignores_machine_code = false;  ///< CUDA_FORCE_PTX_JIT
  bool xnack = false;                 ///< HSA_XNACK

  bool is_amd() const { return name.starts_with("gfx"); }
  /// 90 for sm_90, and 0 for an AMD GPU.
  int capability() const {
    return name.starts_with("sm_") ? parse_integer<int>(name.substr(3)).value_or(0) : 0;
  }
};

/// From the best to the worst.
enum class Fit { native, compiled, unknown, ptx_too_new, ptx_disabled, partial, none };

struct CodeFit {
  Fit fit = Fit::unknown;
  int64_t modules = 0;  ///< Those for the GPU's vendor.
  int64_t unserved = 0;
  int ptx_version = 0;  ///< The newest that would have to be compiled.

  bool fails() const { return fit > Fit::unknown && fit != Fit::partial; }
};

CodeFit fit_of(const GpuCode& code, const GpuTarget& gpu);

bool is_amd_target(std::string_view target);

/// The targets of all modules, each once with machine code first and in ascending order.
Strings targets_of(const GpuCode& code);

}  // namespace gpuinfo
