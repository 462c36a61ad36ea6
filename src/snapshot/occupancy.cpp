#include "snapshot/occupancy.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/units.hpp"

namespace gpuinfo {
namespace {

constexpr double kWorkingRatio = 0.5;

std::vector<GpuProcess> processes_of_kind(const Sensors& sensors, GpuProcess::Kind kind) {
  std::vector<GpuProcess> processes = sensors.processes.value.value_or(ProcessList{}).seen;
  std::erase_if(processes, [kind](const GpuProcess& process) { return process.kind != kind; });
  return processes;
}

uint64_t bytes_held_by(const std::vector<GpuProcess>& processes) {
  uint64_t bytes = 0;
  for (const GpuProcess& process : processes) bytes += process.memory_bytes.value_or(0);
  return bytes;
}

/// The memory in use that no visible process holds, if it is more than an unused GPU has.
std::optional<std::string> unexplained_memory(const Sensors& sensors) {
  const uint64_t used = sensors.memory_used_bytes.value.value_or(0),
                 total = used + sensors.memory_free_bytes.value.value_or(0);
  // A driver's own tables grow with the card, and stay below the 524 MiB of an H100's context.
  const uint64_t usual = std::clamp(total / 200, 64 * kMiB, 400 * kMiB) +
                         (sensors.drives_display.value.value_or(false) ? kGiB : 0);
  const uint64_t held = bytes_held_by(sensors.processes.value.value_or(ProcessList{}).seen);
  if (used <= held + usual) return std::nullopt;
  return format_bytes(static_cast<double>(used - held));
}

}  // namespace

std::optional<std::string> describe_unseen_use(const Sensors& sensors) {
  const auto memory = unexplained_memory(sensors);
  if (!memory) return std::nullopt;
  return *memory + " of its memory is in use, but no visible process holds it";
}

std::optional<std::string> who_computes(const Sensors& sensors) {
  const auto computing = processes_of_kind(sensors, GpuProcess::Kind::compute);
  if (!computing.empty()) return describe_processes(computing);
  if (const auto count = sensors.compute_processes.value; count > 0)
    return fmt::format("{} that cannot be identified", *count == 1 ? "a process" : "processes");
  const auto memory = unexplained_memory(sensors);
  const bool sees_all = sensors.processes.value && sensors.processes.value->complete;
  // A desktop whose processes are not visible also causes a little load.
  const double working = sensors.drives_display.value.value_or(false) ? kWorkingRatio : 0.01;
  if (sees_all || !memory || sensors.utilization_ratio.value < working) return std::nullopt;
  return fmt::format("processes that cannot be seen from here ({}, {:.0f}% utilisation)", *memory,
                     *sensors.utilization_ratio.value * 100);
}

Occupancy occupancy_of(const Sensors& sensors) {
  using enum UseState;
  if (const auto who = who_computes(sensors)) return {busy, "it is used by " + *who};
  const auto drawing = processes_of_kind(sensors, GpuProcess::Kind::graphics);
  if (!drawing.empty() &&
      (bytes_held_by(drawing) > kGiB || sensors.utilization_ratio.value >= kWorkingRatio))
    return {busy, "it is used by " + describe_processes(drawing)};
  if (const auto unseen = describe_unseen_use(sensors)) return {busy, *unseen};
  const auto because = [](const NoValue& absence) {
    return absence.detail.empty() ? "" : ": " + absence.detail;
  };
  if (!sensors.processes.value)
    return {unknown, "its processes cannot be listed" + because(sensors.processes.absence)};
  if (!sensors.processes.value->complete && !sensors.memory_used_bytes.value)
    return {unknown, "some processes are not visible from here, and its memory use cannot be read" +
                         because(sensors.memory_used_bytes.absence)};
  return {idle};
}

}  // namespace gpuinfo
