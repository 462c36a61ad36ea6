#include "host/library_search.hpp"

#include <gnu/libc-version.h>
#include <sys/auxv.h>

#include <algorithm>

#include "base/sort.hpp"
#include "host/files.hpp"
#include "host/linker_cache.hpp"

namespace gpuinfo {
namespace {

std::string platform_name() {
  const auto* name = reinterpret_cast<const char*>(getauxval(AT_PLATFORM));
  return name ? name : "";
}

/// What $LIB stands for: Debian's family has a folder for each architecture.
std::string system_library_folder() {
  const std::string multiarch = "lib/" + multiarch_name();
  return path_exists("/" + multiarch + "/libc.so.6") ? multiarch : "lib64";
}

/// The hwcaps subfolders that the loader tries before each folder itself, the best first. glibc has
/// no glibc-hwcaps levels for Arm.
Strings hardware_subfolders() {
  const int glibc = parse_integer<int>(split(gnu_get_libc_version(), ".").at(1)).value_or(0);
  Strings names;
#ifdef __x86_64__
  const bool v2 = glibc >= 33 && __builtin_cpu_supports("sse4.2"),
             v3 = v2 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"),
             v4 = v3 && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
  if (v4) names.emplace_back("/glibc-hwcaps/x86-64-v4");
  if (v3) names.emplace_back("/glibc-hwcaps/x86-64-v3");
  if (v2) names.emplace_back("/glibc-hwcaps/x86-64-v2");
#endif
  if (glibc < 37)
    names.insert(names.end(), {"/tls/" + platform_name(), "/tls", "/" + platform_name()});
  return names;
}

}  // namespace

std::string multiarch_name() { return platform_name() + "-linux-gnu"; }

LibrarySearch::LibrarySearch(ProcessEnvironment environment, std::string root)
    : environment_(std::move(environment)),
      root_(std::move(root)),
      cache_(read_file(root_ + "/etc/ld.so.cache").value_or("")),
      subfolders_(hardware_subfolders()) {
  const std::string lib = system_library_folder();
  system_folders_ = {"/" + lib, "/usr/" + lib};
  if (lib != "lib64") system_folders_.insert(system_folders_.end(), {"/lib", "/usr/lib"});
}

std::string LibrarySearch::expand(std::string path, const std::string& origin) const {
  if (contains(path, "$")) {
    for (const auto& [name, value] : {std::pair<std::string, std::string>{"ORIGIN", origin},
                                      {"LIB", system_folders_.front().substr(1)},
                                      {"PLATFORM", platform_name()}})
      path = replace_all(replace_all(path, "${" + name + "}", value), "$" + name, value);
  }
  return environment_.absolute(path);
}

Strings LibrarySearch::folders_of(std::string_view list, const std::string& origin,
                                  std::string_view separators) const {
  Strings folders;
  for (size_t start = 0; !list.empty() && start <= list.size();) {
    const size_t end = std::min(list.find_first_of(separators, start), list.size());
    folders.push_back(expand(std::string(list.substr(start, end - start)), origin));
    start = end + 1;
  }
  return folders;
}

Strings LibrarySearch::library_path(const std::string& origin) const {
  return folders_of(environment_.variable("LD_LIBRARY_PATH"), origin, ":;");
}

const Strings& LibrarySearch::existing_folders(const std::string& folder) {
  const auto [known, is_new] = existing_.try_emplace(folder);
  if (!is_new || !is_folder(folder)) return known->second;
  for (const std::string& subfolder : subfolders_) {
    if (is_folder(folder + subfolder)) known->second.push_back(folder + subfolder);
  }
  known->second.push_back(folder);
  return known->second;
}

std::vector<LoadedLibrary> LibrarySearch::candidates(const std::string& name,
                                                     const SearchFolders& folders) {
  std::vector<LoadedLibrary> found;
  const auto look_in = [&](const Strings& list, LibrarySource source,
                           const std::string& root = "") {
    for (const std::string& entry : list) {
      for (const std::string& folder : existing_folders(root + entry)) {
        if (path_exists(folder + "/" + name)) found.push_back({name, folder + "/" + name, source});
      }
    }
  };
  look_in(folders.rpath, LibrarySource::rpath);
  look_in(folders.library_path, LibrarySource::library_path);
  look_in(folders.runpath, LibrarySource::runpath);

  const auto rank = [this](const std::string& path) {
    return std::ranges::find_if(subfolders_, [&path](const std::string& subfolder) {
      return parent_folder(path).ends_with(subfolder);
    });
  };
  Strings cached = cached_library_paths(cache_, name);
  sort_by(cached, rank);
  for (const std::string& path : cached) {
    const auto holds_it = [&path](const std::string& one) { return path.starts_with(one + "/"); };
    const bool for_other_cpu = contains(path, "/glibc-hwcaps/") && rank(path) == subfolders_.end();
    if (!for_other_cpu && path_exists(path) &&
        !(folders.skips_system_folders && std::ranges::any_of(system_folders_, holds_it)))
      found.push_back({name, path, LibrarySource::cache});
  }
  if (!folders.skips_system_folders) look_in(system_folders_, LibrarySource::system, root_);
  return found;
}

std::vector<LibraryCopy> find_library(const std::string& name) {
  std::vector<LoadedLibrary> files;
  if (contains(name, "/")) {
    if (path_exists(name)) files.push_back({name, name});
  } else if (!name.empty()) {
    LibrarySearch search(ProcessEnvironment::own(), system_path(""));
    files = search.candidates(
        name, {.library_path = search.library_path(parent_folder(real_path("/proc/self/exe")))});
  }
  std::vector<LibraryCopy> copies;
  for (const LoadedLibrary& file : files) {
    const std::string real = real_path(file.path);
    if (std::ranges::count(copies, real, &LibraryCopy::real_path) > 0) continue;
    const auto elf = read_elf(file.path);
    copies.push_back(
        {file.path, real, file.source == LibrarySource::library_path,
         real.starts_with(system_path("/usr/lib")) || real.starts_with(system_path("/lib")),
         elf ? std::optional(elf->facts) : std::nullopt});
  }
  // The loader skips files for other architectures.
  std::stable_partition(copies.begin(), copies.end(),
                        [](const LibraryCopy& copy) { return !copy.elf || copy.elf->native; });
  return copies;
}

}  // namespace gpuinfo
