#include "snapshot/sensors.hpp"

#include <algorithm>

namespace gpuinfo {

Strings throttle::describe(uint64_t bits) {
  constexpr std::pair<uint64_t, const char*> kReasons[] = {
      {kPowerCap, "the power cap"},
      {kHardware, "hardware slowdown"},
      {kThermal, "thermal slowdown by the driver"},
      {kHardwareThermal, "thermal slowdown by the hardware"},
      {kPowerBrake, "the power supply's brake signal"}};
  Strings reasons;
  for (const auto& [bit, text] : kReasons) {
    if ((bits & bit) != 0) reasons.emplace_back(text);
  }
  return reasons;
}

Sensors Sensors::without_values(const NoValue& reason) {
  Sensors sensors;
  for_each_reading(sensors, [&reason](const char*, auto& reading) { reading = reason; });
  return sensors;
}

void Sensors::take_use_from(const Sensors& other) {
  utilization_ratio = other.utilization_ratio;
  memory_used_bytes = other.memory_used_bytes;
  memory_free_bytes = other.memory_free_bytes;
  compute_processes = other.compute_processes;
  processes = other.processes;
}

std::vector<Temperature> Sensors::temperatures() const {
  std::vector<Temperature> all = other_temperatures.value.value_or(std::vector<Temperature>{});
  if (temperature_celsius.value)
    all.insert(all.begin(), {std::string(kMainSensor), *temperature_celsius.value,
                             temperature_limit_celsius.value});
  // Drivers give 0, or a huge number, for a limit that they do not know.
  for (Temperature& one : all) {
    if (one.limit_celsius <= 50 || one.limit_celsius > 150) one.limit_celsius.reset();
  }
  return all;
}

void Sensors::forget_pcie_links() {
  link = best_link = {};
  if (!pcie_path.value) return;
  pcie_path.value->links.clear();
  pcie_path.value->card.reset();
}

std::vector<PathLink> Sensors::pcie_links() const {
  std::vector<PathLink> links = pcie_path.value ? pcie_path.value->links : std::vector<PathLink>{};
  if (!best_link.value) return links;
  const PathLink own{"", link.value.value_or(PcieLink{}), *best_link.value};
  // NVML knows the real slot. A hypervisor's bridges claim any speed, and then contradict it.
  if (links.empty() || PcieLink{own.best.generation, own.now.width}.exceeds(links.front().best))
    return {own};
  links.front() = {links.front().port, own.now, own.best.limited_by(links.front().best)};
  return links;
}

Json Sensors::metrics() const {
  Json all = {{"temperature_celsius", temperature_celsius.value},
              {"corrected_errors", corrected_errors.value},
              {"uncorrected_errors", uncorrected_errors.value}};
  const auto add = [&all](const char* name, std::optional<double> value) {
    if (value) all[name] = *value;
  };
  std::optional<double> margin = thermal_margin_celsius.value;
  for (const Temperature& one : temperatures()) {
    if (one.sensor == "memory") add("memory_temperature_celsius", one.celsius);
    if (one.sensor == "junction") add("junction_temperature_celsius", one.celsius);
    if (one.limit_celsius)
      margin = std::min(margin.value_or(1e9), *one.limit_celsius - one.celsius);
  }
  add("thermal_margin_celsius", margin);
  add("thermal_slowdown_seconds", thermal_slowdown_seconds.value);
  add("power_brake_seconds", power_brake_seconds.value);
  add("utilization_ratio", utilization_ratio.value);
  add("deferred_errors", deferred_errors.value);
  add("rows_remapped", rows_remapped.value);
  if (retired_pages.value) add("retired_pages", retired_pages.value->count);
  add("pcie_replays", pcie_replays.value);

  const std::vector<PathLink> links = pcie_links();
  const auto busy = [](const PathLink& one) { return one.now.generation >= kBusyPcieGeneration; };
  if (!links.empty() && std::ranges::all_of(links, busy))
    add("pcie_lanes",
        std::ranges::min(links, {}, [](const PathLink& one) { return one.now.width; }).now.width);
  if (const auto errors = pcie_path.value ? pcie_path.value->errors : std::nullopt) {
    add("pcie_corrected_errors", errors->corrected);
    add("pcie_uncorrected_errors", errors->uncorrected);
  }
  if (nvlinks.value) add("nvlinks_up", nvlinks.value->up);
  if (const auto& errors = nvlink_errors.value) {
    add("nvlink_replays", errors->replays);
    add("nvlink_recoveries", errors->recoveries);
    add("nvlink_crc_errors", errors->crc_errors);
    add("nvlink_failed_recoveries", errors->failed_recoveries);
  }
  return all;
}

}  // namespace gpuinfo
