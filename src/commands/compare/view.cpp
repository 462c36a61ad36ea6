#include <fmt/format.h>

#include <algorithm>

#include "base/host_list.hpp"
#include "commands/views.hpp"
#include "render/sections.hpp"

namespace gpuinfo {
namespace {

/// A saved report may have been edited, so nothing is assumed of its details.
std::string detail_text(const Json& details, const char* name) {
  const auto found = details.find(name);
  return found == details.end() ? "" : readable_value("", *found);
}

void draw_action(const Json& entry, Page& page) {
  const std::string severity = detail_text(entry, "severity"), nodes = detail_text(entry, "nodes"),
                    unnamed = detail_text(entry, "unnamed"), hosts = detail_text(entry, "hosts");
  Strings amounts;
  if (!hosts.empty()) amounts.push_back(nodes + (nodes == "1" ? " node" : " nodes"));
  if (unnamed != "0")
    amounts.push_back(unnamed + (unnamed == "1" ? " report" : " reports") + " from no known node");
  const Cell label = severity == "info" ? Cell()
                                        : Cell(detail_text(entry, "action") + ":",
                                               severity == "error" ? Tone::bad : Tone::warning);
  page.paragraph(detail_text(entry, "cause") + ", " + join(amounts, " and "), 2, label);
  if (!hosts.empty()) page.verbatim(pastable_hosts(hosts), 4);
}

void draw_fleet_totals(const Json& details, Page& page) {
  page.paragraph({detail_text(details, "counts") + ".", Tone::bold});
  std::string section;
  for (const Json& entry : details["actions"]) {
    const bool harmless = detail_text(entry, "severity") == "info";
    if (harmless && page.view().quiet) continue;
    const std::string title = harmless ? "Unusual, but not a fault in itself" : "Nodes to act on";
    if (std::exchange(section, title) != title) page.heading(title);
    draw_action(entry, page);
  }
}

void draw_comparison(const Report& report, Page& page) {
  const auto totals = std::ranges::find(report.results, "compare", &Result::key);
  if (totals == report.results.end() || !totals->details.contains("actions"))
    return draw_results(report, page);
  draw_fleet_totals(totals->details, page);
  if (report.results.size() > 1) page.heading("Speed of identical devices");
  draw_results(report, page);
}

}  // namespace

CommandView compare_view() { return {draw_comparison}; }

}  // namespace gpuinfo
