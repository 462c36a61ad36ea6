// The rows that `check` and `doctor` show for their checks, beside the results of tests.
#pragma once

#include "snapshot/snapshot.hpp"

namespace gpuinfo {

/// The result `check.passive` of a device: its counters, and the worst fault seen without a test.
Result passive_result(const Snapshot& snapshot, const PhysicalDevice& known,
                      const std::vector<Check>& checks, const std::vector<Finding>& faults);

/// The results `doctor.<check>`: one for each layer of the stack, and one for all GPUs' health.
std::vector<Result> doctor_results(const Snapshot& snapshot, const std::vector<Check>& checks);

}  // namespace gpuinfo
