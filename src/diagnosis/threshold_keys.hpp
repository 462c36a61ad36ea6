// The KEY.METRIC of --min and --max, from the tests' descriptors.
#pragma once

#include "diagnosis/expectations.hpp"

namespace gpuinfo {

/// Throws UsageError, with what was probably meant, unless some level of `check` measures this.
void require_known_metric(const Threshold& threshold);

}  // namespace gpuinfo
