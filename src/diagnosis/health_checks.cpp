#include "diagnosis/health_checks.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "diagnosis/health.hpp"
#include "diagnosis/links.hpp"

namespace gpuinfo {
namespace {

struct HealthTopic {
  CheckName check;
  const char* noun;
  const char* if_healthy = nullptr;  ///< Set only for the topics that a summary names.
};
constexpr HealthTopic kHealthTopics[] = {
    {CheckName::ecc, "ECC errors", "no ECC errors"},
    {CheckName::row_remap, "row remaps", "no pending row remaps"},
    {CheckName::retired_pages, "retired pages"},
    {CheckName::recovery, "the recovery action"},
    {CheckName::inforom, "the InfoROM"},
    {CheckName::throttling, "throttling", "no throttling"},
    {CheckName::temperature, "the temperature"},
    {CheckName::pcie, "the PCIe link"},
    {CheckName::nvlink, "NVLinks", "no NVLink missing"},
    {CheckName::fabric, "the fabric"}};

Check with_state(CheckName name, const PhysicalDevice& known, CheckState state,
                 const std::string& detail) {
  return {name_of(name), known.index(), state, detail};
}

/// `lacks_it` says whether a GPU that gives no such reading is known to have no such part.
template <typename T>
Check counter_check(CheckName name, const PhysicalDevice& known, const Reading<T>& reading,
                    const std::string& if_healthy, bool lacks_it) {
  if (reading.value) return with_state(name, known, CheckState::pass, if_healthy);
  const bool absent = lacks_it && reading.absence.why == Absence::unsupported;
  return with_state(
      name, known, absent ? CheckState::not_applicable : CheckState::unknown,
      reading.absence.detail.empty() ? "its driver does not report this" : reading.absence.detail);
}

Check sensor_check(const PhysicalDevice& known) {
  const Reading<double>& temperature = known.sensors.temperature_celsius;
  if (temperature.value)
    return with_state(
        CheckName::health, known, CheckState::pass,
        fmt::format("its sensors respond, and it is at {:.0f} °C", *temperature.value));
  return with_state(CheckName::health, known, CheckState::unknown,
                    temperature.absence.detail.empty()
                        ? "it has no temperature sensor that gpuinfo can read"
                        : temperature.absence.detail);
}

Check temperature_check(const PhysicalDevice& known) {
  const Sensors& sensors = known.sensors;
  return counter_check(CheckName::temperature, known, sensors.temperature_celsius,
                       sensors.thermal_margin_celsius.value ? describe_margin(sensors)
                                                            : describe_temperatures(sensors),
                       false);
}

Check pcie_check(const PhysicalDevice& known) {
  const Sensors& sensors = known.sensors;
  const auto link = narrowest(sensors.pcie_links(), &PathLink::best);
  if (!link && known.bus && known.bus->is_part_of_cpu())
    return with_state(CheckName::pcie, known, CheckState::not_applicable, "it is part of the CPU");
  if (!known.copies_over_pcie())
    return with_state(CheckName::pcie, known, CheckState::not_applicable,
                      "it is connected to the CPU by NVLink-C2C");
  if (!link)
    return with_state(CheckName::pcie, known, CheckState::unknown,
                      "the state of its link cannot be read");
  const bool counts =
      sensors.pcie_replays.value || (sensors.pcie_path.value && sensors.pcie_path.value->errors);
  return with_state(
      CheckName::pcie, known, CheckState::pass,
      "its path allows " + link->best.describe() +
          (counts ? "; a stress test or --baseline shows whether its error counters rise"
                  : "; it has no error counters"));
}

Check nvlink_check(const Snapshot& snapshot, const PhysicalDevice& known, bool has_nvml) {
  const auto& links = known.sensors.nvlinks.value;
  if (!links) return counter_check(CheckName::nvlink, known, known.sensors.nvlinks, "", has_nvml);
  if (links->up == 0)
    return with_state(CheckName::nvlink, known, CheckState::not_applicable,
                      links->down.empty()
                          ? "it has no NVLinks"
                          : "no link is up, which is normal without an NVLink bridge");
  const std::string count =
      fmt::format("{} of {} links are up", links->up, links->up + links->down.size());
  if (links->down.empty()) return with_state(CheckName::nvlink, known, CheckState::pass, count);
  // Both ends of a broken link between two GPUs are down, so it takes a third GPU to tell.
  const auto alike = std::ranges::count_if(
      identical_gpus_of(snapshot, known), [&links](const PhysicalDevice* other) {
        return other->sensors.nvlinks.value && other->sensors.nvlinks.value->up == links->up;
      });
  if (alike >= (links->to_switch ? 1 : 2))
    return with_state(CheckName::nvlink, known, CheckState::pass, count + ", as on identical GPUs");
  return with_state(CheckName::nvlink, known, CheckState::unknown,
                    count + ", which may be by design; --baseline would show a change");
}

std::vector<Check> nvidia_checks(const Snapshot& snapshot, const PhysicalDevice& known) {
  const Sensors& sensors = known.sensors;
  const bool has_nvml = known.find(Api::nvml) != nullptr;
  Check fabric = counter_check(CheckName::fabric, known, sensors.fabric,
                               "it has joined a healthy fabric", has_nvml);
  if (sensors.fabric.value && sensors.fabric.value->state != Fabric::State::completed)
    fabric =
        with_state(CheckName::fabric, known, CheckState::unknown, "it has not joined its fabric");
  return {counter_check(CheckName::row_remap, known,
                        sensors.remap_failed.value ? sensors.remap_pending : sensors.remap_failed,
                        "no pending or failed row remaps", has_nvml),
          counter_check(CheckName::recovery, known, sensors.recovery,
                        "the driver asks for no reset or reboot", has_nvml),
          counter_check(CheckName::inforom, known, sensors.inforom_corrupt,
                        "its checksums are correct", has_nvml),
          nvlink_check(snapshot, known, has_nvml), fabric};
}

}  // namespace

std::vector<Check> health_checks(const Snapshot& snapshot, const PhysicalDevice& known) {
  const Sensors& sensors = known.sensors;
  const bool has_nvml = known.find(Api::nvml) != nullptr;
  // A desktop card has no ECC. A data centre GPU has it, even where its driver shows no counters.
  const bool absence_is_normal = has_nvml || (!known.has_nvidia_driver() && known.bus &&
                                              (known.bus->vga || known.bus->is_part_of_cpu()));
  const bool sram_withheld = !sensors.sram_threshold_exceeded.value &&
                             sensors.sram_threshold_exceeded.absence.why == Absence::not_permitted;
  std::vector<Check> checks = {
      counter_check(
          CheckName::ecc, known, sensors.uncorrected_errors,
          (sensors.has_had_ecc_errors() ? "no uncorrected ECC errors" : "no ECC errors") +
              std::string(sram_withheld
                              ? "; only root may read whether the SRAM error threshold is exceeded"
                              : ""),
          absence_is_normal),
      counter_check(CheckName::retired_pages, known, sensors.retired_pages,
                    count_of(sensors.retired_pages.value.value_or(RetiredPages{}).count, "page") +
                        " retired, and none pending",
                    absence_is_normal),
      counter_check(CheckName::throttling, known, sensors.throttle_reasons, "no throttling",
                    has_nvml),
      temperature_check(known), pcie_check(known)};
  if (known.has_nvidia_driver())
    std::ranges::copy(nvidia_checks(snapshot, known), std::back_inserter(checks));
  checks.push_back(sensor_check(known));
  return checks;
}

std::vector<CheckName> health_check_names() {
  std::vector<CheckName> names = {CheckName::health};
  for (const HealthTopic& topic : kHealthTopics) names.push_back(topic.check);
  return names;
}

std::string describe_health(const Snapshot& snapshot, const std::vector<Check>& checks,
                            std::optional<int> gpu) {
  const bool corrected = std::ranges::any_of(snapshot.devices, [gpu](const PhysicalDevice& known) {
    return (!gpu || known.index() == gpu) && known.sensors.has_had_ecc_errors();
  });
  Strings healthy, unknown;
  for (const auto& [name, noun, if_healthy] : kHealthTopics) {
    bool passed = false, unread = false, faulty = false;
    for (const Check& check : checks) {
      if (check.name != name_of(name) || (gpu && check.device != gpu)) continue;
      passed |= check.state == CheckState::pass;
      unread |= check.state == CheckState::unknown;
      faulty |= check.state == CheckState::warn || check.state == CheckState::fail;
    }
    if (unread) unknown.push_back(std::string(noun) + (passed ? " of some GPUs" : ""));
    if (if_healthy && passed && !unread && !faulty)
      healthy.emplace_back(name == CheckName::ecc && corrected ? "no uncorrected ECC errors"
                                                               : if_healthy);
  }
  return join(healthy, ", ") + (healthy.empty() || unknown.empty() ? "" : "; ") +
         (unknown.empty() ? "" : "could not read " + join(unknown, ", "));
}

}  // namespace gpuinfo
