#include "telemetry/nvml/properties.hpp"

#include "drivers/answer.hpp"
#include "telemetry/nvml/links.hpp"
#include "telemetry/nvml/sensors.hpp"

namespace gpuinfo::nvml {
namespace {

constexpr Constant kThrottleReasons[] = {
    {0x1, "GpuIdle", "idle"},
    {0x2, "ApplicationsClocksSetting", "application clocks"},
    {0x4, "SwPowerCap", "power cap"},
    {0x8, "HwSlowdown", "hardware slowdown"},
    {0x10, "SyncBoost", "sync boost"},
    {0x20, "SwThermalSlowdown", "thermal slowdown by the driver"},
    {0x40, "HwThermalSlowdown", "thermal slowdown by the hardware"},
    {0x80, "HwPowerBrakeSlowdown", "power brake"},
    {0x100, "DisplayClockSetting", "display clocks"}};

constexpr Constant kRecoveryActions[] = {
    {0, "NVML_GPU_RECOVERY_ACTION_NONE", "none"},
    {1, "NVML_GPU_RECOVERY_ACTION_GPU_RESET", "reset the GPU"},
    {2, "NVML_GPU_RECOVERY_ACTION_NODE_REBOOT", "reboot"},
    {3, "NVML_GPU_RECOVERY_ACTION_DRAIN_P2P", "stop the traffic between GPUs"},
    {4, "NVML_GPU_RECOVERY_ACTION_DRAIN_AND_RESET", "end the jobs, then reset the GPU"},
    {5, "NVML_GPU_RECOVERY_ACTION_RECOVER_IMEX_DOMAIN", "recover the IMEX domain"}};

Answer performance_state_answer(unsigned state) {
  if (state > 15) return {state, "unknown"};
  return {state, "P" + std::to_string(state) + (state == 0 ? ", the fastest" : "")};
}

Answer fabric_health_answer(const Fabric& fabric) {
  std::vector<Answer> problems;
  for (const Strings* list : {&fabric.faults, &fabric.misconfigurations, &fabric.limitations}) {
    for (const std::string& problem : *list) problems.push_back(text_answer(problem));
  }
  return list_answer(problems);
}

Answer down_links_answer(const Nvlinks& links) {
  std::vector<Answer> down;
  for (const int link : links.down) down.push_back(number_answer(link, Unit::none));
  return list_answer(down);
}

/// Turns answers into properties, each under the group that was last named.
class PropertyWriter {
 public:
  PropertyWriter(Gpu& gpu, const std::function<void(const Property&)>& receive)
      : gpu_(gpu), nv_(gpu.driver), receive_(receive) {}

  void write_all() {
    write_identity();
    write_use();
    write_clocks();
    write_power_and_temperature();
    write_ecc();
    write_repairs();
    write_pcie();
    write_nvlink();
    write_mig();
  }

 private:
  template <typename T, typename ToAnswer>
  void add(const std::string& name, const char* label, const std::optional<T>& value,
           const ToAnswer& to_answer) {
    write(name, label, value ? std::optional<Answer>(to_answer(*value)) : std::nullopt);
  }
  template <typename T>
  void number(const std::string& name, const char* label, const std::optional<T>& value,
              Unit unit = Unit::none) {
    write(name, label, value ? std::optional(number_answer(*value, unit)) : std::nullopt);
  }
  std::optional<int64_t> whole_field(const Field& which) {
    return gpu_.reading<int64_t>(gpu_.field(which)).value;
  }
  void field(const Field& which, const char* label, Unit unit = Unit::none) {
    number(which.name, label, whole_field(which), unit);
  }

  void write(const std::string& name, const char* label, std::optional<Answer> answer) {
    if (!answer)
      answer = gpu_.status == 0 || gpu_.status == kNotSupported
                   ? Answer{nullptr, "not supported"}
                   : failed_answer(Api::nvml, gpu_.status);
    const bool whole_name = name.starts_with("NVML_") || name.starts_with("nvml");
    receive_(make_property(whole_name ? name : "nvmlDeviceGet" + name, label, group_, *answer));
  }

  void write_identity() {
    group_ = "Identity";
    add("Name", "Name", gpu_.text(nv_.nvmlDeviceGetName), text_answer);
    add("UUID", "UUID", gpu_.text(nv_.nvmlDeviceGetUUID), text_answer);
    add("VbiosVersion", "Firmware", gpu_.text(nv_.nvmlDeviceGetVbiosVersion), text_answer);
    number("MinorNumber", "Device node number", gpu_.get(nv_.nvmlDeviceGetMinorNumber));
    add("Serial", "Serial number", gpu_.text(nv_.nvmlDeviceGetSerial), text_answer);
    add("BoardPartNumber", "Part number", gpu_.text(nv_.nvmlDeviceGetBoardPartNumber), text_answer);
    add("InforomImageVersion", "InfoROM version", gpu_.text(nv_.nvmlDeviceGetInforomImageVersion),
        text_answer);
  }

  void write_use() {
    group_ = "Use";
    add("ComputeMode", "Compute mode", gpu_.get(nv_.nvmlDeviceGetComputeMode),
        [](unsigned mode) { return enum_answer(mode, kComputeModes); });
    number("PersistenceMode", "Persistence mode", gpu_.get(nv_.nvmlDeviceGetPersistenceMode),
           Unit::boolean);
    number("DisplayActive", "Drives a display", gpu_.get(nv_.nvmlDeviceGetDisplayActive),
           Unit::boolean);
    number("ComputeRunningProcesses.count", "Computing processes", gpu_.compute_processes());
    const auto busy = gpu_.get<Utilization>(nv_.nvmlDeviceGetUtilizationRates);
    number("UtilizationRates.gpu", "Time in kernels", member_of(busy, &Utilization::gpu),
           Unit::percent);
    number("UtilizationRates.memory", "Time in memory access",
           member_of(busy, &Utilization::memory), Unit::percent);

    group_ = "Memory";
    const auto memory = gpu_.memory();
    number("MemoryInfo.total", "Memory size", member_of(memory, &Memory::total), Unit::bytes);
    number("MemoryInfo.used", "Memory in use", member_of(memory, &Memory::used), Unit::bytes);
    number("MemoryInfo.free", "Memory free", member_of(memory, &Memory::free), Unit::bytes);
    number("MemoryBusWidth", "Memory bus width", gpu_.get(nv_.nvmlDeviceGetMemoryBusWidth),
           Unit::bits);
  }

  void write_clocks() {
    group_ = "Clocks";
    const auto clock = [&](const std::string& name, const std::string& label, int type) {
      number("ClockInfo." + name, label.c_str(), gpu_.get(nv_.nvmlDeviceGetClockInfo, type),
             Unit::megahertz);
      number("MaxClockInfo." + name, (label + ", highest").c_str(),
             gpu_.get(nv_.nvmlDeviceGetMaxClockInfo, type), Unit::megahertz);
    };
    clock("graphics", "Graphics clock", kGraphicsClock);
    clock("sm", "Multiprocessor clock", kMultiprocessorClock);
    clock("memory", "Memory clock", kMemoryClock);
    add("PerformanceState", "Performance state", gpu_.get(nv_.nvmlDeviceGetPerformanceState),
        performance_state_answer);
    add("CurrentClocksEventReasons", "Throttle reasons", gpu_.throttle_reasons(),
        [](Counter bits) { return flags_answer(bits, kThrottleReasons); });
    field(fields::CLOCKS_EVENT_REASON_SW_POWER_CAP, "Time at the power cap", Unit::duration);
    field(fields::CLOCKS_EVENT_REASON_SW_THERM_SLOWDOWN, "Thermal slowdown time, driver",
          Unit::duration);
    field(fields::CLOCKS_EVENT_REASON_HW_THERM_SLOWDOWN, "Thermal slowdown time, hardware",
          Unit::duration);
    field(fields::CLOCKS_EVENT_REASON_HW_POWER_BRAKE_SLOWDOWN, "Time under the power brake",
          Unit::duration);
  }

  void write_power_and_temperature() {
    group_ = "Power and temperature";
    number("PowerUsage", "Power", gpu_.get(nv_.nvmlDeviceGetPowerUsage), Unit::milliwatts);
    number("EnforcedPowerLimit", "Power limit", gpu_.get(nv_.nvmlDeviceGetEnforcedPowerLimit),
           Unit::milliwatts);
    number("PowerManagementDefaultLimit", "Power limit, default",
           gpu_.get(nv_.nvmlDeviceGetPowerManagementDefaultLimit), Unit::milliwatts);
    number("Temperature", "Temperature", gpu_.get(nv_.nvmlDeviceGetTemperature, kCoreSensor),
           Unit::celsius);
    number("TemperatureThreshold.slowdown", "Slowdown temperature",
           gpu_.get(nv_.nvmlDeviceGetTemperatureThreshold, kSlowdownThreshold), Unit::celsius);
    number("TemperatureThreshold.shutdown", "Shutdown temperature",
           gpu_.get(nv_.nvmlDeviceGetTemperatureThreshold, kShutdownThreshold), Unit::celsius);
    number("FanSpeed", "Fan speed", gpu_.get(nv_.nvmlDeviceGetFanSpeed), Unit::percent);
    field(fields::MEMORY_TEMP, "Memory temperature", Unit::celsius);
    number("TemperatureThreshold.memory", "Memory temperature limit",
           gpu_.get(nv_.nvmlDeviceGetTemperatureThreshold, kMemoryThreshold), Unit::celsius);
    number("MarginTemperature", "Thermal margin",
           member_of(gpu_.versioned(nv_.nvmlDeviceGetMarginTemperature), &Margin::celsius),
           Unit::celsius);
    field(fields::TEMPERATURE_SLOWDOWN_TLIMIT, "Thermal margin at slowdown", Unit::celsius);
    field(fields::TEMPERATURE_SHUTDOWN_TLIMIT, "Thermal margin at shutdown", Unit::celsius);
  }

  void write_ecc() {
    group_ = "ECC";
    number("EccMode.current", "ECC enabled", gpu_.one_of<2>(nv_.nvmlDeviceGetEccMode, 0),
           Unit::boolean);
    number("EccMode.pending", "ECC enabled after a reset",
           gpu_.one_of<2>(nv_.nvmlDeviceGetEccMode, 1), Unit::boolean);
    const auto errors = [&](int type, int span) {
      return gpu_.get<Counter>(nv_.nvmlDeviceGetTotalEccErrors, type, span);
    };
    number("TotalEccErrors.corrected.volatile", "Corrected since driver load",
           errors(kCorrected, kVolatile));
    number("TotalEccErrors.uncorrected.volatile", "Uncorrected since driver load",
           errors(kUncorrected, kVolatile));
    number("TotalEccErrors.corrected.aggregate", "Corrected, lifetime",
           errors(kCorrected, kAggregate));
    number("TotalEccErrors.uncorrected.aggregate", "Uncorrected, lifetime",
           errors(kUncorrected, kAggregate));
    std::array<unsigned, 4> rows{};
    const bool remaps =
        gpu_.call(nv_.nvmlDeviceGetRemappedRows, &rows[0], &rows[1], &rows[2], &rows[3]);
    const auto remapped = [&](size_t which) {
      return remaps ? std::optional(rows.at(which)) : std::nullopt;
    };
    number("RemappedRows.corrected", "Rows remapped, corrected", remapped(0));
    number("RemappedRows.uncorrected", "Rows remapped, uncorrected", remapped(1));
    number("RemappedRows.pending", "Row remap pending", remapped(2), Unit::boolean);
    number("RemappedRows.failed", "Row remap failed", remapped(3), Unit::boolean);
    const auto sram = gpu_.versioned(nv_.nvmlDeviceGetSramEccErrorStatus);
    number("SramEccErrorStatus.aggregateCor", "SRAM corrected, lifetime",
           member_of(sram, &SramStatus::aggregate_corrected));
    number("SramEccErrorStatus.aggregateUncParity", "SRAM parity errors, lifetime",
           member_of(sram, &SramStatus::aggregate_parity));
    number("SramEccErrorStatus.aggregateUncSecDed", "SRAM double-bit errors, lifetime",
           member_of(sram, &SramStatus::aggregate_sec_ded));
    number("SramEccErrorStatus.bThresholdExceeded", "SRAM errors past their limit",
           member_of(sram, &SramStatus::threshold_exceeded), Unit::boolean);
  }

  void write_repairs() {
    group_ = "Repairs";
    add(fields::GET_GPU_RECOVERY_ACTION.name, "Recovery action",
        whole_field(fields::GET_GPU_RECOVERY_ACTION),
        [](int64_t action) { return enum_answer(action, kRecoveryActions); });
    field(fields::RETIRED_SBE, "Pages retired, corrected");
    field(fields::RETIRED_DBE, "Pages retired, uncorrected");
    field(fields::RETIRED_PENDING, "Page retirement pending", Unit::boolean);
    const auto repair = gpu_.versioned(nv_.nvmlDeviceGetRepairStatus);
    number("RepairStatus.bChannelRepairPending", "Memory channel repair pending",
           member_of(repair, &RepairStatus::channel_pending), Unit::boolean);
    number("RepairStatus.bTpcRepairPending", "Compute unit repair pending",
           member_of(repair, &RepairStatus::tpc_pending), Unit::boolean);
    number("UnrepairableMemoryFlag", "Unrepairable memory",
           gpu_.get(nv_.nvmlDeviceGetUnrepairableMemoryFlag_v1), Unit::boolean);
    add("nvmlDeviceValidateInforom", "InfoROM", read_inforom_corrupt(gpu_).value,
        [](bool corrupt) { return text_answer(corrupt ? "corrupt" : "valid"); });
  }

  void write_pcie() {
    group_ = "PCIe link";
    number("CurrPcieLinkGeneration", "PCIe generation",
           gpu_.get(nv_.nvmlDeviceGetCurrPcieLinkGeneration));
    number("MaxPcieLinkGeneration", "PCIe generation, highest",
           gpu_.get(nv_.nvmlDeviceGetMaxPcieLinkGeneration));
    number("CurrPcieLinkWidth", "PCIe lanes", gpu_.get(nv_.nvmlDeviceGetCurrPcieLinkWidth));
    number("MaxPcieLinkWidth", "PCIe lanes, maximum", gpu_.get(nv_.nvmlDeviceGetMaxPcieLinkWidth));
    number("PcieReplayCounter", "PCIe replays", gpu_.get(nv_.nvmlDeviceGetPcieReplayCounter));
    field(fields::PCIE_REPLAY_ROLLOVER_COUNTER, "PCIe replay rollovers");
    field(fields::PCIE_COUNT_CORRECTABLE_ERRORS, "PCIe errors, corrected");
    field(fields::PCIE_COUNT_NON_FATAL_ERROR, "PCIe errors, not fatal");
    field(fields::PCIE_COUNT_FATAL_ERROR, "PCIe errors, fatal");
  }

  void write_nvlink() {
    group_ = "NVLink";
    const auto fabric = read_fabric(gpu_).value;
    add("GpuFabricInfo.state", "Fabric registration", fabric, [](const Fabric& read) {
      return Answer{read.state, replace_all(name_of(read.state), "-", " ")};
    });
    add("GpuFabricInfo.health", "Fabric faults", fabric, fabric_health_answer);
    const Reading<Nvlinks> links = read_nvlinks(gpu_);
    number("NvLinkState.up", "NVLinks up", member_of(links.value, &Nvlinks::up));
    add("NvLinkState.down", "NVLinks down", links.value, down_links_answer);
    const NvlinkErrors errors = read_nvlink_errors(gpu_, links).value.value_or(NvlinkErrors{});
    const auto count = [this](const std::string& name, const char* label,
                              std::optional<double> sum) {
      number("NvLinkErrorCounter." + name, label, gpu_.reading<uint64_t>(sum).value);
    };
    count("replays", "NVLink replays", errors.replays);
    count("recoveries", "NVLink recoveries", errors.recoveries);
    count("failedRecoveries", "NVLink recoveries that failed", errors.failed_recoveries);
    count("crc", "NVLink CRC errors", errors.crc_errors);
    number(fields::NVLINK_COUNT_EFFECTIVE_BER.name, "NVLink bit error ratio, worst",
           errors.bit_error_ratio);
  }

  void write_mig() {
    group_ = "MIG";
    number("MigMode.current", "MIG enabled", gpu_.one_of<2>(nv_.nvmlDeviceGetMigMode, 0),
           Unit::boolean);
    number("MigMode.pending", "MIG enabled after a reset",
           gpu_.one_of<2>(nv_.nvmlDeviceGetMigMode, 1), Unit::boolean);
    number("MaxMigDeviceCount", "MIG instances, maximum",
           gpu_.get(nv_.nvmlDeviceGetMaxMigDeviceCount));
  }

  Gpu& gpu_;
  const Driver& nv_;
  const std::function<void(const Property&)>& receive_;
  const char* group_ = "";
};

}  // namespace

void for_each_property(Gpu& gpu, const std::function<void(const Property&)>& receive) {
  PropertyWriter(gpu, receive).write_all();
}

}  // namespace gpuinfo::nvml
