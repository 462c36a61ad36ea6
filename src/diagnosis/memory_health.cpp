#include "diagnosis/memory_health.hpp"

#include "diagnosis/health.hpp"

namespace gpuinfo {

std::vector<Finding> memory_findings(const Device& device, const Sensors& sensors) {
  std::vector<Finding> findings;
  const auto add = [&](FindingId id, Severity severity, Action action, const std::string& summary,
                       const std::string& evidence, const std::string& fix) {
    findings.push_back({id, severity, device.index, summary, {evidence}, fix, action});
  };
  const auto beyond_repair = [&](FindingId id, const std::string& summary,
                                 const std::string& evidence) {
    add(id, Severity::error, Action::replace, summary, evidence, "Have the GPU replaced.");
  };
  // amdgpu keeps its counts through a reset, so only a reboot shows whether the errors come back.
  const std::string command = reset_command(device);
  const Action restart = command.empty() ? Action::reboot : Action::reset;
  const std::string when_idle =
      command.empty() ? "Reboot when the GPU is idle" : "Reset the GPU when it is idle";
  const std::string ending = command.empty() ? "." : ":" + command;
  const auto waits = [&](FindingId id, const std::string& summary, const std::string& evidence) {
    add(id, Severity::warning, restart, summary, evidence, when_idle + ending);
  };

  if (sensors.uncorrected_errors.value > 0U)
    add(FindingId::ecc_errors, Severity::error, restart,
        "The GPU has had errors that ECC could not correct",
        count_of(*sensors.uncorrected_errors.value, "uncorrected error") +
            " since the driver loaded",
        when_idle + ", and have it replaced if the errors come back" + ending);
  if (sensors.sram_threshold_exceeded.value == true)
    beyond_repair(FindingId::ecc_errors, "The GPU's caches and registers have had too many errors",
                  "NVML reports that the SRAM error threshold is exceeded");
  if (sensors.memory_unrepairable.value == true)
    beyond_repair(FindingId::ecc_errors, "The GPU's memory has a fault that cannot be repaired",
                  "NVML reports unrepairable memory");

  constexpr uint64_t kMostRemappedRows = 512;  // DCGM's limit.
  if (sensors.remap_failed.value == true) {
    beyond_repair(FindingId::row_remap, "The GPU could not remap a bad row of its memory",
                  "NVML reports a failed row remap");
  } else if (sensors.remap_pending.value == true) {
    waits(FindingId::row_remap, "A bad row of the GPU's memory is waiting to be remapped",
          "NVML reports a pending row remap");
  }
  if (sensors.rows_remapped.value >= kMostRemappedRows)
    add(FindingId::row_remap, Severity::warning, Action::replace,
        "The GPU has used up its spare rows of memory",
        count_of(*sensors.rows_remapped.value, "row") + " remapped for uncorrected errors",
        "Have the GPU replaced.");
  if (sensors.repair_pending.value == true)
    waits(FindingId::reset_required,
          "A faulty memory channel or compute unit is waiting to be replaced by a spare",
          "NVML reports a pending repair");

  const RetiredPages pages = sensors.retired_pages.value.value_or(RetiredPages{});
  const std::string retired = "the driver lists " + count_of(pages.count, "bad page");
  if (pages.limit && pages.count >= *pages.limit) {
    beyond_repair(FindingId::retired_pages, "The GPU has retired as many pages of memory as it can",
                  retired);
  } else if (pages.failed) {
    add(FindingId::retired_pages, Severity::error, restart,
        "A bad page of the GPU's memory could not be retired", retired, when_idle + ending);
  } else if (pages.pending) {
    waits(FindingId::retired_pages, "A bad page of the GPU's memory is waiting to be retired",
          retired);
  }

  if (sensors.inforom_corrupt.value == true)
    add(FindingId::inforom_corrupt, Severity::warning, Action::inspect,
        "The GPU's InfoROM is corrupt, so its record of bad memory may be lost",
        "nvmlDeviceValidateInforom reports a wrong checksum",
        "Ask the vendor to reflash the InfoROM, or to replace the GPU.");
  return findings;
}

}  // namespace gpuinfo
