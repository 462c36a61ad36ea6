#include "diagnosis/threshold_keys.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "report/test_descriptors.hpp"

namespace gpuinfo {
namespace {

/// Copies between the host and the device run from both kinds of memory.
bool has_memory_variants(const TestDescriptor& test) {
  return test.uses_link() && test.family->name == "bandwidth";
}

Strings keys_with_thresholds() {
  Strings keys;
  for (const TestDescriptor& test : test_descriptors()) {
    if (!test.family->has_thresholds) continue;
    const std::string key(test.test);
    keys.push_back(key);
    if (has_memory_variants(test)) keys.insert(keys.end(), {key + ".pinned", key + ".pageable"});
  }
  return keys;
}

/// Empty if none of the names is near.
std::string did_you_mean(const std::string& typed, const Strings& names) {
  const auto distance = [typed = lowercase(typed)](const std::string& name) {
    return name.starts_with(typed) ? 1 : edit_distance(typed, name);
  };
  const std::string nearest = std::ranges::min(names, {}, distance);
  return distance(nearest) <= 3 ? "; did you mean " + nearest + "?" : "";
}

}  // namespace

void require_known_metric(const Threshold& threshold) {
  const Strings keys = keys_with_thresholds();
  const TestDescriptor& test = describe_test(threshold.key);
  if (!test.test.empty() && !test.family->has_thresholds)
    throw UsageError("no level of check runs " + threshold.key +
                     "; man gpuinfo-check lists the keys");
  if (std::ranges::count(keys, threshold.key) == 0) {
    const std::string whole = threshold.key + "." + threshold.metric;
    if (std::ranges::count(keys, whole) > 0)
      throw UsageError(fmt::format("'{}' lacks a metric; it has {}", whole,
                                   join(describe_test(whole).metric_names(), ", ")));
    const std::string hint = did_you_mean(threshold.key, keys);
    throw UsageError(fmt::format("'{}' is not the key of a test{}", threshold.key,
                                 hint.empty() ? "; man gpuinfo-check lists the keys" : hint));
  }
  const Strings metrics = test.metric_names();
  if (std::ranges::count(metrics, threshold.metric) > 0) return;
  const std::string hint = did_you_mean(threshold.metric, metrics);
  throw UsageError(fmt::format("{} has no metric '{}'{}", threshold.key, threshold.metric,
                               hint.empty() ? "; it has " + join(metrics, ", ") : hint));
}

}  // namespace gpuinfo
