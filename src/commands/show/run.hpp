#pragma once

#include "commands/run_options.hpp"

namespace gpuinfo {

/// The properties whose name or label contains one of `texts`, or all of them if it is empty.
Report show(const RunOptions& request, const Strings& texts, bool with_image_formats);

}  // namespace gpuinfo
