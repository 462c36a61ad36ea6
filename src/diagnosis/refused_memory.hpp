// Tells a GPU whose memory is taken or limited from one that refuses memory which is free.
#pragma once

#include "snapshot/snapshot.hpp"

namespace gpuinfo {

/// Both are empty if no test lacked memory, or if other processes had taken it.
struct RefusedMemory {
  std::optional<Finding> fault;
  std::optional<std::string> doubt;  ///< Why it is unknown whether the GPU is at fault.
};

RefusedMemory judge_refused_memory(const Snapshot& snapshot, const PhysicalDevice& known,
                                   const std::vector<Result>& results);

}  // namespace gpuinfo
