#pragma once

#include <CLI/CLI.hpp>

#include "base/text.hpp"

namespace gpuinfo {

/// "gpuinfo bench median".
std::string command_path(const CLI::App& command);
/// "gpuinfo-bench-median".
std::string manual_page_name(const CLI::App& command);
/// "gpuinfo kernel [OPTIONS] FILE".
std::string command_usage(const CLI::App& command);
/// "-d, --device SEL".
std::string option_synopsis(const CLI::Option& option);
/// The help of a command, wrapped to the terminal.
std::string format_help(const CLI::App* command, const std::string& name, CLI::AppFormatMode mode);

}  // namespace gpuinfo
