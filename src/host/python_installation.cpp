#include "host/python_installation.hpp"

#include <algorithm>
#include <filesystem>

#include "host/files.hpp"

namespace gpuinfo {
namespace {

/// "python3.12" from "python3.12", "3.12.3" or "python3.13t"; empty if there is no minor version.
std::string versioned_python(std::string_view text) {
  const Strings parts = split(text.substr(text.starts_with("python") ? 6 : 0), ".");
  return parts.size() < 2 ? "" : "python" + parts[0] + "." + parts[1];
}

std::map<std::string, std::string> read_venv_settings(const std::string& prefix) {
  std::map<std::string, std::string> settings;
  for (const std::string& line :
       split(read_file(prefix + "/pyvenv.cfg", kMiB).value_or(""), "\n")) {
    const std::string_view text = line;
    if (const size_t mark = text.find('='); mark != std::string_view::npos)
      settings[lowercase(trim(text.substr(0, mark)))] = trim(text.substr(mark + 1));
  }
  return settings;
}

/// The site folders under a prefix, for one Python version or for all of them.
Strings site_folders_in(const std::string& prefix, const std::string& version, bool any_version) {
  Strings folders;
  const auto add = [&folders](const std::string& folder) {
    if (is_folder(folder)) folders.push_back(folder);
  };
  for (const char* lib : {"/local/lib/", "/local/lib64/", "/lib/", "/lib64/"}) {
    for (const std::string& name : any_version ? list_folder(prefix + lib) : Strings{version}) {
      if (!is_python_name(name)) continue;
      add(prefix + lib + name + "/site-packages");
      add(prefix + lib + name + "/dist-packages");
    }
  }
  if (!any_version) add(prefix + "/lib/python3/dist-packages");
  return folders;
}

void add_python_folder(const std::string& folder, Strings& folders) {
  const auto same = [real = real_path(folder)](const std::string& known) {
    return real_path(known) == real;
  };
  if (is_folder(folder) && std::ranges::none_of(folders, same)) folders.push_back(folder);
}

/// With the folders that its .pth files name. Their lines of code are skipped.
void add_site_folder(const std::string& site, Strings& folders) {
  add_python_folder(site, folders);
  for (const std::string& name : list_folder(site)) {
    if (!name.ends_with(".pth")) continue;
    for (const std::string& line :
         split(read_file(site + "/" + name, 64 * kKiB).value_or(""), "\r\n")) {
      if (!line.starts_with('#') && !line.starts_with("import "))
        add_python_folder(line.starts_with('/') ? line : site + "/" + line, folders);
    }
  }
}

PythonInstallation python_at(const std::string& prefix,
                             const std::optional<std::string>& interpreter,
                             const ProcessEnvironment& environment) {
  auto settings = read_venv_settings(prefix);
  std::string version = versioned_python(base_name(real_path(interpreter.value_or(""))));
  for (const char* key : {"version", "version_info"}) {
    if (version.empty()) version = versioned_python(settings[key]);
  }
  PythonInstallation python{prefix, interpreter};
  for (const std::string& entry : split(environment.variable("PYTHONPATH"), ":"))
    add_python_folder(environment.absolute(entry), python.folders);

  const bool is_venv = path_exists(prefix + "/pyvenv.cfg");
  Strings own = site_folders_in(prefix, version, version.empty());
  if (own.empty() && is_venv) own = site_folders_in(prefix, "", true);
  Strings sites = is_venv ? own : Strings{};
  if (!is_venv || lowercase(settings["include-system-site-packages"]) == "true") {
    const std::string user_base = environment.variable("PYTHONUSERBASE");
    if (environment.variable("PYTHONNOUSERSITE").empty())
      sites.push_back((user_base.empty() ? environment.variable("HOME") + "/.local" : user_base) +
                      "/lib/" + version + "/site-packages");
    std::ranges::copy(
        is_venv ? site_folders_in(parent_folder(settings["home"]), version, false) : own,
        std::back_inserter(sites));
  }
  for (const std::string& site : sites) add_site_folder(site, python.folders);
  return python;
}

/// pyenv takes "3" or "3.12" for the latest release with that prefix.
std::string installed_version(const std::string& pyenv_root, const std::string& wanted) {
  std::string latest = wanted;
  std::vector<int> highest;
  for (const std::string& name : list_folder(pyenv_root + "/versions")) {
    if (name == wanted) return name;
    if (!name.starts_with(wanted + ".")) continue;
    std::vector<int> numbers;
    for (const std::string& part : split(name.substr(wanted.size()), "."))
      numbers.push_back(parse_integer<int>(part).value_or(-1));
    if (std::ranges::count(numbers, -1) > 0 ||
        !std::ranges::lexicographical_compare(highest, numbers))
      continue;
    highest = numbers;
    latest = name;
  }
  return latest;
}

}  // namespace

bool is_site_name(std::string_view path) {
  return path.ends_with("/site-packages") || path.ends_with("/dist-packages");
}

bool is_python_name(std::string_view name) {
  if (!name.starts_with("python")) return false;
  if (name.ends_with('t') || name.ends_with('m')) name.remove_suffix(1);
  return name.find_first_not_of("0123456789.", 6) == std::string_view::npos;
}

std::string behind_pyenv_shim(const std::string& path, const ProcessEnvironment& environment) {
  const std::string shims = parent_folder(path), root = parent_folder(shims);
  if (base_name(shims) != "shims" || !is_folder(root + "/versions")) return path;
  std::string versions = environment.variable("PYENV_VERSION");
  for (std::string folder = environment.folder; versions.empty() && folder.size() > 1;
       folder = parent_folder(folder))
    versions = read_file(folder + "/.python-version", kKiB).value_or("");
  if (versions.empty()) versions = read_file(root + "/version", kKiB).value_or("");
  for (const std::string& version : split(versions, ": \r\n")) {
    if (version == "system") {
      ProcessEnvironment without_shims = environment;
      Strings folders = split(environment.variable("PATH"), ":");
      std::erase_if(
          folders, [&shims](const std::string& one) { return real_path(one) == real_path(shims); });
      without_shims.variables["PATH"] = join(folders, ":");
      if (const auto found = without_shims.find_on_path(base_name(path))) return *found;
    }
    std::string file =
        root + "/versions/" + installed_version(root, version) + "/bin/" + base_name(path);
    if (path_exists(file)) return file;
  }
  return path;
}

PythonInstallation python_of_interpreter(const std::string& path,
                                         const ProcessEnvironment& environment) {
  // Python looks for pyvenv.cfg before it follows links, and for its prefix after.
  const std::string above = parent_folder(parent_folder(path));
  return python_at(
      path_exists(above + "/pyvenv.cfg") ? above : parent_folder(parent_folder(real_path(path))),
      path, environment);
}

std::optional<PythonInstallation> python_of_folder(const std::string& path,
                                                   const ProcessEnvironment& environment) {
  const bool is_site = is_site_name(path);
  const std::string prefix = is_site ? parent_folder(parent_folder(parent_folder(path))) : path;
  std::optional<std::string> interpreter;
  for (const char* name : {"/bin/python", "/bin/python3"}) {
    // A link to a Python that is gone counts too, so that it is reported.
    std::error_code absent;
    const bool there =
        path_exists(prefix + name) || std::filesystem::is_symlink(prefix + name, absent);
    if (there && !interpreter) interpreter = prefix + name;
  }
  if (!is_site && site_folders_in(prefix, "", true).empty()) return std::nullopt;
  PythonInstallation python = python_at(prefix, interpreter, environment);
  if (is_site) add_python_folder(path, python.folders);
  return python;
}

std::optional<std::string> site_folder_of(const std::string& path) {
  for (std::string folder = parent_folder(path); folder.size() > 1;
       folder = parent_folder(folder)) {
    if (is_site_name(folder)) return folder;
  }
  return std::nullopt;
}

}  // namespace gpuinfo
