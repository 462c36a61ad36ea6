#pragma once

#include <deque>
#include <map>

#include "report/report.hpp"

namespace gpuinfo {

/// What `top` remembers of earlier frames, in memory that does not grow with their number.
class UsageHistory {
 public:
  using Ratios = std::deque<std::optional<double>>;
  static constexpr size_t kFrames = 60;

  /// Adds a frame of this time, and marks its processes that are idle.
  void add(Report& frame, double seconds);
  /// The device's latest utilisations, oldest first.
  Ratios utilization_of(const Device& device) const;

 private:
  struct Rest {
    double since = 0;
    bool has_worked = false;
  };
  struct OfDevice {
    Ratios ratios;
    std::map<int, Rest> processes;
  };

  std::map<std::string, OfDevice> devices_;
};

}  // namespace gpuinfo
