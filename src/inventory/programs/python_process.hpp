// An interpreter's process, as it would be while it imports one package.
#pragma once

#include "inventory/programs/link_faults.hpp"
#include "inventory/programs/program_reader.hpp"

namespace gpuinfo {

bool is_extension_module(ObjectFile& file);
bool needs_pytorch(const ObjectFile& file);

/// What all imports of one environment start from.
struct PythonContext {
  PythonContext(ProgramReader& its_reader, InstalledPackages installed, LinkMap started);

  /// The package's shared objects whose paths within it begin with `start`, such as
  /// "lib/libtorch_cuda.so".
  Strings files_of(const std::string& package, const std::string& start = "") const;
  /// The start of a file in a package; empty if it is not there.
  std::string text_of(const std::string& package, const std::string& file) const;
  /// The copy of a library in one of NVIDIA's wheels.
  std::optional<std::string> in_nvidia_wheel(const std::string& name) const;

  ProgramReader& reader;
  InstalledPackages packages;
  LinkMap interpreter;
  LoaderContext loader;
};

class PythonImport {
 public:
  /// `package` is its top-level folder. `state` has what is loaded before it.
  PythonImport(PythonContext& context, std::string package, const LinkMap& state);

  /// As Python, ctypes or the library `caller` would.
  std::optional<LinkMap::Index> load(const std::string& name, LinkMap::Index caller = 0,
                                     bool global = false);
  /// Loads a shared object that belongs to no known framework.
  void load_module(const std::string& path);
  void load_files(const std::string& start);
  /// Loads the library of that name from NVIDIA's wheels, if they have it.
  void preload(const std::string& name);
  /// Lets a library that the search misses come from NVIDIA's wheels, or from any package.
  void fall_back_on_wheels(bool any_package = false);
  /// Whether all that has been loaded so far would load.
  bool would_load() const;
  /// `essential` are name prefixes of the files whose kernels the package always needs.
  UserProgram finish(const Strings& essential);

  UserProgram program;
  LinkMap map;

 private:
  struct RecordedFile {
    std::string wheel;  ///< As pip takes it, with its version.
    std::string path;
  };

  void load_parts_of_cudnn();
  void find_hidden_libraries();
  /// A file that the package's own wheel, or one of NVIDIA's, says that it installed.
  std::optional<RecordedFile> find_in_records(const std::string& name) const;

  PythonContext& context_;
  std::string package_;
  size_t loaded_before_;
  std::vector<LinkMap::Index> roots_;
};

}  // namespace gpuinfo
