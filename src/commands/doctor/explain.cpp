#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/units.hpp"
#include "commands/doctor/run.hpp"
#include "diagnosis/errors/find_errors.hpp"
#include "host/input_file.hpp"
#include "report/finding_catalog.hpp"
#include "report/xid_catalog.hpp"

namespace gpuinfo {
namespace {

constexpr size_t kLargestPaste = 8 * kMiB;

void note_advice(const ErrorAdvice& advice, std::vector<Note>& notes) {
  if (advice.causes.empty()) {
    notes.back().text += " gpuinfo knows no more about its causes than the name says.";
    return;
  }
  if (advice.causes.size() == 1) {
    notes.push_back({fmt::format("{} {}", advice.causes.front(), advice.check)});
    return;
  }
  notes.back().text += " The usual causes, most likely first:";
  for (size_t i = 0; i < advice.causes.size(); ++i)
    notes.push_back({fmt::format("{}. {}", i + 1, advice.causes[i])});
  notes.push_back({fmt::format("To tell them apart: {}", advice.check)});
}

void note_error(const KnownError& error, std::vector<Note>& notes) {
  notes.push_back({error.title + "."});
  note_advice(error.advice, notes);
}

void note_xid(int number, std::vector<Note>& notes) {
  const Finding xid = xid_finding(number);
  notes.push_back({xid.summary + ". " + xid.fix.value_or("")});
}

/// For a number such as "-5", "cuda:700" or "Xid 79", in lower case.
std::vector<Note> notes_on_number(const std::string& text) {
  std::vector<Note> notes;
  const size_t digits = std::min(text.find_first_of("-0123456789"), text.size());
  const auto number = parse_integer<int>(text.substr(digits));
  if (!number) return notes;
  const std::string scope = join(split(text.substr(0, digits), ": _="), "");
  const bool any_api = scope.empty() || scope == "error" || scope == "code" || scope == "errorcode";
  for (const ErrorSource source : all_values<ErrorSource>()) {
    // Every library has a 1, 2 and 3, so a bare number is read as a driver's code.
    const bool meant =
        any_api ? enum_named<Api>(name_of(source)).has_value() : scope == name_of(source);
    const KnownError* error = error_with_code(source, *number);
    if (meant && error) note_error(*error, notes);
  }
  if (scope == "xid" || (scope.empty() && is_known_xid(*number))) note_xid(*number, notes);
  return notes;
}

/// For a text that is nothing but an id, a number, a name or a message. It may fit several errors.
std::vector<Note> notes_on_term(std::string_view term) {
  const std::string text = lowercase(term);
  if (const auto id = finding_named(text))
    return {{fmt::format("{}: {}", text, finding_kind(*id).meaning)}};
  std::vector<Note> notes = notes_on_number(text);
  for (const KnownError* error : errors_called(text)) note_error(*error, notes);
  return notes;
}

std::string place_in_paste(const FoundError& found) {
  return fmt::format("line {}{}", found.line,
                     found.line_count > 1 ? fmt::format(" and {} more", found.line_count - 1) : "");
}

std::vector<Note> notes_on_paste(std::string_view text) {
  const std::vector<FoundError> errors = find_errors(text);
  std::vector<Note> notes;
  if (errors.size() > 1)
    notes.push_back({fmt::format(
        "The text has {} different errors. The likeliest root cause comes first.", errors.size())});
  for (const FoundError& found : errors) {
    const std::string title = found.error ? found.error->title : xid_finding(found.xid).summary;
    if (found.role > std::max(errors.front().role, ErrorRole::cause)) {
      notes.push_back({fmt::format("{}, on {}. {}", title, place_in_paste(found),
                                   found.role == ErrorRole::harmless
                                       ? "That is usually harmless."
                                       : "That usually follows from an error above.")});
      continue;
    }
    if (contains(trim(text), "\n"))
      notes.push_back({fmt::format("On {}: {}", place_in_paste(found), found.excerpt)});
    if (found.error) {
      note_error(*found.error, notes);
    } else {
      note_xid(found.xid, notes);
      notes.back().text += " gpuinfo doctor --log FILE explains a whole kernel log.";
    }
  }
  return notes;
}

[[noreturn]] void refuse_unknown(std::string_view text) {
  constexpr size_t kLongestQuoted = 80;
  if (text.size() > kLongestQuoted || contains(text, "\n"))
    throw UsageError(
        "the text has no error that gpuinfo knows; give it the whole message, or to check the "
        "machine, run: gpuinfo doctor");
  throw UsageError(fmt::format(
      "'{}' is not a finding id, error or Xid that gpuinfo knows; try icd-malformed, "
      "CL_OUT_OF_RESOURCES, cuda:700, xid:79, a whole message, or - to read a log from stdin",
      valid_utf8(text)));
}

}  // namespace

Report explain(const std::string& subject) {
  const std::string text =
      subject == "-" ? read_input(subject, kLargestPaste) : decode_text(subject);
  Report report;
  report.notes = notes_on_term(trim(text));
  if (report.notes.empty()) report.notes = notes_on_paste(text);
  if (report.notes.empty()) refuse_unknown(trim(text));
  return report;
}

}  // namespace gpuinfo
