#pragma once

#include "cli/command_line.hpp"

namespace gpuinfo {

constexpr int kExitFault = 1, kExitUsage = 2, kExitUntested = 3, kExitBug = 70;

/// Runs a parsed command, delivers its report and returns the exit code. Throws UsageError.
int run_command(CommandLine& command_line);

}  // namespace gpuinfo
