#include "diagnosis/toolchain_rows.hpp"

#include <fmt/format.h>

#include "snapshot/program_gpus.hpp"

namespace gpuinfo {
namespace {

Result plain_row(const std::string& name, const std::string& remark) {
  return {.test = "doctor." + name, .key = "doctor." + name, .details = {{"remark", remark}}};
}

std::string describe_cuda_driver(const Snapshot& snapshot, CudaVersion driver) {
  std::map<std::string, Strings> devices;
  for (const PhysicalDevice& known : snapshot.devices) {
    if (known.device.compute_capability)
      devices[*known.device.compute_capability].push_back(std::to_string(known.device.index));
  }
  std::string text = "supports CUDA " + driver.text();
  for (const auto& [capability, indices] : devices)
    text += fmt::format("; {} {} compute capability {} (sm_{})",
                        (indices.size() > 1 ? "devices " : "device ") + join(indices, ", "),
                        indices.size() > 1 ? "have" : "has", capability,
                        replace_all(capability, ".", ""));
  return text;
}

std::string describe_toolkit(const CudaRelease& nvcc, std::optional<CudaVersion> driver) {
  const auto version = CudaVersion::parse(nvcc.version);
  if (!version) return nvcc.path + " is from an unknown CUDA release";
  std::string text = fmt::format("{} is from CUDA {}", nvcc.path, nvcc.version);
  if (!driver || *version <= *driver) return text;
  return text + (version->least_for_runtime() > *driver
                     ? ", whose programs this driver cannot run"
                     : ", whose PTX this driver cannot compile, though its machine code runs");
}

std::string describe_opengl_sharing(const OpenclView& opencl) {
  Strings sharing;
  for (const ApiPlatform& platform : opencl.platforms) {
    if (platform.shares_with_opengl)
      sharing.push_back(platform.name.value_or("an unnamed platform"));
  }
  return "OpenCL platforms that can share with OpenGL: " +
         (sharing.empty() ? "none" : join(sharing, ", "));
}

}  // namespace

std::vector<Result> toolchain_rows(const Snapshot& snapshot) {
  std::vector<Result> rows;
  const auto driver = driver_cuda_version(snapshot);
  if (driver && !snapshot.cuda().devices.empty())
    rows.push_back(plain_row("cuda", describe_cuda_driver(snapshot, *driver)));
  if (const auto& nvcc = snapshot.programs.nvcc)
    rows.push_back(plain_row("toolkit", describe_toolkit(*nvcc, driver)));
  if (!snapshot.opencl.devices.empty())
    rows.push_back(plain_row("opengl", describe_opengl_sharing(snapshot.opencl)));
  return rows;
}

}  // namespace gpuinfo
