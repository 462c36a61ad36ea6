// Nodes whose driver or number of GPUs differs from that of others with the same model.
#pragma once

#include "diagnosis/fleet/speed_groups.hpp"

namespace gpuinfo {

/// Slow GPUs do not count towards the usual driver.
std::vector<NodeFinding> odd_driver_findings(const FleetRecords& records, const SlowDevices& slow);

/// Only a warning where the smaller number may be another kind of server.
std::vector<NodeFinding> odd_count_findings(const FleetRecords& records);

}  // namespace gpuinfo
