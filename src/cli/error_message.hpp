#pragma once

#include <optional>
#include <string>

namespace gpuinfo {

/// "gpuinfo: MESSAGE", wrapped to `width`, or on one line without a width. It never breaks a word,
/// a quoted text or a command, so that each can be copied.
std::string format_error(const std::string& message, std::optional<size_t> width);

/// Prints the message on stderr, and returns the exit code.
int print_error(const std::string& message, int code);

}  // namespace gpuinfo
