#include "commands/compare/report_reader.hpp"

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "base/errors.hpp"
#include "host/files.hpp"
#include "host/input_file.hpp"
#include "process/interrupt.hpp"

namespace gpuinfo {
namespace {

/// Returns the problem, if the file cannot be read to its end.
std::string stream_file(const std::string& path, ReportSplitter& splitter) {
  constexpr size_t kMostHeld = 2 * kLargestReport;
  std::string held;  // UTF-16 is decoded whole; everything else streams through.
  bool streaming = false, wanted = true;
  const auto problem = read_blocks(path, [&](std::string_view block) {
    held += block;
    streaming |= held.size() >= 4 && (held.substr(0, 4).find('\0') == std::string::npos ||
                                      held.starts_with("\x1F\x8B"));
    wanted = interrupting_signal() == 0 &&
             (streaming ? splitter.feed(std::exchange(held, "")) : held.size() <= kMostHeld);
    return wanted;
  });
  if (!problem && wanted && splitter.feed(decode_text(held))) splitter.finish();
  return problem.value_or(held.size() > kMostHeld ? "it is larger than 64 MiB" : "");
}

/// "node7" for reports/node7.json.gz.
std::optional<std::string> node_of_file(const std::string& path) {
  const std::string name = base_name(path);
  const size_t end = lowercase(name).rfind(".json");
  if (end == 0 || end == std::string::npos || lowercase(name).ends_with(".jsonl"))
    return std::nullopt;
  return name.substr(0, end);
}

void read_report_file(const std::string& path, const ReportVisitor& visit, ReportParts parts,
                      PassedOver& passed) {
  const std::string origin = path == "-" ? "stdin" : path;
  const ReportVisitor visit_named = [&](SavedReport& saved) {
    if (!saved.node) saved.named_after_file = (saved.node = node_of_file(path)).has_value();
    visit(saved);
  };
  ReportSplitter splitter(origin, visit_named, parts);
  SavedReport unread{.origin = origin, .problem = stream_file(path, splitter)};
  if (!unread.problem.empty() && interrupting_signal() == 0) visit_named(unread);
  const PassedOver& more = splitter.passed_over();
  if (passed.lines == 0) passed.first_line = more.first_line;
  passed.lines += more.lines;
  passed.hosts.insert(more.hosts.begin(), more.hosts.end());
}

bool has_ending(const std::string& name, std::initializer_list<std::string_view> endings) {
  return std::ranges::any_of(
      endings, [lower = lowercase(name)](std::string_view one) { return lower.ends_with(one); });
}

bool is_report_name(const std::string& name) {
  return has_ending(name, {".json", ".jsonl", ".ndjson"});
}

void read_folder_entry(const std::string& file, const ReportVisitor& visit, ReportParts parts,
                       PassedOver& passed) {
  const std::string unpacked = file.substr(0, file.rfind('.'));
  const bool packed = has_ending(file, {".gz", ".zst", ".xz", ".bz2", ".zip"}) &&
                      is_report_name(unpacked) && !path_exists(unpacked);
  if (!packed && !is_report_name(file)) return passed.files.push_back(file);
  // Do not block on a FIFO that merely happens to be in the folder.
  std::error_code ignored;
  if (!packed && !std::filesystem::is_other(file, ignored))
    return read_report_file(file, visit, parts, passed);
  SavedReport unread{.origin = file,
                     .problem = packed ? kCompressedProblem : "it is not a regular file",
                     .node = node_of_file(packed ? unpacked : file),
                     .named_after_file = true};
  visit(unread);
}

}  // namespace

void read_reports(const std::string& path, const ReportVisitor& visit, ReportParts parts,
                  PassedOver& passed) {
  if (path != "-" && !path_exists(path))
    throw UsageError("cannot read '" + path + "': " + std::strerror(errno));
  if (!is_folder(path)) return read_report_file(path, visit, parts, passed);
  for (const std::string& name : list_folder(path)) {
    if (!name.starts_with('.') && interrupting_signal() == 0)
      read_folder_entry(path + (path.ends_with('/') ? "" : "/") + name, visit, parts, passed);
  }
}

Report read_one_report(const std::string& path) {
  std::optional<Report> only;
  PassedOver passed;
  const auto keep = [&](SavedReport& saved) {
    if (!saved.report) throw UsageError("cannot use '" + saved.origin + "': " + saved.problem);
    if (only) throw UsageError("'" + path + "' holds several reports; compare those with --fleet");
    only = std::move(saved.report);
  };
  read_reports(path, keep, ReportParts::all, passed);
  if (interrupting_signal() != 0) throw UsageError("cannot read '" + path + "': interrupted");
  if (!only) throw UsageError("'" + path + "' holds no report");
  return *only;
}

}  // namespace gpuinfo
