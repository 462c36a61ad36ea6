// Whether a GPU is free. Its list of processes cannot tell alone, because a container is not shown
// those from outside it.
#pragma once

#include "snapshot/sensors.hpp"

namespace gpuinfo {

struct Occupancy {
  UseState state = UseState::unknown;
  std::string reason;  ///< Who holds it or why that is not known, as a clause. Empty if it is idle.
};

/// A GPU is idle if nothing computes on it, and no more memory is in use than a desktop takes.
Occupancy occupancy_of(const Sensors& sensors);

/// A clause on memory that no process in sight holds, if there is more than an unused GPU has.
std::optional<std::string> describe_unseen_use(const Sensors& sensors);

/// The processes that compute on it, for a sentence; nothing if there is no sign of any.
std::optional<std::string> who_computes(const Sensors& sensors);

}  // namespace gpuinfo
