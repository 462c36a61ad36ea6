// What lies on a PCIe path between two GPUs, and can lose their direct copies.
#pragma once

#include "snapshot/connection.hpp"

namespace gpuinfo {

using GpuPairs = std::vector<std::pair<const PhysicalDevice*, const PhysicalDevice*>>;

struct PathHazards {
  Strings translated;   ///< The addresses of the GPUs whose IOMMU translates.
  Strings redirecting;  ///< The switch ports that redirect peer traffic to the root.
  bool acs_unread = false;
  std::vector<const LogEvent*> faults;  ///< Where the IOMMU refused one of the GPUs.

  bool any() const { return !translated.empty() || !redirecting.empty() || !faults.empty(); }
  Strings evidence() const;
  /// The fix for the hazards that were found, or else for the usual ones.
  std::string fix(const Snapshot& snapshot) const;
};

/// Considers only the pairs that are, or may be, connected through PCIe.
PathHazards hazards_between(const Snapshot& snapshot, const GpuPairs& pairs, double since_seconds);

/// `peer-path-risk`, unless the results have shown that every pair at risk works.
std::optional<Finding> peer_path_risk(const Snapshot& snapshot, const Scope::Devices& devices,
                                      const std::vector<Result>& results, double since_seconds);

}  // namespace gpuinfo
