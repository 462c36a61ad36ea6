#pragma once

#include <set>

#include "diagnosis/expectations.hpp"
#include "snapshot/selection.hpp"

namespace gpuinfo {

enum class Level { passive, quick, sweep, standard, burn_in };
GPUINFO_ENUM_NAMES(Level, "passive", "quick", "sweep", "standard", "burn-in")

/// What the verdict is for.
enum class Purpose {
  diagnose,  ///< Is anything wrong with the stack? Every fault counts in full.
  check,     ///< Is it fit for work? A software fault is an error only if it costs a GPU.
  stress,    ///< Do the GPUs work? Their health and their tests count, and the stack only warns.
  measure    ///< Did the tests pass?
};

/// Everything that the user asks of the verdict.
struct Policy {
  Purpose purpose = Purpose::check;
  Level level = Level::quick;
  Selection selection;
  double since_seconds = 24 * 3600;  ///< Older lines of the kernel log are only `info`.
  Expectations expectations;
  std::set<FindingId> ignored;
  std::set<FindingId> failing_ids;
  std::set<Action> failing_actions;
  /// One device's results cover all devices of its driver, so the others do not count as untested.
  bool results_by_driver = false;
};

}  // namespace gpuinfo
