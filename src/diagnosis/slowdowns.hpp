// Finds the visible cause of a slow result.
#pragma once

#include "snapshot/snapshot.hpp"

namespace gpuinfo {

struct Slowdown {
  std::string name;  ///< For the summary: "heat".
  std::string evidence, fix;
  Action action = Action::inspect;
  /// If the cause lowers the clock: the clock that the GPU would run at without it.
  std::optional<double> free_clock_hertz;
  /// If the cause is how the machine is built: the bandwidth that remains. It is at most a warning.
  std::optional<double> link_bytes_per_second;
};

/// `results` are all of the run. A low clock under the default power limit is not a slowdown.
std::optional<Slowdown> find_slowdown(const Result& result, const std::vector<Result>& results,
                                      const Snapshot& snapshot);

/// Whether the clock was low, and it is unknown whether that is a fault or by design.
bool is_clock_in_doubt(const Result& result, const std::vector<Result>& results,
                       const Snapshot& snapshot);

/// The narrowest link to the result's GPU, as it runs under load.
std::optional<PcieLink> link_in_use(const Result& result, const std::vector<Result>& results,
                                    const Snapshot& snapshot);

}  // namespace gpuinfo
