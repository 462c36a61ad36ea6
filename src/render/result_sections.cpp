#include <fmt/format.h>

#include <algorithm>

#include "render/pair_sections.hpp"
#include "render/sections.hpp"
#include "report/peer_tests.hpp"
#include "report/test_descriptors.hpp"

namespace gpuinfo {
namespace {

std::string row_label(const Result& result, const TestFamily& family) {
  if (result.key == "median" && result.parameters.contains("size")) {
    return fmt::format("{} {}, window {}", result.parameters.value("size", ""),
                       result.parameters.value("type", ""), result.parameters.value("window", 0));
  }
  if (result.test == "overlap" && result.parameters.contains("queues")) {
    return fmt::format("{}, {}{}", result.parameters.value("host_memory", ""),
                       count_of(result.parameters.value("queues", 0), "queue"),
                       has_variant(result, "image") ? ", images" : "");
  }
  const size_t dot = result.key.find('.');
  const bool named = dot != std::string::npos && result.key.substr(0, dot) == family.name;
  return (named ? result.key.substr(dot + 1) : result.key) + to_peer(result.peer);
}

std::string metric_cell(const Result& result, const MetricColumn& column) {
  const Strings names = split(column.metrics, " ");
  const auto first = std::ranges::find_if(
      names, [&](const std::string& one) { return result.metric(one).has_value(); });
  if (first == names.end()) return "";
  const std::string& name = *first;
  const std::string text = format_metric(result.test, name, result.metric(name).value_or(0));
  if (name == "multiprocessors_covered")
    return text + "/" + readable_value("", result.metrics.value("multiprocessors", Json())) +
           " SMs";
  return name == "cycle_seconds" ? text + " each" : text;
}

/// For a document: what the hardware allows, and a bar for the share of it that was reached.
Row peak_cells(const Result& result) {
  for (const std::string rate : {"bytes_per_second", "operations_per_second"}) {
    const std::string name = "peak_" + rate;
    const Json peak = result.metrics.value(name, result.details.value(name, Json()));
    if (!peak.is_number() || peak <= 0 || !result.metric(rate)) continue;
    const double share = *result.metric(rate) / peak.get<double>();
    Row cells = {{format_metric(result.test, name, peak), Tone::dim},
                 format_quantity(MetricUnit::ratio, share)};
    cells.back().share = share;
    return cells;
  }
  return {"", ""};
}

/// A test of a later release has no columns, so its numbers stand here.
std::string remark_cell(const Result& result) {
  Strings parts = {result.details.value("remark", "")};
  if (describe_test(result).test.empty()) {
    for (const auto& item : result.metrics.items()) {
      if (const auto value = result.metric(item.key()))
        parts.push_back(item.key() + " " + format_metric("", item.key(), *value));
    }
  }
  std::erase(parts, "");
  return join(parts, ", ");
}

/// Below a table: why rows were skipped, how approximate results were checked, and each way's rate.
void draw_reasons(const TestFamily& family, const std::vector<const Result*>& results, Page& page) {
  std::vector<std::pair<std::string, Strings>> reasons;
  const auto add = [&reasons](const std::string& reason, const std::string& label) {
    const auto same = std::ranges::find(reasons, reason, [](const auto& one) { return one.first; });
    (same == reasons.end() ? reasons.emplace_back(reason, Strings{}) : *same)
        .second.push_back(label);
  };
  for (const Result* result : results) {
    const std::string label = row_label(*result, family);
    if (result->reason && result->status != Status::fail) add(*result->reason, label);
    if (page.view().document && has_variant(*result, "pageable") && result->metric("of_peak_ratio"))
      add("the driver copies through a buffer of its own, so a rate far below the link's is normal",
          label);
    const std::string reference = result->details.value("reference", "");
    if (reference == "vote")
      add("no exact answer exists, so the multiprocessors are compared with each other", label);
    if (reference == "bounds and vote")
      add("results are approximate, so they must be within the documented error and the same on "
          "every multiprocessor",
          label);
    const auto up = result->metric("host_to_device_bytes_per_second"),
               down = result->metric("device_to_host_bytes_per_second");
    if (up && down)
      add(fmt::format("{} up and {} down, each while the other direction is busy",
                      format_quantity(MetricUnit::bytes_per_second, *up),
                      format_quantity(MetricUnit::bytes_per_second, *down)),
          label);
    const Json skipped = result->details.value("skipped_classes", Json::object());
    for (const auto& item : skipped.items()) {
      if (page.view().verbose) add(readable_value("", item.value()), item.key() + " in " + label);
    }
  }
  for (const auto& [reason, labels] : reasons)
    page.paragraph({join(labels, ", ") + ": " + reason, Tone::dim}, 2);
}

void draw_result_table(const TestFamily& family, const std::vector<const Result*>& results,
                       Page& page) {
  constexpr size_t kRoomyWidth = 100;
  std::vector<MetricColumn> figures;
  std::ranges::copy_if(
      family.columns, std::back_inserter(figures), [&](const MetricColumn& column) {
        return !column.title.empty() && (!column.needs_room || page.view().width >= kRoomyWidth) &&
               !(page.view().document && column.metrics == "of_peak_ratio");
      });
  std::vector<Column> columns = {{std::string(family.title), Column::Fit::wrap}};
  for (const MetricColumn& column : figures)
    columns.push_back({std::string(column.title), Column::Fit::right});
  const auto after_rate =
      std::ranges::find(figures, "Rate", &MetricColumn::title) - figures.begin() + 2;
  const bool with_peaks = page.view().document && after_rate <= std::ssize(columns);
  if (with_peaks)
    columns.insert(columns.begin() + after_rate,
                   {{"Hardware's peak", Column::Fit::right}, {"Of peak", Column::Fit::right}});
  columns.insert(columns.end(), {{""}, {"", Column::Fit::wrap}});
  std::vector<Row> rows;
  for (const Result* result : results) {
    Row& row = rows.emplace_back(Row{row_label(*result, family)});
    for (const MetricColumn& column : figures) row.emplace_back(metric_cell(*result, column));
    if (with_peaks)
      std::ranges::copy(peak_cells(*result), std::inserter(row, row.begin() + after_rate));
    row.insert(row.end(), {status_cell(result->status), remark_cell(*result)});
  }
  page.gap();
  page.table(columns, rows, 2);
  draw_reasons(family, results, page);
}

bool is_one_of_many_healthy(const Report& report, const std::vector<const Result*>& results) {
  const auto faulty = [](const Result* result) {
    return result->status == Status::fail || result->status == Status::warn;
  };
  const auto about_it = [&results](const Finding& finding) {
    return finding.severity != Severity::info && finding.device == results.back()->device;
  };
  return report.devices.size() > 2 && results.back()->device != report.devices.front().index &&
         std::ranges::none_of(results, faulty) && std::ranges::none_of(report.findings, about_it);
}

/// Whether every test was skipped for the reason that the verdict gives.
bool verdict_says_it_all(const Report& report) {
  const auto in_verdict = [summary = report.summary()](const Result& result) {
    return result.status == Status::skipped && result.reason && contains(summary, *result.reason);
  };
  return report.verdict() == Verdict::untested && std::ranges::all_of(report.results, in_verdict) &&
         std::ranges::none_of(report.notes,
                              [](const Note& note) { return note.device.has_value(); });
}

}  // namespace

void for_each_subject(const Report& report, Page& page,
                      const std::function<void(std::vector<const Result*>)>& draw) {
  for (auto first = report.results.begin(); first != report.results.end();) {
    std::vector<const Result*> results = {&*first++};
    // What is about a device as a whole goes with its first API.
    while (first != report.results.end() && first->device == results.back()->device &&
           (first->api == results.back()->api ||
            (!results.back()->api && describe_test(*results.back()).whole_device)))
      results.push_back(&*first++);
    const Result& head = *results.back();
    if (head.device)
      page.heading(device_title(report, head.device, head.api),
                   is_one_of_many_healthy(report, results));
    draw(results);
    for (const Note& note : report.notes) {
      if (!note.device || note.device != head.device || (note.api && note.api != head.api) ||
          page.view().quiet)
        continue;
      page.gap();
      page.paragraph(note.text, 2);
    }
  }
}

void draw_results(const Report& report, Page& page,
                  void (*below_table)(const std::vector<const Result*>&, Page&)) {
  if (!page.view().verbose && !page.view().document && verdict_says_it_all(report)) return;
  if (page.view().document) draw_stress_series(report, page);
  Report alone = report;
  std::erase_if(alone.results, is_of_pair);
  for_each_subject(alone, page, [&](const std::vector<const Result*>& results) {
    for (const TestFamily* family : test_families()) {
      std::vector<const Result*> members;
      std::ranges::copy_if(results, std::back_inserter(members), [&](const Result* result) {
        const TestDescriptor& test = describe_test(*result);
        return test.family == family && !test.hidden;
      });
      if (members.empty()) continue;
      draw_result_table(*family, members, page);
      if (below_table) below_table(members, page);
    }
  });
  draw_pair_results(report, page);
}

}  // namespace gpuinfo
