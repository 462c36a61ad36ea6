#pragma once

#include "diagnosis/fleet/usual_settings.hpp"

namespace gpuinfo {

/// A `slow-device` for each node's slow GPUs, with a setting as the cause where one fits, and an
/// `odd-setting` for each setting in which its GPUs differ from most.
std::vector<NodeFinding> odd_gpu_findings(const FleetRecords& records, const SlowDevices& slow);

}  // namespace gpuinfo
