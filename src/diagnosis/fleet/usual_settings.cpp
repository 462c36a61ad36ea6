#include "diagnosis/fleet/usual_settings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "diagnosis/links.hpp"

namespace gpuinfo {
namespace {

/// As text, which is empty if it is unknown, and as a number that breaks ties.
std::pair<std::string, double> setting_value(const DeviceRecord& device, FleetSetting setting) {
  if (setting == FleetSetting::link_width && device.lanes > 0)
    return {fmt::format("x{}", device.lanes), device.lanes};
  if (setting == FleetSetting::power_limit && device.power_limit_watts > 0)
    return {fmt::format("{:.0f} W", device.power_limit_watts), device.power_limit_watts};
  if (setting == FleetSetting::ecc_mode && device.ecc)
    return {*device.ecc ? "on" : "off", *device.ecc ? 1 : 0};
  return {std::string(setting == FleetSetting::vbios ? device.vbios : ""), 0};
}

bool shows_own_heat(const DeviceRecord& device) { return device.celsius > 0 && !device.busy; }

}  // namespace

UsualSettings::UsualSettings(const FleetRecords& records, const SlowDevices& slow) {
  const std::vector<FleetSetting> settings = all_values<FleetSetting>();
  for (const DeviceRecord& device : records.devices) {
    if (device.node->stale) continue;
    const bool is_slow = slow.contains(&device);
    if (shows_own_heat(device) && !is_slow)
      temperatures_[{device.model, device.load}].push_back(device.celsius);
    for (const FleetSetting setting : settings) {
      const auto [text, number] = setting_value(device, setting);
      if (text.empty()) continue;
      Tally& tally = values_[{device.model, setting}].tallies[text];
      ++(is_slow ? tally.slow : tally.healthy);
      tally.number = number;
    }
  }
  for (auto& entry : temperatures_) std::ranges::sort(entry.second);
  for (auto& entry : values_)
    entry.second.usual = std::ranges::max_element(entry.second.tallies, {}, [](const auto& one) {
                           return std::tie(one.second.healthy, one.second.number, one.first);
                         })->first;
}

std::optional<SettingDifference> UsualSettings::extra_heat(const DeviceRecord& device) const {
  const auto found = temperatures_.find({device.model, device.load});
  if (!shows_own_heat(device) || found == temperatures_.end() || found->second.size() < 2)
    return std::nullopt;
  const std::vector<double>& all = found->second;
  // A server's back row runs hotter than its front row, and an idle GPU may have just ended a job.
  const double median = all[(all.size() - 1) / 2], upper = all[(all.size() - 1) * 3 / 4],
               margin = device.load.empty() ? 25 : 15;
  if (device.celsius < median + margin || device.celsius < upper + margin - 5) return std::nullopt;
  return SettingDifference{FleetSetting::temperature,
                           fmt::format("{:.0f} °C", device.celsius),
                           fmt::format("{:.0f} °C", median),
                           device.celsius,
                           median,
                           1,
                           all.size()};
}

std::optional<SettingDifference> UsualSettings::difference(const DeviceRecord& device,
                                                           FleetSetting setting) const {
  if (device.node->stale) return std::nullopt;
  if (setting == FleetSetting::temperature) return extra_heat(device);
  const auto [text, number] = setting_value(device, setting);
  if (text.empty()) return std::nullopt;
  const Values& values = values_.at({device.model, setting});
  const Tally &own = values.tallies.at(text), &usual = values.tallies.at(values.usual);
  // Drivers round a power limit by a watt or so.
  if (text == values.usual || (setting == FleetSetting::link_width && number > usual.number) ||
      (setting == FleetSetting::power_limit && std::abs(number / usual.number - 1) < 0.01))
    return std::nullopt;
  return SettingDifference{setting,
                           text,
                           values.usual,
                           number,
                           usual.number,
                           own.healthy + own.slow,
                           usual.healthy + usual.slow,
                           own.slow};
}

std::string describe_difference(const SettingDifference& difference) {
  return fmt::format("{}, where identical GPUs have {}{}", difference.own,
                     difference.setting == FleetSetting::ecc_mode ? "it " : "", difference.usual);
}

std::string fix_of_difference(const SettingDifference& difference,
                              const std::vector<const DeviceRecord*>& devices) {
  const auto with_nvidia_smi = [&devices](const std::string& options) -> std::string {
    const auto reached = [](const DeviceRecord* one) { return one->has_nvml && one->has_address; };
    if (!std::ranges::all_of(devices, reached)) return "";
    return "\nsudo nvidia-smi " + options + " -i " +
           shell_quote(replace_all(join_places(devices), ", ", ","));
  };
  switch (difference.setting) {
    case FleetSetting::link_width: return kReseatCard;
    case FleetSetting::power_limit:
      return "If that is not intended, give that node the same power limit as the others." +
             with_nvidia_smi(fmt::format("-pl {:.0f}", difference.usual_number));
    case FleetSetting::temperature: return "Check the GPU's fans, heat sink and airflow.";
    case FleetSetting::ecc_mode:
      return "If that is not intended, switch that node's ECC " + difference.usual +
             ", and then reset the GPU or reboot." +
             with_nvidia_smi(fmt::format("-e {:.0f}", difference.usual_number));
    case FleetSetting::vbios: break;
  }
  return "Ask the server's vendor which VBIOS the GPU should have.";
}

}  // namespace gpuinfo
