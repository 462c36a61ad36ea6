// Whether a GPU is as fast as its own hardware says it should be, and as identical GPUs are.
#pragma once

#include "snapshot/snapshot.hpp"

namespace gpuinfo {

struct SpeedVerdict {
  bool measured = false;  ///< Some test could have shown it.
  bool judged = false;
  std::string detail;  ///< What was compared, or why nothing was.
  std::optional<Finding> slow;
};

/// `results` are all of the run.
SpeedVerdict judge_speed(const PhysicalDevice& known, const std::vector<Result>& results,
                         const Snapshot& snapshot);

}  // namespace gpuinfo
