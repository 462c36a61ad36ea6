#include "diagnosis/links.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "diagnosis/fixes.hpp"
#include "snapshot/error_codes.hpp"

namespace gpuinfo {
namespace {

using IdenticalGpus = std::vector<const PhysicalDevice*>;

std::optional<Finding> fabric_registration(const Snapshot& snapshot, const PhysicalDevice& known,
                                           const IdenticalGpus& identical) {
  const auto& fabric = known.sensors.fabric.value;
  // A GPU that was handed to a virtual machine alone works without its fabric. Where CUDA waits for
  // the fabric manager, the `fabric-manager` finding covers this.
  if (!fabric || fabric->state == Fabric::State::completed ||
      (identical.empty() && known.usable()) || snapshot.cuda().failed_with(cuda::kSystemNotReady))
    return std::nullopt;
  const bool trying = fabric->state == Fabric::State::in_progress;
  return Finding{
      FindingId::fabric_unhealthy,
      trying ? Severity::warning : Severity::error,
      known.device.index,
      "The GPU has not joined its NVSwitch fabric",
      {std::string("its registration ") + (trying ? "is still in progress" : "has not started")},
      "Check that the fabric manager is running, and that its version is exactly the driver's:" +
          as_root(snapshot.system, "systemctl status nvidia-fabricmanager"),
      Action::fix_software};
}

std::optional<Finding> missing_nvlinks(const Snapshot& snapshot, const PhysicalDevice& known,
                                       const IdenticalGpus& identical) {
  const Reading<Nvlinks>& own = known.sensors.nvlinks;
  if (known.has_mig_enabled() || !known.find(Api::nvml) ||
      (!own.value && own.absence.why != Absence::unsupported))
    return std::nullopt;
  const Nvlinks links = own.value.value_or(Nvlinks{});
  int most = 0, linked = 0;
  bool on_switch = links.to_switch, any_complete = false;
  for (const PhysicalDevice* other : identical) {
    const Nvlinks theirs = other->sensors.nvlinks.value.value_or(Nvlinks{});
    most = std::max(most, theirs.up);
    linked += theirs.up > 0 ? 1 : 0;
    on_switch |= theirs.to_switch;
    any_complete |= theirs.up > 0 && theirs.down.empty();
  }
  Finding finding{
      FindingId::nvlink_down,
      Severity::error,
      known.device.index,
      links.up == 0 ? "All of the GPU's NVLinks are down" : "Some of the GPU's NVLinks are down",
      {fmt::format("{} are up, and identical GPUs have {}", links.up, most)},
      kFixNvlink};
  if (links.up > 0 && !links.down.empty())
    finding.evidence.push_back(fmt::format("links that are down: {}", fmt::join(links.down, ", ")));
  // A virtual machine with part of a mesh has GPUs that differ by a link, and none with all up.
  if (links.up > 0 && links.up == most - 1 && !on_switch && !any_complete) return std::nullopt;
  if (links.up < most && (links.up > 0 || on_switch)) return finding;
  // A card without a bridge has no link by design, but bridges join an even number of cards.
  const bool odd_one_out = linked >= 3 && linked % 2 == 1 && linked == std::ssize(identical);
  const bool whole_board =
      most == 0 && !links.down.empty() &&
      (links.to_switch || (!identical.empty() && snapshot.system.has_nvswitch)) &&
      (!known.sensors.fabric.value ||
       known.sensors.fabric.value->state == Fabric::State::completed) &&
      known.usable();
  if (links.up > 0 || (!odd_one_out && !whole_board)) return std::nullopt;
  if (whole_board) finding.evidence = {"the machine has an NVSwitch, and no GPU has a link to it"};
  finding.severity = Severity::warning;
  finding.action = Action::inspect;
  return finding;
}

/// Whether a link is worse than that of an identical GPU for another reason than saving power.
bool falls_short(const PcieLink& own, const PcieLink& other, bool follows_load) {
  if (!follows_load) return own.bytes_per_second() < other.bytes_per_second();
  return own.width < other.width &&
         (own.generation == other.generation || own.generation >= kBusyPcieGeneration);
}

std::optional<Finding> weak_pcie_link(const PhysicalDevice& known, const IdenticalGpus& identical) {
  const std::vector<PathLink> links = known.sensors.pcie_links();
  for (size_t i = 0; i < links.size(); ++i) {
    const PathLink& link = links[i];
    if (link.now.width == 0 || !link.best.exceeds(link.now)) continue;
    // The link of a Radeon or an Arc is behind a switch on the card, and slows down when idle too.
    const bool follows_load = i == 0 || known.vendor != Vendor::nvidia;
    const auto better = std::ranges::count_if(identical, [&](const PhysicalDevice* other) {
      const std::vector<PathLink> theirs = other->sensors.pcie_links();
      return theirs.size() == links.size() &&
             falls_short(link.now, theirs[i].now.limited_by(link.best), follows_load);
    });
    // With only two cards, one may well sit in a slot that has half of its lanes wired.
    if (better >= 2)
      return Finding{FindingId::pcie_degraded,
                     Severity::warning,
                     known.device.index,
                     "A PCIe link is narrower or slower than on identical GPUs",
                     {fmt::format("{} runs at {}, but supports {}", link.place(),
                                  link.now.describe(), link.best.describe())},
                     kReseatCard};
  }
  return std::nullopt;
}

std::optional<Finding> past_pcie_errors(const PhysicalDevice& known) {
  const auto& path = known.sensors.pcie_path.value;
  if (!path || !path->errors || path->errors->uncorrected == 0) return std::nullopt;
  return Finding{
      FindingId::pcie_errors,
      Severity::info,
      known.device.index,
      "The GPU's PCIe path has had errors since the machine started",
      {fmt::format("PCIe error reporting (AER) has counted {} uncorrected and {} corrected",
                   path->errors->uncorrected, path->errors->corrected)},
      "See whether they rise under load:\ngpuinfo stress --phase transfer"};
}

}  // namespace

IdenticalGpus identical_gpus_of(const Snapshot& snapshot, const PhysicalDevice& known) {
  IdenticalGpus identical;
  for (const PhysicalDevice& other : snapshot.devices) {
    if (other.device.name == known.device.name && other.sysfs_address() != known.sysfs_address() &&
        !other.device.parent && !other.lost())
      identical.push_back(&other);
  }
  return identical;
}

std::vector<Finding> link_findings(const Snapshot& snapshot, const PhysicalDevice& known) {
  const IdenticalGpus identical = identical_gpus_of(snapshot, known);
  std::vector<Finding> findings;
  for (const auto& finding :
       {fabric_registration(snapshot, known, identical),
        missing_nvlinks(snapshot, known, identical), weak_pcie_link(known, identical),
        slow_slot(known), past_pcie_errors(known)}) {
    if (finding) findings.push_back(*finding);
  }
  return findings;
}

std::optional<Finding> fabric_health(const Device& device, const Sensors& sensors) {
  const Fabric fabric = sensors.fabric.value.value_or(Fabric{});
  Finding finding{FindingId::fabric_unhealthy,
                  Severity::error,
                  device.index,
                  "The GPU's NVSwitch fabric is unhealthy",
                  {},
                  "Reset the GPUs and restart the fabric manager, or reboot. The fabric manager's "
                  "log has the cause."};
  for (const Strings* list : {&fabric.faults, &fabric.misconfigurations, &fabric.limitations})
    finding.evidence.insert(finding.evidence.end(), list->begin(), list->end());
  if (finding.evidence.empty()) return std::nullopt;
  if (!fabric.faults.empty()) return finding;
  const bool misconfigured = !fabric.misconfigurations.empty();
  finding.summary = misconfigured ? "The GPU's NVSwitch fabric is misconfigured"
                                  : "The GPU's NVSwitch fabric is degraded";
  finding.severity = misconfigured ? Severity::error : Severity::warning;
  finding.action = misconfigured ? Action::fix_software : Action::inspect;
  finding.fix = "The fabric manager's log has the cause.";
  return finding;
}

std::optional<Finding> noisy_nvlink(const Device& device, const Sensors& sensors) {
  constexpr double kHighestRatio = 1.001e-12;  // DCGM's limit, which is itself allowed.
  const double ratio =
      sensors.nvlink_errors.value.value_or(NvlinkErrors{}).bit_error_ratio.value_or(0);
  if (ratio <= kHighestRatio) return std::nullopt;
  return Finding{
      FindingId::nvlink_errors,
      Severity::error,
      device.index,
      "An NVLink has too many bit errors",
      {fmt::format("its bit error ratio after correction is {:.0e}, and the limit is 1e-12",
                   ratio)},
      kFixNvlink};
}

std::optional<Finding> slow_slot(const PhysicalDevice& known) {
  const auto card = known.sensors.pcie_path.value.value_or(PciePath{}).card;
  const auto link = narrowest(known.sensors.pcie_links(), &PathLink::best);
  if (!card || !link || link->port.empty() ||
      link->best.bytes_per_second() >= card->bytes_per_second())
    return std::nullopt;
  return Finding{FindingId::pcie_degraded,
                 Severity::info,
                 known.device.index,
                 "A PCIe link on the way to the GPU is slower than the card",
                 {fmt::format("{} allows {}, but the card supports {}", link->place(),
                              link->best.describe(), card->describe())},
                 "If copies to and from the GPU matter, move it to a faster slot."};
}

std::optional<Finding> degraded_under_load(const Device& device,
                                           const std::vector<PathLink>& links) {
  // A degraded link costs nothing while another link on the path is slower still.
  const auto slowest = narrowest(links, &PathLink::now), limit = narrowest(links, &PathLink::best);
  if (!slowest || !limit || slowest->now.bytes_per_second() >= limit->best.bytes_per_second())
    return std::nullopt;
  return Finding{
      FindingId::pcie_degraded,
      Severity::warning,
      device.index,
      "The PCIe link is slower than the card and the slot allow",
      {fmt::format(
          "under load, {} ran at generation {} with {} lanes, instead of generation {} with {}",
          slowest->port.empty() ? "it" : slowest->place(), slowest->now.generation,
          slowest->now.width, slowest->best.generation, slowest->best.width)},
      kReseatCard};
}

}  // namespace gpuinfo
