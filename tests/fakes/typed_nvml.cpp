// An NVML that is compiled against nvml.h, so that its answers have the vendor's own types. Each
// value is a setting, for all GPUs or as G.NAME for one, and a link's as NAME.LINK. One that is not
// set is not supported. Besides a number or a text, a value may be:
//   !CODE    an error
//   A>B      A until the load, and B in the worker that watches it
//   A,B,...  these numbers in turn, over and over
#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include <nvml.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "fakes/fake_gpus.hpp"
#include "fakes/job.hpp"

struct nvmlDevice_st : fake::Gpu {};

namespace {

nvmlDevice_t typed_handle(int number, int instance = -1) {
  static std::array<std::array<nvmlDevice_st, 8>, 16> handles;
  return &(handles.at(number).at(instance + 1) = {{number, instance}});
}

std::string setting(nvmlDevice_t gpu, const std::string& name) {
  const std::string value = fake::text(std::to_string(gpu->number) + "." + name, fake::text(name));
  const size_t arrow = value.find('>');
  static const bool watching = fake::in_job("monitor");
  return arrow == std::string::npos ? value
         : watching                 ? value.substr(arrow + 1)
                                    : value.substr(0, arrow);
}

nvmlReturn_t status_of(const std::string& value) {
  if (value.empty()) return NVML_ERROR_NOT_SUPPORTED;
  return value.front() == '!' ? static_cast<nvmlReturn_t>(std::stoi(value.substr(1)))
                              : NVML_SUCCESS;
}

template <typename T>
nvmlReturn_t give(nvmlDevice_t gpu, const std::string& name, T* target) {
  static std::atomic<size_t> looks = 0;
  std::string value = setting(gpu, name);
  if (const size_t commas = std::ranges::count(value, ',')) {
    for (size_t turn = looks++ % (commas + 1); turn > 0; --turn)
      value.erase(0, value.find(',') + 1);
  }
  if (status_of(value) == NVML_SUCCESS) *target = static_cast<T>(std::stoll(value, nullptr, 0));
  return status_of(value);
}

nvmlReturn_t give_text(nvmlDevice_t gpu, const std::string& name, char* text, unsigned room) {
  fake::copy_text(setting(gpu, name), text, room);
  return status_of(setting(gpu, name));
}

std::string of_link(nvmlDevice_t gpu, const std::string& name, unsigned link) {
  const std::string own = name + "." + std::to_string(link);
  unsigned links = 0;
  give(gpu, "nvlinks", &links);
  return link >= links ? "none" : setting(gpu, own).empty() ? name : own;
}

nvmlReturn_t give_field(nvmlDevice_t gpu, nvmlFieldValue_t& field) {
  static const std::map<unsigned, std::string>
      small = {{NVML_FI_DEV_GET_GPU_RECOVERY_ACTION, "recovery"},
               {NVML_FI_DEV_MEMORY_TEMP, "memory_temperature"},
               {NVML_FI_DEV_RETIRED_SBE, "retired_corrected"},
               {NVML_FI_DEV_RETIRED_DBE, "retired_uncorrected"},
               {NVML_FI_DEV_RETIRED_PENDING, "retired_pending"},
               {NVML_FI_DEV_NVLINK_LINK_COUNT, "nvlinks"},
               {NVML_FI_DEV_NVSWITCH_CONNECTED_LINK_COUNT, "switch_links"},
               {NVML_FI_DEV_NVLINK_GET_STATE, "link_state"},
               {NVML_FI_DEV_NVLINK_GET_SPEED, "link_speed"},
               {NVML_FI_DEV_NVLINK_SPEED_MBPS_COMMON, "common_link_speed"},
               {NVML_FI_DEV_PCIE_REPLAY_ROLLOVER_COUNTER, "rollovers"}},
      signed_ones = {{NVML_FI_DEV_TEMPERATURE_SLOWDOWN_TLIMIT, "slowdown_margin"},
                     {NVML_FI_DEV_TEMPERATURE_SHUTDOWN_TLIMIT, "shutdown_margin"}},
      large = {{NVML_FI_DEV_CLOCKS_EVENT_REASON_SW_POWER_CAP, "power_cap_time"},
               {NVML_FI_DEV_CLOCKS_EVENT_REASON_SW_THERM_SLOWDOWN, "driver_thermal_time"},
               {NVML_FI_DEV_CLOCKS_EVENT_REASON_HW_THERM_SLOWDOWN, "thermal_time"},
               {NVML_FI_DEV_CLOCKS_EVENT_REASON_HW_POWER_BRAKE_SLOWDOWN, "brake_time"},
               {NVML_FI_DEV_NVLINK_REPLAY_ERROR_COUNT_TOTAL, "total_link_replays"},
               {NVML_FI_DEV_NVLINK_CRC_DATA_ERROR_COUNT_TOTAL, "total_link_crc"},
               {NVML_FI_DEV_NVLINK_ERROR_DL_REPLAY, "link_replays"},
               {NVML_FI_DEV_NVLINK_ERROR_DL_RECOVERY, "link_recoveries"},
               {NVML_FI_DEV_NVLINK_ERROR_DL_CRC, "link_crc"},
               {NVML_FI_DEV_NVLINK_COUNT_LINK_RECOVERY_SUCCESSFUL_EVENTS, "link_recovered"},
               {NVML_FI_DEV_NVLINK_COUNT_LINK_RECOVERY_FAILED_EVENTS, "link_not_recovered"},
               {NVML_FI_DEV_NVLINK_COUNT_EFFECTIVE_BER, "link_ber"}};
  const auto name_in = [&](const std::map<unsigned, std::string>& names) {
    const std::string& name = names.at(field.fieldId);
    return name.starts_with("link_") ? of_link(gpu, name, field.scopeId) : name;
  };
  field.value.ullVal = ~0ULL;  // What a narrower value leaves of the union is undefined.
  if (small.contains(field.fieldId)) {
    field.valueType = NVML_VALUE_TYPE_UNSIGNED_INT;
    return give(gpu, name_in(small), &field.value.uiVal);
  }
  if (signed_ones.contains(field.fieldId)) {
    field.valueType = NVML_VALUE_TYPE_SIGNED_INT;
    return give(gpu, name_in(signed_ones), &field.value.siVal);
  }
  field.valueType = NVML_VALUE_TYPE_UNSIGNED_LONG_LONG;
  return large.contains(field.fieldId) ? give(gpu, name_in(large), &field.value.ullVal)
                                       : NVML_ERROR_NOT_SUPPORTED;
}

template <typename Info>
nvmlReturn_t give_fabric(nvmlDevice_t gpu, Info* info) {
  info->state = NVML_GPU_FABRIC_STATE_NOT_SUPPORTED;
  give(gpu, "fabric_state", &info->state);
  give(gpu, "fabric_status", &info->status);
  give(gpu, "fabric_mask", &info->healthMask);
  return NVML_SUCCESS;
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
#define NUMBER(function, Type, name) \
  nvmlReturn_t function(nvmlDevice_t gpu, Type* value) { return give(gpu, name, value); }
#define TEXT(function, name)                                           \
  nvmlReturn_t function(nvmlDevice_t gpu, char* text, unsigned room) { \
    return give_text(gpu, name, text, room);                           \
  }
// NOLINTEND(bugprone-macro-parentheses)

TEXT(nvmlDeviceGetName, "name")
TEXT(nvmlDeviceGetSerial, "serial")
TEXT(nvmlDeviceGetBoardPartNumber, "part")
TEXT(nvmlDeviceGetVbiosVersion, "vbios")
TEXT(nvmlDeviceGetInforomImageVersion, "inforom_version")
NUMBER(nvmlDeviceGetPowerUsage, unsigned, "power")
NUMBER(nvmlDeviceGetEnforcedPowerLimit, unsigned, "power_limit")
NUMBER(nvmlDeviceGetPowerManagementDefaultLimit, unsigned, "default_power_limit")
NUMBER(nvmlDeviceGetDefaultEccMode, nvmlEnableState_t, "default_ecc")
NUMBER(nvmlDeviceGetVirtualizationMode, nvmlGpuVirtualizationMode_t, "virtualization")
NUMBER(nvmlDeviceGetCurrentClocksEventReasons, unsigned long long, "throttle")
NUMBER(nvmlDeviceGetComputeMode, nvmlComputeMode_t, "compute_mode")
NUMBER(nvmlDeviceGetCurrPcieLinkGeneration, unsigned, "generation")
NUMBER(nvmlDeviceGetMaxPcieLinkGeneration, unsigned, "best_generation")
NUMBER(nvmlDeviceGetCurrPcieLinkWidth, unsigned, "lanes")
NUMBER(nvmlDeviceGetMaxPcieLinkWidth, unsigned, "best_lanes")
NUMBER(nvmlDeviceGetPcieReplayCounter, unsigned, "replays")
NUMBER(nvmlDeviceGetMaxMigDeviceCount, unsigned, "mig")

nvmlReturn_t nvmlInit_v2() { return NVML_SUCCESS; }

nvmlReturn_t nvmlDeviceGetCount_v2(unsigned* count) {
  return *count = static_cast<unsigned>(fake::number("gpus", 1)), NVML_SUCCESS;
}

nvmlReturn_t nvmlSystemGetDriverVersion(char* text, unsigned room) {
  return fake::copy_text("580.105.08", text, room), NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t* gpu) {
  return *gpu = typed_handle(static_cast<int>(index)), NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMigDeviceHandleByIndex(nvmlDevice_t gpu, unsigned slot,
                                                 nvmlDevice_t* instance) {
  return *instance = typed_handle(gpu->number, static_cast<int>(slot)), NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMigMode(nvmlDevice_t gpu, unsigned* current, unsigned* pending) {
  return *current = *pending = gpu->number == 0 && fake::number("mig") > 0, NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t gpu, char* text, unsigned room) {
  return fake::copy_text(gpu->uuid_text(), text, room), NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetPciInfo_v3(nvmlDevice_t gpu, nvmlPciInfo_t* info) {
  return *info = {.bus = gpu->bus()}, NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMemoryInfo_v2(nvmlDevice_t gpu, nvmlMemory_v2_t* memory) {
  if (memory->version != nvmlMemory_v2) return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
  give(gpu, "memory_used", &memory->used);
  return give(gpu, "memory", &memory->total);
}

/// `pid` computes with 3 GiB and also draws, and the next pid only draws, with an unknown amount.
nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v3(nvmlDevice_t gpu, unsigned* count,
                                                     nvmlProcessInfo_t* entries) {
  if (std::exchange(*count, 1) == 0 && !setting(gpu, "pid").empty())
    return NVML_ERROR_INSUFFICIENT_SIZE;
  if (entries) entries->usedGpuMemory = 3ULL << 30;
  return entries ? give(gpu, "pid", &entries->pid) : NVML_ERROR_NOT_SUPPORTED;
}

nvmlReturn_t nvmlDeviceGetGraphicsRunningProcesses_v3(nvmlDevice_t gpu, unsigned* count,
                                                      nvmlProcessInfo_t* entries) {
  const nvmlReturn_t status = nvmlDeviceGetComputeRunningProcesses_v3(gpu, count, entries);
  entries[1] = {entries->pid + 1, static_cast<unsigned long long>(NVML_VALUE_NOT_AVAILABLE)};
  return *count = 2, status;
}

nvmlReturn_t nvmlDeviceGetEccMode(nvmlDevice_t gpu, nvmlEnableState_t* current,
                                  nvmlEnableState_t* pending) {
  give(gpu, "ecc", pending);
  return give(gpu, "ecc", current);
}

nvmlReturn_t nvmlDeviceGetApplicationsClock(nvmlDevice_t gpu, nvmlClockType_t type,
                                            unsigned* megahertz) {
  return give(gpu, type == NVML_CLOCK_GRAPHICS ? "application_clock" : "application_memory_clock",
              megahertz);
}

nvmlReturn_t nvmlDeviceGetDefaultApplicationsClock(nvmlDevice_t gpu, nvmlClockType_t type,
                                                   unsigned* megahertz) {
  return give(gpu, type == NVML_CLOCK_GRAPHICS ? "default_clock" : "default_memory_clock",
              megahertz);
}

nvmlReturn_t nvmlDeviceGetClockInfo(nvmlDevice_t gpu, nvmlClockType_t type, unsigned* megahertz) {
  return give(gpu, type == NVML_CLOCK_MEM ? "memory_clock" : "clock", megahertz);
}

nvmlReturn_t nvmlDeviceGetTemperature(nvmlDevice_t gpu, nvmlTemperatureSensors_t,
                                      unsigned* celsius) {
  return give(gpu, "temperature", celsius);
}

nvmlReturn_t nvmlDeviceGetTemperatureThreshold(nvmlDevice_t gpu, nvmlTemperatureThresholds_t which,
                                               unsigned* celsius) {
  return give(gpu,
              which == NVML_TEMPERATURE_THRESHOLD_SLOWDOWN  ? "slowdown"
              : which == NVML_TEMPERATURE_THRESHOLD_MEM_MAX ? "memory_limit"
                                                            : "shutdown",
              celsius);
}

nvmlReturn_t nvmlDeviceGetMarginTemperature(nvmlDevice_t gpu, nvmlMarginTemperature_t* margin) {
  if (margin->version != nvmlMarginTemperature_v1) return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
  return give(gpu, "margin", &margin->marginTemperature);
}

nvmlReturn_t nvmlDeviceGetTotalEccErrors(nvmlDevice_t gpu, nvmlMemoryErrorType_t type,
                                         nvmlEccCounterType_t span, unsigned long long* count) {
  const std::string name = type == NVML_MEMORY_ERROR_TYPE_CORRECTED ? "corrected" : "uncorrected";
  return give(gpu, span == NVML_VOLATILE_ECC ? name : name + "_ever", count);
}

nvmlReturn_t nvmlDeviceGetRemappedRows(nvmlDevice_t gpu, unsigned* corrected, unsigned* uncorrected,
                                       unsigned* pending, unsigned* failed) {
  give(gpu, "rows_corrected", corrected);
  give(gpu, "rows_uncorrected", uncorrected);
  give(gpu, "remap_failed", failed);
  return give(gpu, "remap_pending", pending);
}

nvmlReturn_t nvmlDeviceGetSramEccErrorStatus(nvmlDevice_t gpu, nvmlEccSramErrorStatus_t* status) {
  if (status->version != nvmlEccSramErrorStatus_v1) return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
  give(gpu, "sram_parity", &status->aggregateUncParity);
  return give(gpu, "sram_threshold", &status->bThresholdExceeded);
}

nvmlReturn_t nvmlDeviceGetRepairStatus(nvmlDevice_t gpu, nvmlRepairStatus_t* status) {
  if (status->version != nvmlRepairStatus_v1) return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
  give(gpu, "tpc_repair", &status->bTpcRepairPending);
  return give(gpu, "channel_repair", &status->bChannelRepairPending);
}

nvmlReturn_t nvmlDeviceGetUnrepairableMemoryFlag_v1(nvmlDevice_t gpu,
                                                    nvmlUnrepairableMemoryStatus_v1_t* status) {
  return give(gpu, "unrepairable", &status->bUnrepairableMemory);
}

nvmlReturn_t nvmlDeviceGetC2cModeInfoV(nvmlDevice_t gpu, nvmlC2cModeInfo_v1_t* info) {
  return give(gpu, "c2c", &info->isC2cEnabled);
}

nvmlReturn_t nvmlDeviceValidateInforom(nvmlDevice_t gpu) {
  return setting(gpu, "inforom").empty() ? NVML_SUCCESS : status_of(setting(gpu, "inforom"));
}

/// fabric_version=2 is a driver that does not know the third yet.
nvmlReturn_t nvmlDeviceGetGpuFabricInfoV(nvmlDevice_t gpu, nvmlGpuFabricInfoV_t* info) {
  if (info->version == nvmlGpuFabricInfo_v2)
    return give_fabric(gpu, reinterpret_cast<nvmlGpuFabricInfo_v2_t*>(info));
  if (info->version != nvmlGpuFabricInfo_v3 || setting(gpu, "fabric_version") == "2")
    return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
  give(gpu, "fabric_summary", &info->healthSummary);
  return give_fabric(gpu, info);
}

nvmlReturn_t nvmlDeviceGetNvLinkState(nvmlDevice_t gpu, unsigned link, nvmlEnableState_t* state) {
  return give(gpu, of_link(gpu, "old_link_state", link), state);
}

nvmlReturn_t nvmlDeviceGetNvLinkRemoteDeviceType(nvmlDevice_t gpu, unsigned link,
                                                 nvmlIntNvLinkDeviceType_t* type) {
  return give(gpu, of_link(gpu, "link_end_type", link), type);
}

/// link_end is the number of the GPU at the far end.
nvmlReturn_t nvmlDeviceGetNvLinkRemotePciInfo_v2(nvmlDevice_t gpu, unsigned link,
                                                 nvmlPciInfo_t* info) {
  fake::Gpu end;
  const nvmlReturn_t status = give(gpu, of_link(gpu, "link_end", link), &end.number);
  return *info = {.bus = end.bus()}, status;
}

nvmlReturn_t nvmlDeviceGetFieldValues(nvmlDevice_t gpu, int count, nvmlFieldValue_t* fields) {
  for (int i = 0; i < count; ++i) fields[i].nvmlReturn = give_field(gpu, fields[i]);
  return NVML_SUCCESS;
}
