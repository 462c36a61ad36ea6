#pragma once

#include "harness/test_protocol.hpp"
#include "snapshot/selection.hpp"

namespace gpuinfo {

struct TargetRules {
  std::string test;  ///< Names the result of a device that is skipped.
  bool skip_busy = false;
};

/// The device and API pairs on which to run work. A selected device that cannot be tested gets a
/// skipped result.
std::vector<Target> choose_targets(const Snapshot& snapshot, const Selection& selection,
                                   const TargetRules& rules, TestResults& results);

/// The targets that may work at the same time. A GPU in exclusive mode takes its APIs in turn.
std::vector<std::vector<Target>> in_rounds(const std::vector<Target>& targets);

}  // namespace gpuinfo
