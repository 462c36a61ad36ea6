#pragma once

#include "report/report.hpp"

namespace gpuinfo {

/// A saved report, or the reason why it could not be read.
struct SavedReport {
  std::string origin;  ///< The file, and the line if it holds several.
  std::optional<Report> report;
  std::string problem;
  std::optional<std::string> node;  ///< If it can be found, even in a truncated report.
  bool named_after_file = false;    ///< The node's name was taken from the file name.
  std::string label;                ///< The host that a launcher put before its lines.
};

/// A fleet is judged without the checks, the platforms and the drivers' properties.
enum class ReportParts { all, for_fleet };

/// Returns the problem, or nothing after filling in `saved`.
std::string parse_report(const std::string& text, ReportParts parts, SavedReport& saved);

/// The node's name in a report that cannot be parsed, if that much of it is there.
std::optional<std::string> node_in_fragment(std::string_view text);

}  // namespace gpuinfo
