// What the files of the user's programs say. None of them was run or loaded.
#pragma once

#include <map>

#include "snapshot/gpu_code.hpp"

namespace gpuinfo {

/// Where the dynamic loader got a library from.
enum class LibrarySource {
  path,  ///< It was named by its path.
  preload,
  rpath,
  library_path,
  runpath,
  cache,
  system,
  package,  ///< Python code loads it by its path, before anything asks for its name.
  process   ///< The running process has it mapped.
};
GPUINFO_ENUM_NAMES(LibrarySource, "path", "LD_PRELOAD", "RPATH", "LD_LIBRARY_PATH", "RUNPATH",
                   "cache", "system", "package", "process")

struct LoadedLibrary {
  std::string name;  ///< As it was asked for.
  std::string path;
  LibrarySource source = LibrarySource::path;
  GPUINFO_JSON(LoadedLibrary, name, path, source)
};

struct MissingLibrary {
  std::string name;
  std::string needed_by;
  /// The file that the loader finds and stops at, and what is wrong with that.
  std::optional<LoadedLibrary> refused;
  std::string defect;
  std::optional<std::string> nearby;         ///< A copy that would work.
  std::optional<std::string> other_version;  ///< A library that differs only in its number.
  std::optional<std::string> distribution;   ///< The installed wheel that should have brought it.
  bool certain = true;                       ///< False if something unseen may supply it.
  GPUINFO_JSON(MissingLibrary, name, needed_by, refused, defect, nearby, other_version,
               distribution, certain)
};

/// What one file needs and does not get from the libraries that were chosen.
struct MissingSymbols {
  enum class Effect {
    fails_to_load,
    fails_when_called,
    unknown  ///< Whatever loads the file may define them.
  };

  std::string needed_by;
  Strings names;  ///< The first few.
  int count = 0;
  bool are_versions = false;            ///< Such as GLIBCXX_3.4.32.
  std::optional<LoadedLibrary> chosen;  ///< The library that should have them, if that is known.
  std::optional<std::string> better;    ///< A copy of it that has them.
  Effect effect = Effect::fails_to_load;
  GPUINFO_JSON(MissingSymbols, needed_by, names, count, are_versions, chosen, better, effect)
};
GPUINFO_ENUM_NAMES(MissingSymbols::Effect, "fails-to-load", "fails-when-called", "unknown")

/// A wheel's library that is not loaded, because another release of it takes precedence.
struct HiddenLibrary {
  LoadedLibrary chosen;
  std::string hidden;
  std::optional<std::string> gone_from;  ///< The wheel, if its copy has been deleted.
  GPUINFO_JSON(HiddenLibrary, chosen, hidden, gone_from)
};

struct CodeFile {
  enum class Role {
    essential,  ///< The program cannot do without its kernels.
    optional,   ///< One of a package's modules, which may be meant for other GPUs.
    vendor      ///< A library of NVIDIA or AMD, which may never be called.
  };

  std::string path;
  Role role = Role::essential;
  GpuCode code;
  GPUINFO_JSON(CodeFile, path, role, code)
};
GPUINFO_ENUM_NAMES(CodeFile::Role, "essential", "optional", "vendor")

enum class Framework { none, pytorch, jax, tensorflow, cupy, onnx_runtime, pyopencl, pycuda };
GPUINFO_ENUM_NAMES(Framework, "none", "PyTorch", "JAX", "TensorFlow", "CuPy", "ONNX Runtime",
                   "PyOpenCL", "PyCUDA")

struct PythonPackage {
  Framework framework = Framework::none;
  std::string distribution;  ///< Its name for pip.
  std::optional<std::string> version;
  bool from_conda = false;
  std::optional<std::string> cpu_only;  ///< What shows that it was built without GPU support.
  std::optional<bool> imported;         ///< By the script or the process, if there is one.
  /// The PyTorch that it is linked with was built for this CUDA.
  std::optional<std::string> torch_cuda;
  bool awaits_torch = false;  ///< It was not followed further, because PyTorch does not load.
  GPUINFO_JSON(PythonPackage, framework, distribution, version, from_conda, cpu_only, imported,
               torch_cuda, awaits_torch)
};

/// A release of the CUDA runtime or toolkit, and the file that shows it.
struct CudaRelease {
  std::string version;  ///< "12.8", "13", or empty if it is not known.
  std::string path;
  GPUINFO_JSON(CudaRelease, version, path)
};

/// An executable, a library, a file of GPU code, a process or a Python package.
struct UserProgram {
  std::string name;
  std::string path;
  std::string kind;  ///< "executable".
  std::optional<std::string> damage;
  std::optional<PythonPackage> package;
  bool linked = false;          ///< Whether it has libraries to look for.
  bool symbols_unread = false;  ///< Some of its files have no table to read them from.
  std::vector<LoadedLibrary> libraries;
  std::vector<MissingLibrary> missing_libraries;
  std::vector<MissingSymbols> missing_symbols;
  std::vector<HiddenLibrary> hidden_libraries;
  Strings replaced;  ///< Files of a process that were deleted or replaced after it loaded them.
  std::vector<CodeFile> code;
  std::optional<CudaRelease> runtime;
  /// The libcuda that it loads, with links resolved.
  std::optional<LoadedLibrary> driver;
  GPUINFO_JSON(UserProgram, name, path, kind, damage, package, linked, symbols_unread, libraries,
               missing_libraries, missing_symbols, hidden_libraries, replaced, code, runtime,
               driver)
};

struct PythonEnvironment {
  std::string prefix;
  std::optional<std::string> interpreter;
  std::map<std::string, std::string> distributions;  ///< The version of each that is for GPUs.
  Strings absent_imports;  ///< The frameworks that a script imports, and that were not found.
  GPUINFO_JSON(PythonEnvironment, prefix, interpreter, distributions, absent_imports)
};

/// What one argument of `doctor` stands for.
struct ProgramTarget {
  std::string name;
  /// False for the active Python environment, which `doctor` reads when it is given nothing.
  bool asked_for = true;
  std::optional<int> pid;
  std::map<std::string, std::string> variables;  ///< As System::environment, for this target.
  std::optional<PythonEnvironment> python;
  std::vector<UserProgram> programs;
  GPUINFO_JSON(ProgramTarget, name, asked_for, pid, variables, python, programs)
};

/// The user's programs, and the tools that build them.
struct ProgramSetup {
  std::vector<ProgramTarget> targets;
  std::optional<CudaRelease> nvcc;             ///< The one on PATH.
  std::optional<CudaRelease> runtime_on_path;  ///< The first on LD_LIBRARY_PATH.
  Strings compat_drivers;                      ///< Installed libraries for forward compatibility.
  GPUINFO_JSON(ProgramSetup, targets, nvcc, runtime_on_path, compat_drivers)
};

}  // namespace gpuinfo
