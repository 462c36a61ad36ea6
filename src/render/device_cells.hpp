// What `list` and `top` both show of a device.
#pragma once

#include "render/page.hpp"
#include "report/report.hpp"

namespace gpuinfo {

/// "12.3/79.2" in GiB, or the size alone.
std::string memory_in_use(const Device& device);
/// "92%", or nothing.
std::string percentage(std::optional<double> ratio);
/// The id of the gravest warning about the device or its GPU; empty if there is none.
Cell fault_mark(const Report& report, const Device& device);
/// "NVIDIA driver 580.178.04, CUDA 13.0": each driver of the devices, once.
Strings driver_titles(const Report& report);

}  // namespace gpuinfo
