#pragma once

#include "host/process_table.hpp"
#include "telemetry/nvml/gpu.hpp"

namespace gpuinfo::nvml {

/// Who computes or draws on a GPU or a MIG instance, and how many of them compute.
void read_processes(Gpu& gpu, ProcessTable& table, Sensors& sensors);

}  // namespace gpuinfo::nvml
