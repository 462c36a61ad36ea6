// Rules on a program's CUDA runtime, and on the driver library that it loads.
#include <fmt/format.h>

#include "diagnosis/fixes.hpp"
#include "diagnosis/programs/aspects.hpp"

namespace gpuinfo {
namespace {

std::optional<std::string> driver_version_in(const std::string& real_path) {
  return LibraryCopy{.real_path = real_path}.version();
}

/// Whether the program loads a different libcuda from the one that gpuinfo tested.
bool has_own_driver(const Snapshot& snapshot, const UserProgram& program) {
  if (!program.driver) return false;
  if (snapshot.cuda_copies.empty()) return true;
  const LibraryCopy& tried = snapshot.cuda_copies.front();
  const auto version = driver_version_in(program.driver->path);
  return tried.real_path != program.driver->path && (!version || version != tried.version());
}

std::optional<Finding> wrong_driver_finding(const ProgramCase& subject) {
  if (!has_own_driver(subject.snapshot, subject.program)) return std::nullopt;
  const LoadedLibrary& driver = *subject.program.driver;
  const auto version = driver_version_in(driver.path);
  const auto& module = subject.system.nvidia_module;
  Finding finding{
      .id = FindingId::cuda_stub_library,
      .summary = subject.program.name + " loads the toolkit's stub in place of the CUDA driver",
      .evidence = {fmt::format("it loads {} ({})", driver.path, name_of(driver.source))}};
  if (!contains(driver.path, "/stubs/")) {
    // A newer libcuda may be for forward compatibility.
    if (!version || !module || CudaVersion::parse(*version) >= CudaVersion::parse(*module))
      return std::nullopt;
    finding.id = FindingId::driver_version_mismatch;
    finding.summary =
        subject.program.name + " loads a libcuda that is older than the kernel module";
    finding.evidence.push_back("the kernel module is " + *module);
  }
  finding.fix = driver.source == LibrarySource::library_path
                    ? "Remove that library's folder from LD_LIBRARY_PATH:" +
                          drop_from_library_path(subject.system, driver.name)
                    : "Keep " + printable(parent_folder(driver.name)) +
                          " out of the program's RPATH and RUNPATH, and out of LD_LIBRARY_PATH.";
  return finding;
}

Finding too_new_finding(const ProgramCase& subject, CudaVersion needed) {
  const UserProgram& program = subject.program;
  Finding finding{
      .id = FindingId::program_too_new,
      .summary = fmt::format("{} needs a driver for CUDA {}, but the installed driver supports {}",
                             program.name, needed.text(), subject.driver->text()),
      .evidence = {
          fmt::format("{} is from CUDA {}", program.runtime->path, program.runtime->version)}};
  if (subject.system.nvidia_module)
    finding.evidence.push_back("the driver is " + *subject.system.nvidia_module);
  finding.fix = fmt::format("{}, or use a build for CUDA {}{}", update_driver_for(needed),
                            subject.driver->major, ending_with_install(subject));
  for (const std::string& path : subject.snapshot.programs.compat_drivers) {
    if (CudaVersion::of_driver(driver_version_in(path).value_or("")) >= needed)
      finding.fix = fmt::format(
          "{}. On a data centre GPU, you can use the installed forward-compatibility library "
          "instead:{}",
          update_driver_for(needed), put_first("LD_LIBRARY_PATH", parent_folder(path)));
  }
  return finding;
}

std::optional<Finding> compression_finding(const ProgramCase& subject) {
  constexpr CudaVersion kFirstWithZstd{12, 4};
  for (const CodeFile& file : subject.program.code) {
    if (file.code.uses_zstd && file.role == CodeFile::Role::essential &&
        *subject.driver < kFirstWithZstd)
      return Finding{
          .id = FindingId::program_too_new,
          .severity = Severity::warning,
          .summary = subject.program.name +
                     " has code that is compressed in a format that the driver cannot read",
          .evidence = {file.path + " uses zstd, which came with the driver for CUDA 12.4"},
          .fix = update_driver_for(kFirstWithZstd) + ", or build it without --compress-mode."};
  }
  return std::nullopt;
}

}  // namespace

std::string update_driver_for(CudaVersion version) {
  const auto branch = version.first_driver();
  return branch ? fmt::format("Update NVIDIA's driver to {} or later", *branch)
                : "Update NVIDIA's driver to one for CUDA " + version.text();
}

std::optional<CudaVersion> driver_of(const Snapshot& snapshot, const UserProgram& program) {
  return has_own_driver(snapshot, program)
             ? CudaVersion::of_driver(driver_version_in(program.driver->path).value_or(""))
             : driver_cuda_version(snapshot);
}

bool runtime_is_too_new(const ProgramCase& subject) {
  const auto& runtime = subject.program.runtime;
  const auto version = runtime ? CudaVersion::parse(runtime->version) : std::nullopt;
  return version && subject.driver && version->least_for_runtime() > *subject.driver;
}

std::optional<Aspect> judge_runtime(const ProgramCase& subject) {
  const UserProgram& program = subject.program;
  if (const auto finding = wrong_driver_finding(subject))
    return Aspect{
        .topic = "runtime", .remark = "it loads " + program.driver->path, .findings = {*finding}};
  const auto version =
      program.runtime ? CudaVersion::parse(program.runtime->version) : std::nullopt;
  if (!version) return std::nullopt;
  Aspect aspect{.topic = "runtime",
                .remark = "CUDA " + program.runtime->version,
                .details = {{"cuda_version", program.runtime->version}}};
  const CudaVersion needed = version->least_for_runtime();
  const bool own_driver = has_own_driver(subject.snapshot, program);
  if (!subject.driver) {
    aspect.state = CheckState::unknown;
    aspect.remark += own_driver ? ", with a driver of unknown version, " + program.driver->path
                                : ", which needs a driver for CUDA " + needed.text();
    return aspect;
  }
  aspect.remark += ", on a driver for CUDA " + subject.driver->text();
  if (runtime_is_too_new(subject)) {
    aspect.findings.push_back(too_new_finding(subject, needed));
  } else if (const auto finding = compression_finding(subject)) {
    aspect.findings.push_back(*finding);
  } else if (own_driver) {
    // Only some GPUs and kernel modules allow it, and gpuinfo has not tried this copy.
    aspect.state = CheckState::unknown;
    aspect.remark += ", if this GPU allows forward compatibility through " + program.driver->path;
  } else if (*version > *subject.driver) {
    aspect.remark += ", through minor-version compatibility";
  }
  return aspect;
}

}  // namespace gpuinfo
