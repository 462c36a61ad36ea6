#pragma once

#include <functional>
#include <map>
#include <set>

#include "commands/compare/report_parser.hpp"

namespace gpuinfo {

constexpr size_t kLargestReport = size_t{64} << 20;
constexpr const char* kCompressedProblem = "it is compressed; unpack it, or pipe it in with zcat";

using ReportVisitor = std::function<void(SavedReport&)>;

/// The files and lines that were ignored, because they are not reports.
struct PassedOver {
  Strings files;
  size_t lines = 0;
  std::string first_line;                    ///< With its file and line number.
  std::map<std::string, std::string> hosts;  ///< Each host that such a line names, and the line.
};

/// Cuts a stream of JSON documents apart, so that one bad report does not affect the others. Lines
/// may have a launcher's labels, in any order, and lines of other text may lie between them.
class ReportSplitter {
 public:
  ReportSplitter(std::string origin, ReportVisitor visit, ReportParts parts = ReportParts::all)
      : origin_(std::move(origin)), visit_(std::move(visit)), parts_(parts) {}

  /// False once the rest is not worth reading.
  bool feed(std::string_view bytes);
  void finish();

  const PassedOver& passed_over() const { return passed_; }

 private:
  /// The part of a report that has been read so far.
  struct Document {
    std::string label, text;
    size_t first_line = 1;
    int depth = 0;
    bool in_string = false, escaped = false;

    /// How many of these bytes belong to the report. Stops early if it is nested too deeply.
    size_t follow(std::string_view bytes);
  };

  bool start_line();
  bool pass_over(std::string_view line, std::string_view label);
  bool take(std::string_view bytes);
  void end_line();
  void emit(Document& document, const std::string& problem);
  void report_labels_without_reports();

  std::string origin_;
  ReportVisitor visit_;
  ReportParts parts_;
  std::map<std::string, Document> open_;  ///< By label.
  std::string head_;                      ///< The start of a line, until its kind is known.
  bool in_head_ = true;
  Document* current_ = nullptr;  ///< Where the rest of the line goes; null if it is passed over.
  size_t line_ = 1, emitted_ = 0, held_bytes_ = 0, passed_bytes_ = 0;
  bool refusing_ = false;  ///< Text since the last report has been refused already.
  std::set<std::string> labels_with_reports_, failed_labels_;
  std::map<std::string, std::string> last_lines_;  ///< Of other text, by label.
  PassedOver passed_;
};

}  // namespace gpuinfo
