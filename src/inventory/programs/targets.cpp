#include "inventory/programs/targets.hpp"

#include <fmt/format.h>

#include "base/errors.hpp"
#include "host/cuda_toolkit.hpp"
#include "host/files.hpp"
#include "host/gpu_code.hpp"
#include "host/input_file.hpp"
#include "host/python_script.hpp"
#include "inventory/programs/python_process.hpp"
#include "inventory/programs/python_programs.hpp"
#include "inventory/programs/running_process.hpp"
#include "snapshot/gpu_libraries.hpp"
#include "snapshot/program_gpus.hpp"

namespace gpuinfo {
namespace {

/// A Python environment, or else a file.
struct IdentifiedTarget {
  std::string path;
  std::optional<PythonRequest> python;
};

[[noreturn]] void refuse_target(const std::string& argument, const std::string& cause) {
  throw UsageError(fmt::format("cannot examine '{}': {}", argument, cause));
}

std::optional<std::string> find_command(const std::string& name,
                                        const ProcessEnvironment& environment) {
  const auto found = environment.find_on_path(name);
  return found ? std::optional(behind_pyenv_shim(*found, environment)) : std::nullopt;
}

std::optional<std::string> active_python(const ProcessEnvironment& environment) {
  const auto found = find_command("python3", environment);
  return found ? found : find_command("python", environment);
}

PythonRequest identify_script(const std::string& argument, const std::string& path,
                              const std::string& text, const ProcessEnvironment& environment) {
  const auto named = script_interpreter(text);
  if (named && !is_python_name(base_name(*named)))
    refuse_target(argument, fmt::format("it is a script for {}; give the program that it starts, "
                                        "or use --pid while that program runs",
                                        *named));

  const bool by_path = named && contains(*named, "/");
  const auto interpreter = by_path ? environment.absolute(*named)
                           : named ? find_command(*named, environment)
                                   : active_python(environment);
  if (!interpreter || !path_exists(*interpreter))
    refuse_target(argument, !named ? "there is no Python on PATH to run it"
                                   : "its interpreter " + *named +
                                         (by_path ? " does not exist" : " is not on PATH"));
  if (!read_elf(*interpreter))
    refuse_target(argument, "its interpreter " + *interpreter +
                                " is only a wrapper; give the Python environment's folder instead");
  return {python_of_script(path, text, *interpreter, environment)};
}

IdentifiedTarget identify_target(const std::string& argument,
                                 const ProcessEnvironment& environment) {
  const bool bare = !contains(argument, "/");
  std::string path = environment.absolute(argument);
  if (argument.empty()) refuse_target(argument, "the name is empty");
  // Many a project has a folder called python.
  if (bare && (!path_exists(path) || (is_folder(path) && !python_of_folder(path, environment))))
    path = environment.find_on_path(argument).value_or(path);
  path = behind_pyenv_shim(path, environment);
  if (is_folder(path)) {
    const auto python = python_of_folder(path, environment);
    if (!python)
      refuse_target(argument, access(path.c_str(), R_OK | X_OK) == 0
                                  ? "it is a folder, but not a Python environment"
                                  : std::strerror(errno));
    return {path, PythonRequest{*python}};
  }
  const auto file = BinaryFile::open(path);
  if (!file)
    refuse_target(argument, errno == EINVAL           ? "it is not a regular file"
                            : errno == ENOENT && bare ? "there is no such file here or on PATH"
                                                      : std::strerror(errno));
  if (file->size() == 0) refuse_target(argument, "it is empty");
  const std::string start = file->read({0, kMiB});
  if (const auto elf = parse_elf(*file); elf && elf->kind != ElfFile::Kind::cubin) {
    if (!elf->facts.native)
      refuse_target(argument, "it is for " + elf->facts.architecture + ", not for this machine");
    if (elf->kind == ElfFile::Kind::other)
      refuse_target(argument, "it is an ELF file, but not a program, a library or an object file");
    if (elf->kind == ElfFile::Kind::executable && !elf->damage &&
        (is_python_name(base_name(path)) || is_python_name(base_name(real_path(path)))))
      return {path, PythonRequest{python_of_interpreter(path, environment)}};
    return {path};
  }
  if (start.starts_with("\177ELF") || read_gpu_code_file(*file)) return {path};
  if (const std::string text = decode_text(start); text.starts_with("#!") || path.ends_with(".py"))
    return {path, identify_script(argument, path, text, environment)};
  refuse_target(argument,
                start.starts_with("!<arch>")
                    ? "it is a static library; give the program that it is linked into"
                    : "it is not a program, a library, a fatbin, a cubin, PTX or a Python script");
}

/// The environment that would load a shared object, if Python is what loads it.
std::optional<PythonInstallation> python_around(ObjectFile& file,
                                                const ProcessEnvironment& environment) {
  if (file.elf->kind != ElfFile::Kind::library) return std::nullopt;
  if (const auto site = site_folder_of(file.path())) return python_of_folder(*site, environment);
  const auto& needed = file.elf->facts.needed;
  const bool for_python =
      is_extension_module(file) || std::ranges::count(needed, "libtorch_python.so") > 0;
  const auto interpreter = for_python ? active_python(environment) : std::nullopt;
  return interpreter ? std::optional(python_of_interpreter(*interpreter, environment))
                     : std::nullopt;
}

UserProgram read_linked_file(const std::string& path, ProgramReader& reader) {
  ObjectFile& file = reader.files.at(path);
  if (const auto python = python_around(file, reader.files.search.environment()))
    return read_python_module(path, *python, reader);
  const bool executable = file.elf->kind == ElfFile::Kind::executable;
  UserProgram program{.name = base_name(path),
                      .path = path,
                      .kind = executable                  ? "executable"
                              : is_extension_module(file) ? "extension module"
                                                          : "shared library",
                      .linked = true};
  LinkMap map(reader.files);
  map.start(path);
  LoaderContext context{LoaderContext::Host::executable};
  if (!executable) {
    // Whatever loads it has the C library.
    context.host = LoaderContext::Host::unknown;
    for (const LoadedLibrary& libc : reader.files.search.candidates("libc.so.6", {}))
      context.shared_objects.push_back(libc.path);
  }
  add_link_faults(map, reader.files, context, program);
  const std::string own = map.objects().front().library.path;
  reader.describe(
      map, {0},
      [&own](const std::string& one) {
        return one != own && is_vendor_library(one) ? CodeFile::Role::vendor
                                                    : CodeFile::Role::essential;
      },
      program);
  return program;
}

UserProgram read_program_file(const std::string& path, ProgramReader& reader) {
  const ObjectFile& file = reader.files.at(path);
  if (file.loadable() && file.elf->kind != ElfFile::Kind::object)
    return read_linked_file(path, reader);
  UserProgram program{base_name(path), path, "ELF file"};
  const auto binary = BinaryFile::open(path);
  GpuCode code;
  if (const auto bare = binary ? read_gpu_code_file(*binary) : std::nullopt) {
    program.kind = bare->kind;
    code = bare->code;
  } else if (file.loadable()) {
    program.kind = "object file";
    code = reader.code_of(path, true);
    if (file.elf->sections_lost) program.damage = "is truncated";
  } else {
    program.damage = file.elf || file.error != 0 ? file.defect() : "is truncated";
  }
  if (code.toolkit) program.runtime = {*code.toolkit, path};
  if (!code.modules.empty() || code.unread) program.code.push_back({.path = path, .code = code});
  return program;
}

std::vector<GpuTarget> gpus_to_read_for(const Snapshot& machine) {
  std::vector<GpuTarget> gpus;
  for (const ProgramGpu& gpu : program_gpus(machine, machine.system.environment))
    gpus.push_back(gpu.target);
  return gpus;
}

std::optional<ProgramTarget> read_active_environment(const ProcessEnvironment& environment,
                                                     ProgramReader& reader) {
  const std::string venv = environment.variable("VIRTUAL_ENV"),
                    prefix = venv.empty() ? environment.variable("CONDA_PREFIX") : venv;
  const auto python =
      prefix.empty() ? std::nullopt : python_of_folder(environment.absolute(prefix), environment);
  if (!python) return std::nullopt;
  ProgramTarget target{
      .name = prefix, .asked_for = false, .variables = environment.gpu_variables()};
  read_python_environment({.installation = *python, .only_frameworks = true}, reader, target);
  return target.programs.empty() ? std::nullopt : std::optional(target);
}

}  // namespace

void require_readable_targets(const ProgramRequest& request) {
  const ProcessEnvironment environment = ProcessEnvironment::own();
  for (const std::string& argument : request.paths) identify_target(argument, environment);
  if (request.pid) require_readable_process(*request.pid);
}

ProgramSetup read_programs(const ProgramRequest& request, const Snapshot& machine,
                           const std::function<bool()>& interrupted) {
  const ProcessEnvironment environment = ProcessEnvironment::own();
  ProgramSetup setup{.nvcc = find_nvcc(environment),
                     .runtime_on_path = find_runtime_on_path(environment),
                     .compat_drivers = find_compat_drivers()};
  const std::vector<GpuTarget> gpus = gpus_to_read_for(machine);
  if (request.empty() && !interrupted()) {
    ProgramReader reader(environment, gpus);
    if (const auto active = read_active_environment(environment, reader))
      setup.targets.push_back(*active);
  }
  if (request.pid) setup.targets.push_back(read_running_process(*request.pid, gpus));
  ProgramReader reader(environment, gpus);
  for (const std::string& argument : request.paths) {
    if (interrupted()) break;
    const IdentifiedTarget identified = identify_target(argument, environment);
    ProgramTarget& target = setup.targets.emplace_back(
        ProgramTarget{.name = argument, .variables = environment.gpu_variables()});
    identified.python ? read_python_environment(*identified.python, reader, target)
                      : target.programs.push_back(read_program_file(identified.path, reader));
  }
  return setup;
}

}  // namespace gpuinfo
