#pragma once

#include "snapshot/selection.hpp"
#include "snapshot/usage_sample.hpp"

namespace gpuinfo {

/// The report of `top`: each GPU and MIG instance with its use, and their faults as warnings.
Report usage_report(const UsageSample& sample, const Selection& selection);

}  // namespace gpuinfo
