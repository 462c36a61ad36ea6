// What a Python script's first line and its import statements say of how it will run.
#pragma once

#include "host/python_installation.hpp"

namespace gpuinfo {

/// The program that a script's first lines name, as a path or as a name to find on PATH.
std::optional<std::string> script_interpreter(std::string_view text);

/// The installation as the script at `path` sees it, given the flags on its first line.
PythonInstallation python_of_script(const std::string& path, std::string_view text,
                                    const std::string& interpreter, ProcessEnvironment environment);

/// The top-level modules that a script's import statements name.
std::set<std::string> imported_modules(std::string_view text);

}  // namespace gpuinfo
