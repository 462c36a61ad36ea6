#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "commands/views.hpp"
#include "render/sections.hpp"

namespace gpuinfo {
namespace {

using Figures = std::vector<std::pair<std::string, Cell>>;

void add_figure(Figures& facts, const Result& result, const std::string& label,
                const std::string& name) {
  if (!result.metric(name)) return;
  const std::string limit = result.metric("device_" + name)
                                ? " of " + readable_value(name, result.metrics["device_" + name])
                                : "";
  facts.emplace_back("  " + label, readable_value(name, result.metrics[name]) + limit);
}

std::string exact_bytes(const Json& number) {
  return number.is_null() ? "unknown" : dump(number) + " B";
}

void add_layout(Figures& facts, const Result& result) {
  if (!result.metric("size_bytes")) return;
  for (const auto& [label, metric] : {std::pair{"  Size", "size_bytes"},
                                      {"  Alignment", "alignment_bytes"},
                                      {"  Padding", "padding_bytes"}})
    facts.emplace_back(label, exact_bytes(result.metrics.value(metric, Json())));
  for (const Json& member : result.details.value("members", Json::array())) {
    const Json& gap = member.at("padding_before_bytes");
    facts.emplace_back("  ." + member.value("name", ""),
                       fmt::format("{} at {}{}", exact_bytes(member.at("size_bytes")),
                                   dump(member.at("offset_bytes")),
                                   gap.is_null() ? ", after unknown bytes"
                                   : gap > 0     ? ", after " + exact_bytes(gap) + " of padding"
                                                 : ""));
  }
  if (!result.details.value("all_members_known", true))
    facts.emplace_back("  Other members", Cell("unknown", Tone::warning));
}

void add_outputs(Figures& facts, const Result& result) {
  for (const Json& buffer : result.details.value("buffers", Json::array())) {
    const Strings values = buffer.value("first_values", Strings{});
    facts.emplace_back("  Buffer " + buffer.value("name", ""),
                       !buffer.value("changed", false) ? "unchanged"
                       : values.empty()                ? "changed"
                                                       : "starts with " + join(values, ", "));
  }
  if (result.details.contains("same_outputs"))
    facts.emplace_back("  Outputs",
                       (result.details["same_outputs"] == true ? "same as on " : "differ from ") +
                           result.details.value("compared_with", ""));
}

Figures facts_of(const Result& result) {
  const std::string name = result.parameters.value("name", "");
  Figures facts = {{result.test == "kernel.build"    ? "Build"
                    : result.test == "kernel.struct" ? "Type " + name
                    : result.test == "kernel.run"    ? "Run of " + name
                                                     : "Kernel " + name,
                    status_cell(result.status)}};
  if (result.status == Status::skipped) facts.emplace_back("  Reason", result.reason.value_or(""));
  if (result.details.contains("compiler"))
    facts.emplace_back("  Compiler", result.details.value("compiler", ""));
  if (result.details.contains("arguments"))
    facts.emplace_back("  Arguments", join(result.details["arguments"], ", "));
  const std::pair<const char*, const char*> figures[] = {
      {"Time", "build_seconds"},
      {"Largest group", "largest_group"},
      {"Best multiple", "group_multiple"},
      {"Registers", "registers"},
      {"Local memory", "local_bytes"},
      {"Private memory", "private_bytes"},
      {"Constant memory", "constant_bytes"},
      {"Constant arguments", "constant_arguments"},
      {"Device time", "kernel_seconds"},
      {"Spread", "spread_ratio"},
      {"Samples", "samples"},
      {"Time to enqueue", "enqueue_seconds"},
      {"Time to upload", "upload_seconds"},
      {"Time to download", "download_seconds"}};
  for (const auto& [label, metric] : figures) add_figure(facts, result, label, metric);
  if (result.metric("kernel_seconds"))
    facts.emplace_back("  Timed by", result.details.value("timer", "") + "'s clock");
  if (result.metric("constant_arguments") > 0)
    add_figure(facts, result, "Limit for each", "device_constant_bytes");
  add_layout(facts, result);
  add_outputs(facts, result);
  if (result.test == "kernel.function" && result.parameters.contains("global"))
    facts.emplace_back("  Launch", result.status == Status::pass ? Cell("allowed")
                                                                 : Cell("not allowed", Tone::bad));
  return facts;
}

void draw_dtypes(const Report& report, Page& page) {
  std::map<std::string, std::map<std::string, Strings>> devices_by_dtype;
  for (const Result& result : report.results) {
    if (result.details.contains("numpy_dtype"))
      devices_by_dtype[result.parameters.value("name", "")][result.details.value("numpy_dtype", "")]
          .push_back(dump(result.device));
  }
  for (const auto& [name, dtypes] : devices_by_dtype) {
    for (const auto& [dtype, devices] : dtypes) {
      page.heading(name + " in NumPy" +
                   (dtypes.size() > 1 ? ", for device " + join(devices, ", ") : ""));
      page.verbatim(dtype, 2);
    }
  }
}

void draw_limits_of_guards(const Report& report, Page& page) {
  const auto run = std::ranges::find_if(report.results, [](const Result& result) {
    return result.details.value("guard_bytes", Json(0)) > 0 && result.metric("kernel_seconds");
  });
  if (run == report.results.end() || page.view().quiet) return;
  page.gap();
  page.paragraph(
      fmt::format("The guard bands catch a write within {} of a buffer. A read outside it, or a "
                  "write further away, is not caught this way. To find those, run:",
                  readable_value("size_bytes", run->details["guard_bytes"])));
  page.verbatim(run->details.value("checker_command", ""), 2);
}

void draw_side_by_side(const Report& report, std::span<const Device> devices, Page& page) {
  std::vector<Column> columns = {{}};
  std::vector<Row> rows = {{""}};
  Strings row_keys = {""};
  for (const Device& device : devices) {
    rows.front().emplace_back(device_title(report, device.index), Tone::bold);
    columns.push_back({"", Column::Fit::wrap});
    for (const Result& result : report.results) {
      for (const auto& [label, cell] :
           result.device == device.index ? facts_of(result) : Figures{}) {
        const size_t row = std::ranges::find(row_keys, result.key + label) - row_keys.begin();
        if (row == rows.size()) {
          row_keys.push_back(result.key + label);
          rows.emplace_back(devices.size() + 1).front() = label;
        }
        rows[row].at(columns.size() - 1) = cell;
      }
    }
  }
  page.gap();
  page.table(columns, rows);
}

void draw_kernel_builds(const Report& report, Page& page) {
  const size_t per_table = std::max<size_t>(1, (page.view().width - 22) / 19);
  for (size_t first = 0; first < report.devices.size(); first += per_table) {
    draw_side_by_side(report,
                      std::span(report.devices)
                          .subspan(first, std::min(per_table, report.devices.size() - first)),
                      page);
  }
  draw_dtypes(report, page);
  for (const Result& result : report.results) {
    for (const auto& [title, key] : {std::pair{"Log of ", "log"}, {"Printed on ", "printed"}}) {
      const Strings lines = split(result.details.value(key, ""), "\n");
      if (!lines.empty()) page.heading(title + device_title(report, result.device, result.api));
      for (const std::string& line : lines) page.verbatim(replace_all(line, "\t", " "), 2);
    }
  }
  draw_limits_of_guards(report, page);
}

}  // namespace

CommandView kernel_view() { return {draw_kernel_builds}; }

}  // namespace gpuinfo
