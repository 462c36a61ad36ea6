// What AMD's and Intel's kernel drivers give beside hwmon. Each takes the PCI device's folder.
#pragma once

#include "snapshot/sensors.hpp"
#include "telemetry/depth.hpp"

namespace gpuinfo::sysfs {

/// Call this after reading hwmon, because it needs the temperatures.
void read_amdgpu(const std::string& device, Depth depth, SysfsGpu& gpu);
/// For both i915 and xe.
void read_intel(const std::string& device, Sensors& sensors);

}  // namespace gpuinfo::sysfs
