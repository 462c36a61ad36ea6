#include "diagnosis/slowdowns.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "diagnosis/health.hpp"
#include "diagnosis/peak_rates.hpp"
#include "diagnosis/settings.hpp"
#include "report/test_descriptors.hpp"

namespace gpuinfo {
namespace {

std::optional<uint64_t> watched_reasons(const Result& result) {
  const Json reasons = result.details.value("throttle_reasons", Json());
  return reasons.is_number_unsigned() ? std::optional(reasons.get<uint64_t>()) : std::nullopt;
}

/// No driver tells of a lock, so this goes by a clock that stays low for no other reason. Without
/// readings under load, it must also be the same under loads that draw different power.
bool is_clock_locked(const Result& result, const std::vector<Result>& results,
                     const Sensors& sensors, double stated) {
  std::vector<double> clocks;
  uint64_t reasons = sensors.throttle_reasons.value.value_or(throttle::kPowerCap);
  for (const Result& other : results) {
    if (other.device != result.device) continue;
    if (const auto clock = other.metric("clock_hertz")) clocks.push_back(*clock);
    reasons |= watched_reasons(other).value_or(0);
  }
  if (clocks.empty() || !throttle::describe(reasons).empty()) return false;
  const auto [lowest, highest] = std::ranges::minmax(clocks);
  // Some cards do not boost above their default application clock.
  const double usual = sensors.settings.clock ? sensors.settings.clock->default_hertz : 0;
  if (highest > 0.75 * stated || std::abs(highest - usual) < 0.02 * usual) return false;
  return watched_reasons(result) || (clocks.size() >= 3 && lowest > 0.98 * highest);
}

std::optional<Slowdown> slowdown_of_chip(const Result& result, const std::vector<Result>& results,
                                         const Snapshot& snapshot) {
  // Some laptops' drivers claim a thermal slowdown whenever they cap the power, however cool they
  // are.
  constexpr double kHotCelsius = 70;
  const PhysicalDevice& known = snapshot.devices.at(*result.device);
  const PhysicalDevice& gpu = snapshot.whole(known);
  const Sensors& sensors = gpu.sensors;
  const auto watched = watched_reasons(result);
  uint64_t reasons = watched.value_or(sensors.throttle_reasons.value.value_or(0));
  const bool capped = (reasons & throttle::kPowerCap) != 0;
  if (capped && std::max(result.metric("temperature_celsius"), sensors.temperature_celsius.value) <
                    kHotCelsius)
    reasons &= ~throttle::kThermal;
  const auto stated = peaks_of(known).clock_hertz, clock = result.metric("clock_hertz");

  if (const Strings protections = throttle::describe(reasons & ~throttle::kPowerCap);
      !protections.empty()) {
    const bool heat = (reasons & (throttle::kThermal | throttle::kHardwareThermal)) != 0;
    return Slowdown{heat ? "heat" : "a slowdown by its hardware",
                    "the driver reports " + join(protections, " and "), kCheckSupply,
                    Action::inspect, stated};
  }
  const auto power = lowered_power_ratio(sensors);
  const auto clocks = describe_lowered_clocks(sensors);
  if (clocks && !capped)
    return Slowdown{"lowered clocks", *clocks, "Restore its clocks." + restore_clocks_command(gpu),
                    Action::fix_software, stated};
  if (power && (capped || !watched)) {
    // A card that is capped at its default too would gain no more than in proportion.
    const auto free_clock =
        clock && stated ? std::optional(std::min(*stated, *clock / *power)) : std::nullopt;
    return Slowdown{"a lowered power limit", describe_lowered_power(sensors).value(),
                    "Restore its power limit." + restore_power_command(gpu), Action::fix_software,
                    free_clock};
  }
  if (stated && is_clock_locked(result, results, sensors, *stated))
    return Slowdown{"locked clocks",
                    fmt::format("its clock stays below three quarters of {:.0f} MHz, and neither "
                                "power nor heat holds it there",
                                *stated / 1e6),
                    "Unlock its clocks." + restore_clocks_command(gpu), Action::fix_software,
                    stated};
  return std::nullopt;
}

std::optional<Slowdown> slowdown_of_copies(const Result& result, const std::vector<Result>& results,
                                           const Snapshot& snapshot) {
  const PhysicalDevice& gpu = snapshot.whole(snapshot.devices.at(*result.device));
  const Sensors& sensors = gpu.sensors;
  if (const auto limit = narrowest(sensors.pcie_links(), &PathLink::best)) {
    // An idle link slows down, but keeps its lanes at a busy link's speeds.
    PcieLink now = limit->best;
    for (const PathLink& link : sensors.pcie_links()) {
      if (link.now.generation >= kBusyPcieGeneration)
        now.width = std::min(now.width, link.now.width);
    }
    for (const Result& other : results) {
      if (other.device == result.device && other.details.contains("pcie_link"))
        now = other.details["pcie_link"];
    }
    PcieLink best = sensors.pcie_path.value.value_or(PciePath{}).card.value_or(limit->best);
    for (const PhysicalDevice& other : snapshot.devices) {
      const auto theirs = narrowest(other.sensors.pcie_links(), &PathLink::best);
      if (theirs && other.device.name == gpu.device.name &&
          theirs->best.bytes_per_second() > best.bytes_per_second())
        best = theirs->best;
    }
    if (now.bytes_per_second() < best.bytes_per_second())
      return Slowdown{
          now.width < best.width ? "a narrow slot" : "a slow link",
          fmt::format("its link is {}, and the card can do {}", now.describe(), best.describe()),
          "Reseat the card, or move it to a faster slot.",
          Action::inspect,
          std::nullopt,
          true};
  }
  if (result.details.contains("numa_node") && result.details.contains("host_numa_node"))
    return Slowdown{
        "the wrong NUMA node",
        fmt::format("it is on NUMA node {}, and gpuinfo could run only on node {}",
                    dump(result.details["numa_node"]), dump(result.details["host_numa_node"])),
        "Give the job or the container CPUs on the GPU's node.",
        Action::fix_software,
        std::nullopt,
        true};
  return std::nullopt;
}

}  // namespace

std::optional<Slowdown> find_slowdown(const Result& result, const std::vector<Result>& results,
                                      const Snapshot& snapshot) {
  return describe_test(result).uses_link() ? slowdown_of_copies(result, results, snapshot)
                                           : slowdown_of_chip(result, results, snapshot);
}

}  // namespace gpuinfo
