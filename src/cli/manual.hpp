#pragma once

#include <CLI/CLI.hpp>

namespace gpuinfo {

/// The build passes a folder after this, so that the pages cannot drift from the options.
constexpr std::string_view kManualFlag = "--internal-manual";

/// Writes a man page for `command` and for each command under it. Throws UsageError.
void write_manual(const CLI::App& command, const std::string& folder);

}  // namespace gpuinfo
