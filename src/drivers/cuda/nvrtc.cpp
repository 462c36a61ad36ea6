#include "drivers/cuda/nvrtc.hpp"

#include <fmt/format.h>

#include "drivers/cuda/standard_headers.hpp"
#include "drivers/device.hpp"
#include "host/files.hpp"

namespace gpuinfo::cuda {
namespace {

bool names_a_target(const std::string& option) {
  return option.starts_with("-arch") || option.starts_with("--gpu-architecture");
}

}  // namespace

Nvrtc::Nvrtc(const std::string& path, int compute_capability, int cuda_version) {
  const Library library(path);
#define GPUINFO_BIND(name, ...) name.bind(library.find(#name));
  GPUINFO_NVRTC_FUNCTIONS(GPUINFO_BIND)
#undef GPUINFO_BIND
  int major = 0, minor = 0, count = 0;
  if (nvrtcVersion(&major, &minor) != 0 || nvrtcGetNumSupportedArchs(&count) != 0)
    throw LoadError(path + " is older than NVRTC 11.2, or is a stub library");
  title_ = fmt::format("NVRTC {}.{}", major, minor);
  std::vector<int> targets(std::max(count, 1));
  nvrtcGetSupportedArchs(targets.data());
  for (const int target : targets) {
    if (target <= compute_capability) target_ = std::max(target_, target);
  }
  knows_gpu_ = target_ == compute_capability;
  if (target_ == 0)
    throw LoadError(fmt::format("{} cannot compile for compute capability {}.{}", title_,
                                compute_capability / 10, compute_capability % 10));
  // A driver accepts machine code from any toolkit of its major release, but not PTX that is newer
  // than the driver.
  if (major * 1000 + (knows_gpu_ ? 0 : minor * 10) > cuda_version)
    throw LoadError(fmt::format("{} is newer than the driver's CUDA {}", title_,
                                cuda_version_text(cuda_version)));

  const std::string folder = parent_folder(real_path(library.path())), root = parent_folder(folder);
  // NVRTC opens this library by name only, and a Python wheel's folder is not on the search path.
  const std::string builtins = fmt::format("{}/libnvrtc-builtins.so.{}.{}", folder, major, minor);
  if (path_exists(builtins)) const Library loaded(builtins);
  for (const char* place : {"/include", "/include/cccl", "/../include", "/../cuda_runtime/include",
                            "/../cuda_cccl/include"}) {
    if (path_exists(root + place + "/cuda_fp16.h") || is_folder(root + place + "/cuda/std"))
      header_folders_.push_back(root + place);
  }
}

Nvrtc::Output Nvrtc::compile(const std::string& source, const std::string& name, Strings options,
                             bool machine_code, const std::string& instance) const {
  if (std::ranges::none_of(options, names_a_target))
    options.push_back(
        fmt::format("-arch={}_{}", machine_code && knows_gpu_ ? "sm" : "compute", target_));
  for (const std::string& folder : header_folders_) options.push_back("-I" + folder);
  std::vector<const char*> words, headers, header_names;
  for (const std::string& option : options) words.push_back(option.c_str());
  for (const StandardHeader& header : kStandardHeaders) {
    headers.insert(headers.end(), 2, header.text);
    header_names.insert(header_names.end(), {header.c_name, header.cpp_name});
  }

  _nvrtcProgram* program = nullptr;
  if (nvrtcCreateProgram(&program, source.c_str(), name.c_str(), static_cast<int>(headers.size()),
                         headers.data(), header_names.data()) != 0)
    throw std::bad_alloc();
  const auto fetch = [program](const auto& get_size, const auto& get) {
    size_t size = 0;
    std::string bytes(get_size(program, &size) == 0 ? size : 0, '\0');
    return size > 0 && get(program, bytes.data()) == 0 ? bytes : "";
  };
  if (!instance.empty()) nvrtcAddNameExpression(program, instance.c_str());
  Output output{nvrtcCompileProgram(program, static_cast<int>(words.size()), words.data()) == 0,
                driver_text(fetch(nvrtcGetProgramLogSize, nvrtcGetProgramLog)),
                driver_text(fetch(nvrtcGetPTXSize, nvrtcGetPTX)),
                fetch(nvrtcGetCUBINSize, nvrtcGetCUBIN)};
  const char* symbol = nullptr;
  if (output.built && !instance.empty() &&
      nvrtcGetLoweredName(program, instance.c_str(), &symbol) == 0)
    output.instance = symbol;
  nvrtcDestroyProgram(&program);
  return output;
}

}  // namespace gpuinfo::cuda
