#include "render/device_cells.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/units.hpp"

namespace gpuinfo {

std::string index_text(const Device& device) {
  return device.index < 0 ? "-" : std::to_string(device.index);
}

bool has_mig_instances(const Report& report, const Device& device) {
  return std::ranges::any_of(
      report.devices, [&device](const Device& other) { return other.parent == device.index; });
}

std::string memory_in_use(const Device& device) {
  const auto gibibytes = [](uint64_t bytes) {
    const double count = static_cast<double>(bytes) / kGiB;
    return fmt::format("{:.{}f}", count, count < 99.95 ? 1 : 0);
  };
  const auto used = device.memory_used_bytes;
  // NVML's size includes what the driver reserves, and CUDA's does not.
  const auto size =
      used && device.memory_free_bytes ? *used + *device.memory_free_bytes : device.memory_bytes;
  if (!size) return used ? gibibytes(*used) + "/?" : "";
  return (used ? gibibytes(*used) + "/" : "") + gibibytes(*size);
}

std::string percentage(std::optional<double> ratio) {
  return ratio ? fmt::format("{:.0f}%", *ratio * 100) : "";
}

Cell fault_mark(const Report& report, const Device& device) {
  const auto worst = std::ranges::find_if(report.findings, [&device](const Finding& finding) {
    return is_about(finding, device) && finding.severity != Severity::info;
  });
  return worst == report.findings.end() ? Cell() : Cell("! " + worst->name(), Tone::bad);
}

Strings driver_titles(const Report& report) {
  Strings titles;
  const auto cuda = std::ranges::find_if(
      report.devices, [](const Device& device) { return device.cuda_version.has_value(); });
  for (const Device& device : report.devices) {
    const bool of_nvidia = device.find_api(Api::nvml) || device.find_api(Api::cuda);
    const ApiEntry* opencl = device.find_api(Api::opencl);
    std::string title = of_nvidia ? "NVIDIA" : "OpenCL";
    for (const Platform& platform : report.platforms) {
      if (!of_nvidia && opencl && opencl->platform == platform.index)
        title = platform.name.value_or(title);
    }
    const auto version = device.driver_version();
    const bool has_cuda = of_nvidia && cuda != report.devices.end();
    if (!version && !has_cuda) continue;
    title += " driver" + (version ? " " + *version : "") +
             (has_cuda ? ", CUDA " + cuda->cuda_version.value() : "");
    if (std::ranges::count(titles, title) == 0) titles.push_back(title);
  }
  return titles;
}

}  // namespace gpuinfo
