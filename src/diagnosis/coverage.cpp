#include "diagnosis/coverage.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "diagnosis/health_checks.hpp"
#include "diagnosis/refused_memory.hpp"
#include "snapshot/occupancy.hpp"

namespace gpuinfo {
namespace {

bool has_worked(const PhysicalDevice& known, const std::vector<Result>& results,
                const Policy& policy) {
  if (policy.level == Level::passive) return known.usable() || known.hidden_by == HiddenBy::mig;
  return std::ranges::any_of(results, [&known](const Result& result) {
    return result.device == known.index() && result.status != Status::skipped;
  });
}

std::string why_untested(const PhysicalDevice& known, const std::vector<Result>& results) {
  for (const Result& result : results) {
    if (result.device != known.index() || !result.reason) continue;
    const Occupancy use = occupancy_of(known.sensors);
    return *result.reason +
           (result.out_of_memory && use.state == UseState::busy ? "; " + use.reason : "");
  }
  return known.usable() ? "no test was started on it" : known.why_unusable();
}

/// "normal speed" only if all of it was judged, on every GPU.
std::optional<std::string> describe_speed(const Evidence& evidence,
                                          const std::vector<Check>& checks) {
  std::set<CheckState> states;
  std::set<std::string> left_out;
  int gpus = 0, judged = 0;
  for (const Check& check : checks) {
    if (check.name != name_of(CheckName::speed) || !check.device) continue;
    const SpeedVerdict& speed = evidence.speeds.at(*check.device);
    states.insert(check.state);
    left_out.insert(speed.left_out.begin(), speed.left_out.end());
    ++gpus;
    judged += speed.judged ? 1 : 0;
  }
  if (judged < gpus)
    return judged > 0 ? "the speed of some GPUs was not judged" : "speed was not judged";
  if (!left_out.empty())
    return "the speed of " + join(Strings(left_out.begin(), left_out.end()), " and ") +
           " was not judged";
  return states == std::set{CheckState::pass} ? std::optional("normal speed") : std::nullopt;
}

std::optional<std::string> describe_pairs(const std::vector<Check>& checks) {
  std::set<CheckState> states;
  for (const Check& check : checks) {
    if (check.name == name_of(CheckName::peers)) states.insert(check.state);
  }
  if (states.contains(CheckState::unknown)) return "not all copies between GPUs were verified";
  return states == std::set{CheckState::pass} ? std::optional("copies between all GPUs verified")
                                              : std::nullopt;
}

}  // namespace

Gaps find_gaps(const Snapshot& snapshot, const Scope& scope, const std::vector<Result>& results,
               const Policy& policy) {
  Gaps gaps;
  std::vector<Finding> idle;
  Finding by_mig{FindingId::device_skipped,
                 Severity::info,
                 std::nullopt,
                 "Some devices cannot be tested in this run, because of MIG",
                 {},
                 "Test each of them in a separate run:"};
  std::optional<std::string> first_reason;
  bool any_worked = false;
  for (const PhysicalDevice* known : scope.selected) {
    // The quick check is meant to run beside jobs, so a job that gets in its way is not a fault.
    const bool busy = policy.purpose == Purpose::check && policy.level == Level::quick &&
                      who_computes(known->sensors);
    const Severity severity = busy ? Severity::info : Severity::warning;
    Finding crowded{.id = FindingId::test_skipped,
                    .severity = severity,
                    .device = known->index(),
                    .summary = "Some tests did not fit in memory"};
    Finding obstructed{.id = FindingId::test_skipped,
                       .severity = Severity::warning,
                       .device = known->index(),
                       .summary = "Some tests could not be run"};
    for (const Result& result : results) {
      if (result.device != known->index()) continue;
      const std::string line = result.key + ": " + result.reason.value_or("");
      if (result.out_of_memory) crowded.evidence.push_back(line);
      if (result.details.contains("obstructed")) obstructed.evidence.push_back(line);
    }
    if (const Occupancy use = occupancy_of(known->sensors);
        use.state == UseState::busy && !crowded.evidence.empty())
      crowded.evidence.push_back(use.reason);
    const RefusedMemory refused = judge_refused_memory(snapshot, *known, results);
    if (refused.fault) {
      gaps.findings.push_back(*refused.fault);
      crowded.evidence.clear();
    }
    if (has_worked(*known, results, policy)) {
      any_worked = true;
      // A unit that a device lacks is no cause for concern, but a test that did not fit is.
      if (!crowded.evidence.empty()) gaps.findings.push_back(crowded);
      if (!obstructed.evidence.empty()) gaps.findings.push_back(obstructed);
      continue;
    }
    const std::string reason = why_untested(*known, results);
    if (!first_reason) first_reason = reason;
    if (refused.fault) continue;
    if (known->hidden_by == HiddenBy::mig) {
      by_mig.evidence.push_back(
          fmt::format("device {}, {}: {}", known->device.index, known->device.name, reason));
      *by_mig.fix += "\nCUDA_VISIBLE_DEVICES=" + shell_quote(known->device.uuid.value_or("UUID")) +
                     (policy.purpose == Purpose::stress ? " gpuinfo stress" : " gpuinfo check");
    } else if (known->visibility != Visibility::missing || policy.purpose == Purpose::measure) {
      Finding skipped{.id = FindingId::device_skipped,
                      .severity = severity,
                      .device = known->index(),
                      .summary = "Nothing was tested on this device",
                      .evidence = {reason}};
      if (refused.doubt)
        skipped.evidence.push_back("it is unknown whether the GPU is at fault, because " +
                                   *refused.doubt);
      // `doctor` is run beside jobs, so it only warns of a GPU that no job is known to have filled.
      if (policy.purpose != Purpose::diagnose || refused.doubt) idle.push_back(skipped);
    }
  }
  if (!by_mig.evidence.empty() && policy.level != Level::passive &&
      policy.purpose != Purpose::measure)
    gaps.findings.push_back(by_mig);
  if (!any_worked) {
    gaps.nothing_ran = policy.purpose == Purpose::diagnose
                           ? "no device could run a kernel"
                           : "no test ran" + (first_reason ? ", because " + *first_reason : "");
  } else if (!policy.results_by_driver) {
    gaps.findings.insert(gaps.findings.end(), idle.begin(), idle.end());
  }
  return gaps;
}

std::optional<std::string> why_no_gpu_was_tested(const Evidence& evidence, const Policy& policy) {
  const PhysicalDevice* first = nullptr;
  for (const PhysicalDevice* known : evidence.snapshot.all_devices()) {
    if (!known->device.is_gpu() || known->visibility == Visibility::partitioned ||
        known->hidden_by == HiddenBy::display)
      continue;
    const bool selected = std::ranges::count(evidence.scope.selected, known) > 0;
    if (selected && has_worked(*known, evidence.results, policy)) return std::nullopt;
    if (!first || selected) first = known;
  }
  const std::string opening = "no GPU was tested, because ";
  if (!first)
    return opening +
           (evidence.snapshot.system.gpus.empty() ? "none was found" : "no driver lists any");
  if (first->hidden_by == HiddenBy::variable && first->vendor == Vendor::nvidia)
    return opening + "CUDA_VISIBLE_DEVICES hides every GPU";
  if (first->usable() && !evidence.scope.judges(*first)) return opening + "none was selected";
  return opening + why_untested(*first, first->index() ? evidence.results : std::vector<Result>{});
}

std::string describe_pass(const Evidence& evidence, const std::vector<Check>& checks,
                          const Policy& policy) {
  size_t devices = 0, gpus = 0, untested = 0;
  for (const PhysicalDevice* known : evidence.scope.selected) {
    const bool worked = has_worked(*known, evidence.results, policy);
    devices += worked ? 1 : 0;
    gpus += worked && known->device.is_gpu() ? 1 : 0;
    untested += worked || policy.level == Level::passive ? 0 : 1;
  }
  const std::string subjects = count_of(devices, gpus == devices ? "GPU" : "device");
  const auto passed = std::ranges::count(evidence.results, Status::pass, &Result::status);
  Strings parts;
  if (const auto why = why_no_gpu_was_tested(evidence, policy)) parts.push_back(*why);
  parts.push_back(passed == 0 && policy.level == Level::passive
                      ? subjects + " checked without running tests"
                      : count_of(passed, "test") + " passed on " + subjects);
  if (untested > 0) parts.push_back(count_of(untested, "device") + " could not be tested");
  if (const std::string counters = describe_health(evidence.snapshot, checks, std::nullopt);
      !counters.empty())
    parts.push_back(counters);
  bool ignored = false;
  for (const Check& check : checks) {
    ignored |= check.state == CheckState::warn;
    if (check.name != name_of(CheckName::kernel_log)) continue;
    if (check.state == CheckState::pass) parts.emplace_back("no fault in the kernel log");
    if (check.state == CheckState::unknown) parts.emplace_back("could not read the kernel log");
  }
  if (const auto pairs = describe_pairs(checks)) parts.push_back(*pairs);
  if (const auto speed = describe_speed(evidence, checks)) parts.push_back(*speed);
  if (ignored) parts.insert(parts.begin() + 1, "some findings were ignored on request");
  return join(parts, "; ");
}

}  // namespace gpuinfo
