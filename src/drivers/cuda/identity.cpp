#include "drivers/cuda/identity.hpp"

#include <algorithm>
#include <array>

#include "base/pci_address.hpp"
#include "drivers/probe.hpp"

namespace gpuinfo::cuda {

int count_devices(const Driver& driver) {
  constexpr int kMostDevices = 1024;
  int count = 0;
  driver.cuDeviceGetCount.must(&count);
  return std::min(count, kMostDevices);
}

ApiDevice identify(const Driver& driver, int ordinal, const StageSink& stage) {
  ApiDevice seen{.api = Api::cuda, .ordinal = ordinal, .vendor = "NVIDIA"};
  int device = 0;
  stage("cuDeviceGet");
  if (const int status = driver.cuDeviceGet(&device, ordinal)) {
    seen.failure = driver.cuDeviceGet.failure(status);
    return seen;
  }
  seen.handle = static_cast<uint64_t>(device);

  stage("cuDeviceGetName");
  std::array<char, 256> name{};
  if (driver.cuDeviceGetName(name.data(), name.size(), device) == 0)
    seen.name = driver_text({name.data(), name.size()});

  // Only cuDeviceGetUuid_v2 gives a MIG instance a different UUID from its GPU.
  stage("cuDeviceGetUuid");
  Uuid own{}, whole{};
  const bool has_whole = driver.cuDeviceGetUuid(&whole, device) == 0;
  if (driver.cuDeviceGetUuid_v2(&own, device) != 0) own = whole;
  if (const auto uuid = format_uuid(own.bytes)) {
    seen.uuid =
        (has_whole && !std::ranges::equal(own.bytes, whole.bytes) ? "MIG-" : "GPU-") + *uuid;
  }

  stage("cuDeviceGetAttribute");
  const auto ask = [&](int which) { return driver.attribute(device, which); };
  // A Jetson's GPU is not on the PCI bus, and CUDA gives it the address 0000:00:00.0.
  if (const auto bus = ask(kPciBus); bus && (*bus != 0 || ask(kIntegrated) != 1)) {
    seen.pci_address =
        pci_address(ask(kPciDomain).value_or(0), *bus, ask(kPciDevice).value_or(0), 0);
  }
  return seen;
}

int start_device(const Driver& driver, const DeviceAddress& address, const StageSink& stage) {
  stage("cuInit");
  driver.cuInit.must(0);
  stage("cuDeviceGet");
  const int count = count_devices(driver);
  const auto at = [&](int ordinal) { return identify(driver, ordinal, [](std::string_view) {}); };
  // If the GPU still has the same ordinal, the other GPUs are not queried.
  if (address.ordinal < count) {
    const ApiDevice in_place = at(address.ordinal);
    if (has_identity(in_place, address)) return static_cast<int>(in_place.handle);
  }
  std::vector<ApiDevice> offered;
  while (std::ssize(offered) < count) offered.push_back(at(static_cast<int>(offered.size())));
  return static_cast<int>(find_device(offered, address).handle);
}

}  // namespace gpuinfo::cuda
