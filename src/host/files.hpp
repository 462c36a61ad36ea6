#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace gpuinfo {

std::optional<std::string> environment_variable(const char* name);

/// Where a path under /proc, /sys, /dev or /etc is found. GPUINFO_SYSROOT moves them all, so that
/// a saved tree can be examined.
std::string system_path(std::string_view path);

/// Up to `limit` bytes of a file, or nothing with errno set. Never waits for a pipe or a device.
std::optional<std::string> read_file(const std::string& path, size_t limit = 16 * kMiB);

/// The trimmed text, or the number (decimal or 0x), in a small file under system_path().
std::optional<std::string> read_system_text(std::string_view path);
std::optional<int64_t> read_system_number(std::string_view path);

/// The numbers in lines such as "simd_count 80" or "VmRSS: 12 kB", by their names. kB become bytes.
std::map<std::string, uint64_t> parse_counters(std::string_view text);
std::map<std::string, uint64_t> read_system_counters(std::string_view path);

/// The first word of a field of /proc/PID/status, such as "State"; empty if it is not there.
std::string status_word(const std::string& status, const std::string& name);

/// The sorted names in a folder; empty if it cannot be read.
Strings list_folder(const std::string& path);
bool path_exists(const std::string& path);
bool is_folder(const std::string& path);
/// With links resolved; unchanged if that fails.
std::string real_path(const std::string& path);

/// False, with errno set, if not all of it was written. A signal ends the wait.
bool write_all(int fd, std::string_view text);

}  // namespace gpuinfo
