#include "telemetry/nvml/sensors.hpp"

#include "telemetry/nvml/links.hpp"

namespace gpuinfo::nvml {
namespace {

template <typename Function>
Reading<PcieLink> read_link(Gpu& gpu, const Function& generation, const Function& width) {
  const auto speed = gpu.get(generation), lanes = speed ? gpu.get(width) : std::nullopt;
  if (!lanes) return gpu.absence();
  if (*speed == 0 || *lanes == 0) return NoValue{};
  return PcieLink{static_cast<int>(*speed), static_cast<int>(*lanes)};
}

Reading<RetiredPages> read_retired_pages(Gpu& gpu) {
  constexpr uint64_t kFullTable = 63;  // DCGM's limit. The InfoROM has room for 64.
  const auto corrected = gpu.field(fields::RETIRED_SBE),
             uncorrected = corrected ? gpu.field(fields::RETIRED_DBE) : std::nullopt,
             pending = uncorrected ? gpu.field(fields::RETIRED_PENDING) : std::nullopt;
  if (!pending) return gpu.absence();
  return RetiredPages{.count = static_cast<uint64_t>(*corrected + *uncorrected),
                      .pending = *pending != 0,
                      .limit = kFullTable};
}

void read_memory_faults(Gpu& gpu, Sensors& sensors, const std::function<void()>& report) {
  const Driver& nv = gpu.driver;
  sensors.uncorrected_errors = gpu.reading<uint64_t>(
      gpu.get<Counter>(nv.nvmlDeviceGetTotalEccErrors, kUncorrected, kVolatile));
  report();
  unsigned corrected = 0, uncorrected = 0, pending = 0, failed = 0;
  const bool known =
      gpu.call(nv.nvmlDeviceGetRemappedRows, &corrected, &uncorrected, &pending, &failed);
  const auto if_known = [known](unsigned value) {
    return known ? std::optional(value) : std::nullopt;
  };
  sensors.rows_remapped = gpu.reading<uint64_t>(if_known(uncorrected));
  sensors.remap_pending = gpu.reading<bool>(if_known(pending));
  sensors.remap_failed = gpu.reading<bool>(if_known(failed));
  report();
  const auto action = gpu.field(fields::GET_GPU_RECOVERY_ACTION);
  sensors.recovery = action ? Reading(recovery_of(static_cast<uint64_t>(*action)))
                            : Reading<Recovery>(gpu.absence());
  sensors.corrected_errors = gpu.reading<uint64_t>(
      gpu.get<Counter>(nv.nvmlDeviceGetTotalEccErrors, kCorrected, kVolatile));
}

/// After the GPU's own temperature has been read.
void read_thermal_limits(Gpu& gpu, Sensors& sensors) {
  const Driver& nv = gpu.driver;
  sensors.temperature_limit_celsius =
      gpu.reading<double>(gpu.get(nv.nvmlDeviceGetTemperatureThreshold, kSlowdownThreshold));
  // From Ada on, limits are margins: the hardware slows down when the current margin falls to the
  // slowdown margin.
  const auto margin = gpu.versioned(nv.nvmlDeviceGetMarginTemperature);
  const auto slowdown = margin ? gpu.field(fields::TEMPERATURE_SLOWDOWN_TLIMIT) : std::nullopt;
  sensors.thermal_margin_celsius =
      slowdown ? Reading(margin->celsius - *slowdown) : Reading<double>(gpu.absence());

  const auto memory = gpu.field(fields::MEMORY_TEMP);
  if (memory > 0) {
    sensors.other_temperatures = std::vector<Temperature>{
        {"memory", *memory, gpu.get(nv.nvmlDeviceGetTemperatureThreshold, kMemoryThreshold)}};
  } else {
    sensors.other_temperatures = memory ? NoValue{} : gpu.absence();
  }
}

void read_state(Gpu& gpu, Sensors& sensors) {
  const Driver& nv = gpu.driver;
  if (gpu.get(nv.nvmlDeviceGetC2cModeInfoV) > 0U) {
    // On Grace superchips the PCIe link carries no copies, so its speed and width mean nothing.
    sensors.link = sensors.best_link =
        NoValue{Absence::unsupported, "the GPU is connected to the CPU by NVLink-C2C"};
  } else {
    sensors.link =
        read_link(gpu, nv.nvmlDeviceGetCurrPcieLinkGeneration, nv.nvmlDeviceGetCurrPcieLinkWidth);
    sensors.best_link =
        read_link(gpu, nv.nvmlDeviceGetMaxPcieLinkGeneration, nv.nvmlDeviceGetMaxPcieLinkWidth);
  }
  sensors.drives_display = gpu.reading<bool>(gpu.get(nv.nvmlDeviceGetDisplayActive));
}

void read_repairs(Gpu& gpu, Sensors& sensors) {
  const Driver& nv = gpu.driver;
  sensors.retired_pages = read_retired_pages(gpu);
  sensors.sram_threshold_exceeded = gpu.reading<bool>(member_of(
      gpu.versioned(nv.nvmlDeviceGetSramEccErrorStatus), &SramStatus::threshold_exceeded));
  sensors.memory_unrepairable =
      gpu.reading<bool>(gpu.get(nv.nvmlDeviceGetUnrepairableMemoryFlag_v1));
  const auto repair = gpu.versioned(nv.nvmlDeviceGetRepairStatus);
  sensors.repair_pending = repair
                               ? Reading(repair->channel_pending != 0 || repair->tpc_pending != 0)
                               : Reading<bool>(gpu.absence());
}

void read_counters(Gpu& gpu, Sensors& sensors) {
  const Driver& nv = gpu.driver;
  sensors.pcie_replays = gpu.reading<uint64_t>(gpu.get(nv.nvmlDeviceGetPcieReplayCounter));
  sensors.thermal_slowdown_seconds =
      gpu.reading<double>(gpu.field(fields::CLOCKS_EVENT_REASON_HW_THERM_SLOWDOWN), 1e-9);
  sensors.power_brake_seconds =
      gpu.reading<double>(gpu.field(fields::CLOCKS_EVENT_REASON_HW_POWER_BRAKE_SLOWDOWN), 1e-9);
  sensors.memory_clock_hertz =
      gpu.reading<double>(gpu.get(nv.nvmlDeviceGetClockInfo, kMemoryClock), 1e6);
  sensors.fabric = read_fabric(gpu);
  // MIG switches NVLink off, and some drivers then call every link down.
  const bool mig = gpu.one_of<2>(nv.nvmlDeviceGetMigMode, 0) > 0U;
  sensors.nvlinks = mig ? NoValue{Absence::unsupported, "MIG disables NVLink"} : read_nvlinks(gpu);
  sensors.nvlink_errors = read_nvlink_errors(gpu, sensors.nvlinks);
}

GpuSettings read_settings(Gpu& gpu) {
  const Driver& nv = gpu.driver;
  GpuSettings settings;
  const auto noted = [&](std::optional<unsigned> answer) {
    if (!answer && gpu.absence().why != Absence::unsupported)
      settings.unread.push_back(gpu.absence().detail);
    return answer;
  };
  const auto clock = [&](int which) -> std::optional<ApplicationClock> {
    const auto set = noted(gpu.get(nv.nvmlDeviceGetApplicationsClock, which)),
               usual = set ? noted(gpu.get(nv.nvmlDeviceGetDefaultApplicationsClock, which))
                           : std::nullopt;
    if (!usual) return std::nullopt;
    return ApplicationClock{*set * 1e6, *usual * 1e6};
  };
  settings.default_power_limit_watts =
      gpu.reading<double>(noted(gpu.get(nv.nvmlDeviceGetPowerManagementDefaultLimit)), 1e-3).value;
  settings.clock = clock(kGraphicsClock);
  settings.memory_clock = clock(kMemoryClock);
  settings.ecc = gpu.reading<bool>(noted(gpu.one_of<2>(nv.nvmlDeviceGetEccMode, 0))).value;
  settings.default_ecc = gpu.reading<bool>(gpu.get(nv.nvmlDeviceGetDefaultEccMode)).value;
  settings.virtual_gpu = gpu.get(nv.nvmlDeviceGetVirtualizationMode) == kVirtualGpu;
  return settings;
}

}  // namespace

Reading<bool> read_inforom_corrupt(Gpu& gpu) {
  const bool valid = gpu.call(gpu.driver.nvmlDeviceValidateInforom);
  return valid || gpu.status == kCorruptedInforom ? Reading(!valid) : Reading<bool>(gpu.absence());
}

void read_memory_use(Gpu& gpu, Sensors& sensors) {
  const auto memory = gpu.memory();
  sensors.memory_used_bytes = gpu.reading<uint64_t>(member_of(memory, &Memory::used));
  sensors.memory_free_bytes = gpu.reading<uint64_t>(member_of(memory, &Memory::free));
}

void read_sensors(Gpu& gpu, Sensors& sensors, Depth depth,
                  const std::function<void()>& on_reading) {
  const Driver& nv = gpu.driver;
  const auto report = [&] {
    sensors.lost = gpu.lost.has_value();
    sensors.lost_until_reset = gpu.lost && gpu.lost->code == kResetRequired;
    on_reading();
  };
  // The readings that can fail a GPU come first.
  if (depth >= Depth::watching) read_memory_faults(gpu, sensors, report);
  sensors.throttle_reasons = gpu.reading<uint64_t>(gpu.throttle_reasons());
  if (depth >= Depth::watching) {
    sensors.compute_mode = gpu.reading<int>(gpu.get(nv.nvmlDeviceGetComputeMode));
    report();
  }
  // This call blocks every process that uses the driver, which costs least while the workers are
  // starting.
  if (depth == Depth::everything) sensors.inforom_corrupt = read_inforom_corrupt(gpu);
  sensors.temperature_celsius =
      gpu.reading<double>(gpu.get(nv.nvmlDeviceGetTemperature, kCoreSensor));
  sensors.power_watts = gpu.reading<double>(gpu.get(nv.nvmlDeviceGetPowerUsage), 1e-3);
  sensors.power_limit_watts =
      gpu.reading<double>(gpu.get(nv.nvmlDeviceGetEnforcedPowerLimit), 1e-3);
  sensors.clock_hertz =
      gpu.reading<double>(gpu.get(nv.nvmlDeviceGetClockInfo, kMultiprocessorClock), 1e6);
  sensors.utilization_ratio = gpu.reading<double>(
      member_of(gpu.get<Utilization>(nv.nvmlDeviceGetUtilizationRates), &Utilization::gpu), 0.01);
  read_memory_use(gpu, sensors);
  if (depth >= Depth::watching) {
    read_thermal_limits(gpu, sensors);
    read_state(gpu, sensors);
  }
  report();
  if (depth < Depth::counters) return;
  read_repairs(gpu, sensors);
  report();
  read_counters(gpu, sensors);
  if (depth == Depth::everything) {
    sensors.settings = read_settings(gpu);
    if (auto& links = sensors.nvlinks.value; links && links->up > 0) read_nvlink_ends(gpu, *links);
  }
  report();
}

}  // namespace gpuinfo::nvml
