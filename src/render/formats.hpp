#pragma once

#include "render/view.hpp"
#include "report/report.hpp"

namespace gpuinfo {

enum class Format { table, json, csv, junit, prometheus, line };
GPUINFO_ENUM_NAMES(Format, "table", "json", "csv", "junit", "prometheus", "line")

/// The format that a file's extension stands for.
std::optional<Format> format_of_file(std::string_view path);
std::string render(const Report& report, Format format, const View& view);

std::string render_table(const Report& report, const View& view);
std::string render_csv(const Report& report, const View& view);

std::string render_junit(const Report& report);
std::string render_prometheus(const Report& report);
/// The verdict and its cause in 80 bytes, which is what node-problem-detector keeps.
std::string render_line(const Report& report);

/// The findings, notes and verdict alone, for stderr when stdout has no place for them.
std::string render_remarks(const Report& report, const View& view);

}  // namespace gpuinfo
