#pragma once

#include "render/page.hpp"
#include "report/report.hpp"

namespace gpuinfo {

enum class Format { table, json, csv, junit, prometheus, line, html, markdown };
GPUINFO_ENUM_NAMES(Format, "table", "json", "csv", "junit", "prometheus", "line", "html",
                   "markdown")

/// The format that a file's extension stands for.
std::optional<Format> format_of_file(std::string_view path);
using Record = std::vector<Json>;

/// A row for each metric, and for each finding that has a host, below a header.
std::vector<Record> result_records(const Report& report, const View& view);

/// How a command shows its own part of a report, in tables, documents and CSV.
struct CommandView {
  void (*draw)(const Report&, Page&);  ///< Draws everything above the findings.
  std::vector<Record> (*records)(const Report&, const View&) = result_records;  ///< For CSV.
  bool remarks_apart = false;     ///< Its table is for scripts, so notes and findings go to stderr.
  const char* title = "Results";  ///< The heading of its part in a document.
};

std::string render(const Report& report, Format format, const CommandView& command,
                   const View& view);

std::string render_table(const Report& report, const CommandView& command, const View& view);
std::string render_html(const Report& report, const CommandView& command, const View& view);
std::string render_markdown(const Report& report, const CommandView& command, const View& view);
std::string render_csv(const std::vector<Record>& records, const View& view);

std::string render_junit(const Report& report);
std::string render_prometheus(const Report& report);
/// The verdict and its cause in 80 bytes, which is what node-problem-detector keeps.
std::string render_line(const Report& report);

/// The findings, notes and verdict alone, for stderr when stdout has no place for them.
std::string render_remarks(const Report& report, const View& view);

}  // namespace gpuinfo
