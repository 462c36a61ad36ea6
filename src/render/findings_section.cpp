#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/host_list.hpp"
#include "base/sort.hpp"
#include "render/sections.hpp"

namespace gpuinfo {
namespace {

/// Findings that say the same about several GPUs, or about several nodes.
using SharedFinding = std::vector<const Finding*>;

/// The summary, with `hosts` in place of the host name that it starts with, if any.
std::string summary_about(const Finding& finding, const std::string& hosts) {
  const bool named = finding.host && finding.summary.starts_with(*finding.host + " ");
  return named ? hosts + finding.summary.substr(finding.host->size()) : finding.summary;
}

std::vector<SharedFinding> group_findings(const Report& report, const View& view) {
  std::vector<SharedFinding> groups;
  std::map<std::tuple<std::string, std::string, Severity, std::optional<Action>>, size_t> places;
  for (const Finding& finding : report.findings) {
    if (view.quiet && finding.severity == Severity::info) continue;
    const bool apart =
        view.verbose ||
        (!finding.host && (finding.peer || (!finding.device && !finding.pci_address)));
    const size_t place =
        apart ? groups.size()
              : places
                    .try_emplace({finding.name(), summary_about(finding, ""), finding.severity,
                                  finding.host ? std::optional(finding.action) : std::nullopt},
                                 groups.size())
                    .first->second;
    (place == groups.size() ? groups.emplace_back() : groups[place]).push_back(&finding);
  }
  sort_by(
      groups,
      [](const SharedFinding& group) {
        return std::tuple(group.front()->severity, group.front()->id != FindingId::gpu_unusable,
                          group.front()->action);
      },
      std::greater());
  return groups;
}

Strings hosts_of(const SharedFinding& group) {
  std::set<std::string> hosts;
  for (const Finding* finding : group) {
    if (finding->host) hosts.insert(*finding->host);
  }
  return {hosts.begin(), hosts.end()};
}

/// Their ranges if those are short, or else how many they are.
std::string name_hosts(const Strings& hosts, const std::string& before_count = "") {
  const std::string ranges = host_ranges(hosts);
  return hosts.size() == 1 || ranges.size() <= 60 ? ranges
                                                  : before_count + count_of(hosts.size(), "node");
}

std::string place_of(const Finding& finding) {
  return finding.device ? std::to_string(*finding.device) : finding.pci_address.value_or("");
}

void draw_subjects(const Report& report, const SharedFinding& group, Page& page) {
  Strings places;
  for (const Finding* finding : group) places.push_back(place_of(*finding));
  const Finding& first = *group.front();
  if (group.size() > 1) return page.paragraph("Devices " + join(places, ", "), 2);
  const std::string address =
      first.pci_address && !report.find_device(first.device) ? " at " + *first.pci_address : "";
  if (first.device || first.pci_address)
    page.paragraph((first.device ? device_title(report, first.device) : "The GPU") + address, 2);
  if (first.peer) page.paragraph(device_title(report, first.peer), 2);
}

void draw_evidence(const SharedFinding& group, Page& page) {
  const auto has = [](const Finding* finding, const std::string& line) {
    return std::ranges::count(finding->evidence, line) > 0;
  };
  for (const Finding* finding : group) {
    for (const std::string& line : finding->evidence) {
      const bool shared =
          std::ranges::all_of(group, [&](const Finding* other) { return has(other, line); });
      if (shared && finding != group.front()) continue;
      page.paragraph(
          shared || !finding->device ? line : "device " + place_of(*finding) + ": " + line, 2, "-");
    }
  }
}

/// "node17, device 3 at 0000:3b:00.0".
std::string place_in_fleet(const Finding& finding) {
  return *finding.host + (finding.device ? fmt::format(", device {}", *finding.device) : "") +
         (finding.pci_address ? (finding.device ? " at " : ", ") + *finding.pci_address : "");
}

void draw_hosts(const SharedFinding& group, Page& page) {
  constexpr size_t kLongestRanges = 4000;
  Strings hosts = hosts_of(group);
  const size_t count = hosts.size();
  if (group.size() == 1) return page.paragraph("Node " + place_in_fleet(*group.front()), 2);
  while (hosts.size() > 1 && host_ranges(hosts).size() > kLongestRanges)
    hosts.resize(hosts.size() / 2);
  page.paragraph(hosts.size() < count
                     ? fmt::format("{} nodes, of which the first {} are:", count, hosts.size())
                     : count_of(count, "node") + ":",
                 2);
  page.verbatim(pastable_hosts(host_ranges(hosts)), 4);
}

/// What all have in common, and then every node's first line before any node's second.
void draw_evidence_of_hosts(const SharedFinding& group, Page& page) {
  constexpr size_t kMostLines = 8;
  std::map<std::string, size_t> counts;
  for (const Finding* finding : group) {
    for (const std::string& line : finding->evidence) ++counts[line];
  }
  std::multimap<size_t, std::string> lines;
  for (const Finding* finding : group) {
    for (size_t rank = 0; const std::string& line : finding->evidence) {
      if (counts[line] < group.size())
        lines.emplace(++rank, place_in_fleet(*finding) + ": " + line);
      if (counts[line] >= group.size() && finding == group.front()) lines.emplace(0, line);
    }
  }
  const size_t shown = page.view().verbose ? lines.size() : std::min(lines.size(), kMostLines);
  std::for_each_n(lines.begin(), shown,
                  [&page](const auto& line) { page.paragraph(line.second, 2, "-"); });
  if (shown < lines.size())
    page.paragraph(fmt::format("and {} of evidence, which -v shows",
                               count_of(lines.size() - shown, "more line")),
                   2, "-");
}

/// The first line of a fix is prose; the others are commands to copy.
void draw_fix(const SharedFinding& group, const std::string& label, Page& page) {
  Strings drawn;
  for (const Finding* finding : group) {
    const Strings lines = split(finding->fix.value_or(""), "\n");
    for (size_t i = 0; i < lines.size(); ++i) {
      if (finding != group.front() && std::ranges::count(drawn, lines[i]) > 0) continue;
      i == 0 ? page.paragraph(lines[i], 2, {label, Tone::bold}) : page.verbatim(lines[i], 4);
      drawn.push_back(lines[i]);
    }
  }
}

/// A command may name one GPU, so each fix is shown only for the nodes that have exactly that fix.
std::vector<SharedFinding> split_by_fix(const SharedFinding& group) {
  std::vector<SharedFinding> parts;
  std::map<std::optional<std::string>, size_t> places;
  for (const Finding* finding : group) {
    const size_t place = places.try_emplace(finding->fix, parts.size()).first->second;
    (place == parts.size() ? parts.emplace_back() : parts[place]).push_back(finding);
  }
  return parts;
}

void draw_fixes_of_hosts(const SharedFinding& group, Page& page) {
  constexpr size_t kMostFixes = 4;
  const std::vector<SharedFinding> parts = split_by_fix(group);
  for (size_t i = 0; i < std::min(parts.size(), kMostFixes); ++i)
    draw_fix({parts[i].front()},
             parts.size() == 1 ? "Fix:" : "Fix on " + name_hosts(hosts_of(parts[i])) + ":", page);
  if (parts.size() > kMostFixes)
    page.paragraph("The other nodes have fixes of their own, which -v shows.", 2);
}

void draw_group(const Report& report, const SharedFinding& group, Page& page) {
  const Finding& first = *group.front();
  const Tone tone = first.severity == Severity::error     ? Tone::bad
                    : first.severity == Severity::warning ? Tone::warning
                                                          : Tone::dim;
  page.entry(fmt::format("{} [{}]",
                         first.host ? summary_about(first, name_hosts(hosts_of(group), "Each of "))
                                    : first.summary,
                         first.name()),
             {name_of(first.severity) + ":", tone});
  first.host ? draw_hosts(group, page) : draw_subjects(report, group, page);
  first.host ? draw_evidence_of_hosts(group, page) : draw_evidence(group, page);
  first.host ? draw_fixes_of_hosts(group, page) : draw_fix(group, "Fix:", page);
}

void draw_left_out(const SharedFinding& findings, Page& page) {
  std::map<std::string, size_t> counts;
  for (const Finding* finding : findings) ++counts[finding->name()];
  Strings kinds;
  for (const auto& [name, count] : counts) kinds.push_back(fmt::format("{} {}", count, name));
  page.gap();
  page.paragraph(
      fmt::format("Left out here: {} on {} ({}). To see them all, use -v or the JSON report.",
                  count_of(findings.size(), "more finding"),
                  count_of(hosts_of(findings).size(), "node"), join(kinds, ", ")));
}

/// "Device 3", "Devices 0, 1" or "node[01-04]".
std::string name_subjects(const SharedFinding& group) {
  if (group.front()->host) return name_hosts(hosts_of(group));
  Strings places;
  for (const Finding* finding : group) {
    places.push_back(place_of(*finding));
    if (finding->peer) places.push_back(std::to_string(*finding->peer));
  }
  if (places.front().empty()) return "To do";
  return (places.size() > 1 ? "Devices " : "Device ") + join(places, ", ");
}

std::string action_in_words(Action action) {
  return std::array{"See its finding below.", "Fix the software.", "Restart the application.",
                    "Reset the GPU.",         "Reboot.",           "Inspect the hardware.",
                    "Have the GPU replaced."}
      .at(static_cast<size_t>(action));
}

}  // namespace

void draw_findings(const Report& report, Page& page) {
  constexpr size_t kMostOfFleet = 100;
  SharedFinding left_out;
  size_t of_fleet = 0;
  for (const SharedFinding& group : group_findings(report, page.view())) {
    if (group.front()->host && ++of_fleet > kMostOfFleet && !page.view().verbose) {
      left_out.insert(left_out.end(), group.begin(), group.end());
    } else {
      draw_group(report, group, page);
    }
  }
  if (!left_out.empty()) draw_left_out(left_out, page);
}

void draw_next_steps(const Report& report, Page& page) {
  constexpr size_t kMostSteps = 3;
  const std::vector<SharedFinding> groups = group_findings(report, {.quiet = true});
  bool has_more = groups.size() > kMostSteps;
  for (size_t i = 0; i < std::min(groups.size(), kMostSteps); ++i) {
    const Finding& first = *groups[i].front();
    const SharedFinding step = first.host ? split_by_fix(groups[i]).front() : groups[i];
    has_more |= step.size() < groups[i].size();
    const std::string label = fmt::format("{} ({}):", name_subjects(step), first.name());
    first.fix ? draw_fix(step, label, page)
              : page.paragraph(action_in_words(first.action), 2, {label, Tone::bold});
  }
  if (has_more) page.paragraph({"See Findings below for the rest.", Tone::dim}, 2);
  if (report.verdict() == Verdict::pass) page.paragraph("No action is needed.", 2);
  if (report.verdict() != Verdict::untested || !groups.empty()) return;
  for (const Note& note : report.notes) {
    if (!note.device) page.paragraph(note.text, 2);
  }
}

}  // namespace gpuinfo
