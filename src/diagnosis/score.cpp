#include "diagnosis/score.hpp"

#include <algorithm>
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

/// The parameters but the seed, as text that does not depend on their order or spelling.
std::string comparable_parameters(const Result& result) {
  if (!result.parameters.is_object()) return "{}";
  Strings entries;
  for (const auto& [name, value] : result.parameters.get_ref<const Json::object_t&>()) {
    if (name == "seed") continue;
    // Tools such as jq write 50.0 as 50, and others the reverse.
    const double number = value.is_number_float() ? value.get<double>() : NAN;
    const bool whole = number == std::floor(number) && std::abs(number) < 0x1p53;
    entries.push_back(dump(name) + ":" + dump(whole ? Json(static_cast<int64_t>(number)) : value));
  }
  std::ranges::sort(entries);
  return "{" + join(entries, ",") + "}";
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
  return Score{name, value,
               std::max(0.0, result.metric("spread_ratio").value_or(0)) + (noisy ? 0.15 : 0),
               result.key + " " + (result.api ? name_of(*result.api) : "") + " " + name + " " +
                   comparable_parameters(result),
               result.test};
}

}  // namespace gpuinfo
