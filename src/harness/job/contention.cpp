#include "harness/job/contention.hpp"

#include <CL/cl.h>

#include "base/pci_address.hpp"
#include "base/units.hpp"
#include "host/files.hpp"
#include "host/memory_limits.hpp"
#include "telemetry/nvml/api.hpp"

namespace gpuinfo {

std::optional<uint64_t> free_bytes_by_nvml(const Target& target) try {
  const nvml::Driver driver([](std::string_view) {});
  unsigned count = 0;
  if (driver.nvmlInit_v2() != 0 || driver.nvmlDeviceGetCount_v2(&count) != 0) return std::nullopt;
  for (unsigned index = 0; index < count; ++index) {
    nvml::Handle gpu = nullptr;
    nvml::PciInfo pci{};
    nvml::Memory memory{};
    if (driver.nvmlDeviceGetHandleByIndex_v2(index, &gpu) == 0 &&
        driver.nvmlDeviceGetPciInfo_v3(gpu, &pci) == 0 &&
        target.pci_address == pci_address(pci.domain, pci.bus, pci.device, 0) &&
        driver.nvmlDeviceGetMemoryInfo(gpu, &memory) == 0)
      return memory.free;
  }
  return std::nullopt;
} catch (const LoadError&) {
  return std::nullopt;
}

bool mps_daemon_listens() { return path_exists(system_path("/tmp/nvidia-mps/control")); }

bool is_device_allocation(const CallFailure& failure) {
  return failure.api == Api::cuda ? failure.call == "cuMemAlloc_v2"
                                  : failure.code == CL_MEM_OBJECT_ALLOCATION_FAILURE;
}

bool is_allocation(const CallFailure& failure) {
  // OpenCL allocates at first use, and then says so with this code from any call.
  return contains(failure.call, "Alloc") || failure.call == "clCreateBuffer" ||
         failure.call == "clCreateImage" || failure.code == CL_MEM_OBJECT_ALLOCATION_FAILURE;
}

bool is_device_taken(const CallFailure& failure) {
  if (failure.call == "cuCtxCreate_v2")
    return failure.code == cuda::kDeviceUnavailable || failure.code == cuda::kInvalidDevice;
  return failure.call == "clCreateContext" &&
         (failure.code == CL_DEVICE_NOT_AVAILABLE || failure.code == CL_INVALID_DEVICE);
}

bool is_device_full(const CallFailure& failure, const Target& target, uint64_t memory_bytes) {
  if (!failure.out_of_memory()) return false;
  if (is_allocation(failure) || target.used_bytes > memory_bytes / 2) return true;
  // CUDA's out-of-memory error has only one other cause: a limit on address space.
  if (failure.api == Api::cuda && !read_memory_limits().address_space_bytes) return true;
  // A broken device gives the same OpenCL errors, so NVML must confirm that the memory is full.
  constexpr uint64_t kContextBytes = kGiB;
  const bool makes_context = failure.call == "cuCtxCreate_v2" ||
                             failure.call == "clCreateContext" ||
                             failure.call == "clCreateCommandQueue";
  return makes_context && target.pci_address &&
         free_bytes_by_nvml(target).value_or(kContextBytes) <
             std::min(kContextBytes, memory_bytes / 2);
}

}  // namespace gpuinfo
