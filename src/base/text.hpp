#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpuinfo {

using Strings = std::vector<std::string>;

std::string_view trim(std::string_view text);
std::string lowercase(std::string_view text);
bool contains(std::string_view text, std::string_view part);
bool contains_any_case(std::string_view text, std::string_view part);
bool all_digits(std::string_view text);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

/// The non-empty pieces between any of the separators.
Strings split(std::string_view text, std::string_view separators);
std::string join(const Strings& pieces, std::string_view separator);

/// How many letters must be added, removed or changed to turn one into the other.
size_t edit_distance(std::string_view a, std::string_view b);

/// "1 device", "2 devices".
std::string count_of(uint64_t count, std::string_view noun);

/// The whole of `text` as an integer, or nothing.
template <typename T>
std::optional<T> parse_integer(std::string_view text, int base = 10) {
  T value{};
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, value, base);
  if (result.ec != std::errc() || result.ptr != end) return std::nullopt;
  return value;
}

/// Removes the first character from `text`. A byte that is not UTF-8 comes out as U+FFFD.
char32_t take_code_point(std::string_view& text);
/// Likewise U+FFFD for a number that is not a character.
void append_code_point(std::string& text, char32_t code);
std::string valid_utf8(std::string_view bytes);
/// From UTF-16 or UTF-32, by the bytes of a unit. Nothing if the text is not valid.
std::optional<std::string> utf8_from_wide(std::string_view bytes, size_t width, bool big_endian);
/// The terminal cells that a character takes: 0, 1 or 2.
size_t code_point_width(char32_t code);

/// A string as a driver returned it: cut at the first NUL, trimmed and made valid UTF-8.
std::string driver_text(std::string_view bytes);

/// One line that is safe on a terminal: control characters are spelled out.
std::string printable(std::string_view text);
/// The same JSON, with escapes for the control characters that JSON allows unescaped.
std::string printable_json(std::string_view json);

/// One shell word that stands for exactly `text`.
std::string shell_quote(std::string_view text);

}  // namespace gpuinfo
