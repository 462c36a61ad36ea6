#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace gpuinfo {

/// The environment of a process, and the folder that it runs in.
struct ProcessEnvironment {
  std::map<std::string, std::string> variables;
  std::string folder;

  static ProcessEnvironment own();
  /// Adds an entry of the form NAME=VALUE. As with getenv(), the first entry of a name counts.
  void add(std::string_view entry);
  /// The variables that change what CUDA, ROCm, OpenCL or the dynamic loader do.
  std::map<std::string, std::string> gpu_variables() const;
  /// Each name that looks like a misspelt device variable, with the variable that was meant.
  std::map<std::string, std::string> misspelt_variables() const;
  /// Empty if it is not set.
  std::string variable(const std::string& name) const;
  /// Without "." and doubled slashes. Links and ".." stay, as they do for the loader.
  std::string absolute(const std::string& path) const;
  /// The file that a shell would start for a name without a slash.
  std::optional<std::string> find_on_path(const std::string& name) const;
};

}  // namespace gpuinfo
