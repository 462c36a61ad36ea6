// Which devices are slower than identical ones, and how the speeds are spread.
#pragma once

#include "diagnosis/fleet/records.hpp"

namespace gpuinfo {

struct SlowScore {
  const ScoreGroup* group;
  double value, typical, shortfall;
};

/// For each slow device its worst few scores, the worst first.
using SlowDevices = std::map<const DeviceRecord*, std::vector<SlowScore>>;

struct FleetSpeeds {
  std::vector<Result> results;  ///< A `compare.group` for each group of three or more.
  SlowDevices slow;
};

FleetSpeeds compare_speeds(const FleetRecords& records, double tolerance);

}  // namespace gpuinfo
