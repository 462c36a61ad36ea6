#pragma once

#include "telemetry/nvml/gpu.hpp"

namespace gpuinfo::nvml {

Reading<Fabric> read_fabric(Gpu& gpu);
Reading<Nvlinks> read_nvlinks(Gpu& gpu);
/// Adds the remote end and the speed of each link that is up, if the driver reports them.
void read_nvlink_ends(Gpu& gpu, Nvlinks& links);
Reading<NvlinkErrors> read_nvlink_errors(Gpu& gpu, const Reading<Nvlinks>& links);

}  // namespace gpuinfo::nvml
