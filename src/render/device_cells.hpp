// Table cells about a device, for `list`, `top` and the other views.
#pragma once

#include "render/page.hpp"
#include "report/report.hpp"

namespace gpuinfo {

/// The index, or "-" for a GPU that no API lists.
std::string index_text(const Device& device);
bool has_mig_instances(const Report& report, const Device& device);
/// "12.3/79.2" in GiB, or the size alone.
std::string memory_in_use(const Device& device);
/// "92%", or nothing.
std::string percentage(std::optional<double> ratio);
/// The id of the most serious warning about the device or its GPU; empty if there is none.
Cell fault_mark(const Report& report, const Device& device);
/// "NVIDIA driver 580.178.04, CUDA 13.0": each driver of the devices, once.
Strings driver_titles(const Report& report);

}  // namespace gpuinfo
