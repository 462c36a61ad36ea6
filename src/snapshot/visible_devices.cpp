#include "snapshot/visible_devices.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace gpuinfo {

bool names_device(const std::string& entry, const ApiDevice& device, const DriverProbe& nvml) {
  const auto has_uuid = [&entry](const ApiDevice& one) {
    return lowercase(one.uuid.value_or("")).starts_with(lowercase(entry));
  };
  int position = 0;
  for (const ApiDevice& gpu : nvml.devices) {
    if (gpu.instance) continue;
    if (gpu.ordinal == device.ordinal && has_uuid(gpu)) return true;
    position += gpu.ordinal < device.ordinal ? 1 : 0;
  }
  return has_uuid(device) || parse_integer<int>(entry) == position;
}

bool is_unambiguous(const VisibleDevices& visible, const Snapshot& snapshot) {
  std::set<std::optional<std::string>> names;
  for (const ApiDevice& seen : snapshot.nvml().devices) {
    if (!seen.instance && !seen.failure) names.insert(seen.name);
  }
  return names.size() <= 1 || snapshot.system.variable("CUDA_DEVICE_ORDER") == "PCI_BUS_ID" ||
         std::ranges::none_of(visible.entries, all_digits);
}

std::optional<VisibleDevices> read_visible_devices(const Snapshot& snapshot) {
  const auto value = snapshot.system.variable("CUDA_VISIBLE_DEVICES");
  if (!value) return std::nullopt;
  if (trim(*value).empty()) return VisibleDevices{.mistake = "it is empty, which hides every GPU"};
  if (*value == "NoDevFiles" || lowercase(*value) == "none") return VisibleDevices{};

  Strings typed;
  for (const std::string& piece : split(replace_all(*value, ",", " ,"), ",")) {
    typed.emplace_back(trim(piece));
    if (std::ranges::count(typed, typed.back()) > 1)
      return VisibleDevices{
          .mistake =
              fmt::format("it names '{}' twice, which makes the whole list invalid", typed.back())};
  }
  VisibleDevices visible;
  for (const std::string& whole : typed) {
    if (whole == "-1") break;  // The usual way to end a list.
    const bool uuid = whole.starts_with("GPU-") || whole.starts_with("MIG-");
    const std::string entry = uuid ? whole : whole.substr(0, whole.find_first_not_of("0123456789"));
    const auto named = [&](const ApiDevice& device) {
      return names_device(entry, device, snapshot.nvml());
    };
    const bool exists = visible.entries.size() < snapshot.cuda().devices.size() ||
                        std::ranges::any_of(snapshot.nvml().devices, named);
    if (entry.empty() || !exists) {
      // CUDA shows one MIG instance however many are named, and knows them by older names too.
      if (!visible.entries.empty() && whole.starts_with("MIG-")) break;
      visible.mistake =
          fmt::format("'{}' names no GPU here, so CUDA ignores it and the rest of the list", whole);
      if (!entry.empty()) visible.absent = entry;
      break;
    }
    visible.entries.push_back(entry);
    if (entry != whole && !visible.mistake)
      visible.mistake =
          fmt::format("CUDA reads only the start of '{}'; separate GPUs with commas", whole);
  }
  return visible;
}

}  // namespace gpuinfo
