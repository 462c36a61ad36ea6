#pragma once

#include "drivers/probe.hpp"
#include "telemetry/nvml/gpu.hpp"

namespace gpuinfo::nvml {

struct Started {
  ApiDevice common;  ///< What all its devices share.
  int gpus = 0;
};

/// Throws DriverError.
Started start(const Driver& driver, const StageSink& stage);

struct ListedGpu {
  ApiDevice seen;
  Gpu gpu;
};

/// Identifies the GPU at `blank.ordinal`, and then its MIG instances. `on_named` is also called for
/// a GPU that NVML cannot open.
std::vector<ListedGpu> list_gpu(const Driver& driver, const ApiDevice& blank, Detail detail,
                                const StageSink& stage,
                                const std::function<void(const ApiDevice&)>& on_named);

}  // namespace gpuinfo::nvml

namespace gpuinfo {

/// Throws LoadError or DriverError if NVML does not start.
void probe_nvml(std::optional<int> only_gpu, Detail detail, ProbeSink& sink);

}  // namespace gpuinfo
