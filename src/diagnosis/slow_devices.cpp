#include "diagnosis/slow_devices.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/sort.hpp"
#include "base/statistics.hpp"
#include "diagnosis/fixes.hpp"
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

/// A result compared with its expected rate.
struct Shortfall {
  const Result* result;
  double ratio;  ///< The share of the normal rate.
  double limit = kSlow;
  std::string comparison;  ///< "58% of its PCIe bandwidth"
  bool certain = true;     ///< Whether it is reliable enough to be an error.
};

bool is_phase(const Result& result) { return result.metrics.contains("run_seconds"); }

enum class SpeedPart { arithmetic, memory, copies };
constexpr std::array kSpeedPartNames = {"arithmetic", "memory", "copies"};

SpeedPart part_of(const Result& result) {
  const TestDescriptor& test = describe_test(result);
  return test.uses_link()                ? SpeedPart::copies
         : test.peak == PeakKind::memory ? SpeedPart::memory
                                         : SpeedPart::arithmetic;
}

bool shows_speed(const Result& result) {
  const TestDescriptor& test = describe_test(result);
  return result.device && result.status == Status::pass && (test.steady || test.uses_link()) &&
         !has_variant(result, "pageable");
}

/// The rate of a test that ran long enough. A phase uses the rate of its steps, because one pause
/// of the host would lower its mean rate.
std::optional<double> judged_rate(const Result& result) {
  if (!shows_speed(result) || result.metric("run_seconds").value_or(1) < 0.5) return std::nullopt;
  return result.metric((is_phase(result) ? "step_" : "") +
                       std::string(describe_test(result).score));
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

/// Whether `one` is set to run faster than both the settings and the defaults of `other`.
bool is_tuned_above(const Sensors& one, const Sensors& other) {
  const auto limit =
      std::max(other.power_limit_watts.value, other.settings.default_power_limit_watts);
  const auto &ours = one.settings.clock, &theirs = other.settings.clock;
  return (limit && one.power_limit_watts.value > 1.01 * *limit) ||
         (ours && theirs && ours->hertz > std::max(theirs->hertz, theirs->default_hertz));
}

class SpeedJudge {
 public:
  SpeedJudge(const PhysicalDevice& known, const std::vector<Result>& results,
             const Snapshot& snapshot)
      : known_(known), results_(results), snapshot_(snapshot) {}

  /// Adds the comparisons of a result to `all`, or says why it has none.
  std::optional<std::string> compare(const Result& result, std::vector<Shortfall>& all) const {
    if (auto reason = why_meaningless(result)) return reason;
    const bool in_doubt =
        part_of(result) != SpeedPart::copies && is_clock_in_doubt(result, results_, snapshot_);
    const size_t before = all.size();
    // A suspiciously low clock must not give a pass, but the GPU can be slow even for that clock.
    if (const auto one = with_hardware(result); one && (!in_doubt || one->ratio < one->limit))
      all.push_back(*one);
    if (const auto one = with_identical_gpus(result)) all.push_back(*one);
    if (all.size() > before) return std::nullopt;
    return in_doubt ? "its clock is low for an unknown reason"
                    : "there is no known peak rate or identical GPU to compare with";
  }

 private:
  std::optional<std::string> why_meaningless(const Result& result) const {
    if (!(judged_rate(result) > 0)) return "no test ran long enough";
    if (result.details.contains("other_apis") || result.parameters.value("contexts", Json(1)) > 1)
      return "several contexts took turns on it";
    const SpeedPart part = part_of(result);
    if (part == SpeedPart::arithmetic) return std::nullopt;
    // Where little data moves, the time is mostly that of starting it.
    const auto bytes = result.metric(is_phase(result) ? "covered_bytes" : "checked_bytes");
    if (bytes &&
        *bytes < stated_peak(result, snapshot_).value_or(0) * (is_phase(result) ? 1e-3 : 0.2e-3))
      return "its buffers were too small";
    const auto is_busy = [](const PhysicalDevice& other) {
      return other.device.is_gpu() && occupancy_of(other.sensors).state == UseState::busy;
    };
    if (part == SpeedPart::copies &&
        (known_.device.parent || result.details.contains("other_devices") ||
         std::ranges::any_of(snapshot_.devices, is_busy)))
      return "other devices may have been copying over the same link";
    return std::nullopt;
  }

  std::optional<Shortfall> with_hardware(const Result& result) const {
    const TestDescriptor& test = describe_test(result);
    const double rate = judged_rate(result).value(),
                 peak = stated_peak(result, snapshot_).value_or(0);
    if (peak <= 0 || !test.reaches_peak) return std::nullopt;
    const auto stated = peaks_of(known_).clock_hertz, clock = expected_clock(result);
    if (test.peak < PeakKind::memory) {
      if (!clock || !stated) return std::nullopt;
      const double ratio = rate / (peak * *clock / *stated);
      return Shortfall{&result, ratio, kSlow,
                       fmt::format("{} of its peak at {:.0f} MHz", percent(ratio), *clock / 1e6)};
    }
    if (result.details.contains("shares_host_memory")) return std::nullopt;
    if (test.uses_link()) return with_link(result, rate);
    // A MIG instance has a part of the bus. A chip at a low clock cannot keep the bus full.
    if (known_.device.parent) return std::nullopt;
    const double normal = kNormalOfBus * (clock && stated ? std::min(1.0, *clock / *stated) : 1);
    return Shortfall{&result, rate / peak / normal, kSlow,
                     percent(rate / peak) + " of its memory bandwidth"};
  }

  /// Hosts are often slow in one direction, so the faster direction has a stricter limit.
  Shortfall with_link(const Result& result, double rate) const {
    PcieLink best = narrowest(known_.sensors.pcie_links(), &PathLink::best).value().best;
    // Many slots have half of their lanes wired, and a virtual machine cannot see that.
    if (const int lanes = link_in_use(result, results_, snapshot_).value().width;
        2 * lanes == best.width)
      best.width = lanes;
    int directions = 0;
    bool fastest = describe_test(result).peak == PeakKind::link;
    for (const Result& other : results_) {
      if (other.device != result.device || other.api != result.api || !judged_rate(other) ||
          describe_test(other).peak != PeakKind::link)
        continue;
      ++directions;
      fastest &= judged_rate(other) <= rate;
    }
    // Other vendors' drivers need not pin memory at all, and none has been measured.
    const bool nvidia = known_.has_nvidia_driver();
    const double normal = nvidia && fastest && directions > 1 ? kNormalOfLinkAtBest : kNormalOfLink,
                 share = rate / best.bytes_per_second();
    return {&result, share / normal, kSlow, percent(share) + " of its PCIe bandwidth", nvidia};
  }

  /// The measured clock, or what it would be without a slowdown that was found.
  std::optional<double> expected_clock(const Result& result) const {
    const auto measured = result.metric("clock_hertz");
    const auto slowdown = find_slowdown(result, results_, snapshot_);
    return measured > 0 && slowdown ? std::max(measured, slowdown->free_clock_hertz)
           : measured > 0           ? measured
                                    : std::nullopt;
  }

  std::optional<Shortfall> with_identical_gpus(const Result& result) const {
    const bool copies = describe_test(result).uses_link();
    // Both ways at once, the host's memory limits more than the GPU does.
    if (copies && is_phase(result)) return std::nullopt;
    std::vector<double> rates;
    for (const Result& other : results_) {
      const auto rate =
          other.key == result.key && other.api == result.api ? judged_rate(other) : std::nullopt;
      if (!rate || other.device == result.device) continue;
      const PhysicalDevice& twin = snapshot_.devices.at(*other.device);
      if (twin.device.name == known_.device.name &&
          twin.device.memory_bytes == known_.device.memory_bytes && twin.device.is_gpu() &&
          !who_shares(twin, results_) &&
          !is_tuned_above(snapshot_.whole(twin).sensors, snapshot_.whole(known_).sensors))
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
    auto cause = find_slowdown(result, results, snapshot);
    // Copies that are very slow even for what is left of the link have another cause.
    if (cause &&
        judged_rate(result) < cause->link_bytes_per_second.value_or(0) * kNormalOfLink * kVerySlow)
      cause.reset();
    if (one.ratio < kVerySlow && one.certain && !(cause && cause->link_bytes_per_second))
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
    finding.fix = "No cause was found. " + look_at_speed_settings(finding.device.value());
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
  const auto is_own = [&known](const Result& result) {
    return result.device == known.index() && shows_speed(result);
  };
  // CPU devices compete for the same cores.
  if (!known.device.is_gpu() || std::ranges::none_of(results, is_own))
    return {.detail = "no test measured it"};
  if (const auto who = who_shares(known, results))
    return {.detail = *who, .note = "Its speed was not judged: " + *who + "."};

  const SpeedJudge judge(known, results, snapshot);
  std::vector<Shortfall> all;
  std::map<SpeedPart, std::string> reasons;
  for (const Result& result : results) {
    if (const auto reason = is_own(result) ? judge.compare(result, all) : std::nullopt)
      reasons.emplace(part_of(result), *reason);
  }
  sort_by(all, &Shortfall::ratio);
  SpeedVerdict verdict{.judged = !all.empty()};
  Strings parts, measured, whys;
  for (const SpeedPart part : {SpeedPart::arithmetic, SpeedPart::memory, SpeedPart::copies}) {
    const std::string name = kSpeedPartNames.at(static_cast<size_t>(part));
    const auto lowest =
        std::ranges::find(all, part, [](const Shortfall& one) { return part_of(*one.result); });
    parts.push_back(name + (lowest == all.end() ? " not judged" : " at " + lowest->comparison));
    if (lowest != all.end()) continue;
    verdict.left_out.push_back(name);
    if (!reasons.contains(part)) continue;
    measured.push_back(name);
    if (std::ranges::count(whys, reasons[part]) == 0) whys.push_back(reasons[part]);
  }
  verdict.detail = join(verdict.judged ? parts : whys, "; ");
  if (!measured.empty())
    verdict.note =
        fmt::format("Its speed was not judged{}: {}.",
                    verdict.judged ? " in " + join(measured, " and ") : "", join(whys, "; "));
  std::erase_if(all, [](const Shortfall& one) { return one.ratio >= one.limit; });
  if (!all.empty()) verdict.slow = slow_finding(all, results, snapshot);
  return verdict;
}

}  // namespace gpuinfo
