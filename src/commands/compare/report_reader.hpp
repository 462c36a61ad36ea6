#pragma once

#include "commands/compare/report_splitter.hpp"

namespace gpuinfo {

/// Visits every report in a file, in JSON Lines, in a folder's .json and .jsonl files, or on stdin
/// ("-"), holding one at a time, and adds to `passed` what else was there. Throws UsageError only
/// if `path` does not exist.
void read_reports(const std::string& path, const ReportVisitor& visit, ReportParts parts,
                  PassedOver& passed);
/// The one report at `path`. Throws UsageError.
Report read_one_report(const std::string& path);

}  // namespace gpuinfo
