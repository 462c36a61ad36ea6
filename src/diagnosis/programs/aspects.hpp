// The aspects of a program that are checked. Each is a row of doctor's checklist.
#pragma once

#include "snapshot/program_gpus.hpp"

namespace gpuinfo {

/// One program, on the machine and in the environment that it would run in.
struct ProgramCase {
  const Snapshot& snapshot;
  const ProgramTarget& target;
  const UserProgram& program;
  System system;  ///< The machine's, with the target's variables.
  std::vector<ProgramGpu> gpus;
  std::optional<CudaVersion> driver;  ///< The latest CUDA that the program's libcuda supports.

  Framework framework() const {
    return program.package ? program.package->framework : Framework::none;
  }
  /// The program's name if the path is its own file, and otherwise the file's name.
  std::string name_of_file(const std::string& path) const {
    return path == program.path || base_name(path) == program.name ? program.name : base_name(path);
  }
};

struct Aspect {
  std::string topic;  ///< "libraries".
  std::string remark;
  CheckState state = CheckState::pass;  ///< Its findings may make this worse.
  std::vector<Finding> findings;
  Json details = Json::object();
  std::string variant;  ///< Tells the rows of one topic apart.
};

// libraries.cpp
std::optional<Aspect> judge_libraries(const ProgramCase& subject);
std::optional<Aspect> judge_opencl(const ProgramCase& subject);
/// A line of a fix that puts an entry at the start of a list of paths.
std::string put_first(const std::string& variable, const std::string& entry);

// code.cpp
std::vector<Aspect> judge_gpu_code(const ProgramCase& subject);

// runtime.cpp
std::optional<CudaVersion> driver_of(const Snapshot& snapshot, const UserProgram& program);
bool runtime_is_too_new(const ProgramCase& subject);
std::optional<Aspect> judge_runtime(const ProgramCase& subject);
/// "Update NVIDIA's driver to 580 or later".
std::string update_driver_for(CudaVersion version);

// python.cpp
std::optional<Aspect> judge_build(const ProgramCase& subject);
Aspect judge_wheels(const ProgramTarget& target);
/// A command that installs a build of the framework for these GPUs and this driver, if one is
/// known.
std::string install_suitable_build(const ProgramCase& subject);
/// Ends a sentence of a fix: with that command, or else with a full stop.
std::string ending_with_install(const ProgramCase& subject);
/// A line of a fix that runs pip in the target's environment.
std::string pip_command(const ProgramTarget& target, const std::string& arguments);

}  // namespace gpuinfo
