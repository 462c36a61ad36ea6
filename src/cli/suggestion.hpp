#pragma once

#include <CLI/CLI.hpp>

namespace gpuinfo {

/// A message for a word that `command` does not know, with what was probably meant.
std::string explain_unexpected(const CLI::App& command, const std::string& word);

}  // namespace gpuinfo
