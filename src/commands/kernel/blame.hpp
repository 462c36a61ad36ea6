// The findings for a user's kernel that failed or ran long, which are not faults of the driver.
#pragma once

#include "snapshot/driver_error.hpp"
#include "snapshot/worker_outcome.hpp"

namespace gpuinfo {

/// For a worker that died in this `kernel.run`. `usual` would have blamed the driver.
Finding kernel_death(const Result& run, const WorkerOutcome& outcome, const Finding& usual);

/// For a call that failed `seconds` after the launch. Nothing if the hardware is to blame.
std::optional<Finding> kernel_failure(const Result& run, const CallFailure& failure, double seconds,
                                      bool has_watchdog);

/// For a kernel that took this long under a watchdog. Nothing if that is far from its limit.
std::optional<Finding> near_watchdog(const std::string& kernel, double seconds);

}  // namespace gpuinfo
