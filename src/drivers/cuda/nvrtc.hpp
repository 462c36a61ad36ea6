// NVIDIA's compiler library for CUDA source. A test compares the declarations with nvrtc.h.
#pragma once

#include "drivers/library.hpp"

struct _nvrtcProgram;

namespace gpuinfo::cuda {

// clang-format off
#define GPUINFO_NVRTC_FUNCTIONS(X) \
  X(nvrtcVersion, int*, int*) \
  X(nvrtcGetNumSupportedArchs, int*) \
  X(nvrtcGetSupportedArchs, int*) \
  X(nvrtcCreateProgram, _nvrtcProgram**, const char*, const char*, int, const char* const*, \
    const char* const*) \
  X(nvrtcDestroyProgram, _nvrtcProgram**) \
  X(nvrtcAddNameExpression, _nvrtcProgram*, const char*) \
  X(nvrtcCompileProgram, _nvrtcProgram*, int, const char* const*) \
  X(nvrtcGetLoweredName, _nvrtcProgram*, const char*, const char**) \
  X(nvrtcGetProgramLogSize, _nvrtcProgram*, size_t*) \
  X(nvrtcGetProgramLog, _nvrtcProgram*, char*) \
  X(nvrtcGetPTXSize, _nvrtcProgram*, size_t*) \
  X(nvrtcGetPTX, _nvrtcProgram*, char*) \
  X(nvrtcGetCUBINSize, _nvrtcProgram*, size_t*) \
  X(nvrtcGetCUBIN, _nvrtcProgram*, char*)
// clang-format on

class Nvrtc {
 public:
  struct Output {
    bool built = false;
    std::string log, ptx, cubin;
    std::string instance;  ///< The symbol of the template's instance that was asked for.
  };

  /// Throws LoadError if this copy of NVRTC does not load, or cannot compile for this GPU and
  /// driver.
  Nvrtc(const std::string& path, int compute_capability, int cuda_version);

  /// Compiles for the GPU, unless the options name a target. Without `machine_code`, it stops at
  /// PTX.
  Output compile(const std::string& source, const std::string& name, Strings options,
                 bool machine_code, const std::string& instance = "") const;
  /// "NVRTC 13.0".
  const std::string& title() const { return title_; }

 private:
#define GPUINFO_DECLARE(name, ...) Symbol<Api::cuda, int(__VA_ARGS__)> name{#name};
  GPUINFO_NVRTC_FUNCTIONS(GPUINFO_DECLARE)
#undef GPUINFO_DECLARE

  std::string title_;
  int target_ = 0;
  bool knows_gpu_ = false;
  Strings header_folders_;
};

}  // namespace gpuinfo::cuda
