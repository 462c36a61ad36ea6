#pragma once

#include "host/process_table.hpp"
#include "telemetry/nvml/gpu.hpp"

namespace gpuinfo::nvml {

/// Reads the compute and graphics processes of a GPU or MIG instance, and counts the compute ones.
void read_processes(Gpu& gpu, ProcessTable& table, Sensors& sensors);

}  // namespace gpuinfo::nvml
