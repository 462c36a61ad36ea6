#include "inventory/sysfs_properties.hpp"

#include "report/metrics.hpp"

namespace gpuinfo {
namespace {

struct SysfsProperties {
  void text(const std::string& name, const std::string& label,
            const std::optional<std::string>& value) {
    if (value && !value->empty()) all.push_back({"sysfs." + name, label, group, *value, *value});
  }
  void number(const std::string& name, const std::string& label, std::optional<double> value,
              MetricUnit unit = MetricUnit::count) {
    if (value)
      all.push_back({"sysfs." + name, label, group, *value, format_quantity(unit, *value)});
  }

  const char* group = "";
  Properties all;
};

void add_sensor_properties(const Sensors& sensors, SysfsProperties& out) {
  using enum MetricUnit;
  out.group = "Sensors";
  for (const Temperature& one : sensors.temperatures()) {
    const std::string name = "temperature." + lowercase(one.sensor),
                      label = "Temperature, " + one.sensor;
    out.number(name, label, one.celsius, celsius);
    out.number(name + ".limit", label + " limit", one.limit_celsius, celsius);
  }
  out.number("power", "Power", sensors.power_watts.value, watts);
  out.number("power_limit", "Power limit", sensors.power_limit_watts.value, watts);
  out.number("clock", "Clock now", sensors.clock_hertz.value, hertz);
  out.number("memory_clock", "Memory clock now", sensors.memory_clock_hertz.value, hertz);
  out.number("utilization", "Utilisation", sensors.utilization_ratio.value, ratio);
  out.number("memory_used", "Memory in use", sensors.memory_used_bytes.value, bytes);
  if (const auto bits = sensors.throttle_reasons.value)
    out.text("throttle_reasons", "Throttle reasons",
             *bits == 0 ? "none" : join(throttle::describe(*bits), ", "));

  out.group = "Errors";
  out.number("corrected_errors", "Corrected since driver load", sensors.corrected_errors.value);
  out.number("uncorrected_errors", "Uncorrected since driver load",
             sensors.uncorrected_errors.value);
  out.number("deferred_errors", "Deferred since driver load", sensors.deferred_errors.value);
  if (const auto& pages = sensors.retired_pages.value)
    out.number("bad_pages", "Bad pages", pages->count);
  out.number("pcie_replays", "PCIe replays", sensors.pcie_replays.value);
}

void add_path_properties(const PciePath& path, SysfsProperties& out) {
  out.group = "PCIe path";
  for (size_t i = 0; i < path.links.size(); ++i) {
    const PathLink& link = path.links[i];
    out.text("pcie.link." + std::to_string(i),
             link.port.empty() ? "Link" : "Link below " + link.port,
             link.best.describe() + (link.now.width > 0 ? ", now " + link.now.describe() : ""));
  }
  if (const auto link =
          path.links.size() > 1 ? narrowest(path.links, &PathLink::best) : std::nullopt)
    out.text("pcie.narrowest", "Narrowest link", link->best.describe() + ", " + link->place());
  if (!path.errors) return;
  out.number("pcie.corrected_errors", "AER errors, corrected", path.errors->corrected);
  out.number("pcie.uncorrected_errors", "AER errors, uncorrected", path.errors->uncorrected);
}

}  // namespace

Properties sysfs_properties(const SysfsGpu& gpu, const std::vector<KfdNode>& kfd_nodes) {
  SysfsProperties out{"Kernel driver"};
  out.text("serial_number", "Serial number", gpu.serial);
  out.text("vbios_version", "Firmware", gpu.firmware);
  if (!kfd_nodes.empty()) {
    out.text("gfx_target", "gfx target", kfd_nodes.front().gfx_target);
    out.number("partitions", "Partitions", kfd_nodes.size());
  }
  out.text("compute_partition", "Compute partitioning", gpu.compute_partition);
  out.text("memory_partition", "Memory partitioning", gpu.memory_partition);
  add_sensor_properties(gpu.sensors, out);
  if (gpu.sensors.pcie_path.value) add_path_properties(*gpu.sensors.pcie_path.value, out);
  return out.all;
}

}  // namespace gpuinfo
