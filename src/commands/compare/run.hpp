#pragma once

#include "diagnosis/comparison.hpp"

namespace gpuinfo {

struct FleetOptions {
  double tolerance = kUsualTolerance;
  std::optional<std::string> hosts_file;
  std::optional<double> max_age_seconds;
};

/// The verdict on the nodes whose reports are at these paths. Throws UsageError.
Report compare_fleet(const Strings& paths, const FleetOptions& options);

}  // namespace gpuinfo
