#include "commands/list/device_fields.hpp"

#include <algorithm>

#include "base/errors.hpp"

namespace gpuinfo {
namespace {

template <typename T>
auto member_json(T Device::*member) {
  return [member](const Device& device) { return Json(device.*member); };
}

auto ids_in(std::optional<Api> api) {
  return [api](const Device& device) {
    Strings ids;
    for (const ApiEntry& entry : device.apis) {
      if (api.value_or(entry.api) == entry.api) ids.push_back(entry.id);
    }
    return ids.empty() ? Json() : Json(join(ids, " "));
  };
}

Json pids_on(const Device& device) {
  Strings pids;
  for (const GpuProcess& process : device.processes.value_or(std::vector<GpuProcess>{}))
    pids.push_back(std::to_string(process.pid));
  return pids.empty() ? Json() : Json(join(pids, " "));
}

std::vector<DeviceField> all_device_fields() {
  using enum Column::Fit;
  return {{"index", {"#", right}, member_json(&Device::index)},
          {"name", {"Name", wrap}, member_json(&Device::name)},
          {"vendor", {"Vendor", wrap}, member_json(&Device::vendor)},
          {"type", {"Type"}, member_json(&Device::type)},
          {"uuid", {"UUID", left, true}, member_json(&Device::uuid)},
          {"pci_address", {"PCI address"}, member_json(&Device::pci_address)},
          {"memory_bytes", {"Memory", right}, member_json(&Device::memory_bytes)},
          {"driver_version",
           {"Driver", wrap},
           [](const Device& device) { return Json(device.driver_version()); }},
          {"ids", {"Ids", left, true}, ids_in(std::nullopt)},
          {"cuda_id", {"CUDA"}, ids_in(Api::cuda)},
          {"opencl_id", {"OpenCL"}, ids_in(Api::opencl)},
          {"nvml_id", {"NVML"}, ids_in(Api::nvml)},
          {"parent", {"Part of", right, true}, member_json(&Device::parent)},
          {"temperature_celsius", {"Temp", right, true}, member_json(&Device::temperature_celsius)},
          {"power_watts", {"Power", right, true}, member_json(&Device::power_watts)},
          {"memory_used_bytes", {"Used", right, true}, member_json(&Device::memory_used_bytes)},
          {"serial", {"Serial"}, member_json(&Device::serial)},
          {"utilization_ratio", {"Util", right}, member_json(&Device::utilization_ratio)},
          {"memory_free_bytes", {"Free", right}, member_json(&Device::memory_free_bytes)},
          {"power_limit_watts", {"Limit", right}, member_json(&Device::power_limit_watts)},
          {"compute_capability", {"Capability"}, member_json(&Device::compute_capability)},
          {"cuda_version", {"CUDA version"}, member_json(&Device::cuda_version)},
          {"pids", {"Processes"}, pids_on}};
}

}  // namespace

Strings device_field_names() {
  Strings names;
  for (const DeviceField& field : all_device_fields()) names.push_back(field.name);
  return names;
}

std::vector<DeviceField> device_fields(const Strings& names) {
  const std::vector<DeviceField> all = all_device_fields();
  std::vector<DeviceField> chosen;
  for (const std::string& typed : names) {
    // The unit may be left off: `memory` is memory_bytes.
    const std::string name = lowercase(trim(typed));
    const auto field = std::ranges::find_if(all, [&](const DeviceField& candidate) {
      return candidate.name == name || candidate.name.substr(0, candidate.name.rfind('_')) == name;
    });
    if (field == all.end())
      throw UsageError("there is no field '" + typed + "'; choose from " +
                       join(device_field_names(), ", "));
    chosen.push_back(*field);
  }
  return chosen;
}

}  // namespace gpuinfo
