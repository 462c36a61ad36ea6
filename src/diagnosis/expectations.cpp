#include "diagnosis/expectations.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/errors.hpp"
#include "base/units.hpp"
#include "diagnosis/comparison.hpp"
#include "report/peer_tests.hpp"
#include "report/test_descriptors.hpp"

namespace gpuinfo {
namespace {

/// A plain number, or one with the metric's unit.
std::optional<double> threshold_value(MetricUnit expected, const std::string& text) {
  char* end = nullptr;
  const double number = std::strtod(text.c_str(), &end);
  const std::string unit = lowercase(trim(end));
  if (end == text.c_str() || !std::isfinite(number)) return std::nullopt;
  if (unit.empty()) return number;
  if (unit == "%")
    return expected == MetricUnit::ratio ? std::optional(number / 100) : std::nullopt;
  if (expected == MetricUnit::bytes) return static_cast<double>(parse_size(text).bytes);
  if (expected == MetricUnit::seconds)
    return unit == "us" || unit == "µs" ? number * 1e-6 : parse_duration(text);
  const size_t power = std::string_view("kmgtp").find(unit.front());
  const Strings endings = {"", "b", "b/s", "op/s", "flop/s", "flops", "px/s", "hz"};
  if (power == std::string_view::npos || std::ranges::count(endings, unit.substr(1)) == 0)
    return std::nullopt;
  return number * std::pow(1000.0, static_cast<double>(power + 1));
}

bool ran_on(const Device& device, const Result& result) {
  return result.device == device.index && result.status != Status::skipped;
}

bool applies(const Threshold& threshold, const Result& result) {
  return result.key == threshold.key || result.test == threshold.key;
}

bool is_listed_gpu(const Device& device) {
  return device.is_gpu() && (device.find_api(Api::cuda) || device.find_api(Api::opencl));
}

class Judge {
 public:
  Judge(const Report& report, const std::set<int>& hidden_by_mig)
      : report_(report), hidden_by_mig_(hidden_by_mig) {}

  /// A GPU that is split into MIG instances counts once, however many of them CUDA shows.
  ptrdiff_t usable_gpus() const {
    std::set<int> gpus;
    for (const Device& device : report_.devices) {
      if (is_listed_gpu(device) || hidden_by_mig_.contains(device.index))
        gpus.insert(device.parent.value_or(device.index));
    }
    return std::ssize(gpus);
  }

  void fail(const std::string& expected, const std::string& found, std::optional<int> device = {}) {
    findings.push_back(
        {FindingId::expectation_failed, Severity::error, device, "Expected " + expected, {found}});
  }

  /// Release 0.1 counted each MIG instance that an API lists, so that count never fails. But beside
  /// whole GPUs, an instance may only be making up for a missing GPU.
  void expect_gpus(ptrdiff_t expected) {
    const ptrdiff_t usable = usable_gpus();
    ptrdiff_t listed = 0, instances = 0;
    for (const Device& device : report_.devices) {
      listed += is_listed_gpu(device) ? 1 : 0;
      instances += is_listed_gpu(device) && device.parent ? 1 : 0;
    }
    if (usable == expected || (listed == expected && instances == listed)) return;
    fail(fmt::format("{}, found {}", count_of(expected, "GPU"), usable),
         std::string("gpuinfo list shows the GPUs that are usable") +
             (instances > 0 ? "; a GPU that is split into MIG instances counts once" : ""));
    if (listed == expected) findings.back().severity = Severity::warning;
  }

  /// `problem` gives what a device has instead, or nothing if it meets the expectation. A device
  /// that MIG hides fails only if `is_known` says that the answer does not depend on CUDA.
  void on_each_device(const std::string& expected,
                      const std::function<std::optional<std::string>(const Device&)>& problem,
                      const std::function<bool(const Device&)>& is_known) {
    if (report_.devices.empty()) fail(expected, "there is no device");
    std::vector<int> open;
    for (const Device& device : report_.devices) {
      const auto found = problem(device);
      if (!found) continue;
      if (hidden_by_mig_.contains(device.index) && !is_known(device)) {
        open.push_back(device.index);
      } else {
        fail(expected, *found, device.index);
      }
    }
    if (!open.empty())
      unchecked.push_back(fmt::format("device{} {}: expected {}", open.size() > 1 ? "s" : "",
                                      fmt::join(open, ", "), expected));
  }

  void apply(const Threshold& threshold) {
    const std::string& metric = threshold.metric;
    on_each_device(
        fmt::format("{}.{} of at {} {}", threshold.key, metric,
                    threshold.is_minimum ? "least" : "most",
                    format_metric(threshold.key, metric, threshold.value)),
        [&](const Device& device) -> std::optional<std::string> {
          bool measured = false;
          for (const Result& result : report_.results) {
            const auto value = result.metric(metric);
            if (!ran_on(device, result) || !applies(threshold, result) || !value) continue;
            if (threshold.is_minimum ? *value < threshold.value : *value > threshold.value)
              return result.key + to_peer(result.peer) + " has " +
                     format_metric(result.test, metric, *value);
            measured = true;
          }
          if (measured) return std::nullopt;
          return "it was not measured: " + why_not_measured(threshold, device);
        },
        [&](const Device& device) {
          return std::ranges::any_of(report_.results, [&](const Result& result) {
            return ran_on(device, result) && applies(threshold, result) && result.metric(metric);
          });
        });
  }

  void apply(const Report& baseline, double tolerance) {
    const Report changes = compare_reports(baseline, report_, tolerance);
    for (const Finding& finding : changes.findings) {
      if (finding.id == FindingId::node_failed) continue;
      if (finding.id == FindingId::device_swapped) {
        // A card that does as well as the one before it meets the baseline.
        findings.emplace_back(finding).make_info();
        continue;
      }
      fail("to match the baseline, but " + finding.summary, join(finding.evidence, "; "),
           finding.device);
      findings.back().severity = finding.severity;
      findings.back().peer = finding.peer;
    }
    for (const Result& change : changes.results) {
      if (change.key != "compare.reachable" || !change.reason) continue;
      if (change.device && hidden_by_mig_.contains(*change.device)) continue;
      fail("to match the baseline, but " + *change.reason, "see gpuinfo doctor", change.device);
      if (change.status == Status::warn) findings.back().severity = Severity::warning;
    }
    const Result& totals = *std::ranges::find(changes.results, "compare", &Result::key);
    const auto missed = totals.metrics.at("metrics_not_repeated").get<uint64_t>();
    if (missed == 0) return;
    const std::string remedy = "; save the baseline with the same --level and --duration";
    if (totals.metric("metrics_compared") == 0) {
      fail("to match the baseline",
           "none of its measurements was repeated with the same parameters" + remedy);
    } else {
      findings.push_back({FindingId::test_skipped,
                          Severity::warning,
                          std::nullopt,
                          "Part of the baseline was not compared",
                          {count_of(missed, "measurement") +
                           " had different parameters or did not run" + remedy}});
    }
  }

  std::vector<Finding> findings;
  Strings unchecked;

 private:
  /// Names what was measured instead, because the usual cause is a typo or too low a level.
  std::string why_not_measured(const Threshold& threshold, const Device& device) const {
    std::set<std::string> keys, metrics;
    for (const Result& result : report_.results) {
      if (result.device != device.index) continue;
      if (ran_on(device, result)) keys.insert(result.key);
      if (!applies(threshold, result)) continue;
      if (result.reason) return *result.reason;
      if (result.metrics.contains(threshold.metric)) return "the device does not report it";
      for (const auto& metric : result.metrics.items()) metrics.insert(metric.key());
    }
    if (keys.empty()) return "nothing ran on this device";
    if (metrics.empty()) return fmt::format("this run has only {}", fmt::join(keys, ", "));
    return fmt::format("{} has only {}", threshold.key, fmt::join(metrics, ", "));
  }

  const Report& report_;
  const std::set<int>& hidden_by_mig_;
};

std::optional<std::string> unless(bool met, const std::string& found) {
  return met ? std::nullopt : std::optional(found);
}

/// The last size in a name such as "A100-SXM4-80GB MIG 1g.10gb".
std::optional<uint64_t> size_in_name(const std::string& name) {
  std::optional<uint64_t> bytes;
  for (const std::string& word : split(replace_all(lowercase(name), " gb", "gb"), " -_.()+")) {
    const auto number = parse_integer<uint32_t>(word.substr(0, word.find("gb")));
    if (number && word.ends_with("gb")) bytes = *number * kGiB;
  }
  return bytes;
}

/// ECC and the driver reserve up to a tenth of a card's memory: a T4 16GB shows 14.6 GiB. A MIG
/// instance may lose a little more, but its name gives its size.
bool is_sold_with(const Device& device, uint64_t bytes) {
  constexpr double kLeastShareOfNamed = 0.85;
  const auto actual = static_cast<double>(device.memory_bytes.value_or(0));
  auto named = size_in_name(device.name);
  // The size in "GH200 480GB" is that of the CPU's memory.
  if (named && actual < kLeastShareOfNamed * static_cast<double>(*named)) named.reset();
  const auto size = static_cast<double>(bytes);
  // Without ECC only the driver reserves some, so an 11GB card must not pass for one of 12GB.
  const bool without_ecc = device.ecc_enabled == false || contains(device.name, "GeForce");
  const double least_share = without_ecc ? std::clamp(1 - 0.5 * kGiB / size, 0.85, 0.93) : 0.9;
  const double share = !device.is_gpu()  ? 1
                       : !named          ? least_share
                       : *named >= bytes ? kLeastShareOfNamed
                                         : 1;
  return actual >= share * size;
}

void expect_memory(Judge& judge, uint64_t bytes, bool as_sold) {
  const std::string exact = format_bytes(static_cast<double>(bytes)),
                    sold = fmt::format("{:g}GB", static_cast<double>(bytes) / kGiB);
  judge.on_each_device(
      "at least " + (as_sold ? sold : exact) + " of memory",
      [&](const Device& device) -> std::optional<std::string> {
        if (!device.memory_bytes) return "its size is unknown";
        const bool sold_so = is_sold_with(device, bytes);
        return unless(as_sold ? sold_so : device.memory_bytes >= bytes,
                      "it has " + format_bytes(static_cast<double>(*device.memory_bytes)) +
                          (sold_so ? "; to mean the advertised size, ask for " + sold : ""));
      },
      [](const Device& device) { return device.memory_bytes.has_value(); });
}

}  // namespace

Threshold parse_threshold(const std::string& text, bool is_minimum) {
  if (text.find_first_of("<>") != std::string::npos)
    throw UsageError("'" + text +
                     "' needs a plain =, because --min or --max already gives the direction");
  const size_t equals = text.find('='), dot = text.rfind('.', equals);
  if (equals != std::string::npos && dot != std::string::npos && dot > 0) {
    const std::string metric(trim(text.substr(dot + 1, equals - dot - 1)));
    const auto value = threshold_value(describe_metric("", metric).unit, text.substr(equals + 1));
    if (value && !metric.empty())
      return {std::string(trim(text.substr(0, dot))), metric, *value, is_minimum};
  }
  throw UsageError("'" + text +
                   "' is not KEY.METRIC=VALUE, such as stress.memory.bytes_per_second=2500G");
}

std::vector<uint64_t> version_numbers(std::string_view text) {
  std::vector<uint64_t> numbers;
  for (const std::string& part : split(text.substr(0, text.find_first_not_of("0123456789.")), "."))
    numbers.push_back(parse_integer<uint64_t>(part).value_or(0));
  while (numbers.size() > 1 && numbers.back() == 0) numbers.pop_back();
  return numbers;
}

std::vector<Finding> unmet_expectations(const Expectations& expectations, const Report& report,
                                        const std::set<int>& hidden_by_mig) {
  Judge judge(report, hidden_by_mig);
  if (expectations.gpus) judge.expect_gpus(*expectations.gpus);
  if (const auto& name = expectations.name) {
    judge.on_each_device(
        "a name that contains '" + *name + "'",
        [&](const Device& device) {
          return unless(contains_any_case(device.name, *name), "it is " + device.name);
        },
        [](const Device&) { return true; });
  }
  for (const Api api : expectations.apis) {
    judge.on_each_device(
        name_of(api) + " to list the device",
        [api](const Device& device) {
          return unless(device.find_api(api) != nullptr, "it does not; see gpuinfo doctor");
        },
        [api](const Device&) { return api == Api::nvml; });
  }
  if (const auto bytes = expectations.min_memory_bytes)
    expect_memory(judge, *bytes, expectations.min_memory_as_sold);
  const auto at_least = [&judge](const char* what, const std::optional<std::string>& version,
                                 auto version_of) {
    if (!version) return;
    judge.on_each_device(
        what + *version + " or later",
        [&](const Device& device) {
          const std::optional<std::string> found = std::invoke(version_of, device);
          return unless(found && version_numbers(*found) >= version_numbers(*version),
                        "it is " + found.value_or("unknown"));
        },
        [&](const Device& device) { return std::invoke(version_of, device).has_value(); });
  };
  at_least("driver ", expectations.min_driver, &Device::driver_version);
  at_least("a driver for CUDA ", expectations.min_cuda, &Device::cuda_version);
  at_least("compute capability ", expectations.min_capability, &Device::compute_capability);
  for (const Threshold& threshold : expectations.thresholds) judge.apply(threshold);
  if (expectations.baseline) judge.apply(*expectations.baseline, expectations.tolerance);
  if (!judge.unchecked.empty())
    judge.findings.push_back(
        {.id = FindingId::test_skipped,
         .severity = Severity::info,
         .summary = "Some expectations could not be checked, because MIG hides devices from CUDA",
         .evidence = judge.unchecked,
         .fix = "Check each of these devices in a separate run, with its UUID in "
                "CUDA_VISIBLE_DEVICES."});
  return judge.findings;
}

}  // namespace gpuinfo
