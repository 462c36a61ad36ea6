#include "diagnosis/score.hpp"

#include <cmath>

#include "report/test_descriptors.hpp"

namespace gpuinfo {
namespace {

/// A test from a later release is scored by the first of its metrics that scores a known test.
std::string scored_metric(const Result& result) {
  const TestDescriptor& own = describe_test(result);
  if (!own.test.empty()) return std::string(own.score);
  for (const TestDescriptor& test : test_descriptors()) {
    if (result.metric(std::string(test.score)) > 0) return std::string(test.score);
  }
  return "";
}

}  // namespace

double Score::shortfall_from(double other) const {
  const bool lower_is_better = describe_metric(test, metric).better == Better::lower;
  return lower_is_better ? value / other - 1 : 1 - value / other;
}

std::string Score::format(double other) const { return format_metric(test, metric, other); }

std::optional<Score> score_of(const Result& result) {
  if (result.status == Status::fail || result.status == Status::skipped) return std::nullopt;
  const std::string name = scored_metric(result);
  const double value = name.empty() ? 0 : result.metric(name).value_or(0);
  if (value <= 0) return std::nullopt;
  // These depend on what else the host is doing, far more than their own spread shows.
  const bool noisy = describe_test(result).noisy || has_variant(result, "pageable") ||
                     result.metric("run_seconds").value_or(1) < 0.5;
  // A plain JSON object sorts its keys, so that their order does not count.
  nlohmann::json parameters = result.parameters.is_object() ? result.parameters : Json::object();
  parameters.erase("seed");
  // Tools such as jq write 50.0 as 50, and others the reverse.
  for (nlohmann::json& parameter : parameters) {
    if (!parameter.is_number_float()) continue;
    if (const double number = parameter; number == std::floor(number) && std::abs(number) < 0x1p53)
      parameter = static_cast<int64_t>(number);
  }
  return Score{name, value,
               std::max(0.0, result.metric("spread_ratio").value_or(0)) + (noisy ? 0.15 : 0),
               result.key + " " + (result.api ? name_of(*result.api) : "") + " " + name + " " +
                   parameters.dump(),
               result.test};
}

}  // namespace gpuinfo
