#include "snapshot/system.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/pci_address.hpp"

namespace gpuinfo {

bool is_grace_gpu(int64_t model) {
  constexpr std::array<int64_t, 6> kModels = {0x2342, 0x2345, 0x2348, 0x2941, 0x31c2, 0x2e12};
  return std::ranges::count(kModels, model) > 0;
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
