// Rules on whether a program has code for each GPU.
#include <fmt/format.h>

#include "diagnosis/programs/aspects.hpp"
#include "snapshot/gfx_override.hpp"
#include "snapshot/gpu_libraries.hpp"

namespace gpuinfo {
namespace {

struct FileFit {
  const CodeFile* file;
  CodeFit fit;
};

bool only_embedded(const GpuCode& code) {
  return std::ranges::all_of(code.modules, [](const ModuleGroup& group) {
    return group.place == ModuleGroup::Place::embedded;
  });
}

std::string built_for(const GpuCode& code) {
  Strings machine, portable;
  for (const std::string& target : targets_of(code))
    (target.starts_with("compute_") ? portable : machine).push_back(target);
  if (portable.empty()) return join(machine, ", ");
  return (machine.empty() ? "" : join(machine, ", ") + ", and ") + "PTX for " +
         join(portable, ", ");
}

/// The files that decide the verdict: those of the first role that has code for this vendor.
std::vector<FileFit> deciding_files(const UserProgram& program, const GpuTarget& gpu) {
  for (const CodeFile::Role role : all_values<CodeFile::Role>()) {
    std::vector<FileFit> fits;
    for (const CodeFile& file : program.code) {
      const CodeFit fit = fit_of(file.code, gpu);
      // A library that carries fatbins as data may also get its kernels in other ways.
      const bool doubtful = fit.fails() && only_embedded(file.code) && file.path != program.path;
      if (file.role == role && fit.modules > 0 && !doubtful) fits.push_back({&file, fit});
    }
    if (!fits.empty()) return fits;
  }
  return {};
}

std::string toolkits_for(int capability) {
  if (capability < 75) return ", with CUDA 12 or earlier";
  const char* first = capability == 110                        ? "13.0"
                      : capability == 103 || capability == 121 ? "12.9"
                      : capability >= 100                      ? "12.8"
                      : capability >= 89                       ? "11.8"
                                                               : nullptr;
  return first ? fmt::format(", with CUDA {} or later", first) : "";
}

std::string amd_build_fix(const ProgramGpu& gpu, const CodeFile& file) {
  const Strings targets = targets_of(file.code);
  const std::string real = gpu.disguises.value_or(gpu.target.name);
  if (gpu.disguises && fit_of(file.code, {real}).fit == Fit::native)
    return "It has code for the GPU's real target, so remove the override:\nunset "
           "HSA_OVERRIDE_GFX_VERSION";
  const std::string build = "Build it with --offload-arch=" + real;
  for (const std::string& target : targets) {
    if (runs_with_gfx_override(target, real))
      return fmt::format(
          "{}. Or try its code for {}, which usually runs on this GPU too:\nexport "
          "HSA_OVERRIDE_GFX_VERSION={}",
          build, printable(target), gfx_override_for(target));
  }
  return build + ", or install a build that has that target.";
}

std::string build_fix(const ProgramCase& subject, const ProgramGpu& gpu, const CodeFile& file) {
  if (gpu.target.is_amd()) return amd_build_fix(gpu, file);
  const int number = gpu.target.capability();
  const std::string toolkits = toolkits_for(number);
  if (gpu.target.ignores_machine_code && !fit_of(file.code, {gpu.target.name}).fails())
    return "Its machine code would run, but a variable makes the driver use only PTX:\nunset "
           "CUDA_FORCE_PTX_JIT CUDA_FORCE_JIT";
  if (subject.framework() != Framework::none || is_vendor_library(file.path))
    return fmt::format("Install a release that was built for {}{}{}", gpu.target.name, toolkits,
                       ending_with_install(subject));
  if (subject.program.package && subject.program.package->torch_cuda)
    return fmt::format("Build it again for this GPU{}:\nexport TORCH_CUDA_ARCH_LIST={}.{}",
                       toolkits, number / 10, number % 10);
  // nvcc puts only one target into such a file.
  if (file.path == subject.program.path && !subject.program.linked &&
      targets_of(file.code).size() == 1)
    return fmt::format("Build it with nvcc -arch=sm_{}{}.", number, toolkits);
  return fmt::format(
      "Build it for this GPU too{1}. With CMake, use -DCMAKE_CUDA_ARCHITECTURES={0}. With nvcc, "
      "add this flag:\nexport NVCC_APPEND_FLAGS='-gencode arch=compute_{0},code=sm_{0}'",
      number, toolkits);
}

Finding unfit_finding(const ProgramCase& subject, const ProgramGpu& gpu, const FileFit& unfit) {
  const std::string& name = subject.program.name;
  Finding finding{
      .id = FindingId::program_no_gpu_code,
      .summary = fmt::format("{} has no code for the GPU, which is {}", name, gpu.target.name),
      .evidence = {fmt::format("{} has only {}", unfit.file->path, built_for(unfit.file->code))},
      .fix = build_fix(subject, gpu, *unfit.file)};
  if (gpu.disguises)
    finding.evidence.push_back(fmt::format("HSA_OVERRIDE_GFX_VERSION makes the {} appear as {}",
                                           *gpu.disguises, gpu.target.name));
  if (unfit.fit.fit == Fit::ptx_disabled) {
    const std::string variable = subject.system.jit_disabled_by().value_or("");
    finding.summary =
        fmt::format("{} has only PTX for the GPU, and {} forbids compiling it", name, variable);
    finding.fix = "Let the driver compile it:\nunset " + variable;
  } else if (unfit.fit.fit == Fit::ptx_too_new) {
    const int ptx = unfit.fit.ptx_version;
    finding.id = FindingId::program_too_new;
    finding.summary = name + " has only PTX for the GPU, and that PTX is too new for the driver";
    finding.evidence.push_back(fmt::format(
        "PTX {}.{} came with CUDA {}, and the driver supports {}", ptx / 10, ptx % 10,
        CudaVersion::of_ptx(ptx).text(), gpu.target.driver.value_or(CudaVersion{}).text()));
    finding.fix = update_driver_for(CudaVersion::of_ptx(ptx)) +
                  ", or add machine code to the program. " + *finding.fix;
  } else if (unfit.fit.fit == Fit::partial) {
    finding.summary = fmt::format("Some kernels of {} have no code for the GPU, which is {}", name,
                                  gpu.target.name);
    finding.evidence = {fmt::format("{} of the {} in {} cannot run on this GPU", unfit.fit.unserved,
                                    count_of(unfit.fit.modules, "module"), unfit.file->path),
                        "this is harmless if the program chooses its kernels to suit the GPU"};
    // Code for one GPU alone shows that the program does choose.
    const auto specific = [](const std::string& one) {
      return one.ends_with('a') || one.ends_with('f');
    };
    finding.severity = Severity::warning;
    if (2 * unfit.fit.unserved < unfit.fit.modules ||
        (!gpu.target.is_amd() && std::ranges::any_of(targets_of(unfit.file->code), specific)))
      finding.make_info();
  }
  if (only_embedded(unfit.file->code) && finding.severity == Severity::error) {
    finding.severity = Severity::warning;
    finding.evidence.emplace_back(
        "the program loads its GPU code itself, and may have more code than gpuinfo can find");
  }
  return finding;
}

std::string fit_word(Fit fit) {
  switch (fit) {
    case Fit::native: return "native";
    case Fit::compiled: return "compiled";
    case Fit::partial: return "partial";
    case Fit::unknown: return "unknown";
    default: return "none";
  }
}

std::string fit_remark(const ProgramCase& subject, const ProgramGpu& gpu, const FileFit& worst) {
  const std::string& name = gpu.target.name;
  const std::string file = subject.name_of_file(worst.file->path),
                    has = fmt::format("{} has {}", file == subject.program.name ? "it" : file,
                                      built_for(worst.file->code));
  switch (worst.fit.fit) {
    case Fit::native: return fmt::format("native for {}; {}", name, has);
    case Fit::compiled:
      return fmt::format("compiled for {} from {} at start; {}", name,
                         gpu.target.is_amd() ? "SPIR-V" : "PTX", has);
    case Fit::partial:
      return fmt::format("partial for {}, in {} of {}; {}", name,
                         worst.fit.modules - worst.fit.unserved,
                         count_of(worst.fit.modules, "module"), has);
    case Fit::unknown:
      return fmt::format("unknown for {}; {}", name, worst.file->code.unread.value_or(has));
    case Fit::ptx_too_new:
    case Fit::ptx_disabled:
      return fmt::format("none for {} that the driver will compile; {}", name, has);
    default: return fmt::format("none for {}; {}", name, has);
  }
}

std::optional<Aspect> judge_code_on(const ProgramCase& subject, const ProgramGpu& gpu) {
  std::vector<FileFit> fits = deciding_files(subject.program, gpu.target);
  if (fits.empty()) return std::nullopt;
  const bool each_counts = fits.front().file->role == CodeFile::Role::essential;
  const auto fails = [](const FileFit& one) { return one.fit.fails(); };
  // Libraries and packages have kernels for single kinds of GPU by design.
  const auto by_design = [&subject](const FileFit& one) {
    return one.fit.fit == Fit::partial &&
           (is_vendor_library(one.file->path) || subject.program.kind == "Python package");
  };
  const FileFit worst = std::ranges::max(fits, {}, [&](const FileFit& one) {
    return std::pair(one.fit.fails(), by_design(one) ? Fit::native : one.fit.fit);
  });
  Aspect aspect{.topic = "code",
                .remark = fit_remark(subject, gpu, worst),
                .details = {{"gpu", gpu.target.name},
                            {"fit", fit_word(worst.fit.fit)},
                            {"built_for", targets_of(worst.file->code)}},
                .variant = gpu.target.name};
  if (worst.fit.fit == Fit::unknown || (worst.fit.fit == Fit::partial && !by_design(worst)))
    aspect.state = CheckState::unknown;
  if (fails(worst) && !each_counts && !std::ranges::all_of(fits, fails)) {
    aspect.state = CheckState::unknown;
    aspect.details["fit"] = fit_word(Fit::partial);
    aspect.remark = fmt::format("partial for {}; {} has only {}", gpu.target.name,
                                base_name(worst.file->path), built_for(worst.file->code));
    return aspect;
  }
  if (!fails(worst) && (worst.fit.fit != Fit::partial || by_design(worst))) return aspect;
  // The finding about the runtime already explains this.
  if (worst.fit.fit == Fit::ptx_too_new && runtime_is_too_new(subject)) {
    aspect.state = CheckState::unknown;
    return aspect;
  }
  Finding finding = unfit_finding(subject, gpu, worst);
  // A program may have a library for each kind of GPU, or link one that it never calls.
  const bool is_library =
      std::ranges::count(subject.program.libraries, worst.file->path, &LoadedLibrary::path) > 0;
  if (fails(worst) && !std::ranges::all_of(fits, fails) && finding.severity == Severity::error &&
      is_library && !subject.program.package) {
    finding.severity = Severity::warning;
    finding.summary = fmt::format("A library of {} has no code that runs on the GPU, which is {}",
                                  subject.program.name, gpu.target.name);
    finding.evidence.emplace_back(
        "the program's other code runs on this GPU, so it fails only if it uses that library's "
        "kernels");
  }
  for (const FileFit& other : fits) {
    if (other.file != worst.file && fails(other) && finding.evidence.size() < 6)
      finding.evidence.push_back(other.file->path + " has only " + built_for(other.file->code));
  }
  if (gpu.devices.empty()) aspect.findings.push_back(finding);
  for (const int device : gpu.devices) aspect.findings.emplace_back(finding).device = device;
  return aspect;
}

/// A program that runs on another GPU may not be meant for this one, especially for an iGPU.
void soften_if_another_gpu_works(const Snapshot& snapshot, std::vector<Aspect>& aspects) {
  if (std::ranges::none_of(aspects, [](const Aspect& one) { return one.findings.empty(); })) return;
  for (Aspect& aspect : aspects) {
    for (Finding& finding : aspect.findings) {
      const auto bus = finding.device ? snapshot.devices.at(*finding.device).bus : std::nullopt;
      finding.severity = std::min(finding.severity, Severity::warning);
      if (!finding.device || (bus && bus->is_part_of_cpu())) finding.make_info();
    }
  }
}

/// For a program that has code for no GPU's vendor, or where there is no GPU.
Aspect describe_code(const ProgramCase& subject) {
  const std::vector<CodeFile>& files = subject.program.code;
  Aspect aspect{.topic = "code", .state = CheckState::unknown, .details = {{"fit", "unknown"}}};
  if (files.empty()) {
    const bool uses_gpus = subject.program.driver || subject.program.runtime;
    aspect.remark = uses_gpus ? "none in its files; it may compile its kernels at run time"
                              : "none in its files";
    aspect.state = uses_gpus ? CheckState::unknown : CheckState::not_applicable;
    return aspect;
  }
  const CodeFile& first = *std::ranges::min_element(files, {}, &CodeFile::role);
  const Strings targets = targets_of(first.code);
  aspect.details["built_for"] = targets;
  if (targets.empty()) {
    aspect.remark = "unknown; " + first.code.unread.value_or("");
    return aspect;
  }
  aspect.remark = "built for " + built_for(first.code);
  const bool for_amd = is_amd_target(targets.front());
  const bool vendor_is_here =
      for_amd ? subject.system.has(Vendor::amd) || !subject.system.kfd_nodes.empty()
              : subject.snapshot.has_nvidia_gpu();
  const auto may_use_others = [](const LoadedLibrary& one) { return is_opencl_loader(one.name); };
  if (subject.gpus.empty() || vendor_is_here ||
      std::ranges::any_of(subject.program.libraries, may_use_others))
    return aspect;
  aspect.details["fit"] = fit_word(Fit::none);
  aspect.findings.push_back(
      {.id = FindingId::program_no_gpu_code,
       .summary =
           fmt::format("{} is built for {}'s GPUs, and this machine has {}'s", subject.program.name,
                       for_amd ? "AMD" : "NVIDIA", for_amd ? "NVIDIA" : "AMD"),
       .evidence = {first.path + " has only " + built_for(first.code),
                    "the GPU is " + subject.gpus.front().target.name},
       .fix = fmt::format("Use its build for {}{}", for_amd ? "CUDA" : "ROCm",
                          ending_with_install(subject))});
  return aspect;
}

}  // namespace

std::vector<Aspect> judge_gpu_code(const ProgramCase& subject) {
  const UserProgram& program = subject.program;
  if (program.damage ||
      (program.package && (program.package->cpu_only || program.package->awaits_torch)))
    return {};
  std::vector<Aspect> aspects;
  for (const ProgramGpu& gpu : subject.gpus) {
    if (const auto aspect = judge_code_on(subject, gpu)) aspects.push_back(*aspect);
  }
  soften_if_another_gpu_works(subject.snapshot, aspects);
  // An interpreter has no GPU code of its own, and its packages have their own rows.
  if (aspects.empty() && program.code.empty() && subject.target.python && !program.package)
    return {};
  if (aspects.empty()) aspects.push_back(describe_code(subject));
  for (const CodeFile& file : program.code) {
    if (!file.code.damaged) continue;
    aspects.front().findings.push_back(
        {.id = FindingId::program_damaged,
         .severity = Severity::warning,
         .summary = fmt::format("The GPU code of {} is truncated or corrupt",
                                subject.name_of_file(file.path)),
         .evidence = {file.path},
         .fix = "Copy, install or build it again."});
  }
  return aspects;
}

}  // namespace gpuinfo
