// Never read here: `xgmi_error`, which clears itself, and `pcie_bw`, which sleeps for a second.
#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "host/files.hpp"
#include "telemetry/sysfs/attribute.hpp"
#include "telemetry/sysfs/vendors.hpp"

namespace gpuinfo::sysfs {
namespace {

Reading<uint64_t> read_count(const std::string& path) {
  const Reading<double> number = read_number(path);
  return number.value ? Reading(static_cast<uint64_t>(*number.value))
                      : Reading<uint64_t>(number.absence);
}

/// Reads indep_throttle_status from `gpu_metrics`. Its bits mean the same on every chip.
Reading<uint64_t> read_throttle_bits(const std::string& device) {
  const Reading<std::string> table = read_attribute(device + "/gpu_metrics");
  if (!table.value) return table.absence;
  const std::string& bytes = *table.value;
  if (bytes.size() < 4) return NoValue{};
  const int format = static_cast<unsigned char>(bytes[2]),
            content = static_cast<unsigned char>(bytes[3]);
  const size_t offset = format == 1 && content == 3                   ? 112
                        : format == 2 && content >= 2 && content <= 4 ? 120
                                                                      : 0;
  uint64_t bits = UINT64_MAX;  // The firmware also uses this for "not available".
  if (offset != 0 && bytes.size() >= offset + sizeof bits)
    std::memcpy(&bits, &bytes[offset], sizeof bits);
  if (bits != UINT64_MAX) return bits;
  return NoValue{Absence::unsupported,
                 fmt::format("gpuinfo cannot read throttling from gpu_metrics version {}.{}",
                             format, content)};
}

Reading<uint64_t> read_amd_throttling(const std::string& device, const Sensors& sensors) {
  Reading<uint64_t> bits = read_throttle_bits(device);
  if (!bits.value) return bits;
  constexpr uint64_t kPowerOrCurrent = 0xff00ff, kHeat = uint64_t{0xfff} << 32,
                     kHotspot = uint64_t{1} << 36, kRegulatorOrProchot = uint64_t{0xf} << 44;
  // RDNA 3 cards set the hotspot's bit even when they are cold.
  const bool near_limit = std::ranges::any_of(sensors.temperatures(), [](const Temperature& one) {
    return one.limit_celsius && one.celsius >= *one.limit_celsius - 3;
  });
  const auto as = [&bits](uint64_t mask, uint64_t reason) {
    return (*bits.value & mask) != 0 ? reason : 0;
  };
  return as(kPowerOrCurrent, throttle::kPowerCap) |
         as(near_limit ? kHeat : kHeat & ~kHotspot, throttle::kThermal) |
         as(kRegulatorOrProchot, throttle::kHardwareThermal);
}

void read_ras_counts(const std::string& device, Sensors& sensors) {
  std::optional<uint64_t> corrected, uncorrected, deferred;
  NoValue problem;
  for (const std::string& file : list_folder(system_path(device + "/ras"))) {
    if (!file.ends_with("_err_count")) continue;
    const Reading<std::string> text = read_attribute(device + "/ras/" + file);
    auto counts = parse_counters(text.value.value_or(""));
    if (counts.contains("ue")) {
      uncorrected = uncorrected.value_or(0) + counts["ue"];
      corrected = corrected.value_or(0) + counts["ce"];
      if (counts.contains("de")) deferred = deferred.value_or(0) + counts["de"];
    } else if (text.value) {
      problem = {Absence::failed,
                 "ras/" + file + " contains: " + driver_text(text.value->substr(0, 80))};
    } else if (text.absence.why > problem.why) {
      problem = text.absence;
    } else if (file.starts_with("umc") && problem.why == Absence::unsupported) {
      // The driver returns the same error for a failed query as for a block that cannot be queried.
      problem = {Absence::not_permitted, "the driver refuses to read ras/" + file};
    }
  }
  // Errors in one block count, even if other blocks could not be read.
  const bool known = uncorrected > 0U || (uncorrected && problem.why == Absence::unsupported);
  sensors.uncorrected_errors = known ? Reading(*uncorrected) : Reading<uint64_t>(problem);
  sensors.corrected_errors = known ? Reading(*corrected) : Reading<uint64_t>(problem);
  if (deferred) sensors.deferred_errors = *deferred;
}

/// "0x00012345 : 0x00001000 : R" is a page that is reserved. P is pending, and F failed.
Reading<RetiredPages> read_bad_pages(const std::string& device) {
  const Reading<std::string> list = read_attribute(device + "/ras/gpu_vram_bad_pages");
  if (!list.value) return list.absence;
  RetiredPages pages;
  for (const std::string& line : split(*list.value, "\n")) {
    ++pages.count;
    pages.pending |= line.ends_with(": P");
    pages.failed |= line.ends_with(": F");
  }
  return pages;
}

std::optional<std::string> read_label(const std::string& path) {
  const std::string text = driver_text(read_system_text(path).value_or(""));
  return text.empty() ? std::nullopt : std::optional(text);
}

}  // namespace

void read_amdgpu(const std::string& device, Depth depth, SysfsGpu& gpu) {
  Sensors& sensors = gpu.sensors;
  sensors.memory_used_bytes = read_count(device + "/mem_info_vram_used");
  const auto used = sensors.memory_used_bytes.value;
  sensors.memory_free_bytes =
      used ? read_count(device + "/mem_info_vram_total") : sensors.memory_used_bytes;
  if (auto& free = sensors.memory_free_bytes.value) *free -= std::min(*free, *used);
  sensors.utilization_ratio = read_number(device + "/gpu_busy_percent", 0.01);
  sensors.throttle_reasons = read_amd_throttling(device, sensors);
  if (depth < Depth::counters) return;
  read_ras_counts(device, sensors);
  sensors.retired_pages = read_bad_pages(device);
  sensors.pcie_replays = read_count(device + "/pcie_replay_count");
  if (depth < Depth::everything) return;
  // Newer kernels give every PCIe device a file of this name, but that is not the card's serial
  // number.
  if (read_system_number(device + "/vendor") == 0x1002)
    gpu.serial = read_label(device + "/serial_number");
  sensors.settings.performance_level = read_label(device + "/power_dpm_force_performance_level");
  gpu.firmware = read_label(device + "/vbios_version");
  gpu.compute_partition = read_label(device + "/current_compute_partition");
  gpu.memory_partition = read_label(device + "/current_memory_partition");
}

}  // namespace gpuinfo::sysfs
