// What the copies between devices have shown.
#pragma once

#include "snapshot/snapshot.hpp"

namespace gpuinfo {

/// A finding for each cause of the failed results of pairs.
std::vector<Finding> broken_pairs(const Snapshot& snapshot, const std::vector<Result>& results,
                                  double since_seconds);

/// Warnings for direct copies that are slower than between pairs with the same kind of connection.
std::vector<Finding> slow_pairs(const Snapshot& snapshot, const std::vector<Result>& results);

}  // namespace gpuinfo
