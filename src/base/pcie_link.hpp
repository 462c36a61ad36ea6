#pragma once

#include <array>

#include "base/json.hpp"

namespace gpuinfo {

inline constexpr std::array kPcieGigatransfers = {2.5, 5.0, 8.0, 16.0, 32.0, 64.0};

struct PcieLink {
  int generation = 0, width = 0;
  GPUINFO_JSON(PcieLink, generation, width)

  /// Of one lane. 0 for an unknown generation.
  double gigatransfers() const;
  /// One way, after the line code but before packet headers.
  double bytes_per_second() const;
  /// The best link that both this end and the other support.
  PcieLink limited_by(const PcieLink& other) const;
  bool exceeds(const PcieLink& other) const {
    return generation > other.generation || width > other.width;
  }
  /// "PCIe 4.0 x16".
  std::string describe() const;
};

}  // namespace gpuinfo
