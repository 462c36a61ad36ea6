#include "commands/compare/report_splitter.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "commands/compare/launcher_output.hpp"

namespace gpuinfo {
namespace {

constexpr std::string_view kReportStart = "{\"schema_version\"";
/// White space, byte order marks, the marks of an array, and the end of a DOS file.
constexpr std::string_view kBetweenReports = " \t\r\n[],\xEF\xBB\xBF\x1A";

bool is_host_label(std::string_view label) {
  return !label.empty() && !all_digits(label) && !contains(label, "/") && !label.starts_with('[');
}

/// Text that stands where a node's report should, and so must not be passed over.
bool replaces_a_report(std::string_view line) {
  const auto has = [line](std::string_view mark) { return contains(line, mark); };
  return std::ranges::any_of(std::array{"\":", "gpuinfo: ", "FAIL: ", "UNTESTED: "}, has);
}

bool is_compressed(std::string_view start) {
  const auto has = [start](std::string_view magic) { return start.starts_with(magic); };
  return std::ranges::any_of(std::array{"\x1F\x8B", "\x28\xB5\x2F\xFD",
                                        "\xFD"
                                        "7zXZ",
                                        "BZh", "PK\x03\x04"},
                             has);
}

}  // namespace

size_t ReportSplitter::Document::follow(std::string_view bytes) {
  for (size_t at = 0; at < bytes.size(); ++at) {
    if (in_string && !escaped) {
      while (at + 1 < bytes.size() && bytes[at] != '"' && bytes[at] != '\\') ++at;
    }
    const char letter = bytes[at];
    if (in_string) {
      in_string = letter != '\n' && (escaped || letter != '"');
      escaped = !escaped && letter == '\\';
    } else if (letter == '"') {
      in_string = true;
    } else if (letter == '{' || letter == '[') {
      if (++depth > kDeepestNesting) return at + 1;
    } else if ((letter == '}' || letter == ']') && --depth == 0) {
      return at + 1;
    }
  }
  return bytes.size();
}

void ReportSplitter::emit(Document& document, const std::string& problem) {
  SavedReport saved{.origin = emitted_++ == 0 && document.first_line == 1
                                  ? origin_
                                  : fmt::format("{}, line {}", origin_, document.first_line)};
  saved.problem = problem.empty() ? parse_report(document.text, parts_, saved) : problem;
  if (is_host_label(document.label))
    saved.label = document.label.substr(document.label.find('@') + 1);
  if (!saved.node) saved.node = node_in_fragment(document.text);
  if (!saved.node && !saved.label.empty()) saved.node = saved.label;
  if (!document.label.empty()) labels_with_reports_.insert(document.label);
  held_bytes_ -= document.text.size();
  passed_bytes_ = problem.empty() ? 0 : passed_bytes_;
  document = {document.label, "", line_};
  visit_(saved);
}

bool ReportSplitter::take(std::string_view bytes) {
  Document& document = *current_;
  // srun breaks a long line anywhere, so the ends of labelled lines are not part of the report.
  if (!document.label.empty()) bytes = bytes.substr(0, bytes.find_last_not_of("\r\n") + 1);
  while (!bytes.empty() && document.depth <= kDeepestNesting) {
    if (document.depth == 0) {
      bytes.remove_prefix(std::min(bytes.find_first_not_of(kBetweenReports), bytes.size()));
      if (bytes.empty()) break;
      document.first_line = line_;
      if (bytes.front() != '{') {
        emit(document, "it is not JSON");
        open_.erase(std::string(document.label));
        current_ = nullptr;
        return bytes.front() != '\0';
      }
    }
    const size_t taken = document.follow(bytes);
    document.text += bytes.substr(0, taken);
    held_bytes_ += taken;
    bytes.remove_prefix(taken);
    if (document.depth == 0) emit(document, "");
  }
  const bool too_deep = document.depth > kDeepestNesting;
  if (!too_deep && document.text.size() <= kLargestReport && held_bytes_ <= 16 * kLargestReport)
    return true;
  emit(document, too_deep ? "it is nested deeper than 64 levels" : "it is larger than 64 MiB");
  return false;
}

bool ReportSplitter::pass_over(std::string_view line, std::string_view label) {
  Document nothing{.first_line = line_};
  const bool compressed = line_ == 1 && is_compressed(line);
  if (compressed || line.find('\0') != std::string_view::npos) {
    emit(nothing, compressed ? kCompressedProblem : "it is binary, not JSON");
    return false;
  }
  const std::string text = valid_utf8(trim(line).substr(0, 200));
  if (text.empty()) return true;
  const Strings hosts = hosts_in_complaint(text);
  for (const std::string& host : hosts) passed_.hosts.emplace(host, text);
  if (hosts.empty() && replaces_a_report(text)) {
    // A word with a number in it is a node's label, whereas "bash" or "FAIL" is not.
    if (label.find_first_of("0123456789") != std::string_view::npos) {
      failed_labels_.emplace(label);
    } else {
      // Only the first of a run of such lines, as in a report that has lost its start.
      if (!std::exchange(refusing_, true)) emit(nothing, "it is not JSON: " + text);
      return true;
    }
  }
  if (!label.empty()) last_lines_[std::string(label)] = text;
  if (passed_.lines++ == 0)
    passed_.first_line = fmt::format("{}, line {}: {}", origin_, line_, text);
  return true;
}

bool ReportSplitter::start_line() {
  in_head_ = false;
  const std::string head = std::exchange(head_, "");
  auto [label, text] = split_label(head);
  const std::string key(label);
  const auto found = open_.find(key);
  if (found != open_.end()) {
    current_ = &found->second;
    // A line of JSON Lines starts here, so the one before was cut short.
    if (text.starts_with(label.empty() ? "{\"" : kReportStart)) emit(*current_, "it is truncated");
    return take(text);
  }
  const size_t first = text.find_first_not_of(kBetweenReports);
  if (first != std::string_view::npos && text[first] != '{') {
    // A log may put anything before a report, such as the time.
    const size_t start = text.find(kReportStart);
    if (start == std::string_view::npos) return pass_over(head, label);
    text.remove_prefix(start);
  }
  if (first != std::string_view::npos) refusing_ = false;
  current_ = &open_.emplace(key, Document{key}).first->second;
  return take(text);
}

void ReportSplitter::end_line() {
  if (current_ && current_->depth == 0) open_.erase(std::string(current_->label));
  current_ = nullptr;
  in_head_ = true;
  ++line_;
}

bool ReportSplitter::feed(std::string_view bytes) {
  constexpr size_t kLongestHead = 512;
  while (!bytes.empty()) {
    const size_t line_end = std::min(bytes.find('\n'), bytes.size() - 1) + 1;
    const std::string_view piece =
        bytes.substr(0, in_head_ ? std::min(line_end, kLongestHead - head_.size()) : line_end);
    bytes.remove_prefix(piece.size());
    if (in_head_) {
      head_ += piece;
      if ((piece.ends_with('\n') || head_.size() == kLongestHead) && !start_line()) return false;
    } else if (current_ && !take(piece)) {
      return false;
    }
    // Endless text that holds no report must not be read for ever.
    passed_bytes_ = current_ && current_->depth > 0 ? 0 : passed_bytes_ + piece.size();
    if (passed_bytes_ > kLargestReport / 16) {
      Document nothing{.first_line = line_};
      emit(nothing, "it is not JSON, for more than 4 MiB");
      return false;
    }
    if (piece.ends_with('\n')) end_line();
  }
  return true;
}

void ReportSplitter::report_labels_without_reports() {
  const bool hosts_are_named = !passed_.hosts.empty();
  std::set<std::string> kinds;
  for (const std::string& label : labels_with_reports_) kinds.insert(label_without_numbers(label));
  for (const auto& [label, line] : last_lines_) {
    if (labels_with_reports_.contains(label) ||
        !(failed_labels_.contains(label) || kinds.contains(label_without_numbers(label))))
      continue;
    if (is_host_label(label)) {
      passed_.hosts.emplace(label.substr(label.find('@') + 1), line);
    } else if (!hosts_are_named) {
      SavedReport saved{.origin = origin_ + ", task " + label, .problem = "it has only " + line};
      ++emitted_;
      visit_(saved);
    }
  }
}

void ReportSplitter::finish() {
  if (!head_.empty() && !start_line()) return;
  end_line();
  for (auto& entry : open_) emit(entry.second, "it is truncated");
  report_labels_without_reports();
  Document nothing;
  if (emitted_ == 0 && passed_.hosts.empty())
    emit(nothing, std::exchange(passed_.lines, 0) > 0 ? "it is not JSON" : "it is empty");
}

}  // namespace gpuinfo
