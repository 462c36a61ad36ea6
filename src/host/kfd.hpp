#pragma once

#include <set>

#include "snapshot/system.hpp"

namespace gpuinfo {

/// The GPUs in KFD's topology that this process may use. Reading them touches no hardware.
std::vector<KfdNode> read_kfd_nodes();

/// The ids by which KFD's files about processes name the GPU at an address, or its partitions.
std::set<std::string> kfd_gpu_ids(const std::string& address);

/// The gfx targets that the installed rocBLAS has kernels for.
Strings read_rocblas_targets();

}  // namespace gpuinfo
