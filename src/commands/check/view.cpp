#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/sort.hpp"
#include "commands/views.hpp"
#include "render/sections.hpp"

namespace gpuinfo {
namespace {

Cell state_cell(CheckState state) {
  if (state <= CheckState::fail)
    return status_cell(state == CheckState::pass   ? Status::pass
                       : state == CheckState::warn ? Status::warn
                                                   : Status::fail);
  return {state == CheckState::unknown ? "unknown" : "-", Tone::dim};
}

const Check* find_check(const Report& report, CheckName name, int device) {
  const auto found = std::ranges::find_if(report.checks, [&](const Check& check) {
    return check.device == device && check.name == name_of(name);
  });
  return found == report.checks.end() ? nullptr : &*found;
}

/// The worst that is known of one GPU, and the ids of its findings.
template <typename Concerns>
std::pair<Status, std::string> faults_of(const Report& report, const Concerns& concerns) {
  Status worst = Status::pass;
  std::set<std::string> ids;
  for (const Finding& finding : report.findings) {
    if (finding.severity == Severity::info || !concerns(finding)) continue;
    worst = std::max(worst, finding.severity == Severity::error ? Status::fail : Status::warn);
    ids.insert(finding.name());
  }
  return {worst, join({ids.begin(), ids.end()}, ", ")};
}

Row device_row(const Report& report, const Device& device) {
  auto [status, remark] = faults_of(report, [&device](const Finding& finding) {
    return finding.device && is_about(finding, device);
  });
  const Check* tests = find_check(report, CheckName::tests, device.index);
  const Check* ecc = find_check(report, CheckName::ecc, device.parent.value_or(device.index));
  if (tests && tests->state == CheckState::fail) status = Status::fail;
  if (const Check* peers = find_check(report, CheckName::peers, device.index);
      peers && peers->state == CheckState::fail) {
    status = Status::fail;
    if (remark.empty()) remark = peers->detail;
  }
  if (tests && tests->state == CheckState::unknown && status == Status::pass)
    status = Status::skipped;
  for (const Result& result : report.results) {
    if (result.key != "check.passive" || result.device != device.index ||
        result.status != Status::skipped || status != Status::pass)
      continue;
    status = Status::skipped;
    remark = result.reason.value_or("");
  }
  if (remark.empty() && tests && tests->state != CheckState::not_applicable) remark = tests->detail;
  if (status == Status::pass && ecc && ecc->state == CheckState::unknown)
    remark += (remark.empty() ? "" : "; ") + std::string("ECC unknown");
  return {std::to_string(device.index),
          device.name,
          device.pci_address.value_or(""),
          device.temperature_celsius ? fmt::format("{:.0f} °C", *device.temperature_celsius) : "",
          status_cell(status),
          remark};
}

std::vector<Row> gpu_rows(const Report& report) {
  std::vector<Row> rows;
  for (const Device& device : report.devices) rows.push_back(device_row(report, device));
  std::set<std::string> unlisted;
  for (const Finding& finding : report.findings) {
    if (finding.severity != Severity::info && !finding.device && finding.pci_address)
      unlisted.insert(*finding.pci_address);
  }
  for (const std::string& address : unlisted) {
    const auto [status, ids] = faults_of(report, [&address](const Finding& finding) {
      return !finding.device && finding.pci_address == address;
    });
    rows.push_back({"-", "(no API lists it)", address, "", status_cell(status), ids});
  }
  return rows;
}

void draw_check_list(const std::vector<Check>& checks, bool with_devices, Page& page) {
  std::vector<Row> rows;
  for (const Check& check : checks)
    rows.push_back({state_cell(check.state), check.name,
                    check.device && with_devices ? std::to_string(*check.device) : "",
                    check.detail});
  page.gap();
  page.table({{"State"}, {"Check"}, {"Device", Column::Fit::right}, {"", Column::Fit::wrap}}, rows);
}

/// A row for each check, and a column for each device.
void draw_check_matrix(const Report& report, const std::vector<Check>& checks, Page& page) {
  std::vector<Column> columns = {{"Device"}};
  for (const Device& device : report.devices) columns.push_back({std::to_string(device.index)});
  std::vector<Row> rows;
  for (const Check& check : checks) {
    const Device* device = check.device ? report.find_device(check.device) : nullptr;
    if (!device) continue;
    const auto found =
        std::ranges::find(rows, check.name, [](const Row& row) { return row.front().text; });
    Row& row = found == rows.end() ? rows.emplace_back(columns.size()) : *found;
    row.front() = check.name;
    row.at(1 + (device - report.devices.data())) =
        check.state == CheckState::pass      ? Cell("✓", Tone::good)
        : check.state == CheckState::unknown ? Cell("?", Tone::dim)
                                             : state_cell(check.state);
  }
  page.matrix(columns, rows);
}

/// With several devices, only the checks that did not pass are described, and each text only once.
void draw_checks_of_document(const Report& report, Page& page) {
  std::vector<Check> checks = report.checks;
  std::erase_if(checks,
                [](const Check& check) { return check.state == CheckState::not_applicable; });
  if (report.devices.size() <= 1) return draw_check_list(checks, /*with_devices=*/false, page);
  draw_check_matrix(report, checks, page);
  sort_by(checks, [](const Check& check) {
    return std::pair(check.state != CheckState::fail, check.state != CheckState::warn);
  });
  std::vector<Row> rows;
  for (const Check& check : checks) {
    if (check.device && check.state == CheckState::pass) continue;
    const Row row = {state_cell(check.state), check.name,
                     check.device ? std::to_string(*check.device) : "", check.detail};
    const auto same = std::ranges::find_if(rows, [&row](const Row& other) {
      return other[0].text == row[0].text && other[1].text == row[1].text &&
             other[3].text == row[3].text;
    });
    if (same == rows.end()) {
      rows.push_back(row);
    } else {
      (*same)[2].text += ", " + row[2].text;
    }
  }
  page.table({{"State"}, {"Check"}, {"Device"}, {"", Column::Fit::wrap}}, rows);
}

void draw_check(const Report& report, Page& page) {
  using enum Column::Fit;
  const std::vector<Row> gpus = gpu_rows(report);
  if (gpus.size() > 1)
    page.table(
        {{"#", right}, {"Name", wrap}, {"PCI address"}, {"Temp", right}, {"Result"}, {"", wrap}},
        gpus);
  if (page.view().document) {
    page.section("Checks");
    draw_checks_of_document(report, page);
    page.section("Results");
    return draw_results(report, page);
  }
  if (gpus.size() <= 1 || page.view().verbose) draw_results(report, page);
  if (page.view().verbose && !report.checks.empty())
    draw_check_list(report.checks, /*with_devices=*/true, page);
}

}  // namespace

CommandView check_view() { return {.draw = draw_check, .title = "Devices"}; }

}  // namespace gpuinfo
