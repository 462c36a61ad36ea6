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

/// One `slow-device` for each device, or pair, that has got slower. A pair counts against an end
/// that is also slower by itself or with more peers than the other end.
std::vector<Finding> regression_findings(std::vector<Regression> regressions, const Report& later);

}  // namespace gpuinfo
