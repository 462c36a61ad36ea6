#include "drivers/opencl/identity.hpp"

#include "base/pci_address.hpp"
#include "drivers/opencl/properties.hpp"
#include "drivers/probe.hpp"

#define N GPUINFO_NAMED

namespace gpuinfo::opencl {
namespace {

DeviceType type_of(uint64_t bits) {
  // A simulator that claims every type still runs on the CPU.
  if (bits & CL_DEVICE_TYPE_CPU) return DeviceType::cpu;
  if (bits & CL_DEVICE_TYPE_GPU) return DeviceType::gpu;
  return bits & CL_DEVICE_TYPE_ACCELERATOR ? DeviceType::accelerator : DeviceType::other;
}

std::optional<std::string> decoded_text(const Reply& reply, Shape shape) {
  return decode(reply, shape).value.get<std::optional<std::string>>();
}

std::optional<std::string> find_pci_address(const Ask& ask, const Support& support) {
  if (support.meets("cl_khr_pci_bus_info")) {
    if (auto address = decoded_text(ask(0x410F, "CL_DEVICE_PCI_BUS_INFO_KHR"), Shape::pci_khr))
      return address;
  }
  if (support.meets("cl_amd_device_attribute_query"))
    return decoded_text(ask(0x4037, "CL_DEVICE_TOPOLOGY_AMD"), Shape::pci_amd);
  if (!support.meets("cl_nv_device_attribute_query")) return std::nullopt;
  const auto bus = ask(kPciBusNv, "CL_DEVICE_PCI_BUS_ID_NV").number();
  const auto slot = ask(kPciSlotNv, "CL_DEVICE_PCI_SLOT_ID_NV").number();
  if (!bus || !slot) return std::nullopt;
  return pci_address(ask(kPciDomainNv, "CL_DEVICE_PCI_DOMAIN_ID_NV").number().value_or(0), *bus,
                     *slot >> 3, *slot & 7);
}

ApiDevice identify_at(const Driver& driver, int platform, int ordinal, cl_device_id device) {
  ApiDevice seen{
      .platform = platform, .ordinal = ordinal, .handle = reinterpret_cast<uint64_t>(device)};
  identify([&](cl_uint id, const char*) { return query(driver.clGetDeviceInfo, device, id); },
           seen);
  return seen;
}

}  // namespace

void identify(const Ask& ask, ApiDevice& seen) {
  seen.name = ask(N(CL_DEVICE_NAME)).text();
  seen.vendor = ask(N(CL_DEVICE_VENDOR)).text();
  seen.type = type_of(ask(N(CL_DEVICE_TYPE)).number().value_or(0));
  seen.driver_version = ask(N(CL_DRIVER_VERSION)).text();
  seen.memory_bytes = ask(N(CL_DEVICE_GLOBAL_MEM_SIZE)).number();
  const Support support(ask(N(CL_DEVICE_VERSION)), ask(N(CL_DEVICE_EXTENSIONS)));
  seen.pci_address = find_pci_address(ask, support);
  seen.lacks_pci_domain =
      support.meets("cl_amd_device_attribute_query") && !support.meets("cl_khr_pci_bus_info");
  const bool nvidia = support.meets("cl_nv_device_attribute_query");
  if (nvidia) seen.watchdog = ask(N(CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV)).number().value_or(0) != 0;
  if (!support.meets("cl_khr_device_uuid")) return;
  const auto bytes = ask(N(CL_DEVICE_UUID_KHR)).items<unsigned char>();
  if (bytes.size() == 16) seen.uuid = format_uuid(std::span<const unsigned char, 16>(bytes));
  if (seen.uuid && nvidia) seen.uuid->insert(0, "GPU-");
}

cl_device_id start_device(Driver& driver, const DeviceAddress& address, const StageSink& stage) {
  const auto platforms = driver.platforms(stage);
  stage("clGetDeviceIDs");
  // If the device is still at the same position, the other platforms are not queried.
  if (address.platform < std::ssize(platforms)) {
    const auto devices = driver.devices(platforms[address.platform]);
    if (address.ordinal < std::ssize(devices) &&
        has_identity(
            identify_at(driver, address.platform, address.ordinal, devices[address.ordinal]),
            address))
      return devices[address.ordinal];
  }
  std::vector<ApiDevice> offered;
  for (int platform = 0; platform < std::ssize(platforms); ++platform) {
    try {
      int ordinal = 0;
      for (cl_device_id device : driver.devices(platforms[platform]))
        offered.push_back(identify_at(driver, platform, ordinal++, device));
    } catch (const DriverError& error) {
      offered.emplace_back().failure = error.failure;
    }
  }
  return reinterpret_cast<cl_device_id>(find_device(offered, address).handle);
}

}  // namespace gpuinfo::opencl

#undef N
