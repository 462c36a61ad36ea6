#pragma once

#include "base/units.hpp"
#include "snapshot/selection.hpp"

namespace gpuinfo {

struct PickPolicy {
  Selection selection;
  int count = 1;
  std::optional<MemorySize> min_free;  ///< Without it, only an idle GPU will do.
  bool strict = false;  ///< Leaves out a GPU with a warning, instead of ranking it last.
};

/// The report of `pick`, whose devices are the chosen ones. With too few it is untested and has
/// none, and its notes say why each of the others was left out.
Report pick_gpus(const Snapshot& snapshot, const PickPolicy& policy);

/// Whether the machine has enough suitable GPUs at all, so that waiting can help.
bool could_be_met(const Snapshot& snapshot, const PickPolicy& policy);

}  // namespace gpuinfo
