// Compares the private CUDA and NVML declarations with the vendor's headers.
#include <set>

#include "base/units.hpp"
#include "drivers/cuda/api.hpp"
#include "drivers/cuda/attributes.hpp"
#include "drivers/cuda/nvrtc.hpp"
#include "host/files.hpp"
#include "support/catch.hpp"
#include "telemetry/nvml/api.hpp"

#ifdef CUDA_HEADER_DIR
#define __CUDA_API_VERSION_INTERNAL  // Declares every version of each function under its own name.
#include <cuda.h>
#if __has_include(<nvrtc.h>)
#include <nvrtc.h>
#endif
#endif
#ifdef NVML_HEADER_DIR
#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include <nvml.h>
#endif

namespace gpuinfo::test {

/// The size of each argument and of what it points to, which is what the ABI cares about.
// NOLINTBEGIN(bugprone-sizeof-expression)
template <typename T>
std::string argument_shape() {
  if constexpr (requires(T pointer) { sizeof(*pointer); }) {
    return "*" + std::to_string(sizeof(std::remove_pointer_t<T>));
  } else {
    return std::to_string(sizeof(T));
  }
}

// NOLINTEND(bugprone-sizeof-expression)

template <typename Return, typename... Arguments>
Strings signature_shape(Return (*)(Arguments...)) {
  return {argument_shape<Arguments>()...};
}

template <typename Ours, typename Theirs>
void check_signature(const char* name) {
  const Strings ours = signature_shape(static_cast<Ours*>(nullptr)),
                theirs = signature_shape(static_cast<Theirs*>(nullptr));
  INFO(name);
  REQUIRE(ours.size() == theirs.size());
  for (size_t i = 0; i < ours.size(); ++i)
    CHECK((ours[i] == theirs[i] || (ours[i] == "8" && theirs[i].starts_with("*"))));
}
#define CHECK_SIGNATURE(name, ...) check_signature<int(__VA_ARGS__), decltype(::name)>(#name);

/// An older header lacks the latest names, but must have most of them and agree on those.
void check_enumerators(const std::string& header, const std::map<std::string, int>& ours,
                       bool has_all) {
  const Strings words =
      split(replace_all(read_file(header, kGiB).value(), "=", " = "), " \t\r\n,/");
  std::set<std::string> missing;
  for (const auto& [name, value] : ours) missing.insert(name);
  for (size_t i = 0; i + 2 < words.size(); ++i) {
    if (words[i + 1] != "=" || missing.erase(words[i]) == 0) continue;
    INFO(words[i]);
    CHECK(words[i + 2] == std::to_string(ours.at(words[i])));
  }
  INFO("not in the header: " << join(Strings(missing.begin(), missing.end()), " "));
  CHECK(missing.size() <= (has_all ? 0 : ours.size() / 3));
}

TEST_CASE("the CUDA declarations agree with cuda.h") {
#ifdef CUDA_HEADER_DIR
  using namespace cuda;
  GPUINFO_CUDA_FUNCTIONS(CHECK_SIGNATURE)
#if __has_include(<nvrtc.h>)
  GPUINFO_NVRTC_FUNCTIONS(CHECK_SIGNATURE)
#endif
  CHECK(kLaunchTimeout == CUDA_ERROR_LAUNCH_TIMEOUT);
  std::map<std::string, int> ours;
  for (const AttributeRow& row : attribute_rows())
    ours[std::string("CU_DEVICE_ATTRIBUTE_") + row.name] = row.id;
  for (const ErrorName& error : error_names(Api::cuda)) ours[error.name] = error.code;
  check_enumerators(CUDA_HEADER_DIR "/cuda.h", ours, CUDA_VERSION >= 13000);
  CHECK(+kFunctionMaxThreads == +CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  CHECK(+kJitErrorLogSize == +CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES);
  CHECK(+kFunctionRegisters == +CU_FUNC_ATTRIBUTE_NUM_REGS);
  CHECK(+kFunctionMaxDynamicShared == +CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
  CHECK(+kMaxSharedPerBlockOptIn == +CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  CHECK(+kL2CacheSize == +CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
  CHECK(kTensorOfUint32 == CU_TENSOR_MAP_DATA_TYPE_UINT32);
  CHECK(kHostAllocDeviceMap == CU_MEMHOSTALLOC_DEVICEMAP);
#else
  SKIP_UNLESS(false, "cuda.h is not installed");
#endif
}

TEST_CASE("the NVML declarations agree with nvml.h") {
#ifdef NVML_HEADER_DIR
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  using namespace nvml;
  GPUINFO_NVML_FUNCTIONS(CHECK_SIGNATURE)
  std::map<std::string, int> ours;
  for (const ErrorName& error : error_names(Api::nvml)) ours[error.name] = error.code;
  check_enumerators(NVML_HEADER_DIR "/nvml.h", ours, NVML_API_VERSION >= 13);
  CHECK(kMemoryV2Version == nvmlMemory_v2);
  CHECK(offsetof(PciInfo, bus) == offsetof(nvmlPciInfo_t, bus));
  CHECK(offsetof(MemoryV2, used) == offsetof(nvmlMemory_v2_t, used));
  CHECK(offsetof(EventData, data) == offsetof(nvmlEventData_t, eventData));
  CHECK(kXidEvent == nvmlEventTypeXidCriticalError);
  CHECK(kGpuIsLost == NVML_ERROR_GPU_IS_LOST);
  CHECK(kVirtualGpu == NVML_GPU_VIRTUALIZATION_MODE_VGPU);
  CHECK(kSlowdownThreshold == NVML_TEMPERATURE_THRESHOLD_SLOWDOWN);
  CHECK(kMemoryThreshold == NVML_TEMPERATURE_THRESHOLD_MEM_MAX);
  CHECK(version_of<FabricInfo>(3) == nvmlGpuFabricInfo_v3);
  CHECK(kFabricV2Version == nvmlGpuFabricInfo_v2);
  CHECK(offsetof(FabricInfoV1, state) == offsetof(nvmlGpuFabricInfo_t, state));
  CHECK(offsetof(SramStatus, aggregate_corrected) ==
        offsetof(nvmlEccSramErrorStatus_t, aggregateCor));
#define CHECK_FIELD(name, id) CHECK((id) == NVML_FI_DEV_##name);
  GPUINFO_NVML_FIELDS(CHECK_FIELD)
#else
  SKIP_UNLESS(false, "nvml.h of CUDA 13.2 or later is not installed");
#endif
}

}  // namespace gpuinfo::test
