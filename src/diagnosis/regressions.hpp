#pragma once

#include "report/report.hpp"

namespace gpuinfo {

/// A measurement that is worse than in an earlier report.
struct Regression {
  int device;
  std::optional<int> peer;
  std::string key;
  std::string change;  ///< "60.0 TFLOP/s → 40.0 TFLOP/s (-33%)".
  double shortfall;
};

/// One `slow-device` for each device, or pair, that became slower. A slow pair is attributed to the
/// device that is also slower on its own, or that is slow with more peers than the other device.
std::vector<Finding> regression_findings(std::vector<Regression> regressions, const Report& later);

}  // namespace gpuinfo
