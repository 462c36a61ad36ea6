// Sends a report to stdout and to the files that were asked for.
#pragma once

#include "cli/command_line.hpp"

namespace gpuinfo {

/// With the width and the colours of what is behind the descriptor.
View view_for(int fd, const CommandLine& command_line);

/// A reader that has seen enough, as `head` has, is no error, and gives false.
bool print_to_stdout(std::string_view text);

void save_report(const Report& report, const std::string& path, const CommandLine& command_line);

/// Tries every destination, so that one that fails does not cost the others. Throws UsageError.
void deliver(const Report& report, const CommandLine& command_line);

}  // namespace gpuinfo
