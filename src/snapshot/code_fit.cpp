#include "snapshot/code_fit.hpp"

#include <algorithm>
#include <set>

namespace gpuinfo {
namespace {

/// "sm_90a" is {"sm", 90, 'a'}.
struct NvidiaTarget {
  std::string kind;
  int number = 0;
  char suffix = 0;

  explicit NvidiaTarget(std::string_view name) : kind(name.substr(0, name.find('_'))) {
    if (name.ends_with('a') || name.ends_with('f')) suffix = name.back();
    name.remove_suffix(suffix ? 1 : 0);
    number = parse_integer<int>(name.substr(name.find('_') + 1)).value_or(0);
  }
};

Fit fit_of_nvidia_target(const NvidiaTarget& code, int ptx_version, const GpuTarget& gpu) {
  const int capability = NvidiaTarget(gpu.name).number;
  const bool within_major = code.suffix == 'f' || code.kind == "sm";
  if (code.number > capability || (code.suffix == 'a' && code.number != capability) ||
      (within_major && code.number / 10 != capability / 10))
    return Fit::none;
  if (code.kind == "sm") {
    // NVIDIA promises nothing for machine code between Tegra's GPUs and the others.
    const bool promised =
        code.number == capability || (!is_tegra(code.number) && !is_tegra(capability));
    return gpu.ignores_machine_code ? Fit::none : promised ? Fit::native : Fit::unknown;
  }
  // Only the program itself can link LTO IR.
  if (code.kind != "compute") return Fit::unknown;
  if (!gpu.compiles_ptx) return Fit::ptx_disabled;
  return gpu.driver && CudaVersion::of_ptx(ptx_version) > *gpu.driver ? Fit::ptx_too_new
                                                                      : Fit::compiled;
}

/// From LLVM's AMDGPUUsage. Nothing for a generic target that came later.
std::optional<bool> generic_covers(const std::string& generic, const std::string& gpu) {
  const std::pair<const char*, Strings> families[] = {
      {"gfx9-generic", {"gfx900", "gfx902", "gfx904", "gfx906", "gfx909", "gfx90c"}},
      {"gfx9-4-generic", {"gfx94", "gfx950"}},
      {"gfx10-1-generic", {"gfx101"}},
      {"gfx10-3-generic", {"gfx103"}},
      {"gfx11-generic", {"gfx110", "gfx115"}},
      {"gfx12-generic", {"gfx120"}}};
  for (const auto& [name, starts] : families) {
    if (generic == name)
      return std::ranges::any_of(starts, [&gpu](const auto& one) { return gpu.starts_with(one); });
  }
  return std::nullopt;
}

Fit fit_of_amd_target(const std::string& target, const GpuTarget& gpu) {
  const std::string processor = target.substr(0, target.find(':'));
  if (processor == "amdgcnspirv") return Fit::compiled;
  const std::optional<bool> covers =
      processor.ends_with("-generic") ? generic_covers(processor, gpu.name) : processor == gpu.name;
  if (covers == false) return Fit::none;
  // The kernel has a say in XNACK too, so the variable alone proves no mismatch.
  return !covers || contains(target, gpu.xnack ? "xnack-" : "xnack+") ? Fit::unknown : Fit::native;
}

/// Nothing if it is for the other vendor.
std::optional<Fit> fit_of_module(const ModuleGroup& group, const GpuTarget& gpu) {
  std::optional<Fit> best;
  for (const std::string& target : group.targets) {
    if (is_amd_target(target) != gpu.is_amd()) continue;
    best =
        std::min(best.value_or(Fit::none),
                 gpu.is_amd() ? fit_of_amd_target(target, gpu)
                              : fit_of_nvidia_target(NvidiaTarget(target), group.ptx_version, gpu));
  }
  return best;
}

bool is_relocatable(const ModuleGroup& group) {
  return group.place == ModuleGroup::Place::relocatable;
}

/// What the driver can make of the parts of separately compiled code: the worst of them.
CodeFit fit_of_relinking(const GpuCode& code, const GpuTarget& gpu) {
  CodeFit parts{Fit::compiled};
  for (const ModuleGroup& group : code.modules) {
    if (!is_relocatable(group)) continue;
    ++parts.modules;
    parts.fit = std::max(parts.fit, fit_of_module(group, gpu).value_or(Fit::none));
    parts.ptx_version = std::max(parts.ptx_version, group.ptx_version);
  }
  return parts.modules > 0 ? parts : CodeFit{Fit::none};
}

}  // namespace

bool is_amd_target(std::string_view target) {
  return target.starts_with("gfx") || target.starts_with("amdgcn");
}

CodeFit fit_of(const GpuCode& code, const GpuTarget& gpu) {
  const CodeFit relinked = fit_of_relinking(code, gpu);
  const bool only_parts = std::ranges::all_of(code.modules, is_relocatable);
  CodeFit whole;
  std::set<Fit> fits;
  for (const ModuleGroup& group : code.modules) {
    auto fit = fit_of_module(group, gpu);
    if (!fit || (is_relocatable(group) && !only_parts)) continue;
    const bool relinks = fit == Fit::none && group.place == ModuleGroup::Place::registered;
    if (relinks) fit = relinked.fit;
    fits.insert(*fit);
    whole.modules += group.count;
    if (fit > Fit::unknown) whole.unserved += group.count;
    if (fit == Fit::compiled || fit == Fit::ptx_too_new)
      whole.ptx_version =
          std::max(whole.ptx_version, relinks ? relinked.ptx_version : group.ptx_version);
  }
  if (fits.empty()) return whole;
  const Fit best = *fits.begin(), worst = *fits.rbegin();
  if (best >= Fit::unknown) {
    whole.fit = code.unread ? Fit::unknown : best;
  } else if (worst > Fit::unknown) {
    whole.fit = Fit::partial;
  } else {
    whole.fit = code.unread                    ? Fit::unknown
                : fits.contains(Fit::compiled) ? Fit::compiled
                                               : Fit::native;
  }
  return whole;
}

Strings targets_of(const GpuCode& code) {
  const bool only_parts = std::ranges::all_of(code.modules, is_relocatable);
  std::set<std::tuple<bool, int, std::string>> ordered;
  for (const ModuleGroup& group : code.modules) {
    for (const std::string& target : group.targets) {
      const NvidiaTarget parts(target);
      if (!is_relocatable(group) || only_parts || parts.kind != "sm")
        ordered.emplace(parts.kind != "sm", parts.number, target);
    }
  }
  Strings targets;
  for (const auto& entry : ordered) targets.push_back(std::get<std::string>(entry));
  return targets;
}

}  // namespace gpuinfo
