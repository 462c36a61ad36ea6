#pragma once

#include <map>

#include "diagnosis/policy.hpp"
#include "diagnosis/slow_devices.hpp"

namespace gpuinfo {

/// What the checks are read from.
struct Evidence {
  const Snapshot& snapshot;
  const Scope& scope;
  const std::vector<Result>& results;
  /// By device index, for the selected devices. Empty if the run does not judge speed.
  const std::map<int, SpeedVerdict>& speeds;
  /// The findings and their symptoms, with their final severity. A finding that --ignore names is a
  /// warning here, so that its check does not pass.
  const std::vector<Finding>& faults;
  const std::optional<std::string>& tests_cut_short;
};

/// Each thing that was looked at: the software stack, then each device of the scope.
std::vector<Check> make_checks(const Evidence& evidence, const Policy& policy);

/// The check that a finding counts against.
std::optional<CheckName> check_of(const Finding& finding);

}  // namespace gpuinfo
