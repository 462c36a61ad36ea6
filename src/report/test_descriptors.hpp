// What each test reports, and how to read it. Tables, comparisons, thresholds and completions ask
// here. A report from a later release may have tests and metrics that are not described.
#pragma once

#include <array>
#include <span>

#include "report/metrics.hpp"
#include "report/report.hpp"

namespace gpuinfo {

struct MetricColumn {
  std::string_view title;
  std::string_view metrics;  ///< Space-separated names. The first that a result has is shown.
  bool needs_room = false;   ///< It is left out on a narrow terminal.
};

/// Tests that share a table.
struct TestFamily {
  std::string_view name;  ///< The start of their keys, which a row's label leaves out.
  std::string_view title;
  std::array<MetricColumn, 7> columns{};
  std::string_view metrics;     ///< What any of these tests may report, space-separated.
  bool has_thresholds = false;  ///< `check` runs them, so --min and --max take them.
};

/// What the hardware allows for a test's main rate.
enum class PeakKind { none, fp32, fp64, int32, memory, link, link_both_ways };

struct TestDescriptor {
  std::string_view test;
  const TestFamily* family = nullptr;
  std::string_view metrics;  ///< In addition to the family's, space-separated.
  std::string_view score;    ///< The metric by which one result is better than another, if any.
  PeakKind peak = PeakKind::none;
  bool floating_point = false;  ///< Its operations are FLOP.
  bool steady = false;          ///< Only the device limits it, so identical GPUs must agree.
  bool noisy = false;           ///< It depends on the host, far more than its spread shows.
  bool whole_device = false;    ///< It uses no API, and is shown with the device's first.
  bool hidden = false;          ///< It has no row, because the verdict says the same.
  bool reaches_peak = false;    ///< A healthy device nears its peak.

  bool uses_link() const { return peak >= PeakKind::link; }
  Strings metric_names() const;
};

std::span<const TestDescriptor> test_descriptors();
/// In the order of their tables. The last is for the tests that have no table of their own.
std::span<const TestFamily* const> test_families();

/// The test with this name, or that this key is a variant of. For one that this release does not
/// know, a descriptor with an empty name.
const TestDescriptor& describe_test(std::string_view test_or_key);
const TestDescriptor& describe_test(const Result& result);

/// Whether the key has this part after the test's name, as "overlap.pinned.2" has "pinned".
bool has_variant(const Result& result, std::string_view variant);

/// A metric as a test reports it, or outside any test for "". An unknown one is a plain number.
Metric describe_metric(std::string_view test_or_key, std::string_view name);
std::string format_metric(std::string_view test_or_key, std::string_view name, double value);

/// Whether the result's test is known to report this metric.
bool is_described(const Result& result, const std::string& metric);

/// "fp32", "memory" and the rest of what `stress --phase` takes.
Strings stress_phase_names();

}  // namespace gpuinfo
