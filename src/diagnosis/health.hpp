// What a GPU's sensors and counters mean.
#pragma once

#include "snapshot/selection.hpp"

namespace gpuinfo {

/// The limit for a sensor whose driver reports none. No part of any GPU should be hotter.
constexpr double kHighestSafeCelsius = 105;
inline constexpr const char* kCheckSupply = "Check the fans, the airflow and the power supply.";

/// What one reading shows: loss of the GPU, faults of its memory, heat, and what its driver asks
/// for.
std::vector<Finding> health_findings(const Device& device, const Sensors& sensors);

/// `health-unreadable`, if a reading failed or timed out. It is an error if that reading could have
/// failed the GPU, so that losing the reading never improves a verdict.
std::optional<Finding> unreadable_health(const Device& device, const Sensors& sensors);

/// The health of each GPU in the scope.
std::vector<Finding> hardware_findings(const Snapshot& snapshot, const Scope& scope);

/// The `reset-required` finding for anything but `none`, without a device or evidence.
Finding recovery_finding(Recovery recovery);

/// A line of a fix that resets the GPU; empty if its vendor has no command for that.
std::string reset_command(const Device& device);

/// The `gpu-lost` finding for a device that NVML counts but cannot access.
Finding lost_gpu(const Device& device, const std::string& evidence);

Finding watchdog_finding(int device);

/// "GPU 55 of 89 °C, memory 61 °C"
std::string describe_temperatures(const Sensors& sensors);
/// NVIDIA's margin is that of whichever sensor is nearest to its limit, so this lists all sensors.
std::string describe_margin(const Sensors& sensors);

}  // namespace gpuinfo
