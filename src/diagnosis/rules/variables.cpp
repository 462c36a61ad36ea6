// Rules on variables that hide or disguise AMD's GPUs, that are misspelt, or that are for
// debugging.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "diagnosis/causes.hpp"
#include "snapshot/gfx_override.hpp"

namespace gpuinfo::rules {
namespace {

/// "gfx10" for "gfx1030": without the minor version and the stepping.
std::string gfx_major_of(const std::string& target) { return target.substr(0, target.size() - 2); }

}  // namespace

Causes debug_variables(const Snapshot& snapshot) {
  Strings names;
  for (const char* name : kDebugVariables) {
    if (const std::string value = snapshot.system.variable(name).value_or("");
        !value.empty() && value != "0")
      names.emplace_back(name);
  }
  if (names.empty()) return {};
  return {{{FindingId::debug_variables, Severity::info, std::nullopt,
            "Variables for debugging or profiling are set, and can slow every CUDA program", names,
            "Unless they are intended, unset them:\nunset " + join(names, " ")}}};
}

Causes misspelt_variables(const Snapshot& snapshot) {
  Causes causes;
  for (const auto& [typed, meant] : snapshot.system.misspelt_variables)
    causes.push_back({{FindingId::visible_devices,
                       Severity::warning,
                       std::nullopt,
                       fmt::format("{} is set, but no driver reads it", typed),
                       {"it looks like a misspelling of " + meant + ", which is not set"},
                       fmt::format("If you meant that variable:\nexport {}=\"$(printenv {})\"",
                                   meant, shell_quote(typed))}});
  return causes;
}

Causes hip_visible_devices(const Snapshot& snapshot) {
  const auto value = snapshot.system.variable("HIP_VISIBLE_DEVICES");
  const auto count = std::ranges::count_if(snapshot.devices, [](const PhysicalDevice& known) {
    return known.device.is_gpu() && known.vendor == Vendor::amd;
  });
  for (const std::string& entry : split(value.value_or(""), ",")) {
    if (count > 0 && parse_integer<int>(entry) >= count)
      return {{{FindingId::visible_devices,
                Severity::warning,
                std::nullopt,
                "HIP_VISIBLE_DEVICES names a GPU that does not exist",
                {"HIP_VISIBLE_DEVICES=" + shell_quote(*value),
                 "ROCm shows " + count_of(count, "GPU") + ", and HIP counts them from 0"},
                "HIP ignores that entry and all entries after it. To make all GPUs visible:\nunset "
                "HIP_VISIBLE_DEVICES"}}};
  }
  return {};
}

Causes gfx_target(const Snapshot& snapshot) {
  const System& system = snapshot.system;
  std::set<std::string> targets;
  for (const KfdNode& node : system.kfd_nodes) {
    if (node.gfx_target.size() > 5) targets.insert(node.gfx_target);
  }
  const std::string version = system.variable("HSA_OVERRIDE_GFX_VERSION").value_or(""),
                    claimed = overridden_gfx_target(version);
  if (targets.empty()) return {};
  if (!version.empty()) {
    // One matching GPU is enough, because the other is usually an iGPU. The same major version
    // counts as a match, because people use that for APUs that ROCm does not support.
    const auto suits = [&claimed](const std::string& target) {
      return !claimed.empty() && gfx_major_of(target) == gfx_major_of(claimed);
    };
    if (std::ranges::any_of(targets, suits)) return {};
    return {{{FindingId::gfx_target,
              Severity::warning,
              std::nullopt,
              "HSA_OVERRIDE_GFX_VERSION does not match the GPU",
              {fmt::format("it is {}, and the GPU is {}", shell_quote(version),
                           join({targets.begin(), targets.end()}, " or "))},
              "Code for another generation crashes or hangs the GPU:\nunset "
              "HSA_OVERRIDE_GFX_VERSION"}}};
  }
  Causes causes;
  for (const std::string& target : targets) {
    const Strings& built = system.rocblas_targets;
    if (built.empty() || std::ranges::count(built, target) > 0) continue;
    const auto near = std::ranges::find_if(built, [&target](const std::string& other) {
      return runs_with_gfx_override(other, target);
    });
    causes.push_back(
        {{FindingId::gfx_target,
          Severity::info,
          std::nullopt,
          "The installed rocBLAS has no kernels for the GPU, which is " + target,
          {"it has kernels for " + join(built, ", ")},
          near == built.end() ? "Install a ROCm release that supports it."
                              : "The kernels for " + *near +
                                    " usually run on it:\nexport HSA_OVERRIDE_GFX_VERSION=" +
                                    gfx_override_for(*near)}});
  }
  return causes;
}

}  // namespace gpuinfo::rules
