// Where a Python interpreter finds its packages.
#pragma once

#include <set>

#include "host/library_search.hpp"

namespace gpuinfo {

struct PythonInstallation {
  std::string prefix;
  std::optional<std::string> interpreter;
  Strings folders;  ///< Of packages, in the order of sys.path.
  /// A script's own folder, which may hold anything, and the modules that are imported from it.
  std::optional<std::string> script_folder;
  std::optional<std::set<std::string>> script_imports;
};

/// Whether the path ends in site-packages or dist-packages.
bool is_site_name(std::string_view path);
bool is_python_name(std::string_view name);

/// The file that one of pyenv's shims would start. Any other path stays as it is.
std::string behind_pyenv_shim(const std::string& path, const ProcessEnvironment& environment);

PythonInstallation python_of_interpreter(const std::string& path,
                                         const ProcessEnvironment& environment);
/// Of a virtual or conda environment, or of a folder of packages. Nothing for any other folder.
std::optional<PythonInstallation> python_of_folder(const std::string& path,
                                                   const ProcessEnvironment& environment);
/// The site-packages or dist-packages folder that a file is in.
std::optional<std::string> site_folder_of(const std::string& path);

}  // namespace gpuinfo
