// Replays nvidia-smi's output of real machines through an NVML with the vendor's types.
#pragma once

#include <cmath>

#include "base/units.hpp"
#include "host/files.hpp"
#include "support/machine.hpp"

namespace gpuinfo::test {

/// One GPU's values by their paths, such as "temperature/gpu_temp" or "Temperature/GPU Current
/// Temp".
using CapturedGpu = std::map<std::string, std::string>;

inline std::vector<CapturedGpu> read_xml_capture(const std::string& text) {
  std::vector<CapturedGpu> gpus;
  Strings path;
  for (const std::string& line : split(text, "\n")) {
    const Strings pieces = split(trim(line), "<>");
    if (!trim(line).starts_with('<')) continue;
    if (pieces[0].starts_with("gpu id=")) {
      gpus.emplace_back();
      path.clear();
    } else if (pieces.size() == 3 && !gpus.empty()) {
      gpus.back()[join(path, "") + pieces[0]] = pieces[1];
    } else if (pieces.size() == 1 && !pieces[0].starts_with('/') && !pieces[0].ends_with('/')) {
      path.push_back(pieces[0] + "/");
    } else if (pieces[0].starts_with('/') && !path.empty()) {
      path.pop_back();
    }
  }
  return gpus;
}

inline CapturedGpu read_text_capture(const std::string& text, const std::string& state) {
  const size_t start = text.find("\nGPU 0000", text.find("# " + state + " :: query (-q)"));
  CapturedGpu gpu;
  Strings path;
  for (const std::string& line : split(text.substr(start, text.find("\n#", start) - start), "\n")) {
    const size_t depth = line.find_first_not_of(' ') / 4, colon = line.find(" : ");
    if (depth == 0 || trim(line).empty()) continue;
    path.resize(depth - 1);
    path.emplace_back(trim(line.substr(0, colon)));
    if (colon != std::string::npos) gpu[join(path, "/")] = trim(line.substr(colon + 3));
  }
  const size_t links = (text.size() - replace_all(text, "\t Link ", "").size()) / 7;
  if (links > 0) gpu["nvlinks"] = std::to_string(links);
  return gpu;
}

struct CapturedValue {
  const char *setting, *in_xml, *in_text, *property;
  double scale = 1;  ///< From nvidia-smi's unit to NVML's; 0 for a text.
};

inline constexpr CapturedValue kCapturedValues[] = {
    {"name", "product_name", "Product Name", "Name", 0},
    {"serial", "serial", "Serial Number", "Serial", 0},
    {"part", "board_part_number", "Board Part Number", "BoardPartNumber", 0},
    {"vbios", "vbios_version", "VBIOS Version", "VbiosVersion", 0},
    {"inforom_version", "inforom_version/img_version", "Inforom Version/Image Version",
     "InforomImageVersion", 0},
    {"recovery", "gpu_recovery_action", "GPU Recovery Action", nullptr},
    {"compute_mode", "compute_mode", "Compute Mode", nullptr},
    {"throttle", "clocks_event_reasons/clocks_event_reason_gpu_idle", "Clocks Event Reasons/Idle",
     nullptr},
    {"memory", "fb_memory_usage/total", "FB Memory Usage/Total", "MemoryInfo.total", kMiB},
    {"memory_used", "fb_memory_usage/used", "FB Memory Usage/Used", "MemoryInfo.used", kMiB},
    {"generation", "pci/pci_gpu_link_info/pcie_gen/current_link_gen",
     "PCI/GPU Link Info/PCIe Generation/Current", "CurrPcieLinkGeneration"},
    {"best_generation", "pci/pci_gpu_link_info/pcie_gen/max_link_gen",
     "PCI/GPU Link Info/PCIe Generation/Max", "MaxPcieLinkGeneration"},
    {"lanes", "pci/pci_gpu_link_info/link_widths/current_link_width",
     "PCI/GPU Link Info/Link Width/Current", "CurrPcieLinkWidth"},
    {"best_lanes", "pci/pci_gpu_link_info/link_widths/max_link_width",
     "PCI/GPU Link Info/Link Width/Max", "MaxPcieLinkWidth"},
    {"replays", "pci/replay_counter", "PCI/Replays Since Reset", "PcieReplayCounter"},
    {"rollovers", "pci/replay_rollover_counter", "PCI/Replay Number Rollovers",
     "NVML_FI_DEV_PCIE_REPLAY_ROLLOVER_COUNTER"},
    {"power_cap_time", "clocks_event_reasons_counters/clocks_event_reasons_counters_sw_power_cap",
     "Clocks Event Reasons Counters/SW Power Capping",
     "NVML_FI_DEV_CLOCKS_EVENT_REASON_SW_POWER_CAP", 1000},
    {"driver_thermal_time",
     "clocks_event_reasons_counters/clocks_event_reasons_counters_sw_therm_slowdown",
     "Clocks Event Reasons Counters/SW Thermal Slowdown",
     "NVML_FI_DEV_CLOCKS_EVENT_REASON_SW_THERM_SLOWDOWN", 1000},
    {"thermal_time",
     "clocks_event_reasons_counters/clocks_event_reasons_counters_hw_therm_slowdown",
     "Clocks Event Reasons Counters/HW Thermal Slowdown",
     "NVML_FI_DEV_CLOCKS_EVENT_REASON_HW_THERM_SLOWDOWN", 1000},
    {"brake_time", "clocks_event_reasons_counters/clocks_event_reasons_counters_hw_power_brake",
     "Clocks Event Reasons Counters/HW Power Braking",
     "NVML_FI_DEV_CLOCKS_EVENT_REASON_HW_POWER_BRAKE_SLOWDOWN", 1000},
    {"corrected", "ecc_errors/volatile/dram_correctable", "ECC Errors/Volatile/DRAM Correctable",
     "TotalEccErrors.corrected.volatile"},
    {"uncorrected", "ecc_errors/volatile/dram_uncorrectable",
     "ECC Errors/Volatile/DRAM Uncorrectable", "TotalEccErrors.uncorrected.volatile"},
    {"corrected_ever", "ecc_errors/aggregate/dram_correctable",
     "ECC Errors/Aggregate/DRAM Correctable", "TotalEccErrors.corrected.aggregate"},
    {"sram_parity", "ecc_errors/aggregate/sram_uncorrectable_parity",
     "ECC Errors/Aggregate/SRAM Uncorrectable Parity", "SramEccErrorStatus.aggregateUncParity"},
    {"sram_threshold", "ecc_errors/aggregate/sram_threshold_exceeded",
     "ECC Errors/Aggregate/SRAM Threshold Exceeded", "SramEccErrorStatus.bThresholdExceeded"},
    {"channel_repair", "ecc_errors/channel_repair_pending", "ECC Errors/Channel Repair Pending",
     "RepairStatus.bChannelRepairPending"},
    {"tpc_repair", "ecc_errors/tpc_repair_pending", "ECC Errors/TPC Repair Pending",
     "RepairStatus.bTpcRepairPending"},
    {"unrepairable", "ecc_errors/unrepairable_memory", "ECC Errors/Unrepairable Memory",
     "UnrepairableMemoryFlag"},
    {"retired_corrected", "retired_pages/multiple_single_bit_retirement/retired_count",
     "Retired Pages/Single Bit ECC", "NVML_FI_DEV_RETIRED_SBE"},
    {"retired_uncorrected", "retired_pages/double_bit_retirement/retired_count",
     "Retired Pages/Double Bit ECC", "NVML_FI_DEV_RETIRED_DBE"},
    {"retired_pending", "retired_pages/pending_retirement", "Retired Pages/Pending Page Blacklist",
     "NVML_FI_DEV_RETIRED_PENDING"},
    {"rows_uncorrected", "remapped_rows/remapped_row_unc", "Remapped Rows/Uncorrectable Error",
     "RemappedRows.uncorrected"},
    {"remap_pending", "remapped_rows/remapped_row_pending", "Remapped Rows/Pending",
     "RemappedRows.pending"},
    {"remap_failed", "remapped_rows/remapped_row_failure",
     "Remapped Rows/Remapping Failure Occurred", "RemappedRows.failed"},
    {"temperature", "temperature/gpu_temp", "Temperature/GPU Current Temp", "Temperature"},
    {"memory_temperature", "temperature/memory_temp", "Temperature/Memory Current Temp",
     "NVML_FI_DEV_MEMORY_TEMP"},
    {"slowdown", "temperature/gpu_temp_slow_threshold", "Temperature/GPU Slowdown Temp",
     "TemperatureThreshold.slowdown"},
    {"margin", "temperature/gpu_temp_tlimit", "Temperature/GPU T.Limit Temp", "MarginTemperature"},
    {"slowdown_margin", "temperature/gpu_temp_slow_tlimit_threshold",
     "Temperature/GPU Slowdown T.Limit Temp", "NVML_FI_DEV_TEMPERATURE_SLOWDOWN_TLIMIT"},
    {"shutdown_margin", "temperature/gpu_temp_max_tlimit_threshold",
     "Temperature/GPU Shutdown T.Limit Temp", "NVML_FI_DEV_TEMPERATURE_SHUTDOWN_TLIMIT"},
    {"power", "gpu_power_readings/instant_power_draw",
     "GPU Power Readings/Instantaneous Power Draw", "PowerUsage", 1000},
    {"power_limit", "gpu_power_readings/current_power_limit",
     "GPU Power Readings/Current Power Limit", "EnforcedPowerLimit", 1000},
    {"default_power_limit", "gpu_power_readings/default_power_limit",
     "GPU Power Readings/Default Power Limit", "PowerManagementDefaultLimit", 1000},
    {"ecc", "ecc_mode/current_ecc", "ECC Mode/Current", "EccMode.current"},
    {"clock", "clocks/sm_clock", "Clocks/SM", "ClockInfo.sm"},
    {"memory_clock", "clocks/mem_clock", "Clocks/Memory", "ClockInfo.memory"},
    {"fabric_state", "fabric/state", "Fabric/State", nullptr},
    {"fabric_status", "fabric/status", "Fabric/Status", nullptr},
    {"fabric_summary", "fabric/health/summary", "Fabric/Health/Summary", nullptr},
    {"nvlinks", "", "nvlinks", "NvLinkState.up"}};

/// In NVML's own form; null for what the GPU lacks.
inline Json captured(const CapturedGpu& gpu, const CapturedValue& which) {
  const auto found = gpu.contains(which.in_xml) ? gpu.find(which.in_xml) : gpu.find(which.in_text);
  if (found == gpu.end() || found->second == "N/A" || found->second == "Insufficient Permissions")
    return nullptr;
  if (which.scale == 0) return found->second;
  const std::map<std::string, int> words = {{"No", 0},         {"None", 0},      {"Default", 0},
                                            {"Not Active", 0}, {"Success", 0},   {"Active", 1},
                                            {"Healthy", 1},    {"Completed", 3}, {"Enabled", 1}};
  return words.contains(found->second) ? words.at(found->second)
                                       : std::llround(std::stod(found->second) * which.scale);
}

inline std::string captured_settings(const std::vector<CapturedGpu>& gpus) {
  std::string settings = "link_state=1\n";
  for (size_t i = 0; i < gpus.size(); ++i) {
    const std::string prefix = std::to_string(i) + ".";
    for (const CapturedValue& which : kCapturedValues) {
      const Json value = captured(gpus[i], which);
      if (!value.is_null())
        settings += prefix + which.setting + "=" +
                    (value.is_string() ? value.get<std::string>() : dump(value)) + "\n";
    }
    // Each part of the mask is two bits, in which 2 is "false".
    int mask = 0, shift = 0;
    for (const std::string part : {"bandwidth", "route_recovery_in_progress", "route_unhealthy",
                                   "access_timeout_recovery"}) {
      const auto found = gpus[i].find("fabric/health/" + part);
      if (found != gpus[i].end() && found->second != "N/A") mask |= 2 << shift;
      shift += 2;
    }
    settings += prefix + "fabric_mask=" + std::to_string(mask) + "\n";
  }
  return settings;
}

/// Installs a capture, with `changes` (words) on top. Empty if a part that it needs is absent.
inline std::vector<CapturedGpu> replay(const Machine& machine, const std::string& name,
                                       const std::string& changes = "") {
  const bool xml = !contains(name, " ");
  const Strings words = split(name, " ");
  const std::string file =
      capture(xml ? "nvidia-smi-xml/qx-" + name + ".xml"
                  : "nvidia-smi-text/linux-x86_64__nvidia-" + words[0] + ".txt",
              machine.path(""));
  if (file.empty() || !path_exists(built("tests/fakes/typed_nvml.so"))) return {};
  const std::string text = read_file(file).value();
  auto gpus = xml ? read_xml_capture(text) : std::vector{read_text_capture(text, words[1])};
  const std::string both =
      "gpus=" + std::to_string(gpus.size()) + (contains(name, "mig") ? "\nmig=2\n" : "\n");
  machine.install("fake_cuda", "libcuda.so.1", both);
  machine.install("typed_nvml", "libnvidia-ml.so.1",
                  both + captured_settings(gpus) + replace_all(changes, " ", "\n"));
  machine.write_kernel_log({"Linux version 6.8.0"});
  return gpus;
}

inline constexpr const char* kNoCaptures =
    "GPUINFO_CAPTURES is not set, or nvml.h is not installed";

}  // namespace gpuinfo::test
