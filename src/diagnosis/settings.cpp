#include "diagnosis/settings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "diagnosis/fixes.hpp"

namespace gpuinfo {
namespace {

std::string write_amd_file(const PhysicalDevice& gpu, const std::string& value, const char* file) {
  if (gpu.vendor != Vendor::amd || gpu.sysfs_address().empty()) return "";
  return fmt::format("\necho {} | sudo tee /sys/bus/pci/devices/{}/{}", value,
                     shell_quote(gpu.sysfs_address()), file);
}

/// Workstation cards come with ECC off, and their drivers say so.
bool is_ecc_disabled(const GpuSettings& settings) {
  return settings.ecc == false && settings.default_ecc != false;
}

Strings settings_read(const Sensors& sensors) {
  const GpuSettings& settings = sensors.settings;
  Strings names;
  if (settings.default_power_limit_watts && sensors.power_limit_watts.value)
    names.emplace_back("power limit");
  if (settings.clock || settings.performance_level) names.emplace_back("clock settings");
  if (settings.ecc) names.emplace_back("ECC mode");
  return names;
}

/// Why the settings are not known to be the defaults. A setting that a GPU lacks cannot have been
/// changed.
Strings settings_unread(const Sensors& sensors) {
  if (settings_read(sensors).empty()) return {"its settings cannot be read"};
  Strings reasons = sensors.settings.unread;
  if (const auto& limit = sensors.power_limit_watts;
      !limit.value && limit.absence.why != Absence::unsupported)
    reasons.push_back(limit.absence.detail);
  if (sensors.settings.performance_level == "manual")
    reasons.emplace_back("its performance level is manual, so any of its clocks may be limited");
  return reasons;
}

std::optional<Finding> reduced_settings(const PhysicalDevice& gpu) {
  const auto power = describe_lowered_power(gpu.sensors),
             clocks = describe_lowered_clocks(gpu.sensors);
  if (!power && !clocks) return std::nullopt;
  Finding finding{FindingId::settings_reduced,
                  Severity::info,
                  gpu.index(),
                  "The GPU is set to run below its defaults",
                  {},
                  "Unless this is intended, restore the defaults."};
  if (power) finding.evidence.push_back(*power);
  if (clocks) finding.evidence.push_back(*clocks);
  *finding.fix +=
      (power ? restore_power_command(gpu) : "") + (clocks ? restore_clocks_command(gpu) : "");
  return finding;
}

std::optional<Finding> disabled_ecc(const PhysicalDevice& gpu) {
  if (!is_ecc_disabled(gpu.sensors.settings)) return std::nullopt;
  return Finding{FindingId::ecc_disabled,
                 Severity::info,
                 gpu.index(),
                 "ECC is disabled",
                 {"errors in its memory are neither corrected nor counted"},
                 "Unless this is intended, enable ECC, and then reset the GPU or reboot." +
                     nvidia_smi(gpu.device, "-e 1")};
}

}  // namespace

std::optional<double> lowered_power_ratio(const Sensors& sensors) {
  const double limit = sensors.power_limit_watts.value.value_or(0),
               usual = sensors.settings.default_power_limit_watts.value_or(0);
  // Drivers round the two values differently, by a watt or so.
  return limit > 0 && limit < 0.99 * usual ? std::optional(limit / usual) : std::nullopt;
}

std::optional<std::string> describe_lowered_power(const Sensors& sensors) {
  if (!lowered_power_ratio(sensors)) return std::nullopt;
  return fmt::format("its power limit is {:.0f} W, and the default is {:.0f} W",
                     *sensors.power_limit_watts.value, *sensors.settings.default_power_limit_watts);
}

std::optional<std::string> describe_lowered_clocks(const Sensors& sensors) {
  const GpuSettings& settings = sensors.settings;
  Strings clauses;
  for (const auto& [name, clock] :
       {std::pair{"clock", settings.clock}, {"memory clock", settings.memory_clock}}) {
    if (clock && clock->hertz > 0 && clock->hertz < clock->default_hertz)
      clauses.push_back(
          fmt::format("its application {} is {:.0f} MHz, and the default is {:.0f} MHz", name,
                      clock->hertz / 1e6, clock->default_hertz / 1e6));
  }
  // "manual" only lets a tuning tool choose, and those mostly raise clocks.
  constexpr std::array kLowLevels = {"low", "perf_determinism", "profile_standard",
                                     "profile_min_sclk", "profile_min_mclk"};
  if (const auto& level = settings.performance_level;
      level && std::ranges::count(kLowLevels, *level) > 0)
    clauses.push_back("its performance level is " + *level + ", and the default is auto");
  return clauses.empty() ? std::nullopt : std::optional(join(clauses, "; "));
}

std::string restore_power_command(const PhysicalDevice& gpu) {
  const double watts = gpu.sensors.settings.default_power_limit_watts.value_or(0);
  return nvidia_smi(gpu.device, fmt::format("-pl {:g}", watts)) +
         write_amd_file(gpu, fmt::format("{:.0f}", watts * 1e6), "hwmon/hwmon*/power1_cap");
}

std::string restore_clocks_command(const PhysicalDevice& gpu) {
  if (!describe_lowered_clocks(gpu.sensors)) return nvidia_smi(gpu.device, "--reset-gpu-clocks");
  return nvidia_smi(gpu.device, "--reset-applications-clocks") +
         write_amd_file(gpu, "auto", "power_dpm_force_performance_level");
}

std::vector<Finding> settings_findings(const Scope& scope, bool expect_stock) {
  std::vector<Finding> findings;
  bool any_gpu = false;
  for (const PhysicalDevice* gpu : scope.judged) {
    if (!gpu->device.is_gpu() || gpu->device.parent || !gpu->index()) continue;
    any_gpu = true;
    for (auto finding : {reduced_settings(*gpu), disabled_ecc(*gpu)}) {
      if (finding && expect_stock) finding->raise_to(Severity::error);
      if (finding) findings.push_back(*finding);
    }
    if (const Strings unread = settings_unread(gpu->sensors); expect_stock && !unread.empty())
      findings.push_back({FindingId::expectation_failed, Severity::error, gpu->index(),
                          "Expected stock settings", unread});
  }
  if (expect_stock && !any_gpu)
    findings.push_back({FindingId::expectation_failed,
                        Severity::error,
                        std::nullopt,
                        "Expected stock settings",
                        {"no GPU is selected"}});
  return findings;
}

Check settings_check(const PhysicalDevice& gpu) {
  Check check{name_of(CheckName::settings), gpu.index(), CheckState::pass};
  Strings changes = reduced_settings(gpu).value_or(Finding{}).evidence;
  if (is_ecc_disabled(gpu.sensors.settings)) changes.emplace_back("ECC is off");
  const Strings unread = settings_unread(gpu.sensors);
  if (!unread.empty()) check.state = CheckState::unknown;
  changes.insert(changes.end(), unread.begin(), unread.end());
  check.detail = changes.empty()
                     ? "not below the default: " + join(settings_read(gpu.sensors), ", ")
                     : join(changes, "; ");
  return check;
}

}  // namespace gpuinfo
