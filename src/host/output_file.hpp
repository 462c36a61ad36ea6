#pragma once

#include <string>
#include <string_view>

namespace gpuinfo {

/// Throws UsageError unless save_file() can be expected to work. Leaves nothing behind.
void check_writable(const std::string& path);

/// Replaces a regular file atomically, and writes to anything else. Throws UsageError.
void save_file(const std::string& path, std::string_view text);

}  // namespace gpuinfo
