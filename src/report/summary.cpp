#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/units.hpp"
#include "report/report.hpp"

namespace gpuinfo {
namespace {

std::string on_device(std::optional<int> device, std::optional<int> peer) {
  if (device && peer) return fmt::format(" on devices {} and {}", *device, *peer);
  return device ? fmt::format(" on device {}", *device) : "";
}

/// The finding or, where none is that severe, the first result that gives the verdict.
std::string leading_cause(const Report& report, Severity severity, Status status) {
  const auto count = std::ranges::count(report.findings, severity, &Finding::severity);
  if (count > 0) {
    const Finding& first = *report.leading_finding();
    const bool names_host = first.host && !first.summary.starts_with(*first.host + " ");
    const std::string place = first.host ? (names_host ? " on " + *first.host : "")
                              : first.device || !first.pci_address
                                  ? on_device(first.device, first.peer)
                                  : " at " + *first.pci_address;
    return fmt::format("{}{}{}: {}", first.name(), place,
                       count > 1 ? fmt::format(" (1 of {})", count) : "", first.summary);
  }
  const Result& first = *std::ranges::find(report.results, status, &Result::status);
  return fmt::format("{}{}: {}", first.key, on_device(first.device, first.peer),
                     first.reason.value_or(name_of(status)));
}

/// These findings follow from a cause, which should lead the summary instead.
bool is_symptom(const Finding& finding) {
  return finding.id == FindingId::gpu_unusable || finding.id == FindingId::expectation_failed ||
         (finding.id == FindingId::health_unreadable && finding.action == Action::fix_software);
}

std::string count_passes(const Report& report) {
  std::set<int> devices;
  uint64_t passed = 0;
  for (const Result& result : report.results) {
    if (result.status != Status::pass) continue;
    ++passed;
    if (result.device) devices.insert(*result.device);
  }
  if (passed == 0) return count_of(report.devices.size(), "device") + " found";
  const auto skipped = std::ranges::count(report.results, Status::skipped, &Result::status);
  return fmt::format("{} passed{}{} in {}", count_of(passed, "test"),
                     devices.empty() ? "" : " on " + count_of(devices.size(), "device"),
                     skipped > 0 ? fmt::format(", {} skipped,", skipped) : "",
                     format_seconds(report.duration_seconds));
}

}  // namespace

const Finding* Report::leading_finding() const {
  const auto first = std::ranges::max_element(findings, {}, [](const Finding& finding) {
    return std::tuple(finding.severity, !is_symptom(finding), finding.action);
  });
  return first == findings.end() || first->severity == Severity::info ? nullptr : &*first;
}

Action Report::action() const {
  Action most_serious = Action::none;
  for (const Finding& finding : findings) {
    if (finding.severity != Severity::info) most_serious = std::max(most_serious, finding.action);
  }
  return most_serious;
}

std::string Report::summary() const {
  // Not all that went into a saved summary is in the other fields.
  if (const auto& text = saved.summary; text && saved.status == name_of(verdict()))
    return text->substr(0, text->size() - (text->ends_with('.') ? 1 : 0));
  const Finding* leading = leading_finding();
  switch (verdict()) {
    case Verdict::fail:
      // One node's fault says nothing of the rest of its fleet.
      return leading_cause(*this, Severity::error, Status::fail) +
             (caveat && leading && leading->host ? "; " + *caveat : "");
    case Verdict::warn:
      return leading_cause(*this, Severity::warning, Status::warn) + (caveat ? "; " + *caveat : "");
    case Verdict::untested: return *untested_reason;
    case Verdict::pass: break;
  }
  return coverage ? *coverage : count_passes(*this);
}

}  // namespace gpuinfo
