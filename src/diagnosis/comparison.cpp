#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/sort.hpp"
#include "base/units.hpp"
#include "diagnosis/comparison.hpp"
#include "diagnosis/fleet/node_findings.hpp"
#include "diagnosis/regressions.hpp"

namespace gpuinfo {
namespace {

/// Matches earlier devices to later ones: by UUID, else by PCI address, else by name.
std::map<const Device*, const Device*> match_devices(const Report& before, const Report& after) {
  using Test = bool (*)(const Device&, const Device&);
  const Test tests[] = {[](const Device& a, const Device& b) { return a.uuid && a.uuid == b.uuid; },
                        [](const Device& a, const Device& b) {
                          return a.pci_address == b.pci_address && a.name == b.name;
                        },
                        [](const Device& a, const Device& b) { return a.name == b.name; },
                        [](const Device& a, const Device& b) {
                          return a.type == DeviceType::cpu && b.type == DeviceType::cpu;
                        }};
  std::map<const Device*, const Device*> matches;
  std::set<const Device*> taken;
  for (const Test same : tests) {
    for (const Device& earlier : before.devices) {
      for (const Device& later : after.devices) {
        if (!matches.contains(&earlier) && same(earlier, later) && taken.insert(&later).second)
          matches[&earlier] = &later;
      }
    }
  }
  return matches;
}

/// Readings that differ from one second to the next.
bool is_volatile(const std::string& property) {
  constexpr std::array kMarks = {
      "GetClockInfo",           "PowerUsage",        "Utilization",
      "MemoryInfo.used",        "MemoryInfo.free",   "PerformanceState",
      "EventReasons",           "FanSpeed",          "RunningProcesses",
      "CurrPcieLinkGeneration", "FREE_MEMORY",       "LUID_KHR",
      "TIMER_OFFSET",           "MEMORY_TEMP",       "MarginTemperature",
      "CLOCKS_EVENT_REASON",    "sysfs.clock",       "sysfs.memory_clock",
      "sysfs.memory_used",      "sysfs.utilization", "sysfs.throttle",
      "sysfs.pcie.link"};
  return property == "nvmlDeviceGetTemperature" || property == "sysfs.power" ||
         (property.starts_with("sysfs.temperature") && !property.ends_with(".limit")) ||
         std::ranges::any_of(kMarks, [&](const char* mark) { return contains(property, mark); });
}

std::string short_text(const Json& value) {
  const std::string text = value.is_string() ? value.get<std::string>()
                           : value.is_null() ? "none"
                                             : dump(value);
  return text.size() > 100 ? valid_utf8(text.substr(0, 100)) + "…" : text;
}

class Comparison {
 public:
  Comparison(const Report& before, const Report& after, double tolerance)
      : before_(before), after_(after), tolerance_(tolerance) {}

  Report run() {
    report_.devices = after_.devices;
    const auto matches = match_devices(before_, after_);
    for (const auto& [earlier, later] : matches) later_indices_[earlier->index] = later->index;
    for (const Device& earlier : before_.devices) {
      matches.contains(&earlier) ? compare_devices(earlier, *matches.at(&earlier)) : lose(earlier);
    }
    for (const Device& later : after_.devices) {
      if (std::ranges::none_of(matches, [&](const auto& match) { return match.second == &later; }))
        add_change("device", later.index, std::nullopt, nullptr, later.name);
    }
    add_change("kernel", std::nullopt, std::nullopt, before_.host.kernel, after_.host.kernel);
    std::ranges::copy(regression_findings(regressions_, after_),
                      std::back_inserter(report_.findings));
    for (const NodeFinding& own : node_findings(after_)) {
      if (own.state == NodeState::failed) report_.findings.push_back(own.finding);
    }
    if (!same_host())
      report_.notes.push_back({fmt::format("The reports come from different hosts, {} and {}.",
                                           before_.host.node_name(), after_.host.node_name())});
    const size_t changes = report_.results.size();
    report_.results.push_back(
        {.test = "compare",
         .key = "compare",
         .metrics = {{"devices_compared", matches.size()},
                     {"metrics_compared", compared_},
                     {"metrics_not_repeated", unmatched_},
                     {"changes", changes}},
         .details = {{"remark", fmt::format("{} among {} and {}", count_of(changes, "change"),
                                            count_of(matches.size(), "device"),
                                            count_of(compared_, "measurement"))}}});
    report_.coverage = report_.results.back().details["remark"];
    sort_by(report_.results, [](const Result& result) {
      return std::tuple(!result.device, result.device, result.api);
    });
    if (unmatched_ > 0)
      report_.notes.push_back(
          {count_of(unmatched_, "earlier measurement") +
           " could not be compared, because the new report has none with the same parameters."});
    if (before_.devices.empty() && after_.devices.empty())
      report_.untested_reason = "neither report has a device";
    if (compared_ == 0 && unmatched_ > 0)
      report_.untested_reason = "no measurement was repeated with the same parameters";
    if (after_.untested_reason)
      report_.untested_reason = "the new report is untested: " + *after_.untested_reason;
    return report_;
  }

 private:
  bool same_host() const {
    return before_.host.name == after_.host.name ||
           before_.host.node_name() == after_.host.node_name();
  }

  /// MIG instances get new UUIDs whenever they are created, and another host has other cards.
  bool note_swap(const Device& earlier, const Device& later) {
    const auto differ = [](const auto& one, const auto& other) {
      return one && other && one != other;
    };
    if (!same_host() || !later.is_gpu() || earlier.parent || later.parent ||
        !(differ(earlier.uuid, later.uuid) || differ(earlier.serial, later.serial)))
      return false;
    const auto identity = [](const Device& card) {
      return card.name + (card.uuid ? ", " + *card.uuid : "") +
             (card.serial ? ", serial " + *card.serial : "");
    };
    report_.findings.push_back(
        {.id = FindingId::device_swapped,
         .device = later.index < 0 ? std::nullopt : std::optional(later.index),
         .summary = "The card was swapped for another",
         .evidence = {"it was " + identity(earlier), "it is " + identity(later)},
         .fix = "If the swap was intended, save a new report to compare with.",
         .pci_address = later.pci_address});
    return true;
  }

  void lose(const Device& device) {
    for (const Device& later : after_.devices) {
      const auto is_it = [&later](const Device& earlier) { return earlier.uuid == later.uuid; };
      if (device.pci_address && later.pci_address == device.pci_address &&
          std::ranges::none_of(before_.devices, is_it))
        note_swap(device, later);
    }
    report_.findings.push_back({FindingId::device_missing,
                                Severity::error,
                                std::nullopt,
                                device.name + " is gone",
                                {fmt::format("it was device {}, at {}", device.index,
                                             device.pci_address.value_or("no PCI address"))},
                                "Find the cause on that machine with:\ngpuinfo doctor"});
  }

  Result* add_change(const std::string& what, std::optional<int> device, std::optional<Api> api,
                     const Json& old_value, const Json& new_value) {
    if (old_value == new_value) return nullptr;
    return &report_.results.emplace_back(
        Result{.test = "compare.change",
               .key = "compare." + what,
               .device = device,
               .api = api,
               .details = {{"old", old_value},
                           {"new", new_value},
                           {"remark", short_text(old_value) + " → " + short_text(new_value)}}});
  }

  void compare_devices(const Device& earlier, const Device& later) {
    const int device = later.index;
    add_change("name", device, std::nullopt, earlier.name, later.name);
    const bool swapped = note_swap(earlier, later);
    if (Result* change = add_change("uuid", device, std::nullopt, earlier.uuid, later.uuid);
        change && swapped)
      change->status = Status::warn;
    // Reports of release 0.1 lack the limit.
    if (earlier.power_limit_watts && later.power_limit_watts)
      add_change("power_limit_watts", device, std::nullopt, earlier.power_limit_watts,
                 later.power_limit_watts);
    add_change("pci_address", device, std::nullopt, earlier.pci_address, later.pci_address);
    add_change("memory_bytes", device, std::nullopt, earlier.memory_bytes, later.memory_bytes);
    for (const Api api : all_values<Api>()) {
      const ApiEntry *old_entry = earlier.find_api(api), *new_entry = later.find_api(api);
      Result* reach =
          add_change("reachable", device, api, old_entry != nullptr, new_entry != nullptr);
      if (reach && old_entry) {
        reach->status =
            later.find_api(Api::cuda) || later.find_api(Api::opencl) ? Status::warn : Status::fail;
        reach->reason = name_of(api) + " no longer lists the device";
      }
      if (old_entry && new_entry) compare_entries(*old_entry, *new_entry, device);
    }
    for (const Result& result : before_.results) {
      const auto score = result.device == earlier.index ? score_of(result) : std::nullopt;
      // A peer that is gone has a finding of its own.
      if (score && (!result.peer || later_indices_.contains(*result.peer)))
        compare_scores(*score, device,
                       result.peer ? std::optional(later_indices_.at(*result.peer)) : std::nullopt);
    }
  }

  void compare_entries(const ApiEntry& earlier, const ApiEntry& later, int device) {
    add_change("driver_version", device, later.api, earlier.driver_version, later.driver_version);
    if (earlier.properties.empty() || later.properties.empty()) return;
    std::map<std::string, std::pair<Json, Json>> values;
    for (const Property& property : earlier.properties)
      values[property.name].first = property.value;
    for (const Property& property : later.properties) values[property.name].second = property.value;
    for (const auto& [name, pair] : values) {
      if (!is_volatile(name)) add_change(name, device, later.api, pair.first, pair.second);
    }
  }

  void compare_scores(const Score& earlier, int device, std::optional<int> peer) {
    for (const Result& result : after_.results) {
      const auto later =
          result.device == device && result.peer == peer ? score_of(result) : std::nullopt;
      if (!later || later->conditions != earlier.conditions) continue;
      ++compared_;
      const double shortfall = later->shortfall_from(earlier.value);
      if (std::abs(shortfall) <= tolerance_ + std::max(earlier.noise, later->noise)) return;
      const std::string text =
          fmt::format("{} → {} ({:+.0f}%)", earlier.format(earlier.value),
                      earlier.format(later->value), (later->value / earlier.value - 1) * 100);
      Result* change = add_change(result.key, device, result.api, earlier.value, later->value);
      change->peer = peer;
      change->details.update({{"metric", earlier.metric}, {"remark", text}});
      if (shortfall < 0) return;
      // The speed of a pair is never more than a warning.
      change->status = peer ? Status::warn : Status::fail;
      change->reason = text;
      regressions_.push_back({device, peer, result.key, text, shortfall});
      return;
    }
    ++unmatched_;
  }

  const Report &before_, &after_;
  double tolerance_;
  Report report_;
  std::map<int, int> later_indices_;
  std::vector<Regression> regressions_;
  uint64_t compared_ = 0, unmatched_ = 0;
};

}  // namespace

Report compare_reports(const Report& before, const Report& after, double tolerance) {
  return Comparison(before, after, tolerance).run();
}

}  // namespace gpuinfo
