#pragma once

#include <cstdint>
#include <vector>

#include "base/pcie_link.hpp"

namespace gpuinfo {

/// One of the links between a GPU and its root port.
struct PathLink {
  std::string port;  ///< The address of its upper end; empty if that cannot be seen.
  PcieLink now, best;
  GPUINFO_JSON(PathLink, port, now, best)

  /// "the link below port 0000:00:1c.0".
  std::string place() const;
};

/// What AER has counted since the machine started, on a GPU and the bridges above it.
struct AerCounts {
  uint64_t corrected = 0, uncorrected = 0;
  GPUINFO_JSON(AerCounts, corrected, uncorrected)
};

struct PciePath {
  std::optional<PcieLink> card;  ///< The most that the card itself can do.
  std::vector<PathLink> links;   ///< From the GPU upwards.
  std::optional<AerCounts> errors;
  GPUINFO_JSON(PciePath, card, links, errors)
};

/// The link that is slowest `now`, or at `best`. Of equal links it gives the topmost. Nothing if no
/// rate is known.
std::optional<PathLink> narrowest(const std::vector<PathLink>& links, PcieLink PathLink::*state);

/// DCGM's limit for the errors that a healthy link corrects.
constexpr int kCorrectedErrorsPerMinute = 32;

/// Some idle links narrow, but only at speeds below this one.
constexpr int kBusyPcieGeneration = 3;

}  // namespace gpuinfo
