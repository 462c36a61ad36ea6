#include "host/process_environment.hpp"

#include <unistd.h>

#include <algorithm>

#include "host/files.hpp"
#include "snapshot/system.hpp"

namespace gpuinfo {
namespace {

constexpr const char* kDeviceVariables[] = {"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER",
                                            "HIP_VISIBLE_DEVICES",  "ROCR_VISIBLE_DEVICES",
                                            "GPU_DEVICE_ORDINAL",   "HSA_OVERRIDE_GFX_VERSION",
                                            "ZE_AFFINITY_MASK"};

constexpr const char* kOtherVariables[] = {
    // OpenCL, and the dynamic loader
    "OCL_ICD_VENDORS", "OCL_ICD_FILENAMES", "OPENCL_VENDOR_PATH", "RUSTICL_ENABLE", "POCL_DEVICES",
    "LD_LIBRARY_PATH", "LD_PRELOAD", "CONDA_PREFIX",
    // CUDA
    "CUDA_HOME", "CUDA_PATH", "CUDA_FORCE_PTX_JIT", "CUDA_FORCE_JIT", "CUDA_MODULE_LOADING",
    "CUDA_CACHE_DISABLE", "CUDA_CACHE_PATH", "CUDA_CACHE_MAXSIZE", "CUDA_DEVICE_MAX_CONNECTIONS",
    "CUDA_MANAGED_FORCE_DEVICE_ALLOC", "CUDA_MPS_PIPE_DIRECTORY",
    "CUDA_MPS_ACTIVE_THREAD_PERCENTAGE", "CUDA_MPS_PINNED_DEVICE_MEM_LIMIT", "NVIDIA_TF32_OVERRIDE",
    // ROCm
    "ROCM_PATH", "HIP_PATH", "HIP_LAUNCH_BLOCKING", "HSA_XNACK", "HSA_ENABLE_SDMA", "HSA_CU_MASK",
    "AMD_SERIALIZE_KERNEL", "AMD_SERIALIZE_COPY", "GPU_MAX_HW_QUEUES"};

bool affects_gpu_programs(const std::string& variable) {
  const auto among = [&variable](const auto& names) {
    return std::ranges::count(names, variable) > 0;
  };
  return among(kDeviceVariables) || among(kOtherVariables) || among(kJitVariables) ||
         among(kDebugVariables);
}

}  // namespace

ProcessEnvironment ProcessEnvironment::own() {
  ProcessEnvironment own{.folder = real_path(".")};
  for (char** entry = environ; *entry; ++entry) own.add(*entry);
  return own;
}

void ProcessEnvironment::add(std::string_view entry) {
  if (const size_t mark = entry.find('='); mark != std::string_view::npos)
    variables.emplace(entry.substr(0, mark), entry.substr(mark + 1));
}

std::map<std::string, std::string> ProcessEnvironment::gpu_variables() const {
  std::map<std::string, std::string> kept = variables;
  std::erase_if(kept, [](const auto& one) { return !affects_gpu_programs(one.first); });
  return kept;
}

std::map<std::string, std::string> ProcessEnvironment::misspelt_variables() const {
  std::map<std::string, std::string> misspelt;
  for (const auto& entry : variables) {
    const std::string typed = lowercase(entry.first);
    for (const char* known : kDeviceVariables) {
      // Other vendors' variables differ in the first word, and users' own variables add a word.
      const std::string meant = lowercase(known);
      if (!variables.contains(known) && typed.starts_with(meant.substr(0, meant.find('_'))) &&
          !typed.starts_with(meant + "_") && edit_distance(typed, meant) <= 2)
        misspelt[valid_utf8(entry.first)] = known;
    }
  }
  return misspelt;
}

std::string ProcessEnvironment::variable(const std::string& name) const {
  const auto found = variables.find(name);
  return found == variables.end() ? "" : found->second;
}

std::string ProcessEnvironment::absolute(const std::string& path) const {
  Strings parts = split(path.starts_with('/') ? path : folder + "/" + path, "/");
  std::erase(parts, ".");
  return "/" + join(parts, "/");
}

std::optional<std::string> ProcessEnvironment::find_on_path(const std::string& name) const {
  for (const std::string& entry : split(variable("PATH"), ":")) {
    const std::string path = absolute(entry + "/" + name);
    if (access(path.c_str(), X_OK) == 0 && !is_folder(path)) return path;
  }
  return std::nullopt;
}

}  // namespace gpuinfo
