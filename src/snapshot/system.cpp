#include "snapshot/system.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/pci_address.hpp"

namespace gpuinfo {

bool PciGpu::copies_over_pcie() const {
  // The GH200, GB200 and GB300, by the ids of the kernel's nvgrace-gpu driver.
  constexpr std::array kGraceModels = {0x2342, 0x2345, 0x2348, 0x2941, 0x31c2};
  return vendor != Vendor::nvidia ||
         (!is_part_of_cpu() && std::ranges::count(kGraceModels, model) == 0);
}

std::optional<std::string> System::variable(const std::string& name) const {
  const auto found = environment.find(name);
  return found == environment.end() ? std::nullopt : std::optional(found->second);
}

bool System::is_switched_on(const std::string& name) const {
  return parse_integer<int>(variable(name).value_or("")).value_or(0) != 0;
}

bool System::has(Vendor vendor) const {
  return std::ranges::count(gpus, vendor, &PciGpu::vendor) > 0;
}

bool System::has_nvidia_soc_gpu() const {
  // The module refuses to load on a machine that has nothing for it to drive.
  return nvidia_module && pci_readable && !has(Vendor::nvidia) && !has_nvswitch && !container;
}

ptrdiff_t System::bound_nvidia_gpus() const {
  return std::ranges::count(gpus, std::optional<std::string>("nvidia"), &PciGpu::driver);
}

std::string gfx_target_name(uint64_t major, uint64_t minor, uint64_t stepping) {
  return fmt::format("gfx{}{:x}{:x}", major, minor, stepping);
}

std::vector<KfdNode> System::kfd_nodes_at(const std::string& address) const {
  std::vector<KfdNode> nodes = kfd_nodes;
  std::erase_if(nodes, [&address](const KfdNode& node) {
    return first_function(node.address) != first_function(address);
  });
  return nodes;
}

std::optional<std::string> System::jit_disabled_by() const {
  for (const char* name : kJitVariables) {
    if (is_switched_on(name)) return name;
  }
  return std::nullopt;
}

}  // namespace gpuinfo
