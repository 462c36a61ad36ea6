// Whether a GPU is free. Its list of processes is not enough, because a container does not see the
// processes outside it.
#pragma once

#include "snapshot/sensors.hpp"

namespace gpuinfo {

struct Occupancy {
  UseState state = UseState::unknown;
  std::string reason;  ///< Who holds it or why that is not known, as a clause. Empty if it is idle.
};

/// A GPU is idle if nothing computes on it, and no more memory is in use than a desktop takes.
Occupancy occupancy_of(const Sensors& sensors);

/// A clause on memory that no visible process holds, if there is more than an unused GPU has.
std::optional<std::string> describe_unseen_use(const Sensors& sensors);

/// The processes that compute on it, for a sentence; nothing if there is no sign of any.
std::optional<std::string> who_computes(const Sensors& sensors);

}  // namespace gpuinfo
