// The packages of a Python environment that use a GPU.
#pragma once

#include "inventory/programs/program_reader.hpp"

namespace gpuinfo {

struct PythonRequest {
  PythonInstallation installation;
  bool only_frameworks = false;
  /// What a running interpreter has loaded. Packages that it has not loaded are left out.
  std::optional<LinkMap> running;
};

void read_python_environment(const PythonRequest& request, ProgramReader& reader,
                             ProgramTarget& target);

/// One shared object, as Python would load it after the packages that it depends on.
UserProgram read_python_module(const std::string& path, const PythonInstallation& installation,
                               ProgramReader& reader);

}  // namespace gpuinfo
