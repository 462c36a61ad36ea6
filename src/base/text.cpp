#include "base/text.hpp"

#include <fmt/format.h>
#include <utf8.h>
#include <utf8proc.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>

namespace gpuinfo {
namespace {

constexpr char32_t kReplacement = 0xfffd;

bool is_control(char32_t code) {
  const bool reorders_text =
      (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  return code < 0x20 || (code >= 0x7f && code < 0xa0) || reorders_text;
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n\v\f";
  const size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::string lowercase(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return result;
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

bool contains_any_case(std::string_view text, std::string_view part) {
  return contains(lowercase(text), lowercase(part));
}

bool all_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (size_t at = 0; (at = text.find(from)) != std::string_view::npos;) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

Strings split(std::string_view text, std::string_view separators) {
  Strings pieces;
  while (!text.empty()) {
    const size_t end = std::min(text.find_first_of(separators), text.size());
    if (end > 0) pieces.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return pieces;
}

std::string join(const Strings& pieces, std::string_view separator) {
  std::string result;
  for (size_t i = 0; i < pieces.size(); ++i) result.append(i ? separator : "").append(pieces[i]);
  return result;
}

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i)
      diagonal = std::exchange(
          row[i], std::min({row[i] + 1, row[i - 1] + 1, diagonal + (letter == b[i - 1] ? 0 : 1)}));
  }
  return row.back();
}

std::string count_of(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

char32_t take_code_point(std::string_view& text) {
  const char *start = text.data(), *next = start;
  const size_t longest = static_cast<unsigned char>(*start) < 0x80 ? 1 : 4;
  const bool valid = utf8::find_invalid(start, start + std::min(text.size(), longest)) != start;
  const char32_t code = valid ? utf8::unchecked::next(next) : kReplacement;
  text.remove_prefix(valid ? next - start : 1);
  return code;
}

void append_code_point(std::string& text, char32_t code) {
  const bool valid = utf8proc_codepoint_valid(static_cast<utf8proc_int32_t>(code));
  utf8::append(valid ? code : kReplacement, std::back_inserter(text));
}

std::string valid_utf8(std::string_view bytes) {
  std::string text;
  utf8::replace_invalid(bytes.begin(), bytes.end(), std::back_inserter(text));
  return text;
}

std::optional<std::string> utf8_from_wide(std::string_view bytes, size_t width, bool big_endian) {
  std::vector<uint32_t> units(bytes.size() / width);
  for (size_t at = 0; at < units.size() * width; ++at)
    units[at / width] |= uint32_t{static_cast<unsigned char>(bytes[at])}
                         << 8 * (big_endian ? width - 1 - at % width : at % width);
  std::string text;
  try {
    width == 2 ? utf8::utf16to8(units.begin(), units.end(), std::back_inserter(text))
               : utf8::utf32to8(units.begin(), units.end(), std::back_inserter(text));
  } catch (const utf8::exception&) {
    return std::nullopt;
  }
  return text;
}

size_t code_point_width(char32_t code) {
  return utf8proc_charwidth(static_cast<utf8proc_int32_t>(code));
}

std::string driver_text(std::string_view bytes) {
  return valid_utf8(trim(bytes.substr(0, bytes.find('\0'))));
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const char32_t code = take_code_point(text);
    if (!is_control(code)) {
      append_code_point(result, code);
    } else if (code == '\n' || code == '\r' || code == '\t') {
      result += code == '\n' ? "\\n" : code == '\r' ? "\\r" : "\\t";
    } else {
      const auto number = static_cast<uint32_t>(code);
      result += code < 0x100 ? fmt::format("\\x{:02x}", number) : fmt::format("\\u{:04x}", number);
    }
  }
  return result;
}

std::string printable_json(std::string_view json) {
  std::string result;
  while (!json.empty()) {
    const char32_t code = take_code_point(json);
    if (code > ' ' && is_control(code)) {
      result += fmt::format("\\u{:04x}", static_cast<uint32_t>(code));
    } else {
      append_code_point(result, code);
    }
  }
  return result;
}

std::string shell_quote(std::string_view text) {
  const bool plain = !text.empty() && std::ranges::all_of(text, [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) || contains("_-+=:,./@%", {&c, 1});
  });
  if (plain) return std::string(text);
  if (printable(text) == text) return "'" + replace_all(text, "'", "'\\''") + "'";
  std::string escaped = "$'";
  for (const char c : text) {
    const bool safe = c >= ' ' && c <= '~' && c != '\'' && c != '\\';
    escaped += safe ? std::string(1, c) : fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
  }
  return escaped + "'";
}

}  // namespace gpuinfo
