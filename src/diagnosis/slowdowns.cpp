#include "diagnosis/slowdowns.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "diagnosis/health.hpp"
#include "diagnosis/peak_rates.hpp"
#include "diagnosis/settings.hpp"
#include "report/test_descriptors.hpp"

namespace gpuinfo {
namespace {

// As shares of the stated clock. The base clocks of a T4 and an L4 are 37% and 39% of theirs.
constexpr double kLowClock = 0.75, kLowestHealthyClock = 0.25;

std::optional<uint64_t> watched_reasons(const Result& result) {
  const Json reasons = result.details.value("throttle_reasons", Json());
  return reasons.is_number_unsigned() ? std::optional(reasons.get<uint64_t>()) : std::nullopt;
}

/// What all of a device's results say of its clock.
struct ClockRecord {
  ClockRecord(const Result& result, const std::vector<Result>& results, const Sensors& sensors)
      : reasons(sensors.throttle_reasons.value) {
    for (const Result& other : results) {
      if (other.device != result.device) continue;
      if (const auto clock = other.metric("clock_hertz"); clock > 0) {
        lowest = count++ == 0 ? *clock : std::min(lowest, *clock);
        highest = std::max(highest, *clock);
      }
      if (const auto more = watched_reasons(other)) reasons = reasons.value_or(0) | *more;
    }
    // Some cards do not boost above their default application clock.
    const double usual = sensors.settings.clock ? sensors.settings.clock->default_hertz : 0;
    at_default = std::abs(highest - usual) < 0.02 * usual;
  }

  bool stays_below(double hertz) const { return count > 0 && highest <= hertz && !at_default; }

  std::optional<uint64_t> reasons;
  double lowest = 0, highest = 0;
  int count = 0;
  bool at_default = false;
};

/// Some laptops' drivers claim a thermal slowdown whenever they cap the power, however cool they
/// are.
uint64_t credible_reasons(const Result& result, const Sensors& sensors) {
  constexpr double kHotCelsius = 70, kNearLimitCelsius = 15;
  const uint64_t reasons =
      watched_reasons(result).value_or(sensors.throttle_reasons.value.value_or(0));
  const double hot = std::max(
      kHotCelsius, sensors.temperature_limit_celsius.value.value_or(0) - kNearLimitCelsius);
  const bool cool =
      std::max(result.metric("temperature_celsius"), sensors.temperature_celsius.value) < hot;
  return (reasons & throttle::kPowerCap) != 0 && cool ? reasons & ~throttle::kThermal : reasons;
}

/// A setting is not the cause if it costs next to nothing, or if the clock is far below what it
/// allows.
std::optional<Slowdown> slowdown_by_setting(const Result& result, const PhysicalDevice& gpu,
                                            bool capped, std::optional<double> stated) {
  constexpr double kNoticeable = 0.95;
  const Sensors& sensors = gpu.sensors;
  const GpuSettings& settings = sensors.settings;
  const auto clock = result.metric("clock_hertz");
  const bool measured = clock && stated;
  const bool slow_memory = describe_test(result).peak == PeakKind::memory &&
                           settings.memory_clock &&
                           settings.memory_clock->hertz < settings.memory_clock->default_hertz;
  const bool at_set_clock =
      !measured || !settings.clock ||
      (*clock / settings.clock->hertz > kNoticeable && *clock / *stated < kNoticeable);
  if (const auto clocks = describe_lowered_clocks(sensors);
      clocks && !capped && (at_set_clock || slow_memory))
    return Slowdown{"lowered clocks", *clocks, "Restore its clocks." + restore_clocks_command(gpu),
                    Action::fix_software, stated};
  const auto power = lowered_power_ratio(sensors);
  if (!power || (!capped && watched_reasons(result))) return std::nullopt;
  // A card that is capped at its default too would gain no more than in proportion.
  const auto free_clock =
      measured ? std::optional(std::min(*stated, *clock / *power)) : std::nullopt;
  if (measured &&
      (*clock > kNoticeable * *free_clock || *free_clock <= kLowestHealthyClock * *stated))
    return std::nullopt;
  return Slowdown{"a lowered power limit", describe_lowered_power(sensors).value(),
                  "Restore its power limit." + restore_power_command(gpu), Action::fix_software,
                  free_clock};
}

/// No driver reports locked clocks, so this looks for a clock that stays low for no other reason.
/// Without readings under load, it must also be the same under loads that draw different power.
std::optional<Slowdown> slowdown_of_clock(const Result& result, const ClockRecord& record,
                                          const PhysicalDevice& gpu, double stated) {
  if (record.stays_below(kLowClock * stated) && record.reasons &&
      throttle::describe(*record.reasons).empty() &&
      (watched_reasons(result) || (record.count >= 3 && record.lowest > 0.98 * record.highest)))
    return Slowdown{"locked clocks",
                    fmt::format("its clock stays below three quarters of {:.0f} MHz, although "
                                "neither power nor heat is limiting it",
                                stated / 1e6),
                    "Unlock its clocks." + restore_clocks_command(gpu), Action::fix_software,
                    stated};
  if (!record.stays_below(kLowestHealthyClock * stated)) return std::nullopt;
  return Slowdown{
      "a very low clock",
      fmt::format(
          "its clock stays below a quarter of {:.0f} MHz, which no default power limit explains",
          stated / 1e6),
      "Check its power supply, and make sure that its clocks are not locked." +
          restore_clocks_command(gpu),
      Action::inspect, stated};
}

std::optional<Slowdown> slowdown_of_chip(const Result& result, const std::vector<Result>& results,
                                         const Snapshot& snapshot) {
  const PhysicalDevice& known = snapshot.devices.at(*result.device);
  const PhysicalDevice& gpu = snapshot.whole(known);
  const uint64_t reasons = credible_reasons(result, gpu.sensors);
  const auto stated = peaks_of(known).clock_hertz;
  if (const Strings protections = throttle::describe(reasons & ~throttle::kPowerCap);
      !protections.empty()) {
    const bool heat = (reasons & (throttle::kThermal | throttle::kHardwareThermal)) != 0;
    return Slowdown{heat ? "heat" : "a hardware slowdown",
                    "the driver reports " + join(protections, " and "), kCheckSupply,
                    Action::inspect, stated};
  }
  if (auto setting = slowdown_by_setting(result, gpu, (reasons & throttle::kPowerCap) != 0, stated))
    return setting;
  if (!stated) return std::nullopt;
  return slowdown_of_clock(result, {result, results, gpu.sensors}, gpu, *stated);
}

std::optional<Slowdown> slowdown_of_copies(const Result& result, const std::vector<Result>& results,
                                           const Snapshot& snapshot) {
  const PhysicalDevice& gpu = snapshot.whole(snapshot.devices.at(*result.device));
  const auto now = link_in_use(result, results, snapshot);
  if (now) {
    PcieLink best = gpu.sensors.pcie_path.value.value_or(PciePath{}).card.value_or(*now);
    for (const PhysicalDevice& other : snapshot.devices) {
      const auto theirs = narrowest(other.sensors.pcie_links(), &PathLink::best);
      if (theirs && other.device.name == gpu.device.name &&
          theirs->best.bytes_per_second() > best.bytes_per_second())
        best = theirs->best;
    }
    if (now->bytes_per_second() < best.bytes_per_second())
      return Slowdown{
          now->width < best.width ? "a narrow slot" : "a slow link",
          fmt::format("its link is {}, but the card supports {}", now->describe(), best.describe()),
          "Reseat the card, or move it to a faster slot.",
          Action::inspect,
          std::nullopt,
          now->bytes_per_second()};
  }
  if (result.details.contains("numa_node") && result.details.contains("host_numa_node"))
    return Slowdown{
        "the wrong NUMA node",
        fmt::format("it is on NUMA node {}, and gpuinfo could run only on node {}",
                    dump(result.details["numa_node"]), dump(result.details["host_numa_node"])),
        "Give the job or the container CPUs on the GPU's NUMA node.",
        Action::fix_software,
        std::nullopt,
        now.value_or(PcieLink{}).bytes_per_second() / 2};
  return std::nullopt;
}

}  // namespace

std::optional<Slowdown> find_slowdown(const Result& result, const std::vector<Result>& results,
                                      const Snapshot& snapshot) {
  return describe_test(result).uses_link() ? slowdown_of_copies(result, results, snapshot)
                                           : slowdown_of_chip(result, results, snapshot);
}

bool is_clock_in_doubt(const Result& result, const std::vector<Result>& results,
                       const Snapshot& snapshot) {
  const PhysicalDevice& known = snapshot.devices.at(*result.device);
  const ClockRecord record(result, results, snapshot.whole(known).sensors);
  return record.stays_below(kLowClock * peaks_of(known).clock_hertz.value_or(0)) &&
         (record.reasons.value_or(0) & throttle::kPowerCap) == 0 &&
         !slowdown_of_chip(result, results, snapshot);
}

std::optional<PcieLink> link_in_use(const Result& result, const std::vector<Result>& results,
                                    const Snapshot& snapshot) {
  const auto links = snapshot.whole(snapshot.devices.at(*result.device)).sensors.pcie_links();
  const auto limit = narrowest(links, &PathLink::best);
  if (!limit) return std::nullopt;
  for (const Result& other : results) {
    if (other.device == result.device && other.details.contains("pcie_link"))
      return other.details["pcie_link"].get<PcieLink>();
  }
  // An idle link slows down, but keeps its lanes at a busy link's speeds.
  PcieLink now = limit->best;
  for (const PathLink& link : links) {
    if (link.now.generation >= kBusyPcieGeneration) now.width = std::min(now.width, link.now.width);
  }
  return now;
}

}  // namespace gpuinfo
