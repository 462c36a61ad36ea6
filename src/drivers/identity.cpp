#include "drivers/identity.hpp"

#include <fmt/format.h>

namespace gpuinfo {
namespace {

std::string identity_text(const auto& device) {
  const auto& id = device.uuid ? device.uuid : device.pci_address;
  return device.name.value_or("an unnamed device") + (id ? " (" + *id + ")" : "");
}

}  // namespace

bool has_identity(const ApiDevice& device, const DeviceAddress& wanted) {
  const auto agrees = [](const auto& found, const auto& known) { return !known || found == known; };
  return !device.failure && agrees(device.uuid, wanted.uuid) &&
         agrees(device.pci_address, wanted.pci_address) && agrees(device.name, wanted.name);
}

ApiDevice find_device(std::span<const ApiDevice> offered, const DeviceAddress& wanted) {
  std::vector<ApiDevice> matches;
  Strings others;
  for (const ApiDevice& device : offered) {
    others.push_back(device.failure ? device.failure->describe() : identity_text(device));
    if (!has_identity(device, wanted)) continue;
    const bool same_ordinal = device.ordinal == wanted.ordinal;
    // Older drivers give every MIG instance the UUID of its GPU, so the position decides a tie.
    if (same_ordinal && device.platform == wanted.platform) return device;
    // A name alone does not tell identical devices apart.
    if (wanted.uuid || wanted.pci_address || (wanted.name && same_ordinal))
      matches.push_back(device);
  }
  if (matches.size() == 1) return matches.front();
  throw DeviceNotFound(fmt::format("{} was not found by the worker process, in which {} lists {}",
                                   identity_text(wanted),
                                   wanted.api == Api::cuda ? "CUDA" : "OpenCL",
                                   others.empty() ? "no device" : join(others, ", ")));
}

}  // namespace gpuinfo
