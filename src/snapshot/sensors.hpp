// A GPU's sensors and health counters, in the same terms for every vendor.
#pragma once

#include "base/text.hpp"
#include "report/report.hpp"
#include "snapshot/gpu_settings.hpp"
#include "snapshot/pcie.hpp"
#include "snapshot/reading.hpp"

namespace gpuinfo {

/// Why clocks are low. The values are NVML's, and other vendors' reasons are mapped to them.
namespace throttle {
constexpr uint64_t kClockSetting = 0x2, kPowerCap = 0x4, kHardware = 0x8, kThermal = 0x20,
                   kHardwareThermal = 0x40, kPowerBrake = 0x80;

/// Those of these reasons that are among the bits, in words.
Strings describe(uint64_t bits);
}  // namespace throttle

constexpr std::string_view kMainSensor = "GPU";

struct Temperature {
  std::string sensor;  ///< The main one, "memory", or the driver's label, such as "junction".
  double celsius = 0;
  std::optional<double> limit_celsius;  ///< Where the GPU slows down to protect this part.
  GPUINFO_JSON(Temperature, sensor, celsius, limit_celsius)
};

/// What NVIDIA's driver asks for, in the order of its codes in NVML and in Xid 154.
enum class Recovery { none, reset, reboot, drain_peers, drain_and_reset, recover_imex, unknown };
GPUINFO_ENUM_NAMES(Recovery, "none", "reset", "reboot", "drain-peers", "drain-and-reset",
                   "recover-imex", "unknown")

inline Recovery recovery_of(uint64_t code) {
  return static_cast<Recovery>(std::min(code, static_cast<uint64_t>(Recovery::unknown)));
}

/// Pages of memory that were taken out of use.
struct RetiredPages {
  uint64_t count = 0;
  bool pending = false, failed = false;
  std::optional<uint64_t> limit;  ///< At which the vendor replaces the GPU.
  GPUINFO_JSON(RetiredPages, count, pending, failed, limit)
};

/// A GPU's registration with an NVSwitch fabric.
struct Fabric {
  enum class State { not_started, in_progress, completed };

  State state = State::completed;
  Strings faults, misconfigurations, limitations;
  GPUINFO_JSON(Fabric, state, faults, misconfigurations, limitations)
};
GPUINFO_ENUM_NAMES(Fabric::State, "not-started", "in-progress", "completed")

struct Nvlinks {
  int up = 0;  ///< With those that sleep to save power.
  std::vector<int> down;
  bool to_switch = false;
  Strings peers;  ///< For each link that leads straight to another device, that one's PCI address.
  std::optional<double> link_bytes_per_second;  ///< Of one link, one way.
  GPUINFO_JSON(Nvlinks, up, down, to_switch, peers, link_bytes_per_second)
};

/// Of all links together. Each generation of NVLink has only some of these.
struct NvlinkErrors {
  std::optional<double> replays, recoveries, crc_errors, failed_recoveries;
  std::optional<double> bit_error_ratio;  ///< Of the worst link, after error correction.
  GPUINFO_JSON(NvlinkErrors, replays, recoveries, crc_errors, failed_recoveries, bit_error_ratio)
};

struct ProcessList {
  std::vector<GpuProcess> seen;
  bool complete = false;  ///< No pid namespace, and no lack of permission, can have hidden one.
  GPUINFO_JSON(ProcessList, seen, complete)
};

struct Sensors {
  Reading<double> temperature_celsius, temperature_limit_celsius;
  Reading<std::vector<Temperature>> other_temperatures;
  Reading<double> thermal_margin_celsius;  ///< Left until the hardware slows down.
  Reading<double> power_watts, power_limit_watts, clock_hertz, memory_clock_hertz;
  Reading<double> utilization_ratio;
  Reading<uint64_t> memory_used_bytes, memory_free_bytes;
  Reading<uint64_t> throttle_reasons;
  Reading<double> thermal_slowdown_seconds, power_brake_seconds;  ///< Of the hardware, in all.
  Reading<uint64_t> corrected_errors, uncorrected_errors;         ///< Since the driver loaded.
  Reading<uint64_t> deferred_errors;  ///< Not corrected, in memory that nothing has read.
  Reading<bool> remap_pending, remap_failed;
  Reading<uint64_t> rows_remapped;  ///< For uncorrected errors, ever.
  Reading<RetiredPages> retired_pages;
  Reading<bool> sram_threshold_exceeded, memory_unrepairable, repair_pending, inforom_corrupt;
  Reading<Recovery> recovery;
  Reading<Fabric> fabric;
  Reading<Nvlinks> nvlinks;
  Reading<NvlinkErrors> nvlink_errors;
  Reading<PcieLink> link, best_link;  ///< The GPU's own, as NVML sees it.
  Reading<PciePath> pcie_path;
  Reading<uint64_t> pcie_replays;
  Reading<int> compute_processes, compute_mode;
  Reading<ProcessList> processes;
  Reading<bool> drives_display;
  GpuSettings settings;
  bool lost = false;  ///< The GPU has fallen off the bus, or answers no more until it is reset.
  bool lost_until_reset = false;
  GPUINFO_JSON(Sensors, temperature_celsius, temperature_limit_celsius, other_temperatures,
               thermal_margin_celsius, power_watts, power_limit_watts, clock_hertz,
               memory_clock_hertz, utilization_ratio, memory_used_bytes, throttle_reasons,
               thermal_slowdown_seconds, power_brake_seconds, corrected_errors, uncorrected_errors,
               deferred_errors, remap_pending, remap_failed, rows_remapped, retired_pages,
               sram_threshold_exceeded, memory_unrepairable, repair_pending, inforom_corrupt,
               recovery, fabric, nvlinks, nvlink_errors, link, best_link, pcie_path, pcie_replays,
               compute_processes, compute_mode, drives_display, lost, lost_until_reset, settings,
               memory_free_bytes, processes)

  /// Sensors of which none has a value, all for one reason.
  static Sensors without_values(const NoValue& reason);

  /// Takes the readings that say who is on it, which a MIG instance has of its own.
  void take_use_from(const Sensors& other);

  /// Removes the speed and width of every PCIe link, and keeps the error counters.
  void forget_pcie_links();

  bool has_had_ecc_errors() const {
    return corrected_errors.value > 0U || deferred_errors.value > 0U;
  }
  /// The main sensor, and then the others.
  std::vector<Temperature> temperatures() const;
  /// The links up to the root port, from NVML and the bus together.
  std::vector<PathLink> pcie_links() const;
  /// The metrics of `check.passive`, which is also what counters are compared by.
  Json metrics() const;

  /// Calls `visit(name, reading)` for each reading that can fail a GPU.
  template <typename Self, typename Visit>
  static void for_each_decisive_reading(Self& sensors, const Visit& visit) {
    visit("uncorrected ECC errors", sensors.uncorrected_errors);
    visit("failed row remaps", sensors.remap_failed);
    visit("pending row remaps", sensors.remap_pending);
    visit("retired pages", sensors.retired_pages);
    visit("SRAM errors", sensors.sram_threshold_exceeded);
    visit("unrepairable memory", sensors.memory_unrepairable);
    visit("recovery action", sensors.recovery);
    visit("fabric", sensors.fabric);
    visit("NVLinks", sensors.nvlinks);
    visit("NVLink errors", sensors.nvlink_errors);
    visit("throttle reasons", sensors.throttle_reasons);
    visit("compute mode", sensors.compute_mode);
    visit("temperature", sensors.temperature_celsius);
    visit("slowdown temperature", sensors.temperature_limit_celsius);
    visit("other temperatures", sensors.other_temperatures);
    visit("thermal margin", sensors.thermal_margin_celsius);
  }

  /// The same for every reading.
  template <typename Self, typename Visit>
  static void for_each_reading(Self& sensors, const Visit& visit) {
    for_each_decisive_reading(sensors, visit);
    visit("corrected ECC errors", sensors.corrected_errors);
    visit("deferred ECC errors", sensors.deferred_errors);
    visit("remapped rows", sensors.rows_remapped);
    visit("pending repairs", sensors.repair_pending);
    visit("InfoROM", sensors.inforom_corrupt);
    visit("time in thermal slowdown", sensors.thermal_slowdown_seconds);
    visit("time under the power brake", sensors.power_brake_seconds);
    visit("power", sensors.power_watts);
    visit("power limit", sensors.power_limit_watts);
    visit("clock", sensors.clock_hertz);
    visit("memory clock", sensors.memory_clock_hertz);
    visit("load", sensors.utilization_ratio);
    visit("memory in use", sensors.memory_used_bytes);
    visit("free memory", sensors.memory_free_bytes);
    visit("PCIe link", sensors.link);
    visit("best PCIe link", sensors.best_link);
    visit("PCIe path", sensors.pcie_path);
    visit("PCIe replays", sensors.pcie_replays);
    visit("processes", sensors.compute_processes);
    visit("list of processes", sensors.processes);
    visit("display", sensors.drives_display);
  }
};

struct GpuReading {
  Sensors sensors;
  std::vector<int> xids;              ///< The events since the last reading.
  bool has_counters = false;          ///< They are read only now and then.
  std::optional<unsigned> processes;  ///< That compute on it, gpuinfo's own included.
  GPUINFO_JSON(GpuReading, sensors, xids, has_counters, processes)
};

/// What the kernel's files say of the GPU at a PCI address. Of NVIDIA's, only the PCIe path.
struct SysfsGpu {
  Sensors sensors;
  std::optional<std::string> serial, firmware, compute_partition, memory_partition;
  GPUINFO_JSON(SysfsGpu, sensors, serial, firmware, compute_partition, memory_partition)
};

}  // namespace gpuinfo
