#include "diagnosis/slow_devices.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/statistics.hpp"
#include "diagnosis/peak_rates.hpp"
#include "diagnosis/slowdowns.hpp"
#include "report/test_descriptors.hpp"
#include "snapshot/occupancy.hpp"

namespace gpuinfo {
namespace {

// docs/speed.md has the evidence for these. What is normal, as a share of the peak:
constexpr double kNormalOfBus = 0.8, kNormalOfLink = 0.5, kNormalOfLinkAtBest = 0.72;
// What is slow, as a share of normal or of identical GPUs:
constexpr double kSlow = 0.75, kSlowPhase = 0.9, kSlowBenchmark = 0.85, kVerySlow = 0.5;

/// A result against what it should be.
struct Shortfall {
  const Result* result;
  double ratio;  ///< Of normal.
  double limit = kSlow;
  std::string comparison;  ///< "58% of its link"
  bool certain = true;     ///< Whether it may be an error.
};

bool is_phase(const Result& result) { return result.metrics.contains("run_seconds"); }

/// Of a test that passed, and that ran long enough to tell.
std::optional<double> judged_rate(const Result& result) {
  const TestDescriptor& test = describe_test(result);
  if (!result.device || result.status != Status::pass || !(test.steady || test.uses_link()) ||
      has_variant(result, "pageable") || result.metric("run_seconds").value_or(1) < 0.5)
    return std::nullopt;
  const std::string score(test.score);
  const auto rate = result.metric("step_" + score);
  return rate ? rate : result.metric(score);
}

std::optional<std::string> who_shares(const PhysicalDevice& known,
                                      const std::vector<Result>& results) {
  if (known.sensors.settings.virtual_gpu)
    return "it is a virtual GPU, which other machines may be using";
  if (const Occupancy use = occupancy_of(known.sensors); use.state == UseState::busy)
    return use.reason;
  for (const Result& result : results) {
    if (result.device == known.index() && result.details.contains("other_processes"))
      return "another process used it during the run";
  }
  return std::nullopt;
}

std::string percent(double ratio) { return fmt::format("{:.0f}%", ratio * 100); }

class SpeedJudge {
 public:
  SpeedJudge(const PhysicalDevice& known, const std::vector<Result>& results,
             const Snapshot& snapshot)
      : known_(known), results_(results), snapshot_(snapshot) {}

  std::vector<Shortfall> compare(const std::vector<const Result*>& own) const {
    std::vector<Shortfall> all;
    for (const Result* result : own) {
      // Through two APIs at once, each gets some of the GPU's time.
      if (result->details.contains("other_apis")) continue;
      for (const auto& one : {with_hardware(*result, own), with_siblings(*result)}) {
        if (one) all.push_back(*one);
      }
    }
    return all;
  }

 private:
  std::optional<Shortfall> with_hardware(const Result& result,
                                         const std::vector<const Result*>& own) const {
    const TestDescriptor& test = describe_test(result);
    const double rate = judged_rate(result).value(),
                 peak = stated_peak(result, snapshot_).value_or(0);
    if (peak <= 0 || !test.reaches_peak || result.parameters.value("contexts", Json(1)) > 1)
      return std::nullopt;
    const auto stated = peaks_of(known_).clock_hertz, clock = expected_clock(result);
    if (test.peak < PeakKind::memory) {
      if (!clock || !stated) return std::nullopt;
      const double ratio = rate / (peak * *clock / *stated);
      return Shortfall{&result, ratio, kSlow,
                       fmt::format("{} of its units at {:.0f} MHz", percent(ratio), *clock / 1e6)};
    }
    // Where little data moves, the time is mostly that of starting it.
    const auto bytes = result.metric(is_phase(result) ? "covered_bytes" : "checked_bytes");
    if (result.details.contains("shares_host_memory") ||
        bytes.value_or(peak) / peak < (is_phase(result) ? 1e-3 : 0.2e-3))
      return std::nullopt;
    if (test.uses_link())
      return with_link(result, own, rate, test.peak == PeakKind::link ? peak : peak / 2);
    // A MIG instance has a part of the bus. A chip at a low clock cannot keep the bus full.
    if (known_.device.parent) return std::nullopt;
    const double normal = kNormalOfBus * (clock && stated ? std::min(1.0, *clock / *stated) : 1);
    return Shortfall{&result, rate / peak / normal, kSlow,
                     percent(rate / peak) + " of its memory bus"};
  }

  /// Hosts are often slow in one direction, so more is asked of the faster one.
  std::optional<Shortfall> with_link(const Result& result, const std::vector<const Result*>& own,
                                     double rate, double link) const {
    if (result.details.contains("other_devices")) return std::nullopt;
    int directions = 0;
    bool fastest = describe_test(result).peak == PeakKind::link;
    for (const Result* other : own) {
      if (describe_test(*other).peak != PeakKind::link || other->api != result.api) continue;
      ++directions;
      fastest &= judged_rate(*other) <= rate;
    }
    // Other vendors' drivers need not pin memory at all, and none has been measured.
    const bool nvidia = known_.has_nvidia_driver();
    const double normal = nvidia && fastest && directions > 1 ? kNormalOfLinkAtBest : kNormalOfLink;
    return Shortfall{&result, rate / link / normal, kSlow, percent(rate / link) + " of its link",
                     nvidia};
  }

  /// The measured one, unless something has lowered it.
  std::optional<double> expected_clock(const Result& result) const {
    const auto measured = result.metric("clock_hertz");
    const auto slowdown = find_slowdown(result, results_, snapshot_);
    return measured > 0 && slowdown ? std::max(measured, slowdown->free_clock_hertz)
           : measured > 0           ? measured
                                    : std::nullopt;
  }

  std::optional<Shortfall> with_siblings(const Result& result) const {
    const bool copies = describe_test(result).uses_link();
    // Transfers that run at once may share a link unevenly.
    if (copies && is_phase(result)) return std::nullopt;
    std::vector<double> rates;
    for (const Result& other : results_) {
      const auto rate =
          other.key == result.key && other.api == result.api ? judged_rate(other) : std::nullopt;
      if (!rate || other.device == result.device) continue;
      const PhysicalDevice& sibling = snapshot_.devices.at(*other.device);
      if (sibling.device.name == known_.device.name &&
          sibling.device.memory_bytes == known_.device.memory_bytes && sibling.device.is_gpu() &&
          !who_shares(sibling, results_))
        rates.push_back(*rate);
    }
    if (rates.empty()) return std::nullopt;
    const double usual = median_of(rates), ratio = judged_rate(result).value() / usual;
    const double limit = copies ? kSlow : is_phase(result) ? kSlowPhase : kSlowBenchmark;
    const double noise = std::clamp(result.metric("spread_ratio").value_or(0), 0.0, 0.1);
    return Shortfall{&result, ratio, limit - noise,
                     fmt::format("{} of the {} of identical GPUs", percent(ratio),
                                 format_metric(result.test, describe_test(result).score, usual))};
  }

  const PhysicalDevice& known_;
  const std::vector<Result>& results_;
  const Snapshot& snapshot_;
};

/// `slow` has the worst first.
Finding slow_finding(const std::vector<Shortfall>& slow, const std::vector<Result>& results,
                     const Snapshot& snapshot) {
  constexpr size_t kMostLines = 6;
  const Shortfall& worst = slow.front();
  Finding finding{FindingId::slow_device, Severity::warning, worst.result->device};
  std::vector<Slowdown> causes;
  for (const Shortfall& one : slow) {
    const Result& result = *one.result;
    if (finding.evidence.size() < kMostLines)
      finding.evidence.push_back(fmt::format(
          "{}: {} is {}", result.key,
          format_metric(result.test, describe_test(result).score, judged_rate(result).value()),
          one.comparison));
    const auto cause = find_slowdown(result, results, snapshot);
    if (one.ratio < kVerySlow && one.certain && !(cause && cause->by_design))
      finding.severity = Severity::error;
    if (cause && std::ranges::count(causes, cause->name, &Slowdown::name) == 0)
      causes.push_back(*cause);
  }
  if (slow.size() > kMostLines)
    finding.evidence.push_back(fmt::format("and {} more", slow.size() - kMostLines));
  finding.summary = fmt::format("The GPU is slow, at {} of normal in {}", percent(worst.ratio),
                                worst.result->key);
  Strings names;
  for (const Slowdown& cause : causes) {
    names.push_back(cause.name);
    finding.evidence.push_back(cause.evidence);
  }
  if (causes.empty()) {
    finding.fix = fmt::format(
        "No cause shows. Look at its clocks, power and link:\ngpuinfo show -d {} --prop clock "
        "--prop power --prop pcie",
        *finding.device);
    return finding;
  }
  finding.summary += ", because of " + join(names, " and ");
  finding.fix = causes.front().fix;
  finding.action = std::ranges::max(causes, {}, &Slowdown::action).action;
  return finding;
}

}  // namespace

SpeedVerdict judge_speed(const PhysicalDevice& known, const std::vector<Result>& results,
                         const Snapshot& snapshot) {
  std::vector<const Result*> own;
  for (const Result& result : results) {
    if (result.device == known.index() && judged_rate(result) > 0) own.push_back(&result);
  }
  // CPU devices compete for the same cores.
  if (own.empty() || !known.device.is_gpu()) return {.detail = "no test measured it"};
  if (const auto who = who_shares(known, results)) return {.measured = true, .detail = *who};
  std::vector<Shortfall> all = SpeedJudge(known, results, snapshot).compare(own);
  if (all.empty())
    return {.measured = true,
            .detail = "neither its hardware nor an identical GPU gives a figure to compare with"};

  SpeedVerdict verdict{.measured = true, .judged = true};
  std::ranges::stable_sort(all, {}, &Shortfall::ratio);
  Strings parts;
  for (const auto& [name, kind] : {std::pair{"arithmetic", PeakKind::fp32},
                                   {"memory", PeakKind::memory},
                                   {"copies", PeakKind::link}}) {
    const auto of_kind = [kind = kind](const Shortfall& one) {
      const TestDescriptor& test = describe_test(*one.result);
      return kind == (test.uses_link()                ? PeakKind::link
                      : test.peak == PeakKind::memory ? test.peak
                                                      : PeakKind::fp32);
    };
    const auto lowest = std::ranges::find_if(all, of_kind);
    parts.push_back(name + (lowest == all.end() ? " not judged" : " at " + lowest->comparison));
  }
  verdict.detail = join(parts, "; ");
  std::erase_if(all, [](const Shortfall& one) { return one.ratio >= one.limit; });
  if (!all.empty()) verdict.slow = slow_finding(all, results, snapshot);
  return verdict;
}

}  // namespace gpuinfo
