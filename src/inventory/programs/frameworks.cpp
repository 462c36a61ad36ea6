#include "inventory/programs/frameworks.hpp"

#include "host/files.hpp"

namespace gpuinfo {
namespace {

/// What a line of Python such as `cuda: Optional[str] = '13.0'` assigns, without the quotes.
std::optional<std::string> assigned_value(const std::string& text, const std::string& name) {
  for (const std::string& line : split(text, "\n")) {
    const size_t mark = line.find('=');
    if (mark == std::string::npos || line.substr(0, line.find_first_of(" :=")) != name) continue;
    const Strings words = split(std::string_view(line).substr(mark + 1), " '\"\r");
    if (!words.empty()) return words.front();
  }
  return std::nullopt;
}

/// The value after a key, in `('cuda_version', '12.5.1')` or in `"cuda_version": "12.5.1"`.
std::optional<std::string> keyed_value(const std::string& text, const std::string& key) {
  const Strings words = split(text, " '\"(){}[],:\r\n");
  const auto found = std::ranges::find(words, key);
  return words.end() - found > 1 ? std::optional(found[1]) : std::nullopt;
}

/// The names of the toolkit's libraries in one major version of CUDA.
struct ToolkitNames {
  int major;

  std::string operator()(const std::string& library) const {
    const int number = library == "cufft"      ? major - 1
                       : library == "cusolver" ? std::max(major - 1, 11)
                       : library == "cusparse" ? std::min(major, 12)
                                               : major;
    const char* minor = major != 11           ? ""
                        : library == "cudart" ? ".0"
                        : library == "nvrtc"  ? ".2"
                                              : "";
    return "lib" + library + ".so." + std::to_string(number) + minor;
  }
};

int major_of(const std::optional<std::string>& version) {
  return CudaVersion::parse(version.value_or("")).value_or(CudaVersion{}).major;
}

/// `distributions` are prefixes of the pip names of the framework's builds.
PythonImport begin_import(PythonContext& context, Framework framework,
                          const Strings& distributions = {}) {
  PythonImport import(context, module_of(framework), context.interpreter);
  PythonPackage& package = *import.program.package;
  import.program.name = name_of(package.framework = framework);
  for (const Distribution& installed : context.packages.distributions) {
    for (const std::string& start : distributions) {
      if (installed.name.starts_with(start))
        package = {framework, installed.name, installed.version, installed.from_conda()};
    }
  }
  return import;
}

void declare_runtime(const std::optional<std::string>& version, const std::string& path,
                     UserProgram& program) {
  if (const auto parsed = CudaVersion::parse(version.value_or("")))
    program.runtime = {contains(*version, ".") ? parsed->text() : *version, path};
}

/// XLA opens the toolkit's libraries by name, and leaves the GPU alone if one is not there.
void open_xla_libraries(PythonImport& import, LinkMap::Index caller, int cuda,
                        const Strings& libraries, const Strings& cudnn_names) {
  if (cuda < 11) return;
  for (const std::string& library : libraries) import.load(ToolkitNames{cuda}(library), caller);
  const auto there = std::ranges::find_if(cudnn_names, [&](const std::string& name) {
    return import.map.find_loaded(name) || !import.map.candidates(name, caller).empty();
  });
  import.load(there == cudnn_names.end() ? cudnn_names.front() : *there, caller);
}

std::optional<UserProgram> read_jax(PythonContext& context) {
  if (!context.packages.folders.contains("jaxlib")) return std::nullopt;
  PythonImport import = begin_import(context, Framework::jax);
  const Strings plugins = context.files_of("jax_plugins");
  Strings cuda_plugins = context.files_of("jax_plugins", "xla_cuda");
  std::erase_if(cuda_plugins,
                [](const std::string& path) { return !path.ends_with("_plugin.so"); });
  if (cuda_plugins.empty()) {
    // Before there were plugins, jaxlib itself had a folder for each kind of GPU.
    Strings others = plugins;
    for (const char* folder : {"cuda/", "rocm/"})
      std::ranges::copy(context.files_of("jaxlib", folder), std::back_inserter(others));
    if (others.empty())
      import.program.package->cpu_only = "no GPU plugin is installed beside jaxlib";
    import.fall_back_on_wheels(true);
    for (const std::string& path : others) import.load(path);
    return import.finish({});
  }
  // JAX prefers the plugin of the latest CUDA.
  const std::string plugin = cuda_plugins.back(), folder = parent_folder(plugin);
  const int cuda = major_of(base_name(folder).substr(std::strlen("xla_cuda")));
  if (cuda > 0) declare_runtime(std::to_string(cuda), plugin, import.program);
  if (contains(read_file(folder + "/__init__.py", kMiB).value_or(""), "_load_nvidia_libraries")) {
    for (const char* library :
         {"cudart", "nvrtc", "cublas", "cublasLt", "cupti", "cusparse", "cusolver", "cufft"})
      import.preload(ToolkitNames{cuda}(library));
    import.preload("libcudnn.so.9");
  }
  import.fall_back_on_wheels();
  if (const auto index = import.load(plugin)) {
    Strings libraries = {"cudart", "cublas", "cusparse", "cusolver", "cufft"};
    if (cuda >= 12) libraries.emplace_back("cupti");
    open_xla_libraries(import, *index, cuda, libraries, {"libcudnn.so.9", "libcudnn.so.8"});
  }
  // XLA compiles most kernels as it runs, so none of the plugin's own is essential.
  return import.finish({});
}

std::optional<UserProgram> read_tensorflow(PythonContext& context) {
  const std::string build = context.text_of("tensorflow", "python/platform/build_info.py");
  if (build.empty()) return std::nullopt;
  PythonImport import =
      begin_import(context, Framework::tensorflow, {"tensorflow-cpu", "tensorflow-rocm"});
  if (keyed_value(build, "is_cuda_build") == "False" &&
      keyed_value(build, "is_rocm_build") != "True" &&
      !context.packages.folders.contains("tensorflow-plugins"))
    import.program.package->cpu_only = "its build_info.py has is_cuda_build False";
  import.fall_back_on_wheels();
  std::optional<LinkMap::Index> framework;
  for (const std::string& path : context.files_of("tensorflow", "libtensorflow_framework.so."))
    framework = import.load(path, 0, true);
  import.load_files("libtensorflow_cc.so.");
  if (keyed_value(build, "is_cuda_build") == "True") {
    const auto cuda = keyed_value(build, "cuda_version");
    declare_runtime(cuda, import.program.path + "/python/platform/build_info.py", import.program);
    const int cudnn = major_of(keyed_value(build, "cudnn_version"));
    if (framework && cudnn > 0)
      open_xla_libraries(import, *framework, major_of(cuda),
                         {"cudart", "cublas", "cublasLt", "cufft", "cusolver", "cusparse"},
                         {"libcudnn.so." + std::to_string(cudnn)});
  }
  return import.finish({"libtensorflow_cc."});
}

std::optional<UserProgram> read_cupy(PythonContext& context) {
  const Strings backends = context.files_of("cupy_backends", "cuda/api/runtime.");
  if (backends.empty()) return std::nullopt;
  PythonImport import = begin_import(context, Framework::cupy, {"cupy-cuda", "cupy-rocm"});
  const std::string wheel = import.program.package->distribution;
  // "cupy-cuda13x". Conda's build has no such name.
  const int cuda = wheel.starts_with("cupy-cuda1") ? major_of(wheel.substr(9, 2)) : 0;
  if (cuda > 0) declare_runtime(std::to_string(cuda), import.program.path, import.program);
  if (major_of(import.program.package->version) >= 14 && cuda > 0) {
    // It asks cuda-pathfinder, which looks in NVIDIA's wheels first and in CUDA_HOME last.
    for (const char* library :
         {"nvrtc", "nvJitLink", "cublasLt", "cublas", "cusparse", "cusolver", "cufft", "curand"})
      import.preload(ToolkitNames{cuda}(library));
  }
  import.fall_back_on_wheels();
  const auto runtime = import.load(backends.front());
  if (runtime && cuda >= 11) import.load(ToolkitNames{cuda}("nvrtc"), *runtime);
  // Its modules for NCCL, cuDNN and cuTENSOR are there whether or not those are.
  for (const char* module : {"cublas.", "curand.", "cusolver.", "cusparse."}) {
    for (const std::string& path :
         context.files_of("cupy_backends", std::string("cuda/libs/") + module))
      import.load(path);
  }
  for (const char* module : {"cuda/cufft.", "cuda/cub.", "cuda/thrust.", "random/_generator_api."})
    import.load_files(module);
  for (MissingLibrary& missing : import.program.missing_libraries)
    missing.certain &= !missing.nearby || major_of(import.program.package->version) < 14;
  return import.finish({});
}

std::optional<UserProgram> read_onnx_runtime(PythonContext& context) {
  if (context.files_of("onnxruntime", "capi/").empty()) return std::nullopt;
  PythonImport import =
      begin_import(context, Framework::onnx_runtime,
                   {"onnxruntime-gpu", "onnxruntime-rocm", "onnxruntime-migraphx"});
  const std::string start = "capi/libonnxruntime_providers_";
  for (const std::string& path : context.files_of("onnxruntime", start + "shared."))
    import.load(path, 0, true);
  // Its preload_dlls(), or an earlier import of PyTorch, loads the wheels' libraries.
  import.fall_back_on_wheels();
  bool has_provider = !context.files_of("onnxruntime", start + "openvino.").empty();
  for (const char* provider : {"cuda.", "rocm.", "migraphx."}) {
    has_provider |= !context.files_of("onnxruntime", start + provider).empty();
    import.load_files(start + provider);
  }
  if (!has_provider) import.program.package->cpu_only = "it has no execution provider for a GPU";
  return import.finish({"libonnxruntime_providers_cuda.", "libonnxruntime_providers_rocm."});
}

/// PyOpenCL and PyCUDA are each one module, and compile their kernels as they run.
std::optional<UserProgram> read_binding(PythonContext& context, Framework framework,
                                        const std::string& module) {
  if (context.files_of(module_of(framework), module).empty()) return std::nullopt;
  PythonImport import = begin_import(context, framework);
  import.load_files(module);
  return import.finish({});
}

}  // namespace

bool is_part_of_framework(const std::string& package) {
  constexpr std::string_view kPackages[] = {
      "torch", "jax",           "jaxlib", "jax_plugins", "tensorflow", "tensorflow-plugins",
      "cupy",  "cupy_backends", "cupyx",  "onnxruntime", "pyopencl",   "pycuda",
      "nvidia"};
  return std::ranges::count(kPackages, package) > 0 || package.starts_with("jax_cuda") ||
         package.starts_with("jax_rocm");
}

std::string module_of(Framework framework) {
  return framework == Framework::pytorch ? "torch"
                                         : replace_all(lowercase(name_of(framework)), " ", "");
}

std::optional<PythonImport> import_pytorch(PythonContext& context) {
  if (context.files_of("torch").empty()) return std::nullopt;
  PythonImport import = begin_import(context, Framework::pytorch);
  const std::string version = context.text_of("torch", "version.py"),
                    start_up = context.text_of("torch", "__init__.py");
  const auto built_for = [&version](const char* name) {
    return assigned_value(version, name).value_or("None") != "None";
  };
  if (const auto full = assigned_value(version, "__version__"))
    import.program.package->version = full;
  if (assigned_value(version, "cuda") == "None" && !built_for("hip") && !built_for("xpu"))
    import.program.package->cpu_only = "torch/version.py has cuda = None";
  const auto cuda = assigned_value(version, "cuda");
  declare_runtime(cuda, import.program.path + "/version.py", import.program);

  import.fall_back_on_wheels();
  // Releases differ in which wheels they load by path, ahead of the loader's search.
  const ToolkitNames names{major_of(cuda)};
  if (contains(start_up, "/proc/self/maps")) import.preload(names("nvJitLink"));
  for (const std::string& path : context.files_of("torch", "lib/libtorch_global_deps.so"))
    import.load(path, 0, true);
  if (contains(start_up, " _preload_cuda_deps()")) {
    for (const char* library :
         {"cublasLt", "cublas", "nvrtc", "cupti", "cufft", "curand", "cusparse", "cusolver"})
      import.preload(names(library));
    for (const char* name : {"libcudnn.so.9", "libcusparseLt.so.0", "libnccl.so.2"})
      import.preload(name);
  }
  import.load_files("_C.");
  for (const std::string name :
       {"libtorch_cuda.so", "libtorch_hip.so", "libtorch_cuda_linalg.so"}) {
    if (!import.map.find_loaded(name)) import.load_files("lib/" + name);
  }
  return import;
}

UserProgram finish_pytorch(PythonImport import) {
  return import.finish({"libtorch_cuda.", "libtorch_hip."});
}

std::vector<UserProgram> read_other_frameworks(PythonContext& context) {
  std::vector<UserProgram> programs;
  for (const std::optional<UserProgram>& program :
       {read_jax(context), read_tensorflow(context), read_cupy(context), read_onnx_runtime(context),
        read_binding(context, Framework::pyopencl, "_cl."),
        read_binding(context, Framework::pycuda, "_driver.")}) {
    if (program) programs.push_back(*program);
  }
  return programs;
}

}  // namespace gpuinfo
