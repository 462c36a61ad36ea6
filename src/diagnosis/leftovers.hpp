#pragma once

#include "diagnosis/expectations.hpp"
#include "snapshot/selection.hpp"

namespace gpuinfo {

/// An `expectation-failed` finding for each GPU that --expect-idle or --min-free finds in use. One
/// whose use cannot be read meets neither.
std::vector<Finding> leftovers(const Expectations& expectations, const Scope& scope);

/// Why less than `wanted` is free, or may be; nothing if there is room. A share is of all memory.
std::optional<std::string> lack_of_room(const Sensors& sensors, const MemorySize& wanted);

}  // namespace gpuinfo
