// Loading a CUDA module, and describing its kernels.
#pragma once

#include "drivers/cuda/scope.hpp"
#include "drivers/device.hpp"

namespace gpuinfo::cuda {

/// Throws DriverError, with the compiler's log. `log` receives that log on success too.
Module load_module(const Scope& scope, const std::string& ptx, std::string& log);

std::vector<KernelFacts> describe_module(const Scope& scope, Module module, const std::string& ptx);

}  // namespace gpuinfo::cuda
