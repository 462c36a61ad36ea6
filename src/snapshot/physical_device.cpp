#include "snapshot/physical_device.hpp"
#include "base/pci_address.hpp"

#include <algorithm>

namespace gpuinfo {

const ApiRoute* PhysicalDevice::find(Api api) const {
  const auto found = std::ranges::find_if(routes, [api](const ApiRoute& route) {
    return route.seen.api == api && (api == Api::nvml || !route.seen.failure);
  });
  return found == routes.end() ? nullptr : &*found;
}

std::string PhysicalDevice::sysfs_address() const {
  if (bus) return bus->address;
  if (!device.pci_address) return "";
  return vendor == Vendor::amd ? first_function(*device.pci_address) : *device.pci_address;
}

bool PhysicalDevice::has_mig_enabled() const {
  const ApiRoute* nvml = find(Api::nvml);
  return nvml && nvml->seen.mig_enabled;
}

bool PhysicalDevice::lost() const {
  const ApiRoute* nvml = find(Api::nvml);
  return nvml && nvml->seen.failure;
}

std::string PhysicalDevice::why_unusable() const {
  switch (hidden_by) {
    case HiddenBy::variable:
      return vendor == Vendor::nvidia ? "CUDA_VISIBLE_DEVICES hides it"
                                      : "an environment variable hides it";
    case HiddenBy::isolation: return "a container or a scheduler hides it";
    case HiddenBy::mig:
      return device.parent ? "CUDA shows a process one MIG instance at a time"
                           : "before driver 570, CUDA hides whole GPUs from a process that sees a "
                             "MIG instance";
    case HiddenBy::display:
      return "it has no compute driver, so it is assumed to drive only a display";
    case HiddenBy::nothing: break;
  }
  return visibility == Visibility::partitioned ? "MIG is on, and it has no instance"
                                               : "neither CUDA nor OpenCL can use it";
}

}  // namespace gpuinfo
