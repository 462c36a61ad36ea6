// Attributes a fault that several pairs of devices share to the device that they have in common.
#pragma once

#include <set>

#include "report/report.hpp"

namespace gpuinfo {

/// Results of pairs that make one finding.
struct PairGroup {
  std::vector<const Result*> results;
  /// The device that they all share, or the two of a single pair. Nothing where many are involved.
  std::optional<int> device, peer;

  /// Each pair once, with the lower index first.
  std::set<std::pair<int, int>> pairs() const;
  /// "from device 0 to device 1", "between device 3 and 7 others".
  std::string place() const;
};

/// Groups the `faulty` results. `tried` holds all results, faulty or not.
std::vector<PairGroup> group_by_cause(std::vector<const Result*> faulty,
                                      const std::vector<const Result*>& tried);

}  // namespace gpuinfo
