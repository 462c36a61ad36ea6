// Whether a GPU is as fast as its own hardware says it should be, and as identical GPUs are.
#pragma once

#include "snapshot/snapshot.hpp"

namespace gpuinfo {

struct SpeedVerdict {
  bool judged = false;              ///< At least in part.
  Strings left_out;                 ///< Not judged: "arithmetic", "memory" or "copies".
  std::string detail;               ///< What was compared, or why nothing was.
  std::optional<std::string> note;  ///< For a test that ran and could not be judged.
  std::optional<Finding> slow;
};

/// `results` are all of the run.
SpeedVerdict judge_speed(const PhysicalDevice& known, const std::vector<Result>& results,
                         const Snapshot& snapshot);

}  // namespace gpuinfo
