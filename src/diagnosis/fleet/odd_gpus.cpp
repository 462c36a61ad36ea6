#include "diagnosis/fleet/odd_gpus.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "report/test_descriptors.hpp"

namespace gpuinfo {
namespace {

/// GPUs slow themselves down from about here.
constexpr double kSlowingCelsius = 80;

using NodeDevices = std::vector<const DeviceRecord*>;

/// Whether the difference affects this test, and is large enough to explain the low score.
bool explains_score(const SettingDifference& difference, const SlowScore& score) {
  const TestDescriptor& test = describe_test(score.group->score.test);
  const double speed = std::min(score.value, score.typical) / std::max(score.value, score.typical);
  switch (difference.setting) {
    case FleetSetting::link_width:
      return test.uses_link() && speed >= difference.own_number / difference.usual_number / 2;
    case FleetSetting::power_limit:
      return !test.uses_link() &&
             1 - difference.own_number / difference.usual_number >= (1 - speed) / 2;
    case FleetSetting::temperature:
      return !test.uses_link() && difference.own_number >= kSlowingCelsius;
    case FleetSetting::ecc_mode:
      return test.peak == PeakKind::memory && difference.own == "on" && speed >= 0.7;
    case FleetSetting::vbios: break;
  }
  return difference.slow_sharing == difference.sharing;
}

std::optional<SettingDifference> cause_of_slowness(const DeviceRecord& device,
                                                   const SlowScore& worst,
                                                   const UsualSettings& usual) {
  for (const FleetSetting setting : all_values<FleetSetting>()) {
    auto difference = usual.difference(device, setting);
    if (difference && explains_score(*difference, worst)) return difference;
  }
  return std::nullopt;
}

/// The address is a field only of a finding about one GPU.
Finding finding_about(FindingId id, Severity severity, const NodeDevices& devices) {
  const DeviceRecord& first = *devices.front();
  Finding finding{.id = id, .severity = severity, .host = first.node->name};
  if (first.has_address && join_places(devices) == first.place) finding.pci_address = first.place;
  return finding;
}

struct AffectedGpus {
  std::optional<SettingDifference> difference;  ///< Of the first.
  NodeDevices devices;
};

NodeFinding slow_gpus_finding(const AffectedGpus& gpus, const SlowDevices& slow) {
  Finding finding = finding_about(FindingId::slow_device, Severity::warning, gpus.devices);
  const bool one = gpus.devices.size() == 1;
  finding.summary = one ? fmt::format("{} {} is slower than identical GPUs", *finding.host,
                                      gpus.devices.front()->place)
                        : fmt::format("{} has {} GPUs that are slower than identical GPUs",
                                      *finding.host, gpus.devices.size());
  if (!one) finding.evidence.push_back("on " + join_places(gpus.devices));
  std::vector<SlowScore> scores = slow.at(gpus.devices.front());
  if (!one) {
    for (const DeviceRecord* device : gpus.devices) scores.push_back(slow.at(device).front());
    scores = {std::ranges::max(scores, {}, &SlowScore::shortfall)};
  }
  for (const SlowScore& score : scores)
    finding.evidence.push_back(
        fmt::format("{}: {}{}, compared with {} on the other {}", score.group->key,
                    one ? "" : "at worst ", score.group->score.format(score.value),
                    score.group->score.format(score.typical), score.group->name));
  if (!gpus.difference) {
    finding.fix =
        "The reports show no cause. On that node, look at the clocks, power and link:\ngpuinfo "
        "show --prop "
        "clock --prop power --prop pcie";
    return {finding, finding.name(), NodeState::warned};
  }
  const FleetSetting setting = gpus.difference->setting;
  finding.summary +=
      fmt::format(", {} because of {} {}", setting == FleetSetting::vbios ? "perhaps" : "probably",
                  one ? "its" : "their", name_of(setting));
  finding.evidence.push_back("the " + name_of(setting) + " is " +
                             describe_difference(*gpus.difference));
  finding.fix = fix_of_difference(*gpus.difference, gpus.devices);
  if (setting == FleetSetting::power_limit || setting == FleetSetting::ecc_mode)
    finding.action = Action::fix_software;
  return {finding, finding.name() + " (" + name_of(setting) + ")", NodeState::warned};
}

/// What an administrator may have chosen, or a server may be built with, is reported as info.
Severity severity_of_difference(const DeviceRecord& device, const SettingDifference& difference) {
  const bool hot = difference.setting == FleetSetting::temperature && !device.load.empty() &&
                   difference.own_number >= kSlowingCelsius;
  const bool narrow = difference.setting == FleetSetting::link_width &&
                      difference.sharing <= std::max<size_t>(2, difference.sharing_usual / 50);
  return hot || narrow ? Severity::warning : Severity::info;
}

NodeFinding odd_setting_finding(const AffectedGpus& gpus, Severity severity) {
  const SettingDifference& difference = *gpus.difference;
  Finding finding = finding_about(FindingId::odd_setting, severity, gpus.devices);
  finding.summary = fmt::format("{} has an unusual {}: {}", *finding.host,
                                name_of(difference.setting), describe_difference(difference));
  finding.evidence = {
      fmt::format("{} at {}", gpus.devices.front()->model, join_places(gpus.devices))};
  finding.fix = fix_of_difference(difference, gpus.devices);
  return {finding, finding.name() + " (" + name_of(difference.setting) + ")",
          severity == Severity::info ? NodeState::good : NodeState::warned};
}

void add_odd_gpus_of_node(const NodeDevices& devices, const SlowDevices& slow,
                          const UsualSettings& usual, std::vector<NodeFinding>& findings) {
  using Kind = std::tuple<std::optional<FleetSetting>, std::string_view, std::string, Severity>;
  std::map<Kind, AffectedGpus> slow_gpus, odd_gpus;
  const auto add = [](auto& groups, const DeviceRecord& device, const auto& difference,
                      Severity severity) {
    const bool by_value = difference && difference->setting != FleetSetting::temperature;
    AffectedGpus& gpus = groups[{difference ? std::optional(difference->setting) : std::nullopt,
                                 device.model, by_value ? difference->own : "", severity}];
    if (gpus.devices.empty()) gpus.difference = difference;
    gpus.devices.push_back(&device);
  };
  for (const DeviceRecord* device : devices) {
    if (const auto scores = slow.find(device); scores != slow.end())
      add(slow_gpus, *device, cause_of_slowness(*device, scores->second.front(), usual),
          Severity::warning);
    for (const FleetSetting setting : all_values<FleetSetting>()) {
      const auto difference = usual.difference(*device, setting);
      // If nearly as many GPUs have this value, the fleet has two kinds of node.
      if (difference && 2 * difference->sharing <= difference->sharing_usual)
        add(odd_gpus, *device, difference, severity_of_difference(*device, *difference));
    }
  }
  for (const auto& entry : slow_gpus) findings.push_back(slow_gpus_finding(entry.second, slow));
  for (const auto& [kind, gpus] : odd_gpus)
    findings.push_back(odd_setting_finding(gpus, std::get<Severity>(kind)));
}

}  // namespace

std::vector<NodeFinding> odd_gpu_findings(const FleetRecords& records, const SlowDevices& slow) {
  const UsualSettings usual(records, slow);
  std::vector<NodeFinding> findings;
  for (auto next = records.devices.begin(); next != records.devices.end();) {
    NodeDevices devices = {&*next++};
    while (next != records.devices.end() && next->node == devices.front()->node)
      devices.push_back(&*next++);
    add_odd_gpus_of_node(devices, slow, usual, findings);
  }
  return findings;
}

}  // namespace gpuinfo
