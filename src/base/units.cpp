#include "base/units.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <ctime>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace gpuinfo {
namespace {

std::string three_digits(double value) {
  const double size = std::abs(value);
  return fmt::format("{:.{}f}", value, size >= 99.95 || size == 0 ? 0 : size >= 9.995 ? 1 : 2);
}

std::optional<double> bytes_in(std::string_view unit) {
  if (unit.empty() || unit == "b") return 1;
  const size_t power = std::string_view("kmgt").find(unit.front());
  unit.remove_prefix(1);
  const bool known = unit.empty() || unit == "b" || unit == "i" || unit == "ib";
  if (power == std::string_view::npos || !known) return std::nullopt;
  return std::pow(1024.0, static_cast<double>(power + 1));
}

std::optional<double> seconds_in(std::string_view unit) {
  if (unit == "ms") return 1e-3;
  if (unit == "s" || unit == "sec") return 1;
  if (unit == "m" || unit == "min") return 60;
  if (unit == "h") return 3600;
  if (unit == "d") return 86400;
  return std::nullopt;
}

}  // namespace

uint64_t MemorySize::resolve(uint64_t free_bytes) const {
  return share ? static_cast<uint64_t>(*share * static_cast<double>(free_bytes)) : bytes;
}

std::optional<double> take_number(std::string_view& text) {
  const std::string digits(text.substr(0, text.find_first_not_of("0123456789.")));
  char* end = nullptr;
  const double value = std::strtod(digits.c_str(), &end);
  if (digits.empty() || *end != '\0') return std::nullopt;
  text.remove_prefix(digits.size());
  return value;
}

MemorySize parse_size(std::string_view text) {
  const std::string lower = lowercase(trim(text));
  std::string_view rest = lower;
  if (const auto number = take_number(rest)) {
    if (trim(rest) == "%" && *number > 0 && *number <= 100) return {.share = *number / 100};
    const double bytes = *number * bytes_in(trim(rest)).value_or(0);
    if (bytes >= 1 && bytes < 0x1p62) return {.bytes = static_cast<uint64_t>(bytes)};
  }
  throw UsageError(fmt::format("'{}' is not a size; try 512M, 2GiB or 80%", text));
}

double parse_duration(std::string_view text) {
  const std::string lower = lowercase(trim(text));
  double total = 0;
  for (std::string_view rest = lower; !rest.empty();) {
    const auto number = take_number(rest);
    const std::string_view unit = rest.substr(0, rest.find_first_of("0123456789."));
    rest.remove_prefix(unit.size());
    const auto scale = unit.empty() && total == 0 ? 1 : seconds_in(trim(unit));
    if (!number || !scale) {
      total = 0;
      break;
    }
    total += *number * *scale;
  }
  constexpr double kTenYears = 3.2e8;
  if (total > 0 && total < kTenYears) return total;
  throw UsageError(fmt::format("'{}' is not a duration above zero; try 90s, 5m or 1h30m", text));
}

std::vector<uint64_t> parse_sides(std::string_view text) {
  const std::string plain = replace_all(replace_all(lowercase(text), "×", "x"), ",", "x");
  std::vector<uint64_t> sides;
  for (const std::string& piece : split(plain, "x"))
    sides.push_back(parse_integer<uint64_t>(trim(piece)).value_or(0));
  const bool valid = std::ssize(sides) == std::ranges::count(plain, 'x') + 1 && sides.size() <= 3 &&
                     std::ranges::min(sides) > 0;
  return valid ? sides : std::vector<uint64_t>{};
}

std::optional<double> parse_utc(const std::string& text) {
  std::tm time{};
  const char* rest = strptime(text.c_str(), "%Y-%m-%dT%H:%M:%S", &time);
  if (!rest) return std::nullopt;
  if (*rest == '.') rest += std::strspn(rest + 1, "0123456789") + 1;
  std::tm zone{};
  rest = strptime(rest, "%z", &zone);
  if (!rest || *rest != '\0') return std::nullopt;
  return static_cast<double>(timegm(&time) - zone.tm_gmtoff);
}

std::string format_utc(double seconds) {
  const auto whole = static_cast<std::time_t>(seconds);
  std::tm time{};
  gmtime_r(&whole, &time);
  return fmt::format("{:04}-{:02}-{:02} {:02}:{:02}:{:02} UTC", time.tm_year + 1900,
                     time.tm_mon + 1, time.tm_mday, time.tm_hour, time.tm_min, time.tm_sec);
}

std::string format_bytes(double bytes) {
  constexpr std::array kUnits = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  size_t unit = 0;
  for (; std::abs(bytes) >= 1024 && unit + 1 < kUnits.size(); ++unit) bytes /= 1024;
  const bool whole = bytes == std::floor(bytes);
  return fmt::format("{} {}", whole ? fmt::format("{:.0f}", bytes) : three_digits(bytes),
                     kUnits[unit]);
}

std::string format_seconds(double seconds) {
  if (seconds >= 3600) {
    return fmt::format("{:.0f}h{:02.0f}m", std::floor(seconds / 3600),
                       std::floor(std::fmod(seconds, 3600) / 60));
  }
  if (seconds >= 0.9995 || seconds == 0) return three_digits(seconds) + " s";
  if (seconds >= 0.9995e-3) return three_digits(seconds * 1e3) + " ms";
  if (seconds >= 0.9995e-6) return three_digits(seconds * 1e6) + " µs";
  return three_digits(seconds * 1e9) + " ns";
}

std::string format_decimal(double value, std::string_view unit) {
  constexpr std::array kPrefixes = {"", "k", "M", "G", "T", "P", "E"};
  // Transfer rates stay in GB/s, as vendors and peers quote them.
  const size_t largest = unit == "B/s" ? 3 : kPrefixes.size() - 1;
  size_t prefix = 0;
  for (; std::abs(value) >= 999.5 && prefix < largest; ++prefix) value /= 1000;
  const bool whole = prefix == 0 && value == std::floor(value);
  return std::string(
      trim(fmt::format("{} {}{}", whole ? fmt::format("{:.0f}", value) : three_digits(value),
                       kPrefixes[prefix], unit)));
}

}  // namespace gpuinfo
