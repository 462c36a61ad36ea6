// What shows of why a result is slow.
#pragma once

#include "snapshot/snapshot.hpp"

namespace gpuinfo {

struct Slowdown {
  std::string name;  ///< For the summary: "heat".
  std::string evidence, fix;
  Action action = Action::inspect;
  /// The clock that the GPU would run at without it, where it lowers the clock.
  std::optional<double> free_clock_hertz;
  bool by_design = false;  ///< The machine is built that way, so it is never more than a warning.
};

/// `results` are all of the run. A low clock under the default power limit is no slowdown.
std::optional<Slowdown> find_slowdown(const Result& result, const std::vector<Result>& results,
                                      const Snapshot& snapshot);

}  // namespace gpuinfo
