// The packages that are installed in a Python environment, and their shared objects.
#pragma once

#include "host/python_installation.hpp"

namespace gpuinfo {

struct Distribution {
  std::string name;  ///< In lower case, with dashes.
  std::string version;
  std::string folder;  ///< Its .dist-info.

  /// The files that it installed, relative to its folder's parent.
  Strings recorded_files() const;
  bool from_conda() const;
};

struct InstalledPackages {
  /// The folder of each top-level package, the first on sys.path.
  std::map<std::string, std::string> folders;
  /// The shared objects of each. Those of NAME.libs count as NAME's.
  std::map<std::string, Strings> shared_objects;
  std::vector<Distribution> distributions;

  const Distribution* find_distribution(std::string_view name) const;
};

/// Walks the packages for which `wanted` is true, or all of them.
InstalledPackages list_packages(const PythonInstallation& python,
                                bool (*wanted)(const std::string& name) = nullptr);

/// The shared objects in a folder and below it, up to a limit.
Strings find_shared_objects(const std::string& folder);

}  // namespace gpuinfo
