#include "workloads/source.hpp"

#include <fmt/format.h>

#include "base/embedded.hpp"

namespace gpuinfo {
namespace {

std::string with_includes(const std::string& file) {
  std::string text;
  for (const std::string& line : split(embedded_file(file), "\n")) {
    text += line.starts_with("#include \"") ? with_includes(split(line, "\"").at(1)) : line + "\n";
  }
  return text;
}

/// The first release of CUDA with the PTX version that kernels/CMakeLists.txt gives a target.
int first_driver_for(int target) {
  return target == 89   ? 12040
         : target >= 90 ? 12000
         : target >= 75 ? 11000
         : target >= 70 ? 10010
                        : 0;
}

}  // namespace

Macros with_ptx(const Capabilities& capabilities, Macros macros) {
  if (capabilities.compute_capability > 0) macros["PTX"] = 1;
  return macros;
}

int ptx_target(const Capabilities& capabilities, std::initializer_list<int> targets) {
  int latest = 0;
  for (const int target : targets) {
    if (target <= capabilities.compute_capability &&
        first_driver_for(target) <= capabilities.cuda_version)
      latest = std::max(latest, target);
  }
  return latest;
}

std::string why_no_target(const Capabilities& capabilities, int target) {
  if (capabilities.compute_capability == 0) return "gpuinfo can test this only on NVIDIA GPUs";
  if (capabilities.compute_capability < target)
    return fmt::format("it needs compute capability {}.{} or later", target / 10, target % 10);
  return "it needs a driver for CUDA " + cuda_version_text(first_driver_for(target)) + " or later";
}

Source embedded_source(const std::string& ptx_name, const Strings& files, const Macros& macros) {
  Source source{.ptx = std::string(embedded_file(ptx_name + ".ptx"))};
  // OpenCL C 1.1 has no `static`, and `inline` without it leaves a function undefined.
  source.opencl = "#if __OPENCL_C_VERSION__ < 120\n#define static\n#define inline\n#endif\n";
  for (const auto& [name, value] : macros)
    source.opencl += fmt::format("#define {} {}\n", name, value);
  for (const std::string& file : files) source.opencl += with_includes(file);
  return source;
}

Source count_source(uint32_t factor) {
  Source source = embedded_source("count", {"count.cl"}, {{"FACTOR", factor}});
  source.ptx = replace_all(source.ptx, std::to_string(kUsualFactor), std::to_string(factor));
  return source;
}

}  // namespace gpuinfo
