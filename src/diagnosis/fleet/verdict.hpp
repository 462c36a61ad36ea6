#pragma once

#include "diagnosis/fleet/silent_nodes.hpp"

namespace gpuinfo {

/// All that was read of a fleet.
struct FleetEvidence {
  FleetRecords records;
  std::vector<UnreadableReport> unreadable;
  std::vector<ExpectedHost> expected;
  std::vector<Note> notes;
};

struct FleetPolicy {
  double tolerance = kUsualTolerance;
  double now_seconds = 0;  ///< Since 1970.
  /// Without it, a report is stale if it is a day older than the newest.
  std::optional<double> max_age_seconds;
};

/// A node is good only if a recent report of its own shows a test that ran and no warning, and it
/// does not stand out among identical ones. The counts and the nodes to act on are in the result
/// `compare`. Pure, but it moves the nodes' findings out of `evidence`.
Report judge_fleet(FleetEvidence& evidence, const FleetPolicy& policy);

}  // namespace gpuinfo
