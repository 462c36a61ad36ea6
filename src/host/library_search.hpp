// Where glibc's dynamic loader looks for a library, and in which order.
#pragma once

#include <map>

#include "host/elf.hpp"
#include "host/process_environment.hpp"
#include "snapshot/programs.hpp"

namespace gpuinfo {

/// The name of Debian's library folder for this CPU: "x86_64-linux-gnu" or "aarch64-linux-gnu".
std::string multiarch_name();

/// The folders that one lookup searches besides the system's.
struct SearchFolders {
  Strings rpath, library_path, runpath;
  bool skips_system_folders = false;
};

class LibrarySearch {
 public:
  /// `root` goes before the cache and the system's folders.
  explicit LibrarySearch(ProcessEnvironment environment, std::string root = "");

  const ProcessEnvironment& environment() const { return environment_; }
  /// A path with $ORIGIN, $LIB and $PLATFORM filled in.
  std::string expand(std::string path, const std::string& origin) const;
  /// The folders of an RPATH, a RUNPATH or LD_LIBRARY_PATH, where an empty entry is the current
  /// one.
  Strings folders_of(std::string_view list, const std::string& origin,
                     std::string_view separators = ":") const;
  Strings library_path(const std::string& origin) const;
  /// Each file that a name without a slash could mean, in the order that the loader tries them.
  std::vector<LoadedLibrary> candidates(const std::string& name, const SearchFolders& folders);

 private:
  const Strings& existing_folders(const std::string& folder);

  ProcessEnvironment environment_;
  std::string root_, cache_;
  Strings system_folders_, subfolders_;
  std::map<std::string, Strings> existing_;
};

/// Each distinct file that this process could load under a name. The first is the one that it would
/// load.
std::vector<LibraryCopy> find_library(const std::string& name);

}  // namespace gpuinfo
