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
  /// Of each selected device by its index, where the run judges speed.
  const std::map<int, SpeedVerdict>& speeds;
  /// The findings and the symptoms that they absorbed, each as severe as it counts. One that was
  /// ignored on request is a warning here, because what it is about is not sound.
  const std::vector<Finding>& faults;
  const std::optional<std::string>& tests_cut_short;
};

/// Each thing that was looked at: the software stack, then each device of the scope.
std::vector<Check> make_checks(const Evidence& evidence, const Policy& policy);

/// The check that a finding counts against.
std::optional<CheckName> check_of(const Finding& finding);

}  // namespace gpuinfo
