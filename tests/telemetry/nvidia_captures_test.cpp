// Replays nvidia-smi's output of real machines through an NVML with the vendor's types.
#include <cmath>

#include "base/units.hpp"
#include "host/files.hpp"
#include "support/machine.hpp"

namespace gpuinfo::test {
namespace {

/// One GPU's values by their paths, such as "temperature/gpu_temp" or "Temperature/GPU Current
/// Temp".
using CapturedGpu = std::map<std::string, std::string>;

std::vector<CapturedGpu> read_xml_capture(const std::string& text) {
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

CapturedGpu read_text_capture(const std::string& text, const std::string& state) {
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

constexpr CapturedValue kCapturedValues[] = {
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
Json captured(const CapturedGpu& gpu, const CapturedValue& which) {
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

std::string captured_settings(const std::vector<CapturedGpu>& gpus) {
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
std::vector<CapturedGpu> replay(const Machine& machine, const std::string& name,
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

constexpr const char* kNoCaptures = "GPUINFO_CAPTURES is not set, or nvml.h is not installed";
/// nvidia-smi -q has no NVLinks, so these are the 18 of each board's data sheet.
const std::string
    kHopperLinks = "nvlinks=18 switch_links=18 link_replays=3 link_recoveries=0 link_crc=9 ",
    kBlackwellLinks =
        "nvlinks=18 switch_links=18 link_recovered=1 link_not_recovered=0 link_ber=0xfff ";

struct PlantedFault {
  std::string capture, changes, id;
  Severity severity;
  Action action;
  int device = 0;
};

void check_planted(const Report& report, const PlantedFault& fault) {
  const Strings ids = finding_ids(report);
  REQUIRE(ids == Strings(fault.changes == "nvlinks=0" ? report.devices.size() : 1, fault.id));
  const Finding& named = *report.leading_finding();
  CHECK(named.device == fault.device);
  CHECK(named.severity == fault.severity);
  CHECK(name_of(report.action()) == name_of(fault.action));
}

}  // namespace

TEST_CASE("settings below the defaults are information, and errors where stock is expected") {
  const auto [changes, id, evidence] = GENERATE(table<std::string, std::string, std::string>(
      {{"0.power_limit=350000", "settings-reduced", "is 350 W, and the default 700 W"},
       {"application_clock=1200 default_clock=1980", "settings-reduced", "clock is 1200 MHz"},
       {"application_memory_clock=1593 default_memory_clock=2619", "settings-reduced",
        "memory clock is 1593 MHz"},
       {"0.ecc=0 default_ecc=1", "ecc-disabled", "neither corrected nor counted"},
       {"0.ecc=0 default_ecc=0 application_clock=1410 default_clock=1095", "", ""},
       {"application_clock=!26 default_clock=!26", "", ""}}));
  const Machine machine;
  SKIP_UNLESS(!replay(machine, "h100-80gb-hbm3__590.48.01 idle", changes).empty(), kNoCaptures);
  INFO(changes);
  Strings remarks = finding_ids(machine.report("check --level passive --strict"), Severity::info);
  std::erase(remarks, "opencl-no-drivers");
  CHECK(join(remarks, " ") == id);
  const Report expected =
      machine.report("check --level passive --expect-stock", id.empty() ? 0 : 1);
  if (id.empty()) return;
  CHECK(contains(finding(expected, id).evidence.at(0), evidence));
  CHECK(expected.action() == Action::fix_software);
}

TEST_CASE("a setting that the driver refuses to give is not stock") {
  const Machine machine;
  SKIP_UNLESS(!replay(machine, "h100-80gb-hbm3__590.48.01 idle",
                      GENERATE("0.default_power_limit=!4", "0.ecc=!999"))
                   .empty(),
              kNoCaptures);
  const Report report = machine.report("check --level passive --expect-stock", 1);
  CHECK(contains(finding(report, "expectation-failed").evidence.at(0), "returned NVML_ERROR_"));
}

TEST_CASE("every captured NVIDIA machine is read as nvidia-smi read it, and raises no alarm") {
  const std::string name = GENERATE(
      "t4", "l40s", "h100", "b200", "gb200", "h100-80gb-hbm3__590.48.01 idle",
      "h100-80gb-hbm3__590.48.01 load", "h100-mig__590.48.01 idle", "h100-mig__590.48.01 load",
      "geforce-rtx-4080-super__595.71.05 idle", "geforce-rtx-4080-super__595.71.05 load");
  const Machine machine;
  const std::vector<CapturedGpu> gpus = replay(machine, name);
  SKIP_UNLESS(!gpus.empty(), kNoCaptures);
  const Report shown = machine.report("show --api nvml"),
               checked = machine.report("check --level passive --strict --expect-stock");
  for (const char* listing : {"list", "top"}) CHECK(machine.report(listing).findings.empty());
  for (size_t i = 0; i < gpus.size(); ++i) {
    std::map<std::string, Json> read;
    for (const Property& property : shown.devices.at(i).find_api(Api::nvml)->properties)
      read[replace_all(property.name, "nvmlDeviceGet", "")] =
          property.value.is_boolean() ? Json(property.value ? 1 : 0) : property.value;
    int compared = 0;
    for (const CapturedValue& which : kCapturedValues) {
      INFO(name << ", GPU " << i << ", " << which.setting);
      if (which.property) CHECK(read.at(which.property) == captured(gpus[i], which));
      compared += captured(gpus[i], which).is_null() ? 0 : 1;
    }
    CHECK(compared >= 24);
    CHECK(read.at("NVML_FI_DEV_GET_GPU_RECOVERY_ACTION") == "NVML_GPU_RECOVERY_ACTION_NONE");
    CHECK(Json(shown.devices.at(i).serial) == read.at("Serial"));
    const Json metrics = result(checked, "check.passive", checked.devices.at(i).index).metrics;
    CHECK(metrics.at("temperature_celsius") == read.at("Temperature"));
    CHECK(metrics.value("memory_temperature_celsius", Json()) ==
          read.at("NVML_FI_DEV_MEMORY_TEMP"));
    CHECK(metrics.at("pcie_replays") == read.at("PcieReplayCounter"));
    CHECK(metrics.at("thermal_margin_celsius") > 10);
  }
  for (const Check& check : checked.checks) {
    INFO(name << ", " << check.name << ": " << check.detail);
    if (check.device && check.name != "reachable") CHECK(check.state != CheckState::unknown);
  }
}

TEST_CASE("each fault that is planted in a captured machine is named with its GPU and action") {
  using enum Severity;
  using enum Action;
  const std::string& hopper = kHopperLinks;
  const PlantedFault fault = GENERATE_REF(values<PlantedFault>(
      {{"h100", "5.recovery=1", "reset-required", error, reset, 5},
       {"h100", "5.recovery=2", "reset-required", error, reboot, 5},
       {"h100", "5.recovery=3", "reset-required", warning, restart_application, 5},
       {"b200", "7.recovery=4", "reset-required", error, reset, 7},
       {"gb200", "2.recovery=5", "reset-required", error, fix_software, 2},
       {"h100", "1.recovery=!999", "health-unreadable", error, reset, 1},
       {"t4", "0.retired_pending=1", "retired-pages", warning, reset},
       {"t4", "0.retired_corrected=50 0.retired_uncorrected=13", "retired-pages", error, replace},
       {"h100", "3.sram_threshold=1", "ecc-errors", error, replace, 3},
       {"gb200", "3.unrepairable=1", "ecc-errors", error, replace, 3},
       {"b200", "4.channel_repair=1", "reset-required", warning, reset, 4},
       {"b200", "4.tpc_repair=1", "reset-required", warning, reset, 4},
       {"l40s", "0.rows_uncorrected=512", "row-remap", warning, replace},
       {"l40s", "inforom=!14", "inforom-corrupt", warning, inspect},
       {"h100", "6.fabric_state=1", "fabric-unhealthy", error, fix_software, 6},
       {"h100", "6.fabric_state=2", "fabric-unhealthy", warning, fix_software, 6},
       {"h100", "6.fabric_status=10", "fabric-unhealthy", error, reset, 6},
       {"gb200", "1.fabric_mask=0xa9", "fabric-unhealthy", warning, inspect, 1},
       {"gb200", "1.fabric_mask=0x9a fabric_version=2", "fabric-unhealthy", error, reset, 1},
       {"gb200", "1.fabric_mask=0x4aa", "fabric-unhealthy", error, fix_software, 1},
       {"b200", "0.fabric_summary=2", "fabric-unhealthy", error, reset},
       {"h100", hopper + "2.link_state.17=0 3.link_state=2", "nvlink-down", error, reset, 2},
       {"h100", hopper + "2.nvlinks=0", "nvlink-down", error, reset, 2},
       {"h100", "nvlinks=12 link_state= old_link_state=1 4.old_link_state.3=0", "nvlink-down",
        error, reset, 4},
       {"b200", kBlackwellLinks + "6.link_ber.9=0x30b", "nvlink-errors", error, inspect, 6},
       {"t4", "0.temperature=105", "over-temperature", error, inspect},
       {"t4", "0.temperature=93", "over-temperature", warning, inspect},
       {"b200", "2.margin=-5", "over-temperature", error, inspect, 2},
       {"h100", "memory_limit=95 2.memory_temperature=99", "over-temperature", error, inspect, 2},
       {"h100", "7.lanes=8", "pcie-degraded", warning, inspect, 7},
       {"h100", "generation=5 7.lanes=4 7.generation=3", "pcie-degraded", warning, inspect, 7},
       {"h100", "1.temperature=!16", "gpu-lost", error, reset, 1},
       {"l40s", hopper + "link_state=0", "nvlink-down", warning, inspect},
       {"h100-mig__590.48.01 idle", "0.recovery=1", "reset-required", error, reset}}));
  INFO(fault.capture << ": " << fault.changes);
  const Machine machine;
  SKIP_UNLESS(!replay(machine, fault.capture, fault.changes).empty(), kNoCaptures);
  check_planted(machine.report("check --level passive --strict", 1), fault);
}

TEST_CASE("a counter of a captured machine is a fault only once it has risen") {
  using enum Severity;
  using enum Action;
  const PlantedFault fault = GENERATE(values<PlantedFault>(
      {{"h100", "4.replays=900", "pcie-errors", warning, inspect, 4},
       {"h100", "4.thermal_time=5000000000", "throttling", warning, inspect, 4},
       {"h100", "4.brake_time=1000000", "throttling", warning, inspect, 4},
       {"h100", "1.link_replays.4=4", "nvlink-errors", warning, inspect, 1},
       {"h100", "1.link_recoveries.4=1", "nvlink-errors", warning, inspect, 1},
       {"h100", "1.link_crc.17=90000", "nvlink-errors", warning, inspect, 1},
       {"b200", "3.link_recovered.2=2", "nvlink-errors", warning, inspect, 3},
       {"b200", "3.link_not_recovered.2=1", "nvlink-errors", error, reset, 3},
       {"l40s", "total_link_replays=8", "nvlink-errors", warning, inspect},
       {"h100", "nvlinks=0", "nvlink-down", error, reset},
       {"l40s", "link_state.1=0", "nvlink-down", error, reset}}));
  INFO(fault.capture << ": " << fault.changes);
  const Machine machine;
  const std::string links = fault.capture == "h100"   ? kHopperLinks
                            : fault.capture == "b200" ? kBlackwellLinks
                                                      : "nvlinks=4 total_link_replays=7 ";
  SKIP_UNLESS(!replay(machine, fault.capture, links).empty(), kNoCaptures);
  machine.report("check --level passive --strict -o base.json");
  machine.report("check --level passive --strict --baseline base.json");
  replay(machine, fault.capture, links + fault.changes);
  machine.report("check --level passive --strict");
  check_planted(machine.report("check --level passive --strict --baseline base.json", 1), fault);
}

TEST_CASE("links that are down or narrow by design raise no alarm") {
  const std::string changes = GENERATE(
      // Part of a V100 mesh in a virtual machine, and a card that narrows its link when idle.
      "nvlinks=6 link_state= old_link_state=1 old_link_state.0=0 0.old_link_state.1=0 "
      "1.old_link_state.1=0",
      "generation=5 7.lanes=8 7.generation=1");
  const Machine machine;
  SKIP_UNLESS(!replay(machine, "h100", changes).empty(), kNoCaptures);
  machine.report("check --level passive --strict");
}

TEST_CASE(
    "a link that has lost lanes since the baseline warns, and a GPU that is left out is not gone") {
  Machine machine;
  machine.add_nvidia("gpus=2");
  machine.report("check --level passive -o base.json");
  machine.report("check --level passive --strict --baseline base.json -d 1");
  machine.add_nvidia("gpus=2 lanes=4 best_lanes=4");
  CHECK(finding_ids(machine.report("check --level passive --baseline base.json -d 1")) ==
        Strings{"pcie-degraded"});
  machine.add_nvidia("gpus=1");
  machine.report("check --level passive --baseline base.json", 1);
}

TEST_CASE("a margin that the memory has used up is not blamed on the core") {
  const Machine machine;
  SKIP_UNLESS(!replay(machine, "b200",
                      "0.temperature=55 0.memory_temperature=97 0.margin=-7 0.slowdown_margin=-2")
                   .empty(),
              kNoCaptures);
  CHECK(
      finding(machine.report("check --level passive", 1), "over-temperature").evidence ==
      Strings{"it is 5 °C past the point where the hardware slows down: GPU 55 °C, memory 97 °C"});
}

TEST_CASE("a crash or a hang on one GPU is blamed on that one alone") {
  const Machine machine;
  machine.add_nvidia("gpus=4", "", "at=sensors do=crash only=2");
  for (int run = 0; run < 3; ++run) {
    const Report report = machine.report("check --level passive", 1);
    for (const Check& check : report.checks) {
      if (check.name == "ecc") CHECK((check.state == CheckState::pass) == (check.device != 2));
    }
  }
  machine.add_nvidia("gpus=4", "", "at=sensors do=hang only=2");
  CHECK(machine.report("check --level passive --deadline 3s", 3)
            .notes.at(0)
            .text.ends_with("answered: nvml:2."));
}

TEST_CASE("a counter or a sensor that rises under load is named") {
  const auto [change, id] = GENERATE(
      table<std::string, std::string>({{"replays=150>160", ""},
                                       {"replays=150>900", "pcie-errors"},
                                       {"link_recoveries=0>1", "nvlink-errors"},
                                       {"link_state.3=1>0", "nvlink-down"},
                                       {"recovery=0>1", "reset-required"},
                                       {"margin=50>-2", "over-temperature"},
                                       {"margin=50>5,-6", "over-temperature"},
                                       // As an H100 holds its hottest spot under tensor loads.
                                       {"margin=50>0,-3,-2,-1", ""},
                                       {"memory_temperature=50>94", "over-temperature"}}));
  INFO(change);
  Machine machine;
  SKIP_UNLESS(path_exists(built("tests/fakes/typed_nvml.so")), "nvml.h is not installed");
  machine.add_wrapped_pocl("bus=0x10");
  machine.install("typed_nvml", "libnvidia-ml.so.1",
                  kHopperLinks +
                      "link_state=1 temperature=40 margin=50 slowdown_margin=-2 memory_limit=95 " +
                      change);
  CHECK(join(finding_ids(
                 machine.report("stress --phase int --duration 0.2 --max-temperature 80 --strict",
                                id.empty() ? 0 : 1)),
             " ") == id);
}

TEST_CASE("the new readings of a real GPU are those of nvidia-smi", "[gpu]") {
  Machine machine;
  SKIP_UNLESS(machine.use_real_gpu() && installed("nvidia-smi"), "no NVIDIA GPU");
  const CapturedGpu gpu = read_xml_capture(machine.shell("nvidia-smi -q -x").out).at(0);
  const Properties read =
      machine.report("show -d nvml:0").devices.at(0).find_api(Api::nvml)->properties;
  // These move between two readings, or are sums of what nvidia-smi gives in parts.
  const Strings moving = {"memory",         "memory_used",  "generation",     "power",
                          "clock",          "memory_clock", "power_cap_time", "slowdown",
                          "corrected_ever", "nvlinks"};
  for (const CapturedValue& which : kCapturedValues) {
    if (!which.property || std::ranges::count(moving, which.setting) > 0) continue;
    const auto found = std::ranges::find_if(read, [&which](const Property& one) {
      return replace_all(one.name, "nvmlDeviceGet", "") == which.property;
    });
    const Json ours = found->value.is_boolean() ? Json(found->value ? 1 : 0) : found->value,
               theirs = captured(gpu, which);
    INFO(which.setting << ": " << dump(ours) << " against " << dump(theirs));
    const bool of_heat =
        contains(which.setting, "temperature") || which.setting == std::string("margin");
    CHECK(
        (ours == theirs || (of_heat && std::abs(ours.get<double>() - theirs.get<double>()) <= 3)));
  }
}

}  // namespace gpuinfo::test
