// The CUDA toolkits of a machine, from their files.
#pragma once

#include "host/library_search.hpp"

namespace gpuinfo {

/// The nvcc on PATH.
std::optional<CudaRelease> find_nvcc(const ProcessEnvironment& environment);

/// The release, if the file is a libcudart.
std::optional<CudaRelease> runtime_release(const std::string& path);

/// The oldest runtime in the first folder of LD_LIBRARY_PATH that has one.
std::optional<CudaRelease> find_runtime_on_path(const ProcessEnvironment& environment);

/// The libcuda of each installed package for forward compatibility, with links resolved.
Strings find_compat_drivers();

/// Folders that often hold GPU libraries, and that the loader may not be told about.
Strings usual_library_folders(const ProcessEnvironment& environment);

/// Each copy of NVRTC: those that the loader finds, then Python's wheels, then other toolkits.
Strings find_nvrtc(const ProcessEnvironment& environment);

}  // namespace gpuinfo
