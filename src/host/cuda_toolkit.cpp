#include "host/cuda_toolkit.hpp"

#include <algorithm>

#include "host/files.hpp"
#include "host/python_installation.hpp"
#include "snapshot/cuda_versions.hpp"

namespace gpuinfo {
namespace {

/// The folders in `parent` whose names begin with `start`.
Strings installed_under(const std::string& parent, std::string_view start) {
  Strings folders;
  for (const std::string& name : list_folder(system_path(parent))) {
    if (name.starts_with(start)) folders.push_back(system_path(parent) + "/" + name);
  }
  return folders;
}

std::string release_in_header(const std::string& path) {
  constexpr std::string_view kMark = "#define CUDART_VERSION";
  const std::string text = read_file(path, 64 * kKiB).value_or("");
  const size_t at = text.find(kMark);
  const Strings words =
      at == std::string::npos ? Strings{} : split(text.substr(at + kMark.size(), 32), " \t\r\n");
  const auto number = words.empty() ? std::nullopt : parse_integer<int>(words.front());
  return number ? CudaVersion{*number / 1000, *number % 1000 / 10}.text() : "";
}

}  // namespace

std::optional<CudaRelease> find_nvcc(const ProcessEnvironment& environment) {
  const auto path = environment.find_on_path("nvcc");
  if (!path) return std::nullopt;
  const std::string root = parent_folder(parent_folder(real_path(*path)));
  Strings folders = {root};
  for (const std::string& target : list_folder(root + "/targets"))
    folders.push_back(root + "/targets/" + target);
  CudaRelease nvcc{"", *path};
  for (const std::string& folder : folders) {
    if (nvcc.version.empty())
      nvcc.version = release_in_header(folder + "/include/cuda_runtime_api.h");
  }
  return nvcc;
}

std::optional<CudaRelease> runtime_release(const std::string& path) {
  // Wheels rename it, as libcudart-9335f6a2.so.12 or libcudart.faf08d9a.so.13.
  if (!base_name(path).starts_with("libcudart")) return std::nullopt;
  for (const std::string& name : {base_name(real_path(path)), base_name(path)}) {
    const size_t mark = name.rfind(".so.");
    const std::string number = mark == std::string::npos ? "" : name.substr(mark + 4);
    const auto version = CudaVersion::parse(number);
    if (!version) continue;
    // All of CUDA 11 is libcudart.so.11.0.
    const bool exact = contains(number, ".") && number != "11.0";
    return CudaRelease{exact ? version->text() : std::to_string(version->major), path};
  }
  return std::nullopt;
}

std::optional<CudaRelease> find_runtime_on_path(const ProcessEnvironment& environment) {
  for (const std::string& folder : LibrarySearch(environment).library_path("")) {
    std::vector<CudaRelease> runtimes;
    for (const std::string& name : list_folder(folder)) {
      if (const auto release = runtime_release(folder + "/" + name)) runtimes.push_back(*release);
    }
    if (!runtimes.empty())
      return std::ranges::min(runtimes, {}, [](const CudaRelease& release) {
        return CudaVersion::parse(release.version).value();
      });
  }
  return std::nullopt;
}

Strings find_compat_drivers() {
  Strings drivers;
  for (const std::string& toolkit : installed_under("/usr/local", "cuda")) {
    const std::string path = real_path(toolkit + "/compat/libcuda.so.1");
    if (path_exists(path) && std::ranges::count(drivers, path) == 0) drivers.push_back(path);
  }
  return drivers;
}

Strings usual_library_folders(const ProcessEnvironment& environment) {
  Strings prefixes;
  for (const char* name : {"CONDA_PREFIX", "CUDA_HOME", "CUDA_PATH", "ROCM_PATH"}) {
    if (!environment.variable(name).empty()) prefixes.push_back(environment.variable(name));
  }
  if (const auto nvcc = environment.find_on_path("nvcc"))
    prefixes.push_back(parent_folder(parent_folder(real_path(*nvcc))));
  for (const auto& [parent, start] : {std::pair{"/usr/local", "cuda"},
                                      {"/usr/local", "nvidia"},
                                      {"/opt", "cuda"},
                                      {"/opt", "rocm"}})
    std::ranges::copy(installed_under(parent, start), std::back_inserter(prefixes));
  prefixes.push_back(system_path("/usr/local"));
  Strings folders;
  for (const std::string& prefix : prefixes) {
    folders.insert(folders.end(),
                   {prefix + "/lib64", prefix + "/lib", prefix + "/extras/CUPTI/lib64"});
  }
  // A Jetson keeps its driver's libraries in these.
  for (const char* name : {"/nvidia", "/tegra"})
    folders.push_back(system_path("/usr/lib/" + multiarch_name() + name));
  return folders;
}

Strings find_nvrtc(const ProcessEnvironment& environment) {
  Strings folders, copies;
  if (const auto python = environment.find_on_path("python3")) {
    for (const std::string& site :
         python_of_interpreter(behind_pyenv_shim(*python, environment), environment).folders) {
      for (const std::string& wheel : list_folder(site + "/nvidia"))
        folders.push_back(site + "/nvidia/" + wheel + "/lib");
    }
  }
  std::ranges::copy(usual_library_folders(environment), std::back_inserter(folders));
  const auto add = [&copies](const std::string& path) {
    if (std::ranges::count(copies, real_path(path)) == 0) copies.push_back(real_path(path));
  };
  for (const char* name : {"libnvrtc.so", "libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2"}) {
    for (const LibraryCopy& copy : find_library(name)) add(copy.path);
  }
  for (const std::string& folder : folders) {
    for (const std::string& name : list_folder(folder)) {
      if (name.starts_with("libnvrtc.so")) add(folder + "/" + name);
    }
  }
  return copies;
}

}  // namespace gpuinfo
