#include "host/link_map.hpp"

#include <algorithm>

#include "host/files.hpp"

namespace gpuinfo {

ObjectFile::ObjectFile(std::string path) : path_(std::move(path)) {
  const auto file = BinaryFile::open(path_);
  error = file ? 0 : errno;
  if (!file) return;
  status = file->status();
  elf = parse_elf(*file);
}

std::optional<std::string> ObjectFile::defect() const {
  if (error != 0) return std::string("cannot be read (") + std::strerror(error) + ")";
  if (!elf) return status.st_size == 0 ? "is empty" : "is not an ELF file";
  if (!elf->facts.native) return "is for " + elf->facts.architecture;
  return elf->damage;
}

bool ObjectFile::is_same_file(const ObjectFile& other) const {
  return status.st_dev == other.status.st_dev && status.st_ino == other.status.st_ino;
}

const ElfSymbols* ObjectFile::symbols() {
  if (!symbols_) {
    const auto file = elf ? BinaryFile::open(path_) : std::nullopt;
    symbols_.emplace(file ? ElfSymbols::read(*file, *elf) : std::nullopt);
  }
  return *symbols_ ? &**symbols_ : nullptr;
}

void LinkMap::start(const std::string& path) {
  const ObjectFile& file = files_->at(path);
  const bool executable = file.elf->kind == ElfFile::Kind::executable;
  privileged_ =
      executable && (((file.status.st_mode & S_ISUID) && file.status.st_uid != getuid()) ||
                     ((file.status.st_mode & S_ISGID) && file.status.st_gid != getgid()));
  // An executable's $ORIGIN comes from the kernel, with links resolved.
  add({path, executable ? real_path(path) : path}, std::nullopt);
  if (const auto& interpreter = file.elf->interpreter; interpreter && executable) {
    if (const auto loader = load(*interpreter, 0)) objects_[0].needs.push_back(*loader);
  }
  if (file.elf->interpreter || !executable) {
    const std::string preloads =
        (privileged_ ? "" : files_->search.environment().variable("LD_PRELOAD")) + " " +
        read_file("/etc/ld.so.preload").value_or("");
    const size_t missing = faults_.missing.size();
    for (const std::string& name : split(preloads, ": \t\n")) {
      const auto preloaded = load(name, 0);
      if (!preloaded || *preloaded == 0) continue;
      objects_[*preloaded].library.source = LibrarySource::preload;
      objects_[0].needs.push_back(*preloaded);
    }
    faults_.missing.resize(missing);  // The loader only warns about a missing preload.
  }
  load_needs(0);
  for (Object& object : objects_) object.global = true;
  if (faults_.missing.empty()) bind(0, {});
}

void LinkMap::adopt(const std::vector<LoadedLibrary>& libraries) {
  for (const LoadedLibrary& library : libraries)
    add(library, objects_.empty() ? std::nullopt : std::optional<Index>(0));
  for (Object& object : objects_) {
    object.global = true;
    for (const std::string& name : object.file->elf->facts.needed) {
      if (const auto needed = find_loaded(name)) object.needs.push_back(*needed);
    }
  }
}

std::optional<LinkMap::Index> LinkMap::open(const std::string& name, Index caller, bool global) {
  const Index first = objects_.size();
  const size_t missing = faults_.missing.size();
  const auto root = load(name, caller);
  if (!root) return std::nullopt;
  load_needs(first);
  const std::vector<Index> scope = closure({*root});
  // With a library missing, its symbols would only be noise.
  if (faults_.missing.size() == missing) bind(first, scope);
  for (const Index index : scope) objects_[index].global |= global;
  return root;
}

std::string LinkMap::origin_of(Index index) const {
  return parent_folder(objects_[index].library.path);
}

std::vector<LoadedLibrary> LinkMap::candidates(const std::string& name, Index caller) const {
  LibrarySearch& search = files_->search;
  if (objects_.empty()) return search.candidates(name, {.library_path = search.library_path("")});
  const ElfFile& elf = *objects_[caller].file->elf;
  SearchFolders folders{.library_path = privileged_ ? Strings{} : search.library_path(origin_of(0)),
                        .runpath = search.folders_of(elf.runpath.value_or(""), origin_of(caller)),
                        .skips_system_folders = elf.skips_system_folders};
  // An RPATH also serves all that its object loads, and a RUNPATH switches all of them off.
  for (std::optional<Index> at = caller; at && !elf.runpath; at = objects_[*at].loaded_by)
    std::ranges::copy(
        search.folders_of(objects_[*at].file->elf->rpath.value_or(""), origin_of(*at)),
        std::back_inserter(folders.rpath));
  return search.candidates(name, folders);
}

std::optional<LinkMap::Index> LinkMap::find_loaded(const std::string& name) const {
  for (Index index = 0; index < objects_.size(); ++index) {
    const Object& object = objects_[index];
    if (object.library.name == name || object.file->elf->soname == name ||
        std::ranges::count(object.other_names, name) > 0)
      return index;
  }
  return std::nullopt;
}

std::optional<LinkMap::Index> LinkMap::load(const std::string& name, Index caller) {
  if (const auto loaded = find_loaded(name)) return loaded;
  const std::optional<Index> parent = objects_.empty() ? std::nullopt : std::optional(caller);
  std::vector<LoadedLibrary> files;
  if (contains(name, "/")) {
    files = {{name, files_->search.expand(name, parent ? origin_of(caller) : "")}};
  } else {
    files = candidates(name, caller);
    if (const auto path = supplied_by_package ? supplied_by_package(name) : std::nullopt)
      files.push_back({name, *path, LibrarySource::package});
  }
  std::optional<LoadedLibrary> refused;
  for (const LoadedLibrary& library : files) {
    const ObjectFile& file = files_->at(library.path);
    if (file.loadable()) return add(library, parent);
    if (file.error == ENOENT) continue;
    // The loader skips unreadable files and other architectures. Any other defect ends the search.
    const bool passed_over = file.error == EACCES || (file.elf && !file.elf->facts.native);
    if (!passed_over || !refused) refused = library;
    if (!passed_over) break;
  }
  faults_.missing.push_back({name, caller, refused});
  return std::nullopt;
}

LinkMap::Index LinkMap::add(const LoadedLibrary& library, std::optional<Index> caller) {
  ObjectFile& file = files_->at(library.path);
  for (Index index = 0; index < objects_.size(); ++index) {
    if (!objects_[index].file->is_same_file(file)) continue;
    objects_[index].other_names.push_back(library.name);
    return index;
  }
  objects_.push_back({&file, library, caller});
  return objects_.size() - 1;
}

void LinkMap::load_needs(Index first) {
  for (Index index = first; index < objects_.size(); ++index) {
    for (const std::string& name : objects_[index].file->elf->facts.needed) {
      if (const auto needed = load(name, index)) objects_[index].needs.push_back(*needed);
    }
  }
}

std::vector<LinkMap::Index> LinkMap::closure(std::vector<Index> roots) const {
  std::vector<Index> all;
  std::vector<bool> seen(objects_.size());
  for (size_t i = 0; i < roots.size(); ++i) {
    const Index index = roots[i];
    if (seen[index]) continue;
    seen[index] = true;
    all.push_back(index);
    std::ranges::copy(objects_[index].needs, std::back_inserter(roots));
  }
  return all;
}

bool LinkMap::check_versions(Index index) {
  std::map<std::string, std::vector<ElfSymbols::Version>> lacking;
  for (const ElfSymbols::Version& version : objects_[index].file->symbols()->needed_versions) {
    const auto library = find_loaded(version.file);
    const ElfSymbols* offered = library ? objects_[*library].file->symbols() : nullptr;
    if (offered && !offered->offers_version(version.name)) lacking[version.file].push_back(version);
  }
  for (const auto& [library, versions] : lacking) faults_.unbound.push_back({index, versions});
  return lacking.empty();
}

void LinkMap::bind(Index first, const std::vector<Index>& local_scope) {
  std::vector<const ElfSymbols*> scope;
  for (Index index = 0; index < objects_.size() && first < objects_.size(); ++index) {
    if (objects_[index].global || std::ranges::count(local_scope, index) > 0)
      scope.push_back(objects_[index].file->symbols());
  }
  // A library whose symbols cannot be read may define anything.
  const bool all_read = std::erase(scope, nullptr) == 0;
  faults_.symbols_unread |= !all_read && objects_.size() > 1;
  for (Index index = first; index < objects_.size(); ++index) {
    const ElfSymbols* own = objects_[index].file->symbols();
    if (!own || !check_versions(index) || !all_read) continue;
    Unbound unbound{index};
    for (const ElfSymbols::Import& wanted : own->imports) {
      const auto defines = [&](const ElfSymbols* one) {
        return (one != own || !wanted.copied) && one->defines(wanted);
      };
      const auto found = std::ranges::find_if(scope, defines);
      // The next symbol is likely to be from the same library.
      found == scope.end() ? unbound.symbols.push_back(wanted)
                           : void(std::rotate(scope.begin(), found, found + 1));
    }
    if (!unbound.symbols.empty()) faults_.unbound.push_back(unbound);
  }
}

}  // namespace gpuinfo
