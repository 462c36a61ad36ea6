#include "inventory/programs/running_process.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "base/errors.hpp"
#include "host/files.hpp"
#include "host/smaps.hpp"
#include "inventory/programs/python_programs.hpp"
#include "snapshot/gpu_libraries.hpp"

namespace gpuinfo {
namespace {

constexpr std::string_view kDeletedMark = " (deleted)";

std::string proc_entry(int pid, const char* name) { return fmt::format("/proc/{}/{}", pid, name); }

std::string read_process_file(int pid, const char* name) {
  const auto text = read_file(proc_entry(pid, name), 256 * kMiB);
  if (text) return *text;
  const int error = errno;
  if (!path_exists(proc_entry(pid, "")))
    throw UsageError(fmt::format("there is no process {}", pid));
  if (error == ESRCH) return "";
  throw UsageError(fmt::format("cannot examine process {}: {}; run as its owner or with sudo", pid,
                               std::strerror(error)));
}

std::string symlink_target(const std::string& path) {
  std::error_code error;
  return std::filesystem::read_symlink(path, error);
}

ProcessEnvironment environment_of(int pid) {
  ProcessEnvironment environment{.folder = symlink_target(proc_entry(pid, "cwd"))};
  for (const std::string& entry : split(read_process_file(pid, "environ"), {"\0", 1}))
    environment.add(entry);
  return environment;
}

/// The files that it runs code from.
Strings mapped_code(int pid) {
  Strings paths;
  for (const Mapping& mapping : parse_smaps(read_process_file(pid, "maps")).mappings) {
    if (contains(mapping.permissions, "x") && mapping.name.starts_with('/') &&
        !mapping.name.starts_with("/memfd:") && !mapping.name.starts_with("/dev/") &&
        std::ranges::count(paths, mapping.name) == 0)
      paths.push_back(mapping.name);
  }
  return paths;
}

/// The folders that it has loaded packages from count too, as it may have changed sys.path.
PythonInstallation python_of_process(int pid, const std::string& executable, const Strings& mapped,
                                     const ProcessEnvironment& environment) {
  const Strings arguments = split(read_process_file(pid, "cmdline"), {"\0", 1});
  const std::string called = arguments.empty() ? "" : arguments.front(),
                    path = contains(called, "/") ? environment.absolute(called)
                                                 : environment.find_on_path(called).value_or("");
  PythonInstallation python =
      python_of_interpreter(real_path(path) == executable ? path : executable, environment);
  for (const std::string& file : mapped) {
    const auto site = site_folder_of(file);
    if (site && std::ranges::count(python.folders, *site, real_path) == 0)
      python.folders.insert(python.folders.begin(), *site);
  }
  return python;
}

}  // namespace

void require_readable_process(int pid) {
  environment_of(pid);
  if (mapped_code(pid).empty())
    throw UsageError(
        fmt::format("process {} has no program: it is a kernel thread, or has ended", pid));
}

ProgramTarget read_running_process(int pid, const std::vector<GpuTarget>& gpus) {
  const ProcessEnvironment environment = environment_of(pid);
  ProgramReader reader(environment, gpus);
  const std::string executable = symlink_target(proc_entry(pid, "exe")),
                    root = proc_entry(pid, "root");
  // In a container, the same path may be a different file than it is here.
  const auto path_here = [&](const std::string& path) {
    return reader.files.at(path).is_same_file(reader.files.at(root + path)) ? path : root + path;
  };
  UserProgram program{
      .name = base_name(replace_all(executable, kDeletedMark, "")),
      .path = executable.ends_with(kDeletedMark) ? proc_entry(pid, "exe") : path_here(executable),
      .kind = "process",
      .linked = true};
  ProgramTarget target{
      .name = fmt::format("process {}", pid), .pid = pid, .variables = environment.gpu_variables()};
  Strings mapped = mapped_code(pid);
  std::erase(mapped, executable);
  if (!reader.files.at(program.path).loadable())
    throw UsageError(fmt::format("the program of process {} {}", pid,
                                 reader.files.at(program.path).defect().value_or("")));
  std::vector<LoadedLibrary> loaded = {{program.path, program.path}};
  for (const std::string& path : mapped) {
    if (path.ends_with(kDeletedMark)) {
      program.replaced.push_back(replace_all(path, kDeletedMark, ""));
    } else if (const ObjectFile& file = reader.files.at(path_here(path)); file.loadable()) {
      loaded.push_back(
          {file.elf->soname.value_or(base_name(path)), file.path(), LibrarySource::process});
    }
  }

  LinkMap map(reader.files);
  map.adopt(loaded);

  const bool is_python = is_python_name(program.name),
             reads_packages =
                 is_python && program.path == executable &&
                 symlink_target(proc_entry(pid, "ns/mnt")) == symlink_target("/proc/self/ns/mnt");
  std::vector<LinkMap::Index> all;
  while (all.size() < map.objects().size()) all.push_back(all.size());
  reader.describe(
      map, all,
      [&](const std::string& path) -> std::optional<CodeFile::Role> {
        if (reads_packages && (site_folder_of(path) || is_vendor_library(path)))
          return std::nullopt;
        if (is_vendor_library(path)) return CodeFile::Role::vendor;
        return is_python && library_stem(path) != "libtorch_cuda" ? CodeFile::Role::optional
                                                                  : CodeFile::Role::essential;
      },
      program);
  // The search for a driver that it has not loaded yet would be in the wrong files.
  if (program.driver && program.driver->source != LibrarySource::process &&
      program.path != executable)
    program.driver.reset();
  target.programs.push_back(program);
  if (reads_packages)
    read_python_environment(
        {.installation = python_of_process(pid, executable, mapped, environment), .running = map},
        reader, target);
  return target;
}

}  // namespace gpuinfo
