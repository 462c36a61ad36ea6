#include "diagnosis/counters.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/units.hpp"
#include "diagnosis/health.hpp"
#include "diagnosis/links.hpp"

namespace gpuinfo {
namespace {

struct CounterRule {
  const char* metric;
  const char* noun;  ///< Null for a time.
  double allowed_per_minute;
  FindingId id;
  Severity severity;
  Action action;
  const char* summary;
  const char* fix = nullptr;
};

/// The allowances are those of DCGM's health watches.
std::vector<CounterRule> counter_rules(const Sensors& sensors) {
  using enum FindingId;
  const auto links = sensors.pcie_links();
  const PcieLink link = links.empty() ? PcieLink{5, 16} : links.front().best;
  const double replays = std::ceil(link.gigatransfers() * 0.06 * link.width);
  return {{"corrected_errors", "corrected error", 0, ecc_errors, Severity::info, Action::none,
           "ECC corrected errors"},
          {"deferred_errors", "deferred error", 0, ecc_errors, Severity::warning, Action::inspect,
           "ECC found errors that it could not correct in unused memory",
           "The driver retires those pages. Have the GPU replaced if more errors follow."},
          {"rows_remapped", "row", 0, row_remap, Severity::info, Action::none,
           "Memory rows were remapped"},
          {"retired_pages", "page", 0, retired_pages, Severity::info, Action::none,
           "Memory pages were retired"},
          {"thermal_slowdown_seconds", nullptr, 0, throttling, Severity::warning, Action::inspect,
           "The hardware throttled the GPU because of heat", kCheckSupply},
          {"power_brake_seconds", nullptr, 0, throttling, Severity::warning, Action::inspect,
           "The power supply's brake signal throttled the GPU", kCheckSupply},
          {"pcie_replays", "replay", replays, pcie_errors, Severity::warning, Action::inspect,
           "The PCIe link had to resend many packets", kReseatCard},
          {"pcie_corrected_errors", "corrected error", kCorrectedErrorsPerMinute, pcie_errors,
           Severity::warning, Action::inspect, "The PCIe path corrected many errors", kReseatCard},
          {"pcie_uncorrected_errors", "uncorrected error", 0, pcie_errors, Severity::error,
           Action::inspect, "The PCIe path had uncorrected errors", kReseatCard},
          {"nvlink_replays", "replay", 0, nvlink_errors, Severity::warning, Action::inspect,
           "An NVLink had to resend packets", kFixNvlink},
          {"nvlink_recoveries", "retraining", 0, nvlink_errors, Severity::warning, Action::inspect,
           "An NVLink had to be retrained", kFixNvlink},
          {"nvlink_crc_errors", "CRC error", 100 * 60, nvlink_errors, Severity::warning,
           Action::inspect, "An NVLink corrupted many packets", kFixNvlink},
          {"nvlink_failed_recoveries", "failure", 0, nvlink_errors, Severity::error, Action::reset,
           "An NVLink failed to recover", kFixNvlink}};
}

/// Counters belong to one card, so they cannot be compared with another machine's baseline.
bool is_same_card(const Device& then, const Device& now, bool same_host) {
  if (then.uuid && now.uuid) return then.uuid == now.uuid;
  return same_host && now.pci_address && then.pci_address == now.pci_address &&
         then.name == now.name;
}

}  // namespace

std::vector<Finding> rising_counters(const Device& device, const Json& before, const Sensors& now,
                                     const Interval& interval) {
  const Result earlier{.metrics = before}, later{.metrics = now.metrics()};
  const auto change = [&](const char* metric) {
    const auto from = earlier.metric(metric), to = later.metric(metric);
    return from && to ? *to - *from : 0;
  };
  std::vector<Finding> findings;
  // A counter that fell was reset at an unknown time, so it is not judged.
  for (const CounterRule& rule : counter_rules(now)) {
    const double rise = change(rule.metric),
                 allowed = rule.allowed_per_minute * std::max(1.0, interval.seconds / 60);
    if (rise <= allowed) continue;
    std::string evidence = rule.noun
                               ? count_of(static_cast<uint64_t>(std::min(rise, 1e18)), rule.noun)
                               : "for " + format_seconds(rise);
    if (allowed > 0) evidence += fmt::format(", and a healthy link has at most {:.0f}", allowed);
    findings.push_back({rule.id,
                        rule.severity,
                        device.index,
                        rule.summary + (" " + interval.phrase),
                        {evidence},
                        rule.fix ? std::optional<std::string>(rule.fix) : std::nullopt,
                        rule.action});
  }
  if (change("pcie_lanes") < 0)
    findings.push_back({FindingId::pcie_degraded,
                        Severity::warning,
                        device.index,
                        "A PCIe link lost lanes " + interval.phrase,
                        {fmt::format("it has {} lanes now, and had {} before",
                                     *later.metric("pcie_lanes"), *earlier.metric("pcie_lanes"))},
                        kReseatCard});
  if (change("nvlinks_up") < 0)
    findings.push_back({FindingId::nvlink_down,
                        Severity::error,
                        device.index,
                        "An NVLink went down " + interval.phrase,
                        {fmt::format("links up: {} now, and {} before", *later.metric("nvlinks_up"),
                                     *earlier.metric("nvlinks_up"))},
                        kFixNvlink});
  return findings;
}

std::vector<Finding> risen_since_baseline(const Snapshot& snapshot, const Scope& scope,
                                          const Report& baseline) {
  const auto then = parse_utc(baseline.started_at), now = parse_utc(snapshot.taken_at);
  if (!then || !now || *now < *then) return {};
  std::vector<Finding> findings;
  for (const PhysicalDevice* known : scope.selected) {
    for (const Result& result : baseline.results) {
      const Device* earlier = baseline.find_device(result.device);
      if (result.key != "check.passive" || !earlier ||
          !is_same_card(*earlier, known->device, baseline.host.name == snapshot.host.name))
        continue;
      std::ranges::copy(rising_counters(snapshot.whole(*known).device, result.metrics,
                                        known->sensors, {"since the baseline", *now - *then}),
                        std::back_inserter(findings));
    }
  }
  return findings;
}

}  // namespace gpuinfo
