#include "host/python_packages.hpp"

#include <algorithm>
#include <filesystem>

#include "host/files.hpp"

namespace gpuinfo {
namespace {

bool is_shared_object_name(std::string_view name) {
  return name.ends_with(".so") || (contains(name, ".so.") && std::isdigit(name.back() & 0x7f));
}

std::string distribution_name(std::string_view name) {
  return replace_all(replace_all(lowercase(name), "_", "-"), ".", "-");
}

/// It is imported, or it hides an installed package, which any other may import.
bool is_reached_by_script(const PythonInstallation& python, const std::string& package) {
  return python.script_imports->contains(package) ||
         std::ranges::any_of(python.folders, [&](const std::string& folder) {
           return folder != python.script_folder &&
                  path_exists(folder + "/" + package + "/__init__.py");
         });
}

}  // namespace

Strings Distribution::recorded_files() const {
  Strings files = split(read_file(folder + "/RECORD").value_or(""), "\r\n");
  for (std::string& file : files) file.resize(std::min(file.find(','), file.size()));
  return files;
}

bool Distribution::from_conda() const {
  return read_file(folder + "/INSTALLER", kKiB).value_or("").starts_with("conda");
}

const Distribution* InstalledPackages::find_distribution(std::string_view name) const {
  const auto found = std::ranges::find(distributions, distribution_name(name), &Distribution::name);
  return found == distributions.end() ? nullptr : &*found;
}

Strings find_shared_objects(const std::string& folder) {
  namespace fs = std::filesystem;
  constexpr int kMostEntries = 200'000, kDeepest = 10;
  constexpr auto kOptions = fs::directory_options::skip_permission_denied |
                            fs::directory_options::follow_directory_symlink;
  Strings files;
  std::error_code error;
  int entries = 0;
  std::set<std::string> linked = {real_path(folder)};
  for (fs::recursive_directory_iterator entry(folder, kOptions, error), end;
       !error && entry != end && ++entries < kMostEntries; entry.increment(error)) {
    const std::string name = base_name(entry->path().native());
    std::error_code unreadable;
    const bool loops =
        entry->is_symlink(unreadable) && !linked.insert(real_path(entry->path())).second;
    if (name == "__pycache__" || name == "include" || entry.depth() == kDeepest || loops)
      entry.disable_recursion_pending();
    if (is_shared_object_name(name)) files.push_back(entry->path());
  }
  std::ranges::sort(files);
  return files;
}

InstalledPackages list_packages(const PythonInstallation& python,
                                bool (*wanted)(const std::string& name)) {
  InstalledPackages packages;
  std::set<std::string> seen;
  for (const std::string& folder : python.folders) {
    const Strings names = list_folder(folder);
    // Another folder on the path may be a whole project, with its data and its build trees.
    const bool is_site = is_site_name(folder) || std::ranges::any_of(names, [](const auto& name) {
                           return name.ends_with(".dist-info");
                         });
    for (const std::string& name : names) {
      const std::string path = folder + "/" + name, package = name.substr(0, name.find('.'));
      if (name.starts_with('~')) continue;  // What an interrupted pip leaves behind.
      if (name.ends_with(".dist-info") || name.ends_with(".egg-info")) {
        const Strings parts = split(name.substr(0, name.rfind('.')), "-");
        if (parts.size() > 1)
          packages.distributions.push_back({distribution_name(parts[0]), parts[1], path});
        continue;
      }
      if (package.empty() || (wanted && !wanted(package))) continue;
      if (folder == python.script_folder && !is_reached_by_script(python, package)) continue;
      Strings files = {path};
      if (!is_shared_object_name(name)) {
        // No import reaches a copy such as torch.bak.
        if (name != package && !name.ends_with(".libs")) continue;
        // A folder without __init__.py is part of a namespace, which hides no other.
        const bool whole = path_exists(path + "/__init__.py");
        if ((!whole && !(is_site && is_folder(path))) || seen.contains(name)) continue;
        if (whole) seen.insert(name);
        if (name == package) packages.folders.emplace(package, path);
        files = find_shared_objects(path);
      }
      if (!files.empty())
        std::ranges::copy(files, std::back_inserter(packages.shared_objects[package]));
    }
  }
  return packages;
}

}  // namespace gpuinfo
