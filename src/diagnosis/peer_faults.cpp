#include "diagnosis/peer_faults.hpp"

#include <fmt/format.h>

#include <functional>
#include <map>

#include "base/statistics.hpp"
#include "diagnosis/pair_groups.hpp"
#include "diagnosis/peer_paths.hpp"
#include "report/metrics.hpp"
#include "report/peer_tests.hpp"
#include "snapshot/occupancy.hpp"

namespace gpuinfo {
namespace {

/// The fastest sample, since other pairs' calls into the driver can hold up any of the others.
constexpr const char* kJudgedRate = "best_bytes_per_second";

using Transfers = std::vector<const Result*>;

Transfers transfers_among(const std::vector<Result>& results,
                          const std::function<bool(const Result&)>& wanted) {
  Transfers found;
  for (const Result& result : results) {
    if (result.peer && result.status != Status::skipped && wanted(result)) found.push_back(&result);
  }
  return found;
}

Connection connection_of(const Snapshot& snapshot, const Result& result) {
  return connection_between(snapshot, snapshot.devices.at(result.device.value()),
                            snapshot.devices.at(result.peer.value()));
}

TransferDetails details_of(const Result* result) { return result->details.get<TransferDetails>(); }

TransferFault fault_of(const Result* result) {
  return details_of(result).fault.value_or(TransferFault::wrong_data);
}

/// A line for each direction of each pair, up to a limit.
Strings lines_of(const Snapshot& snapshot, const PairGroup& group,
                 const std::function<std::string(const Result&)>& describe) {
  constexpr size_t kMostLines = 4;
  Strings lines;
  std::set<std::pair<int, int>> ways;
  for (const Result* result : group.results) {
    if (!ways.emplace(*result->device, *result->peer).second || lines.size() == kMostLines)
      continue;
    const Connection way = connection_of(snapshot, *result);
    lines.push_back(fmt::format("{} {} {}{}, {}: {}", *result->device,
                                details_of(result).either_way ? "and" : "to", *result->peer,
                                way.kind == LinkKind::unknown ? "" : " over " + way.label(),
                                result->key, describe(*result)));
  }
  if (ways.size() > lines.size())
    lines.push_back(fmt::format("and {} more", ways.size() - lines.size()));
  return lines;
}

std::string rerun(const PairGroup& group) {
  const Result& first = *group.results.front();
  const bool only_under_load = std::ranges::all_of(
      group.results, [](const Result* result) { return result->key == peer_tests::kLoad; });
  return std::string(only_under_load ? "\ngpuinfo stress --phase peer" : "\ngpuinfo bench peer") +
         (group.peer ? fmt::format(" -d {},{}", *group.device, *group.peer) : "") +
         (first.api == Api::opencl ? " --api opencl" : "");
}

Finding failure_of(const Snapshot& snapshot, const PairGroup& group, FindingId id,
                   const std::string& copies) {
  constexpr std::array kWhat = {"lose or corrupt data", "hang", "crash the driver",
                                "end in an error"};
  std::set<TransferFault> faults;
  std::set<std::string> keys;
  for (const Result* result : group.results) {
    faults.insert(fault_of(result));
    keys.insert(result->key);
  }
  Finding finding{.id = id,
                  .device = group.device,
                  .summary = fmt::format(
                      "{} {} {}", copies, group.place(),
                      faults.size() > 1 ? "fail" : kWhat.at(static_cast<size_t>(*faults.begin()))),
                  .evidence = lines_of(
                      snapshot, group,
                      [](const Result& result) { return result.reason.value_or("it failed"); }),
                  .peer = group.peer};
  std::ranges::copy(details_of(group.results.front()).evidence,
                    std::back_inserter(finding.evidence));
  if (details_of(group.results.front()).unconfirmed)
    finding.evidence.emplace_back(
        "these pairs failed while they ran together, and none failed when run alone");
  if (keys.size() > 1)
    finding.evidence.push_back("the tests that failed: " + join({keys.begin(), keys.end()}, ", "));
  return finding;
}

/// A copy through the host does not use the link between the two devices.
Finding staged_failure(const Snapshot& snapshot, const PairGroup& group) {
  constexpr std::array kIds = {FindingId::wrong_result, FindingId::driver_hung,
                               FindingId::driver_crashed, FindingId::context_failed};
  Finding finding =
      failure_of(snapshot, group, kIds.at(static_cast<size_t>(fault_of(group.results.front()))),
                 "Copies through the host");
  finding.fix =
      "Suspect the devices, their PCIe links or the host's memory. Test each device alone "
      "with:\ngpuinfo stress --phase memory,transfer";
  return finding;
}

std::set<LinkKind> kinds_of(const Snapshot& snapshot, const PairGroup& group) {
  std::set<LinkKind> kinds;
  for (const Result* result : group.results) kinds.insert(connection_of(snapshot, *result).kind);
  return kinds;
}

/// A machine-wide setting would break every pair with the same kind of connection.
bool similar_pairs_work(const Snapshot& snapshot, const PairGroup& group, const Transfers& tried) {
  const std::set<LinkKind> kinds = kinds_of(snapshot, group);
  return std::ranges::any_of(tried, [&](const Result* result) {
    const auto of_pair = [result](const Result* other) {
      return other->status == Status::fail && other->pair() == result->pair();
    };
    return kinds.contains(connection_of(snapshot, *result).kind) &&
           std::ranges::none_of(tried, of_pair);
  });
}

/// Groups without a common device are still one fault if no similar pair works, or if they failed
/// only when they ran together.
std::vector<PairGroup> causes_of(const Snapshot& snapshot, const Transfers& faulty,
                                 const Transfers& tried) {
  std::vector<PairGroup> groups, of_machine;
  PairGroup together;
  Transfers alone;
  for (const Result* result : faulty)
    (details_of(result).unconfirmed ? together.results : alone).push_back(result);
  for (const PairGroup& group : group_by_cause(alone, tried))
    (similar_pairs_work(snapshot, group, tried) ? groups : of_machine).push_back(group);
  if (of_machine.size() > 1) {
    std::set<const Result*> all;
    for (const PairGroup& group : of_machine)
      all.insert(group.results.begin(), group.results.end());
    of_machine = {{{all.begin(), all.end()}}};
  }
  groups.insert(groups.end(), of_machine.begin(), of_machine.end());
  if (!together.results.empty()) groups.push_back(together);
  return groups;
}

Finding direct_failure(const Snapshot& snapshot, const PairGroup& group, const Transfers& staged,
                       const Transfers& tried, double since_seconds) {
  const bool indirect = std::ranges::all_of(
      group.results, [](const Result* result) { return details_of(result).no_peer_access; });
  Finding finding = failure_of(snapshot, group, FindingId::peer_copy_broken,
                               indirect ? "The driver's copies" : "Direct copies");
  if (std::ranges::count(staged, group.results.front()->pair(), &Result::pair) > 0)
    finding.evidence.emplace_back("copies that gpuinfo stages on the host arrive intact");
  if (indirect) {
    finding.fix =
        "These devices have no peer access, so suspect the driver and update it. Try again with:" +
        rerun(group);
    return finding;
  }
  GpuPairs pairs;
  for (const auto& [one, other] : group.pairs())
    pairs.emplace_back(&snapshot.devices.at(one), &snapshot.devices.at(other));
  const std::set<LinkKind> kinds = kinds_of(snapshot, group);
  const PathHazards hazards = hazards_between(snapshot, pairs, since_seconds);
  const bool similar_work = similar_pairs_work(snapshot, group, tried);
  std::ranges::copy(hazards.evidence(), std::back_inserter(finding.evidence));
  if (!pairs.front().first->device.is_gpu()) {
    finding.fix = "These devices are CPUs, so suspect the OpenCL driver and update it.";
  } else if (*kinds.begin() < LinkKind::pix) {
    finding.action = Action::inspect;
    finding.fix =
        std::string("Suspect the links. Reset the GPUs or reboot") +
        (kinds.contains(LinkKind::nvswitch) ? ", and read the fabric manager's log" : "") +
        ". If the problem persists, have the bridges or the board inspected.";
  } else if (similar_work && group.device && hazards.redirecting.empty() &&
             hazards.faults.empty()) {
    finding.action = Action::inspect;
    finding.evidence.emplace_back("other pairs with the same kind of connection work");
    finding.fix = std::string("Suspect ") +
                  (group.peer ? "these two GPUs or their slots" : "this GPU or its slot") +
                  ". Reboot. If the problem persists, reseat the card, and move it to another slot "
                  "to see whether the fault moves with it.";
  } else {
    finding.fix =
        std::string(hazards.any()
                        ? "The likely cause is the IOMMU or ACS on the path between the GPUs."
                        : "The usual cause is an IOMMU, or ACS on a PCIe switch.") +
        " " + hazards.fix(snapshot);
  }
  *finding.fix += " Try again with:" + rerun(group);
  return finding;
}

/// Equal for pairs whose direct copies should be equally fast; empty where that cannot be known.
std::string speed_class(const Snapshot& snapshot, const Result& result) {
  const Connection way = connection_of(snapshot, result);
  if (way.kind >= LinkKind::pcie ||
      (way.is_pcie() && (snapshot.topology.virtual_machine || !way.bytes_per_second)) ||
      (way.kind <= LinkKind::nvswitch && !way.count))
    return "";
  Json alike = {result.api,         way.label(),
                way.distance,       way.bytes_per_second,
                way.bridges.size(), result.parameters.value("size_bytes", Json())};
  for (const int device : {*result.device, *result.peer}) {
    const PhysicalDevice& gpu = snapshot.devices.at(device);
    alike.push_back(gpu.device.name);
    // OpenCL may go through the host, and then it matters where each GPU is.
    if (result.api != Api::cuda)
      alike.push_back(snapshot.topology.numa_node_at(gpu.sysfs_address()));
  }
  return dump(alike);
}

/// The median of the pairs with the same kind of connection. A slow GPU slows all its own pairs, so
/// those count only where there are no others.
std::optional<double> usual_rate(const Result& result, const Transfers& alike) {
  std::array<std::vector<double>, 3> by_shared_gpus;
  for (const Result* other : alike) {
    const auto is_shared = [&result](std::optional<int> device) {
      return device == result.device || device == result.peer;
    };
    by_shared_gpus.at(is_shared(other->device) + is_shared(other->peer))
        .push_back(other->metric(kJudgedRate).value());
  }
  const std::vector<double>& rates = by_shared_gpus[by_shared_gpus[0].empty() ? 1 : 0];
  return rates.empty() ? std::nullopt : std::optional(median_of(rates));
}

}  // namespace

std::vector<Finding> broken_pairs(const Snapshot& snapshot, const std::vector<Result>& results,
                                  double since_seconds) {
  const auto is_staged = [](const Result& result) { return result.key == peer_tests::kStaged; };
  const Transfers staged = transfers_among(results, is_staged),
                  direct = transfers_among(results, std::not_fn(is_staged));
  const Transfers staged_faults = transfers_among(results, [&](const Result& result) {
    return is_staged(result) && result.status == Status::fail;
  });
  const Transfers direct_faults = transfers_among(results, [&](const Result& result) {
    const auto explains = [&result](const Result* fault) { return fault->pair() == result.pair(); };
    return !is_staged(result) && result.status == Status::fail &&
           std::ranges::none_of(staged_faults, explains);
  });
  std::vector<Finding> findings;
  for (const PairGroup& group : causes_of(snapshot, staged_faults, staged))
    findings.push_back(staged_failure(snapshot, group));
  for (const PairGroup& group : causes_of(snapshot, direct_faults, direct))
    findings.push_back(direct_failure(snapshot, group, staged, direct, since_seconds));
  return findings;
}

std::vector<Finding> slow_pairs(const Snapshot& snapshot, const std::vector<Result>& results) {
  constexpr double kSlowShare = 0.75;
  const auto is_shared = [](const PhysicalDevice& known) {
    return known.device.is_gpu() && (known.sensors.settings.virtual_gpu ||
                                     occupancy_of(known.sensors).state == UseState::busy);
  };
  // Another job may be using any of the links.
  if (std::ranges::any_of(snapshot.devices, is_shared)) return {};
  std::map<std::string, Transfers> classes;
  for (const Result* result : transfers_among(results, [](const Result& one) {
         return one.key == peer_tests::kDirect && one.metric(kJudgedRate) > 0;
       }))
    classes[speed_class(snapshot, *result)].push_back(result);
  classes.erase("");
  Transfers judged, slow;
  std::map<const Result*, double> usual;
  for (const auto& entry : classes) {
    for (const Result* result : entry.second) {
      const auto rate = usual_rate(*result, entry.second);
      if (!rate) continue;
      judged.push_back(result);
      usual[result] = *rate;
      if (result->metric(kJudgedRate) < *rate * kSlowShare) slow.push_back(result);
    }
  }
  std::vector<Finding> findings;
  for (const PairGroup& group : group_by_cause(slow, judged)) {
    const auto compare = [&usual](const Result& result) {
      return fmt::format(
          "{}, compared with {} for similar pairs",
          format_quantity(MetricUnit::bytes_per_second, result.metric(kJudgedRate).value()),
          format_quantity(MetricUnit::bytes_per_second, usual.at(&result)));
    };
    findings.push_back(
        {.id = FindingId::slow_device,
         .severity = Severity::warning,
         .device = group.device,
         .summary = fmt::format(
             "Direct copies {} are slower than between pairs with the same kind of connection",
             group.place()),
         .evidence = lines_of(snapshot, group, compare),
         .fix = "Look at the links, and see whether their error counters rise under load:\ngpuinfo "
                "topology\ngpuinfo stress --phase peer",
         .peer = group.peer});
  }
  return findings;
}

}  // namespace gpuinfo
