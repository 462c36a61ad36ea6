#include "inventory/programs/python_programs.hpp"

#include "host/files.hpp"
#include "host/gpu_code.hpp"
#include "inventory/programs/frameworks.hpp"
#include "snapshot/gpu_libraries.hpp"

namespace gpuinfo {
namespace {

/// Empty without an interpreter. `program` gets the faults that keep the interpreter from starting.
LinkMap start_interpreter(const PythonInstallation& python, ProgramReader& reader,
                          UserProgram& program) {
  LinkMap map(reader.files);
  if (!python.interpreter) return map;
  const ObjectFile& file = reader.files.at(*python.interpreter);
  program = {base_name(*python.interpreter), *python.interpreter, "Python interpreter"};
  if (file.error == ENOENT) program.damage = "is a link to a Python that no longer exists";
  if (!file.loadable()) return map;
  map.start(*python.interpreter);
  program.linked = true;
  add_link_faults(map, reader.files, {LoaderContext::Host::executable}, program);
  return map;
}

bool uses_gpu(const ObjectFile& file) {
  const auto for_gpus = [](const std::string& name) {
    return is_vendor_library(name) || library_stem(name) == "libcuda" ||
           name == "libtorch_cuda.so" || name == "libtorch_hip.so";
  };
  return file.elf && file.elf->kind == ElfFile::Kind::library && !is_vendor_library(file.path()) &&
         (has_gpu_sections(*file.elf) || std::ranges::any_of(file.elf->facts.needed, for_gpus));
}

bool is_for_gpus(const Distribution& installed) {
  constexpr std::string_view kStarts[] = {"nvidia-", "cupy",        "jax-cuda",   "jax-rocm",
                                          "jaxlib",  "onnxruntime", "torchvision"};
  return std::ranges::any_of(kStarts,
                             [&](auto start) { return installed.name.starts_with(start); });
}

/// Some packages bring a module for each CUDA version or optional library, and pick one that loads.
UserProgram read_package(PythonContext& context, const std::string& package, const Strings& modules,
                         const std::optional<PythonImport>& torch) {
  ObjectFiles& files = context.reader.files;
  const bool on_torch = torch && package != "torch" &&
                        std::ranges::any_of(modules, [&files](const std::string& path) {
                          return needs_pytorch(files.at(path));
                        });
  PythonImport import(context, package, on_torch ? torch->map : context.interpreter);
  if (on_torch && !torch->would_load()) {
    import.program.package->awaits_torch = true;
    return import.program;
  }
  if (on_torch && torch->program.runtime)
    import.program.package->torch_cuda = torch->program.runtime->version;
  import.fall_back_on_wheels(true);
  Strings incomplete;
  for (const std::string& path : modules) {
    LinkMap attempt = import.map;
    attempt.open(path);
    attempt.take_faults().missing.empty() ? import.load_module(path) : incomplete.push_back(path);
  }
  const bool has_choice = incomplete.size() < modules.size();
  PythonImport rest = import;
  for (const std::string& path : incomplete) (has_choice ? rest : import).load_module(path);
  for (MissingLibrary& missing : rest.program.missing_libraries) {
    missing.certain = false;
    import.program.missing_libraries.push_back(missing);
  }
  UserProgram program = import.finish({});
  for (const CodeFile& file : program.code) {
    const auto own = CudaVersion::parse(file.code.toolkit.value_or(""));
    if (own && file.role == CodeFile::Role::optional &&
        own->major < CudaVersion::parse(program.runtime->version)->major)
      program.runtime = {*file.code.toolkit, file.path};
  }
  return program;
}

bool is_loaded(const LinkMap& process, ObjectFiles& files, const Strings& paths) {
  return std::ranges::any_of(paths, [&](const std::string& path) {
    return std::ranges::any_of(process.objects(), [&](const LinkMap::Object& object) {
      return object.file->is_same_file(files.at(path));
    });
  });
}

std::string top_level_name(const UserProgram& program) {
  const Framework framework = program.package->framework;
  return framework == Framework::none ? program.name : module_of(framework);
}

/// A script that names none of the packages may import any of them through its own modules.
void mark_imported(const std::set<std::string>& imports, std::vector<UserProgram>& programs) {
  const auto named = [&imports](const UserProgram& one) {
    return imports.contains(top_level_name(one));
  };
  if (std::ranges::none_of(programs, named)) return;
  const bool needs_torch = std::ranges::any_of(programs, [&named](const UserProgram& one) {
    return named(one) && (one.package->torch_cuda || one.package->awaits_torch);
  });
  for (UserProgram& program : programs)
    program.package->imported =
        named(program) || (needs_torch && program.package->framework == Framework::pytorch);
}

}  // namespace

void read_python_environment(const PythonRequest& request, ProgramReader& reader,
                             ProgramTarget& target) {
  const PythonInstallation& python = request.installation;
  UserProgram interpreter;
  PythonContext context(
      reader, list_packages(python, request.only_frameworks ? is_part_of_framework : nullptr),
      request.running ? *request.running : start_interpreter(python, reader, interpreter));
  target.python = {python.prefix, python.interpreter};
  for (const Distribution& installed : context.packages.distributions) {
    if (is_for_gpus(installed))
      target.python->distributions.emplace(installed.name, installed.version);
  }
  if (interpreter.damage || !interpreter.missing_libraries.empty() ||
      !interpreter.missing_symbols.empty())
    target.programs.push_back(interpreter);

  const std::optional<PythonImport> torch = import_pytorch(context);
  std::vector<UserProgram> programs = read_other_frameworks(context);
  if (torch) programs.insert(programs.begin(), finish_pytorch(*torch));
  for (auto [package, modules] : context.packages.shared_objects) {
    if (is_part_of_framework(package)) continue;
    std::erase_if(modules,
                  [&](const std::string& path) { return !uses_gpu(reader.files.at(path)); });
    if (!modules.empty()) programs.push_back(read_package(context, package, modules, torch));
  }
  if (request.running) {
    std::erase_if(programs, [&](const UserProgram& program) {
      const std::string name = top_level_name(program);
      return !is_loaded(*request.running, reader.files,
                        context.files_of(name == "jax" ? "jaxlib" : name));
    });
  }
  if (python.script_imports) mark_imported(*python.script_imports, programs);
  for (const Framework framework : all_values<Framework>()) {
    const std::string module = framework == Framework::none ? "" : module_of(framework);
    if (python.script_imports && python.script_imports->contains(module) &&
        !context.packages.folders.contains(module))
      target.python->absent_imports.push_back(module);
  }
  std::ranges::move(programs, std::back_inserter(target.programs));
}

UserProgram read_python_module(const std::string& path, const PythonInstallation& installation,
                               ProgramReader& reader) {
  InstalledPackages packages = list_packages(installation);
  std::string package = base_name(path);
  for (const auto& [name, paths] : packages.shared_objects) {
    if (std::ranges::count(paths, path) > 0) package = name;
  }
  // A package that is being worked on is not on the path yet.
  for (std::string folder = parent_folder(path);
       !site_folder_of(path) && folder != "/" && path_exists(folder + "/__init__.py");
       folder = parent_folder(folder))
    packages.shared_objects[package] = find_shared_objects(folder);

  UserProgram interpreter;
  PythonContext context(reader, packages, start_interpreter(installation, reader, interpreter));
  ObjectFile& file = reader.files.at(path);
  const auto torch = needs_pytorch(file) ? import_pytorch(context) : std::nullopt;
  const bool after_torch = torch && torch->would_load();
  PythonImport import(context, package, after_torch ? torch->map : context.interpreter);
  if (after_torch && torch->program.runtime && package != "torch")
    import.program.package->torch_cuda = torch->program.runtime->version;
  import.program.name = base_name(path);
  import.program.path = path;
  import.program.kind = is_extension_module(file) ? "extension module" : "shared library";
  import.fall_back_on_wheels(true);
  reader.code_of(path, true);
  import.load_module(path);
  return import.finish({base_name(path)});
}

}  // namespace gpuinfo
