#pragma once

#include <functional>

#include "telemetry/nvml/gpu.hpp"

namespace gpuinfo::nvml {

/// Properties are named after NVML's functions. If a function returns several values, the value's
/// name follows a dot.
void for_each_property(Gpu& gpu, const std::function<void(const Property&)>& receive);

}  // namespace gpuinfo::nvml
