#pragma once

#include "render/view.hpp"
#include "report/report.hpp"

namespace gpuinfo {

enum class Format { table, json, csv };
GPUINFO_ENUM_NAMES(Format, "table", "json", "csv")

/// The format that a file's extension stands for.
std::optional<Format> format_of_file(std::string_view path);
std::string render(const Report& report, Format format, const View& view);

std::string render_table(const Report& report, const View& view);
std::string render_csv(const Report& report, const View& view);

/// The findings, notes and verdict alone, for stderr when stdout has no place for them.
std::string render_remarks(const Report& report, const View& view);

}  // namespace gpuinfo
