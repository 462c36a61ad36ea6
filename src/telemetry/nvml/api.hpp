// The part of NVML that gpuinfo calls. A test compares it with nvml.h.
#pragma once

#include <cstddef>
#include "drivers/library.hpp"
#include "snapshot/error_codes.hpp"

struct nvmlDevice_st;
struct nvmlEventSet_st;
struct nvmlGpmSample_st;

namespace gpuinfo::nvml {

using Handle = nvmlDevice_st*;
using EventSet = nvmlEventSet_st*;
using GpmSample = nvmlGpmSample_st*;
using Counter = unsigned long long;

struct PciInfo {
  char legacy_bus_id[16];
  unsigned domain, bus, device, device_id, subsystem_id;
  char bus_id[32];
};
struct Memory {
  Counter total, free, used;
};
struct MemoryV2 {
  unsigned version;
  Counter total, reserved, free, used;
};
struct Utilization {
  unsigned gpu, memory;
};
struct EventData {
  Handle device;
  Counter type, data;
  unsigned gpu_instance, compute_instance;
};

struct ProcessInfoV1 {
  unsigned pid;
  Counter used;
};
struct ProcessInfo {
  unsigned pid;
  Counter used;
  unsigned gpu_instance, compute_instance;
};
struct ProcessSample {
  unsigned pid;
  Counter timestamp;
  unsigned multiprocessors, memory, encoder, decoder;
};
struct GpmMetric {
  unsigned id;
  int status;
  double value;
  char* names[3];
};
struct GpmQuery {
  unsigned version, count;
  GpmSample first, second;
  GpmMetric metrics[333];
};

struct FieldValue {
  unsigned field, scope;
  long long timestamp, latency;
  int type, status;
  union {
    double real;
    unsigned unsigned_int;
    Counter unsigned_long;
    long long signed_long;
    int signed_int;
    unsigned short unsigned_short;
  } value;
};
/// Version 2 ends with `health_mask`.
struct FabricInfo {
  unsigned version;
  unsigned char cluster[16];
  int status;
  unsigned clique;
  unsigned char state;
  unsigned health_mask;
  unsigned char health_summary;
};
struct FabricInfoV1 {
  unsigned char cluster[16];
  int status;
  unsigned clique;
  unsigned char state;
};
struct SramStatus {
  unsigned version;
  Counter aggregate_parity, aggregate_sec_ded, aggregate_corrected;
  Counter volatile_parity, volatile_sec_ded, volatile_corrected;
  Counter by_unit[5];
  unsigned threshold_exceeded;
};
struct RepairStatus {
  unsigned version, channel_pending, tpc_pending;
};
struct Margin {
  unsigned version;
  int celsius;
};

template <typename Struct>
constexpr unsigned version_of(unsigned number) {
  return sizeof(Struct) | number << 24;
}
constexpr unsigned kMemoryV2Version = version_of<MemoryV2>(2);
constexpr unsigned kFabricV2Version = offsetof(FabricInfo, health_summary) | 2U << 24;

// clang-format off
/// For nvmlDeviceGetFieldValues, without the NVML_FI_DEV_ that the header puts before each.
#define GPUINFO_NVML_FIELDS(X) \
  X(RETIRED_SBE, 29) \
  X(RETIRED_DBE, 30) \
  X(RETIRED_PENDING, 31) \
  X(NVLINK_CRC_FLIT_ERROR_COUNT_TOTAL, 38) \
  X(NVLINK_CRC_DATA_ERROR_COUNT_TOTAL, 45) \
  X(NVLINK_REPLAY_ERROR_COUNT_TOTAL, 52) \
  X(NVLINK_RECOVERY_ERROR_COUNT_TOTAL, 59) \
  X(CLOCKS_EVENT_REASON_SW_POWER_CAP, 74) \
  X(MEMORY_TEMP, 82) \
  X(NVLINK_SPEED_MBPS_COMMON, 90) \
  X(NVLINK_LINK_COUNT, 91) \
  X(PCIE_REPLAY_ROLLOVER_COUNTER, 95) \
  X(NVSWITCH_CONNECTED_LINK_COUNT, 147) \
  X(NVLINK_ERROR_DL_REPLAY, 161) \
  X(NVLINK_ERROR_DL_RECOVERY, 162) \
  X(NVLINK_ERROR_DL_CRC, 163) \
  X(NVLINK_GET_SPEED, 164) \
  X(NVLINK_GET_STATE, 165) \
  X(PCIE_COUNT_CORRECTABLE_ERRORS, 173) \
  X(PCIE_COUNT_NON_FATAL_ERROR, 179) \
  X(PCIE_COUNT_FATAL_ERROR, 180) \
  X(TEMPERATURE_SHUTDOWN_TLIMIT, 193) \
  X(TEMPERATURE_SLOWDOWN_TLIMIT, 194) \
  X(NVLINK_COUNT_LINK_RECOVERY_SUCCESSFUL_EVENTS, 213) \
  X(NVLINK_COUNT_LINK_RECOVERY_FAILED_EVENTS, 214) \
  X(NVLINK_COUNT_EFFECTIVE_BER, 220) \
  X(GET_GPU_RECOVERY_ACTION, 230) \
  X(CLOCKS_EVENT_REASON_SW_THERM_SLOWDOWN, 269) \
  X(CLOCKS_EVENT_REASON_HW_THERM_SLOWDOWN, 270) \
  X(CLOCKS_EVENT_REASON_HW_POWER_BRAKE_SLOWDOWN, 271)
// clang-format on

struct Field {
  unsigned id;
  const char* name;
};
namespace fields {
#define GPUINFO_DECLARE(name, id) constexpr Field name{id, "NVML_FI_DEV_" #name};
GPUINFO_NVML_FIELDS(GPUINFO_DECLARE)
#undef GPUINFO_DECLARE
}  // namespace fields

constexpr int kGraphicsClock = 0, kMultiprocessorClock = 1, kMemoryClock = 2;
constexpr unsigned kVirtualGpu = 2, kRemoteSwitch = 2;
constexpr int kCoreSensor = 0, kShutdownThreshold = 0, kSlowdownThreshold = 1, kMemoryThreshold = 2;
constexpr int kCorrected = 0, kUncorrected = 1, kVolatile = 0, kAggregate = 1;
constexpr Counter kXidEvent = 8, kNotAvailable = ~0ULL;
constexpr unsigned kGpmQueryVersion = 1, kGpmSm = 2, kGpmTensor = 5, kGpmDram = 10, kGpmPcieTx = 20,
                   kGpmPcieRx = 21, kGpmNvlinkRx = 60, kGpmNvlinkTx = 61;

// clang-format off
#define GPUINFO_NVML_FUNCTIONS(X) \
  X(nvmlInit_v2, void) \
  X(nvmlSystemGetDriverVersion, char*, unsigned) \
  X(nvmlDeviceGetCount_v2, unsigned*) \
  X(nvmlDeviceGetHandleByIndex_v2, unsigned, Handle*) \
  X(nvmlDeviceGetName, Handle, char*, unsigned) \
  X(nvmlDeviceGetUUID, Handle, char*, unsigned) \
  X(nvmlDeviceGetVbiosVersion, Handle, char*, unsigned) \
  X(nvmlDeviceGetMinorNumber, Handle, unsigned*) \
  X(nvmlDeviceGetPciInfo_v3, Handle, PciInfo*) \
  X(nvmlDeviceGetMemoryInfo, Handle, Memory*) \
  X(nvmlDeviceGetMemoryInfo_v2, Handle, MemoryV2*) \
  X(nvmlDeviceGetMemoryBusWidth, Handle, unsigned*) \
  X(nvmlDeviceGetUtilizationRates, Handle, Utilization*) \
  X(nvmlDeviceGetTemperature, Handle, int, unsigned*) \
  X(nvmlDeviceGetTemperatureThreshold, Handle, int, unsigned*) \
  X(nvmlDeviceGetFanSpeed, Handle, unsigned*) \
  X(nvmlDeviceGetPowerUsage, Handle, unsigned*) \
  X(nvmlDeviceGetEnforcedPowerLimit, Handle, unsigned*) \
  X(nvmlDeviceGetPowerManagementDefaultLimit, Handle, unsigned*) \
  X(nvmlDeviceGetPerformanceState, Handle, unsigned*) \
  X(nvmlDeviceGetClockInfo, Handle, int, unsigned*) \
  X(nvmlDeviceGetMaxClockInfo, Handle, int, unsigned*) \
  X(nvmlDeviceGetCurrentClocksEventReasons, Handle, Counter*) \
  X(nvmlDeviceGetCurrentClocksThrottleReasons, Handle, Counter*) \
  X(nvmlDeviceGetEccMode, Handle, unsigned*, unsigned*) \
  X(nvmlDeviceGetDefaultEccMode, Handle, unsigned*) \
  X(nvmlDeviceGetApplicationsClock, Handle, int, unsigned*) \
  X(nvmlDeviceGetDefaultApplicationsClock, Handle, int, unsigned*) \
  X(nvmlDeviceGetVirtualizationMode, Handle, unsigned*) \
  X(nvmlDeviceGetTotalEccErrors, Handle, int, int, Counter*) \
  X(nvmlDeviceGetRemappedRows, Handle, unsigned*, unsigned*, unsigned*, unsigned*) \
  X(nvmlDeviceGetCurrPcieLinkGeneration, Handle, unsigned*) \
  X(nvmlDeviceGetCurrPcieLinkWidth, Handle, unsigned*) \
  X(nvmlDeviceGetMaxPcieLinkGeneration, Handle, unsigned*) \
  X(nvmlDeviceGetMaxPcieLinkWidth, Handle, unsigned*) \
  X(nvmlDeviceGetPcieReplayCounter, Handle, unsigned*) \
  X(nvmlDeviceGetC2cModeInfoV, Handle, unsigned*) \
  X(nvmlDeviceGetMigMode, Handle, unsigned*, unsigned*) \
  X(nvmlDeviceGetMaxMigDeviceCount, Handle, unsigned*) \
  X(nvmlDeviceGetMigDeviceHandleByIndex, Handle, unsigned, Handle*) \
  X(nvmlDeviceGetComputeMode, Handle, unsigned*) \
  X(nvmlDeviceGetPersistenceMode, Handle, unsigned*) \
  X(nvmlDeviceGetDisplayActive, Handle, unsigned*) \
  X(nvmlDeviceGetComputeRunningProcesses_v3, Handle, unsigned*, ProcessInfo*) \
  X(nvmlDeviceGetComputeRunningProcesses, Handle, unsigned*, ProcessInfoV1*) \
  X(nvmlDeviceGetGraphicsRunningProcesses_v3, Handle, unsigned*, ProcessInfo*) \
  X(nvmlDeviceGetGraphicsRunningProcesses, Handle, unsigned*, ProcessInfoV1*) \
  X(nvmlDeviceGetProcessUtilization, Handle, ProcessSample*, unsigned*, Counter) \
  X(nvmlDeviceGetGpuInstanceId, Handle, unsigned*) \
  X(nvmlGpmSampleAlloc, GpmSample*) \
  X(nvmlGpmSampleGet, Handle, GpmSample) \
  X(nvmlGpmMigSampleGet, Handle, unsigned, GpmSample) \
  X(nvmlGpmMetricsGet, void*) \
  X(nvmlDeviceGetSerial, Handle, char*, unsigned) \
  X(nvmlDeviceGetBoardPartNumber, Handle, char*, unsigned) \
  X(nvmlDeviceGetInforomImageVersion, Handle, char*, unsigned) \
  X(nvmlDeviceValidateInforom, Handle) \
  X(nvmlDeviceGetFieldValues, Handle, int, FieldValue*) \
  X(nvmlDeviceGetMarginTemperature, Handle, Margin*) \
  X(nvmlDeviceGetSramEccErrorStatus, Handle, SramStatus*) \
  X(nvmlDeviceGetRepairStatus, Handle, RepairStatus*) \
  X(nvmlDeviceGetUnrepairableMemoryFlag_v1, Handle, unsigned*) \
  X(nvmlDeviceGetGpuFabricInfoV, Handle, FabricInfo*) \
  X(nvmlDeviceGetGpuFabricInfo, Handle, FabricInfoV1*) \
  X(nvmlDeviceGetNvLinkState, Handle, unsigned, unsigned*) \
  X(nvmlDeviceGetNvLinkRemotePciInfo_v2, Handle, unsigned, PciInfo*) \
  X(nvmlDeviceGetNvLinkRemoteDeviceType, Handle, unsigned, unsigned*) \
  X(nvmlEventSetCreate, EventSet*) \
  X(nvmlDeviceRegisterEvents, Handle, Counter, EventSet) \
  X(nvmlEventSetWait_v2, EventSet, EventData*, unsigned)
// clang-format on

struct Driver {
  /// Loads NVML but does not initialise it. Throws LoadError.
  explicit Driver(const StageSink& stage);

  std::string path;
#define GPUINFO_DECLARE(name, ...) Symbol<Api::nvml, int(__VA_ARGS__)> name{#name};
  GPUINFO_NVML_FUNCTIONS(GPUINFO_DECLARE)
#undef GPUINFO_DECLARE
};

}  // namespace gpuinfo::nvml
