#pragma once

#include <set>

#include "base/units.hpp"
#include "diagnosis/score.hpp"

namespace gpuinfo {

/// `KEY.METRIC=VALUE`, from --min or --max.
struct Threshold {
  std::string key, metric;
  double value;
  bool is_minimum;
};

/// Throws UsageError.
Threshold parse_threshold(const std::string& text, bool is_minimum);
/// The numbers of "580.178.04"; empty if the text does not start with a number.
std::vector<uint64_t> version_numbers(std::string_view text);

struct Expectations {
  std::optional<int> gpus;
  std::optional<std::string> name, min_driver, min_cuda, min_capability;
  std::vector<Api> apis;
  std::optional<uint64_t> min_memory_bytes;
  bool min_memory_as_sold = false;  ///< The advertised size. Drivers report less.
  std::vector<Threshold> thresholds;
  std::optional<Report> baseline;
  double tolerance = kUsualTolerance;
  bool idle = false, stock = false;
  std::optional<MemorySize> min_free;

  bool any() const {
    return gpus || name || min_driver || !apis.empty() || min_memory_bytes || !thresholds.empty() ||
           baseline || idle || min_free || stock || min_cuda || min_capability;
  }
};

/// An `expectation-failed` finding for each expectation that the report does not meet. Pure.
/// The devices that MIG hides from CUDA in this run are judged by what NVML says of them, and an
/// informational `test-skipped` names the expectations that NVML cannot answer.
std::vector<Finding> unmet_expectations(const Expectations& expectations, const Report& report,
                                        const std::set<int>& hidden_by_mig = {});

}  // namespace gpuinfo
