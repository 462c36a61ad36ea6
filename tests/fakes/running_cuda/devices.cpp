#include "fakes/running_cuda/devices.hpp"

#include "fakes/running_cuda/kernel.hpp"

namespace fake::cuda {
namespace {

std::string key_for(int gpu, const std::string& name) {
  const std::string own = std::to_string(gpu) + "." + name;
  return settings().contains(own) ? own : name;
}

long usual_attribute(int gpu, int which) {
  enum { kConstantMemory = 9, kWarp = 10, kTimeout = 17, kIntegrated, kMapsHostMemory };
  enum { kPciBus = 33, kPciDevice, kL2Bytes = 38, kUnifiedAddressing = 41, kPciDomain = 50 };
  // There are no clocks among these, so the product has no peak to hold a CPU's speed against.
  switch (which) {
    case kMaxThreadsPerBlock:
    case kMaxBlockX:
    case kMaxBlockX + 1: return kMostThreads;
    case kMaxBlockX + 2: return 64;
    case kMaxGridX: return 0x7fffffff;
    case kMaxGridX + 1:
    case kMaxGridX + 2: return 0xffff;
    case kMaxSharedPerBlock:
    case kMaxSharedPerBlockOptIn: return 48 << 10;
    case kConstantMemory:
    case kL2Bytes: return 64 << 10;
    case kWarp: return kWarpSize;
    case kMultiprocessors: return 2;
    case kComputeMode: return number(key_for(gpu, "compute_mode"));
    case kPciBus: return Gpu{gpu}.bus();
    case kCapabilityMajor: return 5;
    case kMapsHostMemory:
    case kUnifiedAddressing: return 1;
    case kCapabilityMinor:
    case kTimeout:
    case kIntegrated:
    case kPciDevice:
    case kPciDomain: return 0;
    default: return -1;
  }
}

int give_uuid(std::array<unsigned char, 16>* uuid, int device) {
  return call("cuDeviceGetUuid", [&] { out(uuid) = Gpu{gpu_of(device)}.uuid(); });
}

}  // namespace

int gpu_of(int device) {
  require(device >= 0 && device < std::ssize(driver().gpus), kInvalidDevice);
  return driver().gpus[device].number;
}

int attribute(int gpu, int which) {
  return static_cast<int>(number("attribute" + std::to_string(which), usual_attribute(gpu, which)));
}

uint64_t memory_of(int gpu) { return number("memory", 16 << 20) + kBlockBytes * gpu; }

CUDA_ENTRY cuInit(unsigned flags) {
  return call_at_any_time("cuInit", [&] {
    require(flags == 0, kInvalidValue);
    if (!driver().gpus.empty()) return;
    log_line("init");
    const auto visible = visible_gpus();
    require(visible.has_value(), kInvalidDevice);
    require(!visible->empty(), kNoDevice);
    driver().gpus = *visible;
  });
}

/// NVRTC asks for the driver's cache through this, and does without one.
CUDA_ENTRY cuGetExportTable(const void**, const void*) { return kNotFound; }

CUDA_ENTRY cuDriverGetVersion(int* version) {
  return call_at_any_time("cuDriverGetVersion",
                          [&] { out(version) = static_cast<int>(number("cuda_version", 12040)); });
}

CUDA_ENTRY cuDeviceGetCount(int* count) {
  return call("cuDeviceGetCount", [&] { out(count) = static_cast<int>(driver().gpus.size()); });
}

CUDA_ENTRY cuDeviceGet(int* device, int ordinal) {
  return call("cuDeviceGet", [&] {
    gpu_of(ordinal);
    out(device) = ordinal;
  });
}

CUDA_ENTRY cuDeviceGetName(char* name, int room, int device) {
  return call("cuDeviceGetName", [&] {
    require(name != nullptr && room > 0, kInvalidValue);
    copy_text(text(key_for(gpu_of(device), "name"), "Fake GPU"), name, room);
  });
}

CUDA_ENTRY cuDeviceGetUuid(std::array<unsigned char, 16>* uuid, int device) {
  return give_uuid(uuid, device);
}

CUDA_ENTRY cuDeviceGetUuid_v2(std::array<unsigned char, 16>* uuid, int device) {
  return give_uuid(uuid, device);
}

CUDA_ENTRY cuDeviceTotalMem_v2(size_t* bytes, int device) {
  return call("cuDeviceTotalMem_v2", [&] { out(bytes) = memory_of(gpu_of(device)); });
}

CUDA_ENTRY cuDeviceGetAttribute(int* value, int which, int device) {
  return call("cuDeviceGetAttribute", [&] {
    const int found = attribute(gpu_of(device), which);
    require(found >= 0, kInvalidValue);
    out(value) = found;
  });
}

CUDA_ENTRY cuDeviceCanAccessPeer(int* can, int device, int peer) {
  return call("cuDeviceCanAccessPeer",
              [&] { out(can) = are_peers(gpu_of(device), gpu_of(peer)) ? 1 : 0; });
}

}  // namespace fake::cuda
