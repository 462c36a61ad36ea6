// What a verdict covers, and what it leaves out.
#pragma once

#include "diagnosis/checks.hpp"

namespace gpuinfo {

/// The devices on which nothing ran, and the tests that did not fit.
struct Gaps {
  std::vector<Finding> findings;
  std::optional<std::string> nothing_ran;  ///< The reason, if no test ran on any device.
};

Gaps find_gaps(const Snapshot& snapshot, const Scope& scope, const std::vector<Result>& results,
               const Policy& policy);

/// "no GPU was tested, because …", if that is so.
std::optional<std::string> why_no_gpu_was_tested(const Evidence& evidence, const Policy& policy);

/// What was tested and read, and what could not be.
std::string describe_pass(const Evidence& evidence, const std::vector<Check>& checks,
                          const Policy& policy);

}  // namespace gpuinfo
