#include "telemetry/sysfs/hwmon.hpp"

#include <algorithm>
#include <thread>

#include "host/files.hpp"
#include "telemetry/sysfs/attribute.hpp"

namespace gpuinfo::sysfs {
namespace {

/// The first sensor is the main one: the edge of most Radeons, and the junction of an MI300.
void read_temperatures(const std::string& chip, Sensors& sensors) {
  Strings files = list_folder(system_path(chip));
  std::ranges::stable_sort(files, {}, &std::string::size);
  for (const std::string& file : files) {
    if (!file.starts_with("temp") || !file.ends_with("_input")) continue;
    const std::string name = file.substr(0, file.find('_')), stem = chip + name;
    const Reading<double> celsius = read_number(stem + "_input", 1e-3);
    // Some cards have the file of a sensor that they lack, and it reads 0.
    if (celsius.value == 0) continue;
    const Reading<double> limit = read_number(stem + "_crit", 1e-3);
    std::string label = valid_utf8(read_system_text(stem + "_label").value_or(name));
    if (label == "mem" || label == "vram") label = "memory";
    auto& others = sensors.other_temperatures;
    if (!sensors.temperature_celsius.value && !sensors.temperature_celsius.is_fault() &&
        label != "memory") {
      sensors.temperature_celsius = celsius;
      sensors.temperature_limit_celsius = limit;
    } else if (celsius.is_fault()) {
      others = celsius.absence;
    } else if (celsius.value && !others.is_fault()) {
      (others.value ? *others.value : others.value.emplace())
          .push_back({label, *celsius.value, limit.value});
    }
  }
}

/// Intel has counters for the card and for the package. A counter that a card lacks reads 0.
Reading<double> first_above_zero(const std::string& chip, const Strings& files, double scale) {
  Reading<double> kept;
  for (const std::string& file : files) {
    const Reading<double> next = kept.value ? kept : read_number(chip + file, scale);
    if (next.value != 0) keep_first(kept, next);
  }
  return kept;
}

}  // namespace

Reading<double> Hwmon::power_from_energy(const std::string& chip) {
  const auto read_joules = [&chip] {
    return first_above_zero(chip, {"energy1_input", "energy2_input"}, 1e-6);
  };
  if (!joules_) {
    Reading<double> first = read_joules();
    if (!first.value) return first;
    joules_ = first.value;
    joules_read_ = Clock::now();
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  Reading<double> joules = read_joules();
  const auto earlier = std::exchange(joules_, joules.value);
  const double seconds = seconds_since(std::exchange(joules_read_, Clock::now()));
  if (!joules.value) return joules;
  return joules.value > earlier ? Reading((*joules.value - *earlier) / seconds) : Reading<double>();
}

void Hwmon::read(Sensors& sensors) {
  for (const std::string& name : list_folder(system_path(device_ + "/hwmon"))) {
    const std::string chip = device_ + "/hwmon/" + name + "/";
    read_temperatures(chip, sensors);
    for (const char* file : {"power1_input", "power1_average"}) {
      if (!sensors.power_watts.value)
        keep_first(sensors.power_watts, read_number(chip + file, 1e-6));
    }
    if (!sensors.power_watts.value) keep_first(sensors.power_watts, power_from_energy(chip));
    keep_first(sensors.power_limit_watts,
               first_above_zero(chip, {"power1_cap", "power1_max", "power2_max"}, 1e-6));
    if (auto& usual = sensors.settings.default_power_limit_watts; !usual)
      usual = first_above_zero(chip, {"power1_cap_default"}, 1e-6).value;
    keep_first(sensors.clock_hertz, read_number(chip + "freq1_input"));
    keep_first(sensors.memory_clock_hertz, read_number(chip + "freq2_input"));
  }
}

}  // namespace gpuinfo::sysfs
