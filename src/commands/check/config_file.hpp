#pragma once

#include <CLI/CLI.hpp>

namespace gpuinfo {

/// Gives the options of `command`, and the shared ones, their values from a TOML file, unless the
/// command line has set them. Throws UsageError, also for a key that is not an option.
void apply_config_file(CLI::App& command, const std::string& path);

}  // namespace gpuinfo
