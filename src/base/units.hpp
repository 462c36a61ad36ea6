#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"

namespace gpuinfo {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constexpr uint64_t kKiB = 1024;
constexpr uint64_t kMiB = 1024 * kKiB;
constexpr uint64_t kGiB = 1024 * kMiB;

inline double seconds_since(Clock::time_point start) {
  return Seconds(Clock::now() - start).count();
}
inline Clock::time_point after(double seconds, Clock::time_point start = Clock::now()) {
  return start + std::chrono::duration_cast<Clock::duration>(Seconds(seconds));
}

/// An amount of memory as typed: bytes, or a share of what is free.
struct MemorySize {
  uint64_t bytes = 0;
  std::optional<double> share;
  GPUINFO_JSON(MemorySize, bytes, share)

  uint64_t resolve(uint64_t free_bytes) const;
};

/// Removes a plain decimal number from the front of `text`.
std::optional<double> take_number(std::string_view& text);

/// `2G`, `2GiB`, `2 gb`, `1.5g` (all binary) or `80%`. Throws UsageError.
MemorySize parse_size(std::string_view text);
/// `90`, `90s`, `250ms`, `5m` or `1h30m`, in seconds. Throws UsageError.
double parse_duration(std::string_view text);
/// `256`, `16x16` or `8,8,4`: one to three numbers above zero. Empty for anything else.
std::vector<uint64_t> parse_sides(std::string_view text);

/// Seconds since 1970, from "2026-01-31T12:00:00Z". An offset such as +00:00 may replace the Z, and
/// a fraction of a second is ignored.
std::optional<double> parse_utc(const std::string& text);
/// "2026-01-31 12:00:00 UTC", from seconds since 1970.
std::string format_utc(double seconds);

std::string format_bytes(double bytes);
std::string format_seconds(double seconds);
/// With a decimal prefix: "47.1 GB/s" for the unit "B/s".
std::string format_decimal(double value, std::string_view unit);

}  // namespace gpuinfo
