#include "inventory/programs/link_faults.hpp"

#include <cxxabi.h>

#include "host/cuda_toolkit.hpp"
#include "host/files.hpp"
#include "snapshot/gpu_libraries.hpp"

namespace gpuinfo {
namespace {

constexpr size_t kMostFaults = 20, kMostSymbolNames = 3;

std::string demangled(const std::string& name) {
  // The demangler's time and stack grow quickly with the length of a name.
  if (!name.starts_with("_Z") || name.size() > 300) return name.substr(0, 300);
  const std::unique_ptr<char, decltype(&std::free)> text(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
  const std::string_view readable = text ? text.get() : name.c_str();
  return std::string(readable.substr(0, std::min<size_t>(readable.find('(', 1), 300)));
}

bool is_python_symbol(const ElfSymbols::Import& symbol) {
  return symbol.name.starts_with("Py") || symbol.name.starts_with("_Py");
}

class FaultExaminer {
 public:
  FaultExaminer(const LinkMap& map, ObjectFiles& files, const LoaderContext& context)
      : map_(map), files_(files), context_(context) {}

  MissingLibrary examine(const LinkMap::Missing& missing) const {
    MissingLibrary fact{missing.name, map_.objects().empty() ? "" : path_of(missing.needed_by),
                        missing.refused};
    if (missing.refused) fact.defect = files_.at(missing.refused->path).defect().value_or("");
    const std::string name = base_name(missing.name);
    if (const Strings copies = copies_of(name, missing.needed_by); !copies.empty()) {
      fact.nearby = copies.front();
    } else {
      fact.other_version = other_version_of(name, missing.needed_by);
    }
    fact.certain = contains(missing.name, "/") || !has_foreign_loader();
    return fact;
  }

  std::vector<MissingSymbols> examine(LinkMap::Unbound unbound) const {
    if (!unbound.versions.empty()) return {lacking_versions(unbound)};
    if (context_.host != LoaderContext::Host::executable)
      std::erase_if(unbound.symbols, is_python_symbol);
    // A version names the library that the symbol came from when the file was linked.
    std::map<std::string, std::vector<ElfSymbols::Import>> by_library;
    for (const auto& symbol : unbound.symbols) by_library[symbol.version.file].push_back(symbol);
    std::vector<MissingSymbols> facts;
    for (const auto& [library, symbols] : by_library) {
      if (const auto fact = lacking_symbols(unbound.needed_by, library, symbols))
        facts.push_back(*fact);
    }
    return facts;
  }

 private:
  using Index = LinkMap::Index;
  using Imports = std::vector<ElfSymbols::Import>;

  const std::string& path_of(Index index) const { return map_.objects()[index].library.path; }

  /// Such as musl's or Nix's, which search other folders.
  bool has_foreign_loader() const {
    if (map_.objects().empty()) return false;
    const ElfFile& first = *map_.objects().front().file->elf;
    const auto& own = files_.at("/proc/self/exe").elf;
    return first.interpreter && own && own->interpreter &&
           real_path(*first.interpreter) != real_path(*own->interpreter);
  }

  Strings folders_near(Index index) const {
    Strings folders;
    for (const Index one : map_.objects().empty() ? std::vector<Index>{} : std::vector{index, {}}) {
      const std::string folder = parent_folder(path_of(one)), above = parent_folder(folder);
      folders.insert(folders.end(), {folder, above + "/lib", above + "/lib64"});
      const Strings names = list_folder(folder);
      for (const std::string& name : names.size() < 200 ? names : Strings{"lib", "lib64"}) {
        if (name != "stubs") folders.push_back(folder + "/" + name);
      }
    }
    for (const LinkMap::Object& object : map_.objects())
      folders.push_back(parent_folder(object.library.path));
    std::ranges::copy(usual_library_folders(files_.search.environment()),
                      std::back_inserter(folders));
    return folders;
  }

  /// The loadable copies of a library, starting with those on the loader's search path.
  Strings copies_of(const std::string& name, Index caller) const {
    Strings paths;
    for (const LoadedLibrary& copy : map_.candidates(name, caller)) paths.push_back(copy.path);
    std::ranges::copy_if(context_.shared_objects, std::back_inserter(paths),
                         [&name](const std::string& path) { return path.ends_with("/" + name); });
    for (const std::string& folder : folders_near(caller)) paths.push_back(folder + "/" + name);
    std::erase_if(paths, [this](const std::string& path) {
      return !path_exists(path) || contains(real_path(path), "/stubs/") ||
             !files_.at(path).loadable();
    });
    return paths;
  }

  std::optional<std::string> other_version_of(const std::string& name, Index caller) const {
    const size_t mark = name.find(".so.");
    if (mark == std::string::npos) return std::nullopt;
    const std::string start = name.substr(0, mark + 4);
    const auto is_other = [&](const std::string& path) {
      return base_name(path).starts_with(start) && files_.at(path).loadable() &&
             files_.at(path).elf->soname != name;
    };
    for (const std::string& path : context_.shared_objects) {
      if (is_other(path)) return path;
    }
    Strings folders = files_.search.library_path("");
    std::ranges::copy(folders_near(caller), std::back_inserter(folders));
    for (const std::string& folder : std::set(folders.begin(), folders.end())) {
      for (const std::string& file : list_folder(folder)) {
        if (is_other(folder + "/" + file)) return folder + "/" + file;
      }
    }
    return std::nullopt;
  }

  std::optional<std::string> better_copy(
      Index library, Index caller, const std::function<bool(const ElfSymbols&)>& suits) const {
    const LinkMap::Object& chosen = map_.objects()[library];
    const std::string name = chosen.file->elf->soname.value_or(base_name(chosen.library.name));
    for (const std::string& path : copies_of(name, caller)) {
      ObjectFile& copy = files_.at(path);
      if (!copy.is_same_file(*chosen.file) && copy.symbols() && suits(*copy.symbols())) return path;
    }
    return std::nullopt;
  }

  MissingSymbols lacking_versions(const LinkMap::Unbound& unbound) const {
    const Index library = map_.find_loaded(unbound.versions.front().file).value();
    MissingSymbols fact{.needed_by = path_of(unbound.needed_by),
                        .count = static_cast<int>(unbound.versions.size()),
                        .are_versions = true,
                        .chosen = map_.objects()[library].library};
    for (const auto& version : unbound.versions) {
      if (fact.names.size() < kMostSymbolNames) fact.names.push_back(version.name);
    }
    fact.better = better_copy(library, unbound.needed_by, [&unbound](const ElfSymbols& copy) {
      return std::ranges::all_of(
          unbound.versions, [&copy](const auto& one) { return copy.offers_version(one.name); });
    });
    return fact;
  }

  bool is_bound_at_load(Index index, const Imports& symbols) const {
    const ObjectFile& file = *map_.objects()[index].file;
    if (context_.host == LoaderContext::Host::python || file.elf->binds_now ||
        !files_.search.environment().variable("LD_BIND_NOW").empty())
      return true;
    const auto binary = BinaryFile::open(file.path());
    const auto eager = binary ? eager_symbols(*binary, *file.elf) : std::set<uint32_t>{};
    return std::ranges::any_of(symbols,
                               [&eager](const auto& one) { return eager.contains(one.index); });
  }

  /// Python code may load any library of the environment with RTLD_GLOBAL.
  void drop_those_defined_elsewhere(Imports& symbols) const {
    for (const std::string& path : context_.shared_objects) {
      if (symbols.empty()) return;
      // A second copy of a loaded library would never be loaded.
      const ElfSymbols* offered =
          map_.find_loaded(base_name(path)) ? nullptr : files_.at(path).symbols();
      if (offered)
        std::erase_if(symbols, [offered](const auto& one) { return offered->defines(one); });
    }
  }

  std::optional<MissingSymbols> lacking_symbols(Index needer, const std::string& named_library,
                                                Imports symbols) const {
    MissingSymbols fact{.needed_by = path_of(needer)};
    const auto named = named_library.empty() ? std::nullopt : map_.find_loaded(named_library);
    std::vector<Index> suspects = named ? std::vector{*named} : map_.closure({needer});
    std::erase(suspects, needer);
    for (const Index suspect : suspects) {
      fact.better = better_copy(suspect, needer, [&symbols](const ElfSymbols& copy) {
        return std::ranges::all_of(symbols, [&copy](const auto& one) { return copy.defines(one); });
      });
      if (fact.better || named) fact.chosen = map_.objects()[suspect].library;
      if (fact.better) break;
    }
    if (!fact.chosen) drop_those_defined_elsewhere(symbols);
    if (symbols.empty()) return std::nullopt;
    fact.count = static_cast<int>(symbols.size());
    for (const auto& symbol : symbols) {
      if (fact.names.size() < kMostSymbolNames) fact.names.push_back(demangled(symbol.name));
    }
    using enum MissingSymbols::Effect;
    const bool host_may_define = context_.host == LoaderContext::Host::unknown && !fact.chosen;
    fact.effect = host_may_define || has_foreign_loader() ? unknown
                  : is_bound_at_load(needer, symbols)     ? fails_to_load
                                                          : fails_when_called;
    if (!fact.chosen && fact.effect != unknown) fact.chosen = only_suspect(needer, symbols.front());
    return fact;
  }

  /// The library that a symbol's name points to, or the only one that is not the system's.
  std::optional<LoadedLibrary> only_suspect(Index needer, const ElfSymbols::Import& symbol) const {
    std::vector<LoadedLibrary> own;
    for (const Index index : map_.objects()[needer].needs) {
      const LoadedLibrary& library = map_.objects()[index].library;
      if (library_stem(library.name) == "libcuda" && symbol.name.starts_with("cu") &&
          symbol.name.size() > 2 && std::isupper(symbol.name[2] & 0x7f))
        return library;
      if (library.source >= LibrarySource::rpath && library.source <= LibrarySource::runpath)
        own.push_back(library);
    }
    return own.size() == 1 ? std::optional(own.front()) : std::nullopt;
  }

  const LinkMap& map_;
  ObjectFiles& files_;
  const LoaderContext& context_;
};

}  // namespace

void add_link_faults(LinkMap& map, ObjectFiles& files, const LoaderContext& context,
                     UserProgram& program) {
  const LinkMap::Faults faults = map.take_faults();
  program.symbols_unread |= faults.symbols_unread;
  const FaultExaminer examiner(map, files, context);
  for (const LinkMap::Missing& missing : faults.missing) {
    if (program.missing_libraries.size() < kMostFaults &&
        std::ranges::count(program.missing_libraries, missing.name, &MissingLibrary::name) == 0)
      program.missing_libraries.push_back(examiner.examine(missing));
  }
  for (const LinkMap::Unbound& unbound : faults.unbound) {
    if (program.missing_symbols.size() < kMostFaults)
      std::ranges::copy(examiner.examine(unbound), std::back_inserter(program.missing_symbols));
  }
}

}  // namespace gpuinfo
