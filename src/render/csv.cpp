#include "render/formats.hpp"

#include <algorithm>

namespace gpuinfo {
namespace {

std::string csv_cell(const Json& value) {
  if (value.is_null()) return "";
  if (value.is_number() || value.is_boolean()) return dump(value);
  std::string text = printable(value.is_string() ? value.get<std::string>() : dump(value));
  // A spreadsheet would run text that starts like a formula.
  if (const auto start = trim(text); !start.empty() && contains("=+-@", start.substr(0, 1)))
    text.insert(0, "'");
  return text.find_first_of(",;\"") == std::string::npos
             ? text
             : '"' + replace_all(text, "\"", "\"\"") + '"';
}

/// Only a fleet's report has them, so other reports keep their columns.
void add_findings_of_hosts(const Report& report, std::vector<Record>& records) {
  const auto has_host = [](const Finding& finding) { return finding.host.has_value(); };
  if (std::ranges::none_of(report.findings, has_host)) return;
  const size_t columns = records.front().size();
  for (Record& record : records) record.emplace_back();
  records.front().back() = "host";
  for (const Finding& finding : report.findings) {
    if (!finding.host) continue;
    Record& record = records.emplace_back(
        Record{finding.device, nullptr, finding.name(), finding.severity, finding.summary});
    record.resize(columns);
    record.emplace_back(finding.host);
  }
}

}  // namespace

std::vector<Record> result_records(const Report& report, const View& /*view*/) {
  std::vector<Record> records = {{"device", "api", "key", "status", "reason", "metric", "value"}};
  // Reports without pairs keep the columns that scripts have always had.
  const bool has_peers = std::ranges::any_of(
      report.results, [](const Result& result) { return result.peer.has_value(); });
  if (has_peers) records.front().emplace_back("peer");
  for (const Result& result : report.results) {
    const Json none = {{"", nullptr}};
    for (const auto& [name, value] : (result.metrics.empty() ? none : result.metrics).items()) {
      records.push_back(
          {result.device, result.api, result.key, result.status, result.reason, name, value});
      if (has_peers) records.back().emplace_back(result.peer);
    }
  }
  add_findings_of_hosts(report, records);
  return records;
}

std::string render_csv(const std::vector<Record>& records, const View& view) {
  std::string text;
  for (size_t i = view.header ? 0 : 1; i < records.size(); ++i) {
    Strings cells;
    for (const Json& value : records[i]) cells.push_back(csv_cell(value));
    text += join(cells, ",") + "\n";
  }
  return text;
}

}  // namespace gpuinfo
