#pragma once

#include <string>
#include <string_view>

namespace gpuinfo {

/// Throws UsageError unless save_file() can be expected to work. Leaves nothing behind.
void check_writable(const std::string& path);
/// The same for a file that must be replaced atomically or not at all.
void check_replaceable(const std::string& path);
/// Throws UsageError.
[[noreturn]] void cannot_write(const std::string& path, int error);

/// Replaces a regular file atomically where that can be done, and writes to anything else. Throws
/// UsageError.
void save_file(const std::string& path, std::string_view text);

/// An errno in words. EINTR can only come from waiting for a reader.
std::string describe_write_error(int error);

}  // namespace gpuinfo
