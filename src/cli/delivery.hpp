// Sends a report to stdout and to the files that were asked for.
#pragma once

#include "cli/command_line.hpp"

namespace gpuinfo {

/// The view options, with the width and colour support of this file descriptor.
View view_for(int fd, const CommandLine& command_line);

/// Returns false if the reader has closed the pipe, as `head` does. That is not an error.
bool print_to_stdout(std::string_view text);

void save_report(const Report& report, const std::string& path, const CommandLine& command_line);

/// Tries every destination, even if an earlier one fails. Throws UsageError.
void deliver(const Report& report, const CommandLine& command_line);

}  // namespace gpuinfo
