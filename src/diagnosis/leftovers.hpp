#pragma once

#include "diagnosis/expectations.hpp"
#include "snapshot/selection.hpp"

namespace gpuinfo {

/// An `expectation-failed` finding for each GPU that --expect-idle or --min-free finds in use. One
/// whose use cannot be read meets neither.
std::vector<Finding> leftovers(const Expectations& expectations, const Scope& scope);

/// For --expect-idle: who computes on a GPU of this machine that no API lists, as through HIP
/// alone, or that its driver would not say.
std::vector<Finding> unlisted_leftovers(const Snapshot& snapshot, const Selection& selection);

/// Why less than `wanted` is free, or may be; nothing if there is room. A share is of all memory.
std::optional<std::string> lack_of_room(const Sensors& sensors, const MemorySize& wanted);

}  // namespace gpuinfo
