#pragma once

#include "diagnosis/expectations.hpp"
#include "snapshot/selection.hpp"

namespace gpuinfo {

/// An `expectation-failed` finding for each GPU that --expect-idle or --min-free finds in use. A
/// GPU whose use cannot be read fails both.
std::vector<Finding> leftovers(const Expectations& expectations, const Scope& scope);

/// For --expect-idle: the GPUs that no API lists and that are in use (for example through HIP), or
/// whose driver failed to list their processes.
std::vector<Finding> unlisted_leftovers(const Snapshot& snapshot, const Selection& selection);

/// Why `wanted` is not known to be free, or nothing if it is. A percentage is of total memory.
std::optional<std::string> lack_of_room(const Sensors& sensors, const MemorySize& wanted);

}  // namespace gpuinfo
