#include "snapshot/program_gpus.hpp"

#include <algorithm>

#include "snapshot/gfx_override.hpp"

namespace gpuinfo {

std::optional<CudaVersion> driver_cuda_version(const Snapshot& snapshot) {
  for (const ApiDevice& seen : snapshot.cuda().devices) {
    if (seen.driver_version) return CudaVersion::parse(*seen.driver_version);
  }
  return CudaVersion::of_driver(snapshot.system.nvidia_module.value_or(""));
}

std::vector<ProgramGpu> program_gpus(const Snapshot& snapshot,
                                     const std::map<std::string, std::string>& variables) {
  const System settings{.environment = variables};
  std::vector<ProgramGpu> gpus;
  const auto add = [&](const std::string& name, std::optional<int> device,
                       const std::optional<std::string>& disguises = {}) {
    auto same =
        std::ranges::find(gpus, name, [](const ProgramGpu& gpu) { return gpu.target.name; });
    if (same == gpus.end())
      same = gpus.insert(same, {{name, driver_cuda_version(snapshot), !settings.jit_disabled_by(),
                                 settings.is_switched_on("CUDA_FORCE_PTX_JIT") ||
                                     settings.is_switched_on("CUDA_FORCE_JIT"),
                                 settings.is_switched_on("HSA_XNACK")},
                                {},
                                disguises});
    if (device && std::ranges::count(same->devices, *device) == 0) same->devices.push_back(*device);
  };
  for (const PhysicalDevice& known : snapshot.devices) {
    const ApiRoute* cuda = known.find(Api::cuda);
    if (cuda && cuda->seen.compute_capability)
      add("sm_" + std::to_string(*cuda->seen.compute_capability), known.index());
  }
  const std::string claimed =
      overridden_gfx_target(settings.variable("HSA_OVERRIDE_GFX_VERSION").value_or(""));
  for (const KfdNode& node : snapshot.system.kfd_nodes) {
    const PhysicalDevice* known = snapshot.find_at(node.address);
    if (!node.gfx_target.starts_with("gfx") ||
        (known && known->visibility == Visibility::hidden && known->hidden_by != HiddenBy::display))
      continue;
    const bool disguised = !claimed.empty() && claimed != node.gfx_target;
    add(disguised ? claimed : node.gfx_target, known ? known->index() : std::nullopt,
        disguised ? std::optional(node.gfx_target) : std::nullopt);
  }
  return gpus;
}

}  // namespace gpuinfo
