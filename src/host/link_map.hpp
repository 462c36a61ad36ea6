// The libraries of a process, as the dynamic loader would load and bind them.
#pragma once

#include <functional>
#include <memory>

#include "host/library_search.hpp"

namespace gpuinfo {

/// An ELF file. Its headers are read once, and its symbols are read on first use.
class ObjectFile {
 public:
  explicit ObjectFile(std::string path);

  const std::string& path() const { return path_; }
  /// Why the loader would stop at it, as "is not an ELF file".
  std::optional<std::string> defect() const;
  bool loadable() const { return elf && elf->facts.native && !defect(); }
  bool is_same_file(const ObjectFile& other) const;
  /// Null if they cannot be read.
  const ElfSymbols* symbols();

  int error = 0;  ///< From opening it.
  struct stat status {};
  std::optional<ElfFile> elf;

 private:
  std::string path_;
  std::optional<std::optional<ElfSymbols>> symbols_;
};

/// What the link maps of one environment share.
class ObjectFiles {
 public:
  explicit ObjectFiles(ProcessEnvironment environment) : search(std::move(environment)) {}
  ObjectFile& at(const std::string& path) { return files_.try_emplace(path, path).first->second; }

  LibrarySearch search;

 private:
  std::map<std::string, ObjectFile> files_;
};

/// A copy goes on from the same state, as a forked process would.
class LinkMap {
 public:
  using Index = size_t;
  struct Object {
    ObjectFile* file;
    LoadedLibrary library;
    std::optional<Index> loaded_by;
    Strings other_names;
    std::vector<Index> needs;
    bool global = false;
  };
  struct Missing {
    std::string name;
    Index needed_by;
    std::optional<LoadedLibrary> refused;
  };
  /// Either the versions that one library lacks, or the symbols that no library defines.
  struct Unbound {
    Index needed_by;
    std::vector<ElfSymbols::Version> versions;
    std::vector<ElfSymbols::Import> symbols;
  };
  struct Faults {
    std::vector<Missing> missing;
    std::vector<Unbound> unbound;
    bool symbols_unread = false;
  };

  explicit LinkMap(ObjectFiles& files) : files_(&files) {}

  /// Starts a process from a loadable file, with what is preloaded and all that they need.
  void start(const std::string& path);
  /// Treats the files that a running process has mapped as loaded. The program must come first.
  void adopt(const std::vector<LoadedLibrary>& libraries);
  /// As dlopen from the object `caller`. A name with a slash is a path.
  std::optional<Index> open(const std::string& name, Index caller = 0, bool global = false);

  /// The files that a name could mean to an object, whether or not one is loaded.
  std::vector<LoadedLibrary> candidates(const std::string& name, Index caller) const;
  std::optional<Index> find_loaded(const std::string& name) const;
  /// These objects and all that they need, breadth first.
  std::vector<Index> closure(std::vector<Index> roots) const;
  const std::vector<Object>& objects() const { return objects_; }
  /// The faults since the last call.
  Faults take_faults() { return std::exchange(faults_, {}); }

  /// The path at which Python code would have loaded a library that the search does not find.
  std::function<std::optional<std::string>(const std::string&)> supplied_by_package;

 private:
  std::optional<Index> load(const std::string& name, Index caller);
  Index add(const LoadedLibrary& library, std::optional<Index> caller);
  void load_needs(Index first);
  void bind(Index first, const std::vector<Index>& local_scope);
  bool check_versions(Index index);
  std::string origin_of(Index index) const;

  ObjectFiles* files_;
  std::vector<Object> objects_;
  Faults faults_;
  bool privileged_ = false;  ///< Set-user-ID or set-group-ID, so the loader ignores its variables.
};

}  // namespace gpuinfo
