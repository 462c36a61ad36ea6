#pragma once

#include "telemetry/depth.hpp"
#include "telemetry/nvml/gpu.hpp"

namespace gpuinfo::nvml {

/// Reads into `sensors`, and calls `on_reading` as it goes, so that a hang loses nothing before it.
void read_sensors(
    Gpu& gpu, Sensors& sensors, Depth depth, const std::function<void()>& on_reading = [] {});

/// This and its processes are all that a MIG instance has of its own. Its health is its GPU's.
void read_memory_use(Gpu& gpu, Sensors& sensors);

/// Takes the driver some 70 ms.
Reading<bool> read_inforom_corrupt(Gpu& gpu);

}  // namespace gpuinfo::nvml
