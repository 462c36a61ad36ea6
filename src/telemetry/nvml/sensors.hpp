#pragma once

#include "telemetry/depth.hpp"
#include "telemetry/nvml/gpu.hpp"

namespace gpuinfo::nvml {

/// Reads into `sensors`, and calls `on_reading` as it goes, so that a hang loses nothing before it.
void read_sensors(
    Gpu& gpu, Sensors& sensors, Depth depth, const std::function<void()>& on_reading = [] {});

/// A MIG instance has only its own memory use and processes. Its health is that of its parent GPU.
void read_memory_use(Gpu& gpu, Sensors& sensors);

/// This takes about 70 ms.
Reading<bool> read_inforom_corrupt(Gpu& gpu);

}  // namespace gpuinfo::nvml
