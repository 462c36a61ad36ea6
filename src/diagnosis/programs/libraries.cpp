// Rules on what the dynamic loader will and will not find.
#include <fmt/format.h>

#include "diagnosis/fixes.hpp"
#include "diagnosis/programs/aspects.hpp"
#include "snapshot/gpu_libraries.hpp"

namespace gpuinfo {
namespace {

std::string how_found(const LoadedLibrary& library) {
  switch (library.source) {
    case LibrarySource::path: return "is named by its path";
    case LibrarySource::cache: return "is found through the loader's cache";
    case LibrarySource::system: return "is found in a system folder";
    case LibrarySource::package: return "is loaded by its package";
    case LibrarySource::process: return "is loaded";
    default: return "is found through " + name_of(library.source);
  }
}

/// The fix that takes a library out of the loader's way, if a variable put it there.
std::optional<std::string> drop_library(const ProgramCase& subject, const LoadedLibrary& library) {
  const bool preloaded = library.source == LibrarySource::preload;
  const char* variable = preloaded ? "LD_PRELOAD" : "LD_LIBRARY_PATH";
  if (!preloaded && library.source != LibrarySource::library_path &&
      library.source != LibrarySource::process)
    return std::nullopt;
  for (const std::string& entry :
       split(subject.system.variable(variable).value_or(""), preloaded ? ": " : ":")) {
    Strings parts = split(entry, "/");
    std::erase(parts, ".");
    const std::string place = preloaded ? library.path : parent_folder(library.path),
                      plain = "/" + join(parts, "/");
    if (entry.starts_with('/') ? place == plain : !parts.empty() && place.ends_with(plain))
      return fmt::format("Remove it from {}:{}", variable,
                         drop_from_variable(subject.system, variable, entry));
  }
  return std::nullopt;
}

std::string prefer_copy(const ProgramCase& subject, const LoadedLibrary& chosen,
                        const std::string& better) {
  if (chosen.source == LibrarySource::preload) {
    if (const auto fix = drop_library(subject, chosen)) return *fix;
  }
  if (chosen.source == LibrarySource::rpath || chosen.source == LibrarySource::path)
    return "An RPATH or a full path takes precedence over LD_LIBRARY_PATH. Link again with the "
           "right RPATH, or preload the "
           "other copy:" +
           put_first("LD_PRELOAD", better);
  return "Put the other copy first:" + put_first("LD_LIBRARY_PATH", parent_folder(better));
}

std::string reinstall_wheel(const ProgramCase& subject, const std::string& wheel) {
  return "Install its wheel again:" +
         pip_command(subject.target, "install --force-reinstall --no-deps " + shell_quote(wheel));
}

std::string missing_library_fix(const ProgramCase& subject, const MissingLibrary& missing) {
  // Reinstalling a working copy does not help if a broken copy is loaded first.
  if (missing.distribution && !(missing.refused && missing.nearby))
    return reinstall_wheel(subject, *missing.distribution);
  if (contains(missing.name, "/"))
    return "The program asks for the library by that path. Put the library there, or link the "
           "program again on this machine.";
  if (missing.nearby && missing.refused && !missing.defect.starts_with("is for"))
    return prefer_copy(subject, *missing.refused, *missing.nearby);
  if (missing.nearby)
    return "Add the library's folder to the search path:" +
           put_first("LD_LIBRARY_PATH", parent_folder(*missing.nearby));
  if (missing.refused)
    return "Replace that file with a working copy that was built for this machine.";
  if (comes_with_nvidia_driver(missing.name))
    return subject.system.container
               ? "It comes with NVIDIA's driver, so start the container with --gpus all."
               : "It comes with NVIDIA's driver, so install the driver:" +
                     install(subject.system, Package::nvidia_driver);
  if (is_opencl_loader(missing.name))
    return "Install the OpenCL loader:" + install(subject.system, Package::loader);
  if (subject.framework() != Framework::none && is_vendor_library(missing.name)) {
    if (const std::string command = install_suitable_build(subject); !command.empty())
      return "Install " + name_of(subject.framework()) +
             " with the libraries that it needs:" + command;
  }
  return missing.other_version
             ? fmt::format(
                   "The two versions are not interchangeable. Install the release that has {}, or "
                   "use a build of {} for the installed version.",
                   printable(missing.name), printable(subject.program.name))
             : "Install the package that has it, or add its folder to LD_LIBRARY_PATH.";
}

Finding missing_library_finding(const ProgramCase& subject, const MissingLibrary& missing) {
  Finding finding{
      .id = FindingId::program_library_missing,
      .summary = fmt::format("{} needs {}, which {}", subject.program.name, missing.name,
                             missing.refused ? "cannot be loaded" : "cannot be found"),
      .evidence = {missing.needed_by + " asks for " + missing.name},
      .fix = missing_library_fix(subject, missing)};
  if (missing.refused) finding.evidence.push_back(missing.refused->path + " " + missing.defect);
  if (missing.distribution)
    finding.evidence.push_back("the wheel " + *missing.distribution + " installed it");
  if (missing.nearby) finding.evidence.push_back("there is a copy at " + *missing.nearby);
  if (missing.other_version)
    finding.evidence.push_back("there is another version at " + *missing.other_version);
  return finding;
}

/// Libraries with the same fix share one finding.
std::vector<Finding> missing_library_findings(const ProgramCase& subject) {
  std::vector<Finding> findings;
  std::map<std::string, Strings> names;
  for (const MissingLibrary& missing : subject.program.missing_libraries) {
    if (!missing.certain) continue;
    const Finding finding = missing_library_finding(subject, missing);
    const auto same = std::ranges::find(findings, finding.fix, &Finding::fix);
    Strings& together = names[*finding.fix];
    together.push_back(missing.name);
    if (same == findings.end()) {
      findings.push_back(finding);
      continue;
    }
    same->summary = fmt::format("{} needs {}, which cannot be {}", subject.program.name,
                                join(together, ", "), missing.refused ? "loaded" : "found");
    for (const std::string& line : finding.evidence) {
      if (std::ranges::count(same->evidence, line) == 0) same->evidence.push_back(line);
    }
  }
  return findings;
}

std::string list_of_symbols(const MissingSymbols& missing) {
  const auto more = missing.count - std::ssize(missing.names);
  return join(missing.names, ", ") + (more > 0 ? fmt::format(" and {} more", more) : "");
}

std::string missing_symbols_fix(const ProgramCase& subject, const MissingSymbols& missing) {
  if (missing.chosen && missing.better) {
    // The wheel's own copy is loaded once the other copy is off the search path.
    const auto drop =
        subject.program.package ? drop_library(subject, *missing.chosen) : std::nullopt;
    return drop.value_or(prefer_copy(subject, *missing.chosen, *missing.better));
  }
  const auto of_pytorch = [](const std::string& name) {
    return name.starts_with("c10::") || name.starts_with("at::") || name.starts_with("torch::");
  };
  if (std::ranges::any_of(missing.names, of_pytorch) && subject.framework() == Framework::none)
    return "It was built for another release of PyTorch. Install a build for the installed "
           "PyTorch, or build "
           "it here with pip's --no-build-isolation.";
  if (!missing.chosen)
    return "It was built with other releases of its libraries. Install those releases, or build it "
           "again "
           "here.";
  if (comes_with_nvidia_driver(missing.chosen->name))
    return "It was built for a newer driver. Update NVIDIA's driver, or build it with an older "
           "toolkit.";
  if (library_stem(missing.chosen->name) == "libc")
    return "It was built on a newer Linux distribution. Build it here, or run it in a container of "
           "that distribution.";
  return fmt::format("Install the release of {} that it was built with, or build it again here.",
                     printable(base_name(missing.chosen->name)));
}

Finding missing_symbols_finding(const ProgramCase& subject, const MissingSymbols& missing) {
  const bool later = missing.effect == MissingSymbols::Effect::fails_when_called;
  // A call may be guarded by a check of the version, but if another copy has the symbol, the
  // program was meant to use that copy.
  const bool surely_used = missing.better.has_value();
  const std::string what = missing.count == 1 ? (missing.are_versions ? "a version" : "a symbol")
                                              : (missing.are_versions ? "versions" : "symbols");
  Finding finding{
      .id = FindingId::program_symbol_missing,
      .severity = later && !surely_used ? Severity::warning : Severity::error,
      .summary = missing.chosen
                     ? fmt::format("{} loads a copy of {} that lacks {} it needs",
                                   subject.program.name, base_name(missing.chosen->name), what)
                     : fmt::format("{} needs {} that no library has", subject.program.name, what),
      .evidence = {missing.needed_by + " needs " + list_of_symbols(missing)},
      .fix = missing_symbols_fix(subject, missing)};
  if (missing.chosen)
    finding.evidence.push_back(missing.chosen->path + " " + how_found(*missing.chosen));
  if (missing.better) finding.evidence.push_back(*missing.better + " would work");
  if (later)
    finding.evidence.emplace_back("the program starts, but fails when it calls a missing function");
  return finding;
}

std::optional<Finding> hidden_libraries_finding(const ProgramCase& subject) {
  Finding finding{.id = FindingId::program_library_hidden};
  for (const HiddenLibrary& hidden : subject.program.hidden_libraries) {
    const auto explains = [&hidden](const MissingSymbols& missing) {
      return missing.chosen &&
             parent_folder(missing.chosen->path) == parent_folder(hidden.chosen.path);
    };
    if (hidden.gone_from) {
      finding.evidence.push_back(fmt::format("{} was deleted, and {} {}", hidden.hidden,
                                             hidden.chosen.path, how_found(hidden.chosen)));
      if (!finding.fix) finding.fix = reinstall_wheel(subject, *hidden.gone_from);
      continue;
    }
    if (std::ranges::any_of(subject.program.missing_symbols, explains)) continue;
    finding.evidence.push_back(fmt::format("{} {}, and hides {}", hidden.chosen.path,
                                           how_found(hidden.chosen), hidden.hidden));
    if (!finding.fix) finding.fix = drop_library(subject, hidden.chosen);
  }
  if (finding.evidence.empty()) return std::nullopt;
  finding.summary =
      subject.program.name + " loads other copies of libraries instead of those in its wheels";
  if (!finding.fix) finding.fix = "Keep that folder off LD_LIBRARY_PATH and LD_PRELOAD.";
  return finding;
}

}  // namespace

std::string put_first(const std::string& variable, const std::string& entry) {
  return fmt::format("\nexport {0}={1}${{{0}:+:${0}}}", variable, shell_quote(entry));
}

std::optional<Aspect> judge_libraries(const ProgramCase& subject) {
  const UserProgram& program = subject.program;
  if (program.damage)
    return Aspect{.topic = "file",
                  .remark = "it " + *program.damage,
                  .findings = {{.id = FindingId::program_damaged,
                                .summary = program.name + " " + *program.damage,
                                .evidence = {program.path},
                                .fix = "Copy, install or build it again."}}};
  if (program.package && program.package->awaits_torch)
    return Aspect{"libraries", "not checked, because PyTorch does not load", CheckState::unknown};
  if (!program.linked ||
      (program.package && program.package->cpu_only && program.libraries.empty()))
    return std::nullopt;

  Aspect aspect{.topic = "libraries",
                .findings = missing_library_findings(subject),
                .details = {{"libraries", program.libraries}}};
  Strings faults, doubts;
  if (program.symbols_unread)
    doubts.emplace_back("the symbols of some of its files cannot be read");
  aspect.details["missing"] = Json::array();
  for (const MissingLibrary& missing : program.missing_libraries) {
    aspect.details["missing"].push_back(missing.name);

    missing.certain
        ? faults.push_back(missing.name + " is missing")
        : doubts.push_back(fmt::format("{} may not find {}",
                                       subject.name_of_file(missing.needed_by), missing.name));
  }
  for (const MissingSymbols& missing : program.missing_symbols) {
    const std::string needer = subject.name_of_file(missing.needed_by);
    if (missing.effect == MissingSymbols::Effect::unknown) {
      doubts.push_back(fmt::format("{} expects {} from the program that loads it", needer,
                                   list_of_symbols(missing)));
      continue;
    }
    // One old library gives one finding, however many files use it.
    const Finding finding = missing_symbols_finding(subject, missing);
    const auto same = std::ranges::find(aspect.findings, finding.summary, &Finding::summary);
    if (same != aspect.findings.end()) {
      same->evidence.insert(same->evidence.begin() + 1, finding.evidence.front());
      if (finding.severity > same->severity) same->raise_to(finding.severity);
      continue;
    }
    aspect.findings.push_back(finding);
    faults.push_back(needer + " lacks " + list_of_symbols(missing));
  }
  if (const auto hidden = hidden_libraries_finding(subject)) {
    aspect.findings.push_back(*hidden);
    faults.push_back("other copies replace " + count_of(hidden->evidence.size(), "file") +
                     " of its wheels");
  }
  for (const std::string& path : program.replaced)
    doubts.push_back(path + " was deleted or replaced after it was loaded");
  if (!doubts.empty()) aspect.state = CheckState::unknown;
  const size_t count = program.libraries.size();
  aspect.remark = !faults.empty()      ? join(faults, "; ")
                  : !doubts.empty()    ? join(doubts, "; ")
                  : count == 0         ? "it needs none"
                  : subject.target.pid ? fmt::format("{} loaded", count)
                                       : fmt::format("{} found, and no symbol is missing", count);
  return aspect;
}

std::optional<Aspect> judge_opencl(const ProgramCase& subject) {
  const auto& libraries = subject.program.libraries;
  const auto loader = std::ranges::find_if(libraries, is_opencl_loader, &LoadedLibrary::name);
  if (loader == libraries.end()) return std::nullopt;
  const Snapshot& snapshot = subject.snapshot;
  const auto is_that = [&loader](const LibraryCopy& copy) {
    return copy.path == loader->path || copy.real_path == loader->path;
  };
  if (loader->path != snapshot.loader().path &&
      (snapshot.setup.loaders.empty() || !is_that(snapshot.setup.loaders.front())))
    return Aspect{"opencl", "it has its own loader, which may find other drivers: " + loader->path,
                  CheckState::unknown};
  const auto gpus = std::ranges::count_if(snapshot.devices, [](const PhysicalDevice& known) {
    return known.device.is_gpu() && known.find(Api::opencl);
  });
  if (gpus > 0) return Aspect{"opencl", "its loader lists " + count_of(gpus, "GPU")};
  Aspect aspect{"opencl", "its loader lists no GPU", CheckState::not_applicable};
  if (snapshot.has_usable_gpu() && subject.program.code.empty())
    aspect.findings.push_back(
        {.id = FindingId::opencl_no_drivers,
         .severity = Severity::warning,
         .summary = subject.program.name + " uses OpenCL, which lists no GPU on this machine",
         .evidence = {"only CUDA can use a GPU here"},
         .fix = "Install and register the GPU's OpenCL driver:" +
                install(subject.system, Package::nvidia_opencl)});
  return aspect;
}

}  // namespace gpuinfo
