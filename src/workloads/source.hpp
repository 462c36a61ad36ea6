#pragma once

#include <map>

#include "drivers/device.hpp"

namespace gpuinfo {

using Macros = std::map<std::string, int64_t>;

/// Defines the macro PTX for NVIDIA's OpenCL, which accepts the same inline assembly as CUDA.
Macros with_ptx(const Capabilities& capabilities, Macros macros);

/// The latest of these PTX targets that both the device and its driver support, such as 80, or else
/// 0.
int ptx_target(const Capabilities& capabilities, std::initializer_list<int> targets);
/// Explains why ptx_target() cannot choose this target.
std::string why_no_target(const Capabilities& capabilities, int target);

/// The embedded kernel `files` joined under `macros`, and the PTX that the build made of the same.
Source embedded_source(const std::string& ptx_name, const Strings& files,
                       const Macros& macros = {});

constexpr uint32_t kUsualFactor = 0x5a17;
/// A kernel that adds `step` × `factor` to a counter. A new factor gets past any compiler cache.
Source count_source(uint32_t factor = kUsualFactor);

}  // namespace gpuinfo
