// What the state of a GPU's PCIe links, NVLinks and fabric means.
#pragma once

#include "snapshot/snapshot.hpp"

namespace gpuinfo {

inline constexpr const char* kReseatCard =
    "Reseat the card and any riser, and check the slot's settings in the firmware.";
inline constexpr const char* kFixNvlink =
    "Reset the GPUs or reboot. If the problem persists, reseat the NVLink bridge or have the board "
    "inspected.";

/// The findings that need the whole machine, such as a link that is worse than on identical GPUs.
std::vector<Finding> link_findings(const Snapshot& snapshot, const PhysicalDevice& known);

/// The other whole GPUs of the same model, except for lost ones.
std::vector<const PhysicalDevice*> identical_gpus_of(const Snapshot& snapshot,
                                                     const PhysicalDevice& known);

std::optional<Finding> fabric_health(const Device& device, const Sensors& sensors);
std::optional<Finding> noisy_nvlink(const Device& device, const Sensors& sensors);
/// An info finding, if a link above the card is slower than the card.
std::optional<Finding> slow_slot(const PhysicalDevice& known);
/// Takes each link with the fastest state that it had during transfers.
std::optional<Finding> degraded_under_load(const Device& device,
                                           const std::vector<PathLink>& links);

}  // namespace gpuinfo
