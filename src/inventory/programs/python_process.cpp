#include "inventory/programs/python_process.hpp"

#include "host/files.hpp"
#include "snapshot/gpu_libraries.hpp"

namespace gpuinfo {
namespace {

std::optional<std::string> file_named(const Strings& paths, const std::string& name) {
  const auto found = std::ranges::find(paths, name, base_name);
  return found == paths.end() ? std::nullopt : std::optional(*found);
}

}  // namespace

bool is_extension_module(ObjectFile& file) {
  const std::string name = base_name(file.path());
  return file.symbols() && file.symbols()->defines({"PyInit_" + name.substr(0, name.find('.'))});
}

bool needs_pytorch(const ObjectFile& file) {
  return file.elf && std::ranges::any_of(file.elf->facts.needed, [](const std::string& name) {
           return name.starts_with("libtorch") || name.starts_with("libc10");
         });
}

PythonContext::PythonContext(ProgramReader& its_reader, InstalledPackages installed,
                             LinkMap started)
    : reader(its_reader), packages(std::move(installed)), interpreter(std::move(started)) {
  // Without the interpreter, nothing is known of the libraries that it brings.
  if (!interpreter.objects().empty()) loader.host = LoaderContext::Host::python;
  for (const auto& [name, files] : packages.shared_objects)
    loader.shared_objects.insert(loader.shared_objects.end(), files.begin(), files.end());
}

Strings PythonContext::files_of(const std::string& package, const std::string& start) const {
  const auto found = packages.shared_objects.find(package);
  Strings files = found == packages.shared_objects.end() ? Strings{} : found->second;
  std::erase_if(files, [&](const std::string& path) {
    return !start.empty() && !contains(path, "/" + package + "/" + start);
  });
  return files;
}

std::string PythonContext::text_of(const std::string& package, const std::string& file) const {
  const auto folder = packages.folders.find(package);
  return folder == packages.folders.end()
             ? ""
             : read_file(folder->second + "/" + file, kMiB).value_or("");
}

std::optional<std::string> PythonContext::in_nvidia_wheel(const std::string& name) const {
  return file_named(files_of("nvidia"), name);
}

PythonImport::PythonImport(PythonContext& context, std::string package, const LinkMap& state)
    : map(state),
      context_(context),
      package_(std::move(package)),
      loaded_before_(state.objects().size()) {
  const auto folder = context.packages.folders.find(package_);
  program = {.name = package_,
             .path = folder == context.packages.folders.end() ? "" : folder->second,
             .kind = "Python package",
             .package = PythonPackage{.distribution = package_},
             .linked = true};
  if (const Distribution* installed = context.packages.find_distribution(package_))
    program.package = {.distribution = installed->name,
                       .version = installed->version,
                       .from_conda = installed->from_conda()};
  map.supplied_by_package = nullptr;
}

std::optional<LinkMap::Index> PythonImport::load(const std::string& name, LinkMap::Index caller,
                                                 bool global) {
  const auto index = map.open(name, caller, global);
  if (index) roots_.push_back(*index);
  const size_t known = program.missing_libraries.size();
  add_link_faults(map, context_.reader.files, context_.loader, program);
  if (!index && caller == 0 && program.missing_libraries.size() > known)
    program.missing_libraries.back().needed_by = program.path;
  return index;
}

void PythonImport::load_module(const std::string& path) {
  ObjectFile& file = context_.reader.files.at(path);
  // Any other library may be a plugin, which its host binds lazily and gives symbols to.
  const LoaderContext::Host host = context_.loader.host;
  if (!is_extension_module(file) && !needs_pytorch(file))
    context_.loader.host = LoaderContext::Host::unknown;
  load(path);
  context_.loader.host = host;
}

void PythonImport::load_files(const std::string& start) {
  for (const std::string& path : context_.files_of(package_, start)) load(path);
}

void PythonImport::preload(const std::string& name) {
  const auto path = context_.in_nvidia_wheel(name);
  if (!path) return;
  // Packages go on if this fails, and what then needs the library fails in its turn.
  LinkMap attempt = map;
  const auto index = attempt.open(*path);
  const LinkMap::Faults faults = attempt.take_faults();
  if (index && faults.missing.empty() && faults.unbound.empty()) map = attempt;
}

void PythonImport::fall_back_on_wheels(bool any_package) {
  Strings files = context_.files_of(package_);
  std::ranges::copy(context_.files_of("nvidia"), std::back_inserter(files));
  if (any_package) std::ranges::copy(context_.loader.shared_objects, std::back_inserter(files));
  map.supplied_by_package = [files](const std::string& name) { return file_named(files, name); };
}

bool PythonImport::would_load() const {
  return program.missing_libraries.empty() &&
         std::ranges::count(program.missing_symbols, MissingSymbols::Effect::fails_to_load,
                            &MissingSymbols::effect) == 0;
}

/// cuDNN 9 is a small library that opens its parts by their names, when they are first used.
void PythonImport::load_parts_of_cudnn() {
  const auto cudnn = map.find_loaded("libcudnn.so.9");
  if (!cudnn || std::ranges::count(map.closure(roots_), *cudnn) == 0 ||
      map.objects()[*cudnn].library.path.find("/nvidia/cudnn/") == std::string::npos ||
      !program.package || program.package->framework == Framework::none)
    return;
  const auto known = std::ssize(program.missing_symbols);
  for (const char* part : {"graph", "ops", "cnn", "adv", "heuristic", "engines_precompiled",
                           "engines_runtime_compiled"})
    load(std::string("libcudnn_") + part + ".so.9", *cudnn);
  for (auto missing = program.missing_symbols.begin() + known;
       missing != program.missing_symbols.end(); ++missing)
    missing->effect = std::max(missing->effect, MissingSymbols::Effect::fails_when_called);
}

void PythonImport::find_hidden_libraries() {
  Strings own = context_.files_of("nvidia");
  std::ranges::copy(context_.files_of(package_), std::back_inserter(own));
  for (const LoadedLibrary& library : program.libraries) {
    const ObjectFile& chosen = context_.reader.files.at(library.path);
    const std::string name = chosen.elf->soname.value_or(base_name(library.path));
    if (!is_vendor_library(name) || site_folder_of(library.path)) continue;
    const bool imposed = library.source == LibrarySource::library_path ||
                         library.source == LibrarySource::preload ||
                         library.source == LibrarySource::process;
    if (const auto copy = file_named(own, name)) {
      // A copy of the same size is taken for the same release.
      if (imposed && context_.reader.files.at(*copy).status.st_size != chosen.status.st_size)
        program.hidden_libraries.push_back({library, *copy});
    } else if (const auto recorded = find_in_records(name);
               recorded && !path_exists(recorded->path)) {
      program.hidden_libraries.push_back({library, recorded->path, recorded->wheel});
    }
  }
}

std::optional<PythonImport::RecordedFile> PythonImport::find_in_records(
    const std::string& name) const {
  for (const Distribution& installed : context_.packages.distributions) {
    const bool own =
        installed.name == program.package->distribution && !program.package->from_conda;
    if (!own && !installed.name.starts_with("nvidia-")) continue;
    if (const auto file = file_named(installed.recorded_files(), name))
      return RecordedFile{installed.name + "==" + installed.version,
                          parent_folder(installed.folder) + "/" + *file};
  }
  return std::nullopt;
}

UserProgram PythonImport::finish(const Strings& essential) {
  load_parts_of_cudnn();
  const Strings own = context_.files_of(package_);
  const bool is_framework = program.package->framework != Framework::none;
  const auto role_of = [&](const std::string& path) -> std::optional<CodeFile::Role> {
    const std::string name = base_name(path);
    if (std::ranges::any_of(essential, [&name](const auto& one) { return name.starts_with(one); }))
      return CodeFile::Role::essential;
    const auto index = map.find_loaded(name);
    if (!is_framework && index && *index < loaded_before_ && !file_named(own, name))
      return std::nullopt;
    return is_vendor_library(name) ? CodeFile::Role::vendor : CodeFile::Role::optional;
  };
  context_.reader.describe(map, roots_, role_of, program);
  if (is_framework) find_hidden_libraries();
  for (MissingLibrary& missing : program.missing_libraries) {
    if (const auto recorded = find_in_records(base_name(missing.name)))
      missing.distribution = recorded->wheel;
  }
  return program;
}

}  // namespace gpuinfo
