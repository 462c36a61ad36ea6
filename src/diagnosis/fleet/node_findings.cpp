#include "diagnosis/fleet/node_findings.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace gpuinfo {
namespace {

using SameCause = std::vector<const Finding*>;

std::vector<SameCause> findings_by_cause(const std::vector<Finding>& findings) {
  std::vector<SameCause> groups;
  for (const Finding& finding : findings) {
    if (finding.severity == Severity::info) continue;
    const auto same = std::ranges::find_if(groups, [&finding](const SameCause& group) {
      const Finding& first = *group.front();
      return first.id == finding.id && first.unknown_name == finding.unknown_name &&
             first.severity == finding.severity && first.action == finding.action;
    });
    (same == groups.end() ? groups.emplace_back() : *same).push_back(&finding);
  }
  return groups;
}

/// The first fix's sentence, and the commands of all fixes, each once. The same command for another
/// GPU goes right after the first GPU's, so that the steps keep their order.
std::optional<std::string> merged_fix(const SameCause& group) {
  std::vector<Strings> steps;
  for (const Finding* finding : group) {
    const Strings lines = split(finding->fix.value_or(""), "\n");
    if (!steps.empty() && !lines.empty() && lines.size() != steps.size() && steps.size() > 1) {
      std::ranges::copy_if(
          lines.begin() + 1, lines.end(), std::back_inserter(steps.back()),
          [&](const std::string& line) { return std::ranges::count(steps.back(), line) == 0; });
      continue;
    }
    steps.resize(std::max(steps.size(), lines.size()));
    for (size_t i = 0; i < lines.size(); ++i) {
      if (steps[i].empty() || (i > 0 && std::ranges::count(steps[i], lines[i]) == 0))
        steps[i].push_back(lines[i]);
    }
  }
  Strings lines;
  for (const Strings& step : steps) lines.push_back(join(step, "\n"));
  return lines.empty() ? std::nullopt : std::optional(join(lines, "\n"));
}

NodeFinding pass_on(const Report& report, const SameCause& group) {
  const Finding& first = *group.front();
  const bool failed = first.severity == Severity::error;
  const std::string host = report.host.node_name();
  Finding finding{
      .id = failed ? FindingId::node_failed : FindingId::node_warning,
      .summary = fmt::format("{} {} {}: {}", host, failed ? "failed with" : "warned about",
                             first.name(), first.summary),
      .fix = merged_fix(group),
      .action = first.action,
      .host = host};
  if (first.id == finding.id)
    finding.summary = host + (failed ? " failed: " : " has a warning: ") + first.summary;
  Strings places;
  for (const Finding* own : group) {
    const Device* device = own->device ? report.find_device(own->device) : nullptr;
    const std::string place = device ? device_place(*device) : own->pci_address.value_or("");
    if (!place.empty() && std::ranges::count(places, place) == 0) places.push_back(place);
    if (own == &first) finding.pci_address = device ? device->pci_address : own->pci_address;
    const auto add = [&](const std::string& line) {
      finding.evidence.push_back(own == &first || place.empty() ? line : place + ": " + line);
    };
    if (own->summary != first.summary) add(own->summary);
    for (const std::string& line : own->evidence) {
      if (own == &first || std::ranges::count(first.evidence, line) == 0) add(line);
    }
  }
  if (places.size() > 1) finding.pci_address.reset();
  if (!places.empty() && !finding.pci_address)
    finding.evidence.insert(finding.evidence.begin(), "on " + join(places, ", "));
  limit_evidence(finding.evidence);
  return {finding, first.name(), failed ? NodeState::failed : NodeState::warned};
}

/// A test can fail or warn without a finding of that severity.
std::vector<Finding> findings_of_results(const Report& report) {
  std::vector<Finding> findings;
  const Finding* leading = report.leading_finding();
  for (const Result& result : report.results) {
    const Severity severity = result.status == Status::fail   ? Severity::error
                              : result.status == Status::warn ? Severity::warning
                                                              : Severity::info;
    if (severity > (leading ? leading->severity : Severity::info))
      findings.push_back({.severity = severity,
                          .device = result.device,
                          .summary = result.reason.value_or("its report gives no reason"),
                          .unknown_name = result.key});
  }
  return findings;
}

}  // namespace

std::string device_place(const Device& device) {
  return device.pci_address.value_or(fmt::format("device {}", device.index));
}

void limit_evidence(Strings& lines) {
  constexpr size_t kMostLines = 5;
  if (lines.size() <= kMostLines + 1) return;
  const size_t more = lines.size() - kMostLines;
  lines.resize(kMostLines);
  lines.push_back(fmt::format("and {} more", more));
  lines.shrink_to_fit();
}

NodeFinding untested_node(const std::string& host, const std::string& reason) {
  return {{.id = FindingId::node_failed,
           .summary = host + " tested nothing",
           .evidence = {reason},
           .fix = "On that node, find out why the check does not run:\ngpuinfo check",
           .host = host},
          "untested",
          NodeState::untested};
}

std::vector<NodeFinding> node_findings(const Report& report) {
  std::vector<NodeFinding> findings;
  const std::vector<Finding> of_results = findings_of_results(report);
  for (const auto* own : {&report.findings, &of_results}) {
    for (const SameCause& group : findings_by_cause(*own))
      findings.push_back(pass_on(report, group));
  }
  if (report.verdict() == Verdict::untested)
    findings.push_back(untested_node(report.host.node_name(), *report.untested_reason));
  return findings;
}

}  // namespace gpuinfo
