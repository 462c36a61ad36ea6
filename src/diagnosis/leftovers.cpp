#include "diagnosis/leftovers.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "snapshot/occupancy.hpp"

namespace gpuinfo {
namespace {

Finding leftover_finding(const PhysicalDevice& known, const std::string& summary) {
  // A scheduler keeps only the start of the summary, so the summary names the process early.
  Finding finding{FindingId::expectation_failed, Severity::error, known.index(), summary};
  if (occupancy_of(known.sensors).state != UseState::busy) return finding;
  finding.action = Action::restart_application;
  finding.fix = fmt::format(
      "End the processes that are still using the GPU. To see them all, run this as root and "
      "outside any container:\ngpuinfo top --once -d {}",
      shell_quote(known.device.uuid.value_or(known.index() ? std::to_string(known.device.index)
                                                           : known.sysfs_address())));
  return finding;
}

}  // namespace

std::optional<std::string> lack_of_room(const Sensors& sensors, const MemorySize& wanted) {
  const auto free = sensors.memory_free_bytes.value;
  if (!free) return "its free memory cannot be read";
  if (*free >= wanted.resolve(*free + sensors.memory_used_bytes.value.value_or(0)))
    return std::nullopt;
  const Occupancy use = occupancy_of(sensors);
  return format_bytes(static_cast<double>(*free)) + " is free" +
         (use.state == UseState::busy ? ", and " + use.reason : "");
}

std::vector<Finding> leftovers(const Expectations& expectations, const Scope& scope) {
  std::vector<Finding> findings;
  const auto& room = expectations.min_free;
  const auto is_gpu = [](const PhysicalDevice* known) { return known->device.is_gpu(); };
  if ((expectations.idle || room) && std::ranges::none_of(scope.selected, is_gpu))
    return {{FindingId::expectation_failed,
             Severity::error,
             std::nullopt,
             expectations.idle ? "Expected an idle GPU" : "Expected a GPU with free memory",
             {"no GPU is selected"}}};
  for (const PhysicalDevice* known : scope.selected) {
    if (!is_gpu(known)) continue;
    if (const Occupancy use = occupancy_of(known->sensors);
        expectations.idle && use.state != UseState::idle)
      findings.push_back(leftover_finding(
          *known,
          (use.state == UseState::busy ? "Not idle: " : "Not known to be idle: ") + use.reason));
    if (const auto lack = room ? lack_of_room(known->sensors, *room) : std::nullopt) {
      const std::string amount = room->share ? fmt::format("{:g}%", *room->share * 100)
                                             : format_bytes(static_cast<double>(room->bytes));
      findings.push_back(
          leftover_finding(*known, "Expected " + amount + " of free memory, but " + *lack));
    }
  }
  return findings;
}

std::vector<Finding> unlisted_leftovers(const Snapshot& snapshot, const Selection& selection) {
  std::vector<Finding> findings;
  for (const PhysicalDevice& known : snapshot.unlisted) {
    const auto who = who_computes(known.sensors);
    // Other users' processes are often invisible, and a display-only GPU must not fail for that. So
    // an unknown state counts only if the reading failed.
    const auto& processes = known.sensors.processes;
    if (!(who || processes.is_fault()) || !selection.allows(known.device) ||
        (known.visibility == Visibility::hidden && known.hidden_by != HiddenBy::display))
      continue;
    findings.push_back(leftover_finding(
        known,
        who ? "Not idle: it is used by " + *who
            : "Not known to be idle: its processes cannot be listed: " + processes.absence.detail));
    findings.back().pci_address = known.device.pci_address;
  }
  return findings;
}

}  // namespace gpuinfo
