#pragma once

#include "diagnosis/score.hpp"

namespace gpuinfo {

/// What changed. A lost device or a regression is an error.
Report compare_reports(const Report& before, const Report& after, double tolerance);

}  // namespace gpuinfo
