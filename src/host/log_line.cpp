#include "host/log_line.hpp"

#include <algorithm>
#include <chrono>

#include "base/text.hpp"

namespace gpuinfo {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
/// A date, a host name and a tag end well before this.
constexpr size_t kLongestPrefix = 160;

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

/// Whether the text starts like the pattern, in which 9 stands for any digit.
bool starts_like(std::string_view text, std::string_view pattern) {
  if (text.size() < pattern.size()) return false;
  for (size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] == '9' ? !is_digit(text[i]) : pattern[i] != text[i]) return false;
  }
  return true;
}

int two_digits(std::string_view text, size_t at) {
  return (is_digit(text[at]) ? text[at] - '0' : 0) * 10 + text[at + 1] - '0';
}

/// From "Feb 23 16:24:18", "2025-02-23T16:24:18" or dmesg -H's "Feb23 16:24", anywhere in the text.
std::optional<double> calendar_time(std::string_view text) {
  if (starts_like(text, "9999999999.9")) return parse_integer<uint64_t>(text.substr(0, 10));
  size_t colon = text.find(':');
  while (colon != kNowhere && (colon < 8 || !starts_like(text.substr(colon - 2), "99:99")))
    colon = text.find(':', colon + 1);
  if (colon == kNowhere) return std::nullopt;
  constexpr std::string_view kMonths = "JanFebMarAprMayJunJulAugSepOctNovDec";
  const bool has_seconds = starts_like(text.substr(colon), ":99:99"),
             numbered = colon >= 13 && starts_like(text.substr(colon - 13), "9999-99-99");
  const size_t named = kMonths.find(text.substr(colon - (has_seconds && colon > 8 ? 9 : 8), 3));
  if (!numbered && named == kNowhere) return std::nullopt;
  const int month = numbered ? two_digits(text, colon - 8) - 1 : static_cast<int>(named / 3);
  const size_t year = numbered                                         ? colon - 13
                      : starts_like(text.substr(colon), ":99:99 9999") ? colon + 7
                                                                       : kNowhere;
  int64_t days = int64_t{month} * 31;
  if (year != kNowhere) {
    const auto first =
        std::chrono::year(two_digits(text, year) * 100 + two_digits(text, year + 2)) / (month + 1) /
        1;
    if (!first.ok()) return std::nullopt;
    days = std::chrono::sys_days(first).time_since_epoch().count();
  }
  return static_cast<double>(days + two_digits(text, colon - 5) - 1) * kDaySeconds +
         two_digits(text, colon - 2) * 3600 + two_digits(text, colon + 1) * 60 +
         (has_seconds ? two_digits(text, colon + 4) : 0);
}

/// "4,1234,5678901,-;", with the time in microseconds.
bool take_kmsg_header(LogLine& line) {
  std::string_view rest = line.message;
  std::optional<uint64_t> field;
  for (int i = 0; i < 3; ++i) {
    const size_t comma = rest.substr(0, 21).find(',');
    field = comma == kNowhere ? std::nullopt : parse_integer<uint64_t>(rest.substr(0, comma));
    if (!field) return false;
    rest.remove_prefix(comma + 1);
  }
  const size_t end = rest.substr(0, 40).find(';');
  if (end == kNowhere) return false;
  line.uptime_seconds = static_cast<double>(*field) / 1e6;
  line.message = rest.substr(end + 1);
  return true;
}

/// "[ 12.345678]", or what dmesg writes instead with -T, -H and -d. Xorg's log has three decimals.
bool take_bracketed_time(LogLine& line) {
  const size_t end =
      line.message.starts_with('[') ? line.message.substr(0, 60).find(']') : kNowhere;
  if (end == kNowhere) return false;
  const std::string_view inside = trim(line.message.substr(1, end - 1));
  const std::string_view stamp = inside.substr(0, inside.find(" <"));
  const size_t size = stamp.size();
  if (size > 7 && starts_like(stamp.substr(size - 8), "9.999999")) {
    if (const auto whole = parse_integer<uint64_t>(stamp.substr(0, size - 7)))
      line.uptime_seconds = static_cast<double>(*whole);
  } else if ((size > 13 && starts_like(stamp.substr(size - 13), "99:99:99 9999")) ||
             (size > 8 && size < 16 && starts_like(stamp.substr(size - 7), "9 99:99"))) {
    line.calendar_seconds = calendar_time(stamp);
  } else if (!stamp.starts_with('<') || !stamp.ends_with('>')) {
    return false;
  }
  if (line.stamp.empty()) line.stamp = stamp;
  line.message = trim(line.message.substr(end + 1));
  return true;
}

/// Whether the first word has a colon that is not part of a time, as in grep's "syslog:Feb 23".
bool starts_with_label(std::string_view text) {
  const std::string_view word = text.substr(0, text.find(' '));
  const size_t colon = word.find(':');
  return colon != kNowhere && !starts_like(word, "99:99:99") &&
         !(colon >= 4 && starts_like(word.substr(colon - 4), "9T99:99"));
}

/// "Feb 23 16:24:18 host kernel: ", in any of journalctl's and syslog's spellings.
bool take_syslog_header(LogLine& line) {
  const std::string_view head = line.message.substr(0, kLongestPrefix);
  size_t tag = head.find("kernel");
  // A host or a file may have the word in its name.
  for (; tag != kNowhere; tag = head.find("kernel", tag + 1)) {
    const std::string_view rest = head.substr(tag + 6);
    if ((tag == 0 || head[tag - 1] == ' ') &&
        (rest.starts_with(':') || rest.starts_with("[") || rest.starts_with(" - - -")))
      break;
  }
  // Another program's tag comes first where that program only quotes the kernel.
  if (tag == kNowhere || contains(head.substr(0, tag), ": ")) return false;
  if (starts_with_label(head.substr(0, tag))) return false;
  const size_t end = head.substr(tag).starts_with("kernel - - -") ? tag + 11 : head.find(':', tag);
  if (end == kNowhere) return false;
  const std::string_view time_and_host = trim(head.substr(0, tag));
  const size_t space = time_and_host.rfind(' ');
  if (line.stamp.empty()) line.stamp = time_and_host.substr(0, space);
  // BusyBox writes the line's level here, and a boot begins before the machine has its name.
  if (const auto word = time_and_host.substr(space + 1);
      !word.starts_with("kern.") && !word.starts_with("localhost") && !contains(word, ":"))
    line.host = word;
  line.calendar_seconds = calendar_time(time_and_host);
  line.message = trim(line.message.substr(end + 1));
  return true;
}

/// rsyslog's "message repeated 3 times: [ ...]".
void take_repetition(LogLine& line) {
  constexpr std::string_view kBefore = "message repeated ", kAfter = " times: [";
  if (!line.message.starts_with(kBefore)) return;
  std::string_view rest = line.message.substr(kBefore.size());
  const size_t end = rest.find(kAfter);
  const auto repeats = parse_integer<uint32_t>(rest.substr(0, end));
  if (end == kNowhere || !repeats) return;
  rest.remove_prefix(end + kAfter.size());
  if (rest.ends_with(']')) rest.remove_suffix(1);
  line.repeats = std::max<uint32_t>(*repeats, 1);
  line.message = trim(rest);
}

/// "<4>" of dmesg -r, and "kern  :warn  : " of dmesg -x.
void take_level(LogLine& line) {
  if (starts_like(line.message, "<9>")) line.message.remove_prefix(3);
  if (line.message.starts_with("kern  :") && line.message.size() > 15)
    line.message.remove_prefix(15);
}

/// "[ T1234] " or "[    C3] ", the thread or CPU that a kernel built to say so adds.
void take_caller(LogLine& line) {
  const size_t end =
      line.message.starts_with('[') ? line.message.substr(0, 12).find(']') : kNowhere;
  const std::string_view caller = end == kNowhere ? "" : trim(line.message.substr(1, end - 1));
  if (starts_like(caller, "T9") || starts_like(caller, "C9"))
    line.message = trim(line.message.substr(end + 1));
}

std::string_view json_text_after(std::string_view text, std::string_view key) {
  const size_t at = text.find(key);
  if (at == kNowhere) return {};
  text.remove_prefix(at + key.size());
  return text.substr(0, std::min(text.find("\",\""), text.find("\"}")));
}

/// One record of journalctl -o json.
bool take_json_message(LogLine& line) {
  const std::string_view record = line.message;
  if (!record.starts_with('{') || !contains(record, R"("_TRANSPORT":"kernel")")) return false;
  line.message = json_text_after(record, R"("MESSAGE":")");
  if (const auto host = json_text_after(record, R"("_HOSTNAME":")"); !host.starts_with("localhost"))
    line.host = host;
  if (const auto microseconds =
          parse_integer<uint64_t>(json_text_after(record, R"("__REALTIME_TIMESTAMP":")")))
    line.calendar_seconds = static_cast<double>(*microseconds) / 1e6;
  return true;
}

/// Of the forms that give each field a line: journalctl's verbose, export and json-pretty, and
/// dmesg -J.
void take_field_name(LogLine& line) {
  for (const std::string_view name : {"MESSAGE=", R"("MESSAGE" : ")", R"("msg": ")"}) {
    if (!line.message.starts_with(name)) continue;
    line.message.remove_prefix(name.size());
    if (name.ends_with('"')) line.message = line.message.substr(0, line.message.rfind('"'));
  }
}

/// "2025-02-23T16:24:18,123456+01:00 ", of dmesg --time-format iso.
bool take_iso_time(LogLine& line) {
  if (!starts_like(line.message, "9999-99-99T99:99:99,999999")) return false;
  line.stamp = line.message.substr(0, 19);
  line.calendar_seconds = calendar_time(line.message);
  line.message = trim(line.message.substr(std::min(line.message.find(' '), line.message.size())));
  return true;
}

bool starts_with_driver(std::string_view message) {
  constexpr std::string_view kDrivers[] = {"NVRM: ", "nvidia",    "amdgpu ", "i915 ",
                                           "xe ",    "pcieport ", "[drm"};
  return std::ranges::any_of(
      kDrivers, [message](std::string_view name) { return message.starts_with(name); });
}

LogLine split_tool_line(std::string_view text) {
  LogLine line{trim(text)};
  line.of_kernel = take_kmsg_header(line) || take_json_message(line);
  if (line.of_kernel) return line;
  take_level(line);
  if (take_bracketed_time(line)) {
    take_caller(line);
    // Web servers write the same date, and then a second bracket.
    line.of_kernel = line.uptime_seconds || !line.message.starts_with('[');
    take_syslog_header(line);
  } else if (take_syslog_header(line)) {
    line.of_kernel = true;
    const auto calendar_seconds = line.calendar_seconds;
    take_repetition(line);
    take_bracketed_time(line);
    line.calendar_seconds = calendar_seconds;
  } else {
    line.of_kernel = take_iso_time(line);
    take_field_name(line);
  }
  take_caller(line);
  return line;
}

/// A syslog file and its rotated copies, such as kern.log.1, are one log.
std::string_view without_rotation(std::string_view path) {
  const size_t name = path.rfind('/') + 1;
  for (const std::string_view log : {"kern.log", "syslog", "messages"}) {
    if (!path.substr(name).starts_with(log)) continue;
    const std::string_view suffix = path.substr(name + log.size());
    if (starts_like(suffix, ".9") || starts_like(suffix, "-99999999"))
      return path.substr(0, name + log.size());
  }
  return path;
}

void add_label(std::string& source, std::string_view label, bool before_space) {
  // srun writes a space after a task's number, and grep writes none after a line's number.
  const bool number = all_digits(label);
  if (number && !before_space) return;
  if (!source.empty()) source += ' ';
  if (number) source += "task ";
  source += before_space ? label : without_rotation(label);
}

}  // namespace

LogLine split_log_line(std::string_view text) {
  LogLine whole = split_tool_line(text);
  // pdsh and clush put a host before the line, srun a task, and grep a file and a line number.
  std::string_view rest = whole.message;
  std::string source;
  for (int labels = 0; !whole.of_kernel && labels < 3; ++labels) {
    const size_t end = rest.substr(0, kLongestPrefix).find_first_of(": ");
    if (end == kNowhere || rest[end] != ':' || rest.starts_with("NVRM:")) break;
    add_label(source, rest.substr(0, end), rest.substr(end + 1).starts_with(' '));
    rest = trim(rest.substr(end + 1));
    LogLine line = split_tool_line(rest);
    if (!line.of_kernel && !starts_with_driver(line.message)) continue;
    line.source = std::move(source);
    return line;
  }
  return whole;
}

bool is_part_of_log(std::string_view text) {
  return text.empty() || text[0] == ' ' || text[0] == '\t' || text[0] == '{' || text == "--" ||
         text.starts_with("-- Boot ") || text.starts_with("-- Reboot ") ||
         calendar_time(text.substr(0, kLongestPrefix));
}

void LogHeadings::add_line(std::string_view text) {
  if (text.empty()) return;
  if (text.size() > 8 && text.starts_with("==> ") && text.ends_with(" <=="))
    source_ = without_rotation(text.substr(4, text.size() - 8));
  // "node[1-3] (3)", between two rules.
  const bool rule = text.starts_with("-----") && text.find_first_not_of('-') == kNowhere;
  const bool closes = rule && !below_rule_.empty();
  if (closes) source_ = below_rule_;
  below_rule_.clear();
  if (after_rule_ && !rule) {
    const std::string_view name = text.substr(0, text.find(" ("));
    if (!contains(name, " ")) below_rule_ = name;
  }
  after_rule_ = rule && !closes;
}

}  // namespace gpuinfo
