// Rules on how the packages of a Python environment were built.
#include <fmt/format.h>

#include "diagnosis/programs/aspects.hpp"

namespace gpuinfo {
namespace {

bool has_gpu_build(const ProgramTarget& target) {
  return std::ranges::any_of(target.programs, [](const UserProgram& one) {
    return one.package && one.package->framework != Framework::none && !one.package->cpu_only;
  });
}

/// Where one framework uses the GPU, another is often installed only as a dependency.
Severity severity_of_cpu_build(const ProgramCase& subject) {
  const std::optional<bool> imported = subject.program.package->imported;
  if (!subject.target.asked_for || imported == false) return Severity::info;
  if (!has_gpu_build(subject.target)) return Severity::error;
  return imported == true || subject.framework() == Framework::pytorch ? Severity::warning
                                                                       : Severity::info;
}

/// The snapshot does not name the CPU's architecture, but the dynamic loader's name shows it.
bool runs_on_arm(const UserProgram& program) {
  return std::ranges::any_of(program.libraries, [](const LoadedLibrary& library) {
    return base_name(library.path).starts_with("ld-linux-aarch64");
  });
}

Finding cpu_only_finding(const ProgramCase& subject) {
  return {.id = FindingId::program_cpu_only,
          .severity = severity_of_cpu_build(subject),
          .summary = subject.program.name + " is a CPU-only build",
          .evidence = {subject.program.path, *subject.program.package->cpu_only},
          .fix = "Install a build for this GPU" + ending_with_install(subject)};
}

std::optional<Finding> other_cuda_finding(const ProgramCase& subject) {
  const UserProgram& program = subject.program;
  const auto own = CudaVersion::parse(program.runtime ? program.runtime->version : ""),
             torch = CudaVersion::parse(program.package->torch_cuda.value_or(""));
  if (!own || !torch || own->major == torch->major) return std::nullopt;
  // These two compare the versions when they are imported.
  const bool refuses = program.name == "torchvision" || program.name == "torchaudio";
  return Finding{
      .id = FindingId::program_mixed_builds,
      .severity = refuses ? Severity::error : Severity::warning,
      .summary = fmt::format("{} was built for CUDA {}, and PyTorch for CUDA {}", program.name,
                             own->major, torch->major),
      .evidence = {program.runtime->path + " is from CUDA " + program.runtime->version},
      .fix = fmt::format("Install its build for CUDA {}, from the same package index as PyTorch.",
                         torch->major)};
}

/// Distributions with the same key install the same files. Empty if no other distribution installs
/// them.
std::string files_key(const std::string& name, const std::string& version) {
  if (name == "cupy" || name.starts_with("cupy-cuda") || name.starts_with("cupy-rocm"))
    return "cupy";
  if (name == "onnxruntime" || name == "onnxruntime-gpu" || name == "onnxruntime-rocm")
    return "onnxruntime";
  for (const char* library :
       {"nvidia-cudnn", "nvidia-nccl", "nvidia-cusparselt", "nvidia-nvshmem"}) {
    if (name.starts_with(library + std::string("-cu")))
      return library + version.substr(0, version.find('.'));
  }
  return "";
}

void add_overwriting_wheels(const ProgramTarget& target, std::vector<Finding>& findings) {
  std::map<std::string, Strings> rivals;
  for (const auto& [name, version] : target.python->distributions)
    rivals[files_key(name, version)].push_back(name);
  rivals.erase("");
  for (const auto& [key, names] : rivals) {
    if (names.size() < 2) continue;
    std::string arguments = "uninstall";
    for (const std::string& name : names) arguments += " " + shell_quote(name);
    findings.push_back({.id = FindingId::program_mixed_builds,
                        .summary = join(names, " and ") + " overwrite each other's files",
                        .evidence = {"the files are those of whichever was installed last, in " +
                                     target.python->prefix},
                        .fix = "Remove them all, then install the one that you need:" +
                               pip_command(target, arguments)});
  }
}

/// The major version of CUDA that a wheel is for, if its name or its version says.
std::optional<int> cuda_of_wheel(const std::string& name, const std::string& version) {
  if (name == "nvidia-cuda-runtime") return parse_integer<int>(version.substr(0, 2));
  for (const std::string_view mark : {"-cu1", "-cuda1"}) {
    if (const size_t at = name.rfind(mark); at != std::string::npos)
      return parse_integer<int>(name.substr(at + mark.size() - 1, 2));
  }
  return std::nullopt;
}

/// The libraries of major versions have different names, so they can live side by side.
std::optional<Finding> several_cudas_finding(const ProgramTarget& target) {
  std::map<int, Strings> wheels;
  for (const auto& [name, version] : target.python->distributions) {
    if (const auto cuda = cuda_of_wheel(name, version)) wheels[*cuda].push_back(name);
  }
  if (wheels.size() < 2) return std::nullopt;
  Finding finding{.id = FindingId::program_mixed_builds,
                  .severity = Severity::info,
                  .summary = "The environment has wheels for several major versions of CUDA",
                  .fix =
                      "This works as long as each package finds its own libraries. Remove any "
                      "wheels that an upgrade left behind."};
  for (const auto& [cuda, names] : wheels)
    finding.evidence.push_back(fmt::format("CUDA {}: {}", cuda, join(names, ", ")));
  return finding;
}

void add_mismatched_wheels(const ProgramTarget& target, std::vector<Finding>& findings) {
  const auto& installed = target.python->distributions;
  const auto jaxlib = installed.find("jaxlib");
  const bool cuda_torch = std::ranges::any_of(target.programs, [](const UserProgram& one) {
    return one.package && one.package->framework == Framework::pytorch && one.runtime;
  });
  for (const auto& [name, version] : installed) {
    const auto release = [](const std::string& text) {
      return text.substr(0, text.find_first_of("+d"));
    };
    if (name.starts_with("jax-cuda") && name.ends_with("-plugin") && jaxlib != installed.end() &&
        release(version) != release(jaxlib->second))
      findings.push_back(
          {.id = FindingId::program_mixed_builds,
           .summary = fmt::format("{} is {}, and jaxlib is {}", name, version, jaxlib->second),
           .evidence =
               {"JAX uses a plugin's kernels only if the plugin has the same version as jaxlib"},
           .fix = "Install the same release:" +
                  pip_command(target, "install " + shell_quote(name + "==" + jaxlib->second))});
    if (name == "torchvision" && version.ends_with("+cpu") && cuda_torch)
      findings.push_back(
          {.id = FindingId::program_mixed_builds,
           .summary = "torchvision is a CPU-only build, but PyTorch was built for CUDA",
           .evidence = {"torchvision is " + version},
           .fix = "Install its build for CUDA, from the same package index as PyTorch."});
  }
}

}  // namespace

std::string pip_command(const ProgramTarget& target, const std::string& arguments) {
  const bool known = target.python && target.python->interpreter;
  return fmt::format("\n{} -m pip {}", known ? shell_quote(*target.python->interpreter) : "python3",
                     arguments);
}

std::string install_suitable_build(const ProgramCase& subject) {
  int oldest = 1000, newest = 0;
  for (const ProgramGpu& gpu : subject.gpus) {
    if (gpu.target.is_amd()) continue;
    const int capability = gpu.target.capability();
    oldest = std::min(oldest, capability);
    newest = std::max(newest, capability);
  }
  const int driver = subject.driver.value_or(CudaVersion{}).major;
  // Before CUDA 13, a Jetson needs JetPack's own builds, and the usual Arm wheels are for servers.
  if (newest == 0 || driver < 12 || (is_tegra(newest) && driver < 13)) return "";
  const int cuda = driver >= 13 && oldest >= 75 ? 13 : 12;
  const ProgramTarget& target = subject.target;
  const std::map<Framework, std::string> conda_packages = {
      {Framework::pytorch, "pytorch-gpu"},
      {Framework::jax, "'jaxlib=*=cuda*'"},
      {Framework::tensorflow, "tensorflow-gpu"},
      {Framework::cupy, "cupy"},
      {Framework::onnx_runtime, "'onnxruntime=*=*cuda*'"}};
  if (conda_packages.contains(subject.framework()) && subject.program.package->from_conda &&
      target.python)
    return fmt::format("\nconda install -c conda-forge -p {} {} cuda-version={}",
                       shell_quote(target.python->prefix), conda_packages.at(subject.framework()),
                       cuda);
  const auto replace = [&](const std::string& wheel) {
    return pip_command(target, "uninstall " + shell_quote(subject.program.package->distribution)) +
           pip_command(target, "install " + shell_quote(wheel));
  };
  switch (subject.framework()) {
    case Framework::pytorch:
      return pip_command(target, fmt::format("install --force-reinstall torch --index-url "
                                             "https://download.pytorch.org/whl/cu{}",
                                             cuda == 13      ? 130
                                             : newest >= 100 ? 128
                                                             : 126));
    case Framework::jax:
      return pip_command(target, fmt::format("install --upgrade 'jax[cuda{}]'", cuda));
    // PyPI's Arm wheels of TensorFlow are for the CPU, and most releases of onnxruntime-gpu have
    // none.
    case Framework::tensorflow:
      return runs_on_arm(subject.program) ? "" : replace("tensorflow[and-cuda]");
    case Framework::cupy: return replace(fmt::format("cupy-cuda{}x[ctk]", cuda));
    case Framework::onnx_runtime:
      return runs_on_arm(subject.program) ? "" : replace("onnxruntime-gpu[cuda,cudnn]");
    default: return "";
  }
}

std::string ending_with_install(const ProgramCase& subject) {
  const std::string command = install_suitable_build(subject);
  if (!command.empty()) return ":" + command;
  const auto is_jetson = [](const ProgramGpu& gpu) { return is_tegra(gpu.target.capability()); };
  return std::ranges::any_of(subject.gpus, is_jetson)
             ? ". On a Jetson, use a build for your JetPack release."
             : ".";
}

std::optional<Aspect> judge_build(const ProgramCase& subject) {
  const UserProgram& program = subject.program;
  if (!program.package) return std::nullopt;
  if (program.package->cpu_only) {
    Aspect aspect{"build", "CPU-only", CheckState::not_applicable};
    if (!subject.gpus.empty() || subject.snapshot.has_nvidia_gpu())
      aspect.findings.push_back(cpu_only_finding(subject));
    return aspect;
  }
  if (const auto finding = other_cuda_finding(subject))
    return Aspect{.topic = "build",
                  .remark = "for a different CUDA version from PyTorch",
                  .findings = {*finding}};
  if (subject.framework() != Framework::pycuda) return std::nullopt;
  const auto& nvcc = subject.snapshot.programs.nvcc;
  return Aspect{"build",
                nvcc ? "it compiles kernels with " + nvcc->path
                     : "it compiles kernels with nvcc, which is not on PATH",
                nvcc ? CheckState::pass : CheckState::unknown};
}

Aspect judge_wheels(const ProgramTarget& target) {
  Aspect aspect{.topic = "python", .details = {{"distributions", target.python->distributions}}};
  add_overwriting_wheels(target, aspect.findings);
  add_mismatched_wheels(target, aspect.findings);
  if (const auto finding = several_cudas_finding(target)) aspect.findings.push_back(*finding);
  const auto packages = std::ranges::count_if(
      target.programs, [](const UserProgram& one) { return one.package.has_value(); });
  aspect.remark = fmt::format("{} has {} for GPUs", target.python->prefix,
                              packages == 0 ? "no package" : count_of(packages, "package"));
  if (packages == 0) aspect.state = CheckState::not_applicable;
  if (const Strings& absent = target.python->absent_imports; !absent.empty()) {
    // The import may be optional, or go through an editable install.
    aspect.state = CheckState::unknown;
    aspect.remark +=
        "; the script imports " + join(absent, " and ") + ", which was not found there";
  }
  return aspect;
}

}  // namespace gpuinfo
