#include "diagnosis/fleet/odd_nodes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "base/sort.hpp"

namespace gpuinfo {
namespace {

using NodeNames = std::set<std::string_view>;

/// For each machine, the latest report that gives its number of GPUs. A report with tests is
/// preferred. Clones and containers may share a name, but they have no GPU in common.
std::vector<const NodeRecord*> latest_gpu_counts(const FleetRecords& records) {
  const auto rank = [](const NodeRecord* node) {
    return std::tuple(node->tested, node->started_seconds, -*node->gpus);
  };
  std::vector<const NodeRecord*> latest;
  for (const NodeRecord& node : records.nodes) {
    if (!node.stale && node.gpus) latest.push_back(&node);
  }
  sort_by(latest, rank, std::greater());
  std::map<std::string_view, std::set<size_t>> seen;
  std::vector<const NodeRecord*> kept;
  for (const NodeRecord* node : latest) {
    const auto [entry, first] = seen.try_emplace(node->name);
    std::set<size_t>& uuids = entry->second;
    const auto is_known = [&uuids](size_t uuid) { return uuids.contains(uuid); };
    if (first || (!uuids.empty() && !node->uuid_hashes.empty() &&
                  std::ranges::none_of(node->uuid_hashes, is_known)))
      kept.push_back(node);
    uuids.insert(node->uuid_hashes.begin(), node->uuid_hashes.end());
  }
  return kept;
}

NodeFinding too_few_gpus(std::string_view host, int count, const std::string& evidence) {
  return {{.id = FindingId::odd_gpu_count,
           .summary = fmt::format("{} has {}", host, count_of(count, "GPU")),
           .evidence = {evidence},
           .fix = "If the node was built that way, compare it separately from the others. If not, "
                  "find the cause on that node with:\ngpuinfo doctor",
           .host = std::string(host)},
          std::string(finding_kind(FindingId::odd_gpu_count).name),
          NodeState::failed};
}

}  // namespace

std::vector<NodeFinding> odd_driver_findings(const FleetRecords& records, const SlowDevices& slow) {
  std::map<std::string_view, std::map<std::string_view, NodeNames>> by_model, not_slow;
  for (const DeviceRecord& device : records.devices) {
    if (device.node->stale || device.driver.empty()) continue;
    by_model[device.model][device.driver].insert(device.node->name);
    if (!slow.contains(&device)) not_slow[device.model][device.driver].insert(device.node->name);
  }
  std::vector<NodeFinding> findings;
  for (const auto& [model, versions] : by_model) {
    // Of equally common versions, the highest counts as usual.
    const auto rank = [&healthy = not_slow[model]](const auto& one) {
      return std::tuple(healthy[one.first].size(), one.second.size(), one.first);
    };
    const std::string_view usual = std::ranges::max_element(versions, {}, rank)->first;
    for (const auto& [version, hosts] : versions) {
      if (version == usual) continue;
      for (const std::string_view host : hosts)
        findings.push_back(
            {{.id = FindingId::odd_driver,
              .summary = fmt::format("{} runs driver {}", host, version),
              .evidence = {fmt::format("the usual driver of nodes with {} is {}", model, usual)},
              .fix =
                  "If that is not intended, install the driver version that the other nodes have.",
              .host = std::string(host)},
             fmt::format("odd-driver ({})", version),
             NodeState::warned});
    }
  }
  return findings;
}

std::vector<NodeFinding> odd_count_findings(const FleetRecords& records) {
  std::map<std::string_view, std::map<int, NodeNames>> by_model;
  Strings bare;
  for (const NodeRecord* node : latest_gpu_counts(records)) {
    if (*node->gpus > 0) by_model[node->model][*node->gpus].insert(node->name);
    // A node that ran no test already has a finding about that.
    if (*node->gpus == 0 && node->tested) bare.push_back(node->name);
  }
  std::vector<NodeFinding> findings;
  for (const auto& [model, counts] : by_model) {
    const int most = counts.rbegin()->first;
    const size_t with_most = counts.rbegin()->second.size();
    const std::string evidence = fmt::format("{} {} {} {}", count_of(with_most, "other node"),
                                             with_most == 1 ? "has" : "have", most, model);
    for (const std::string& host : std::exchange(bare, {}))
      findings.push_back(too_few_gpus(host, 0, evidence));
    for (const auto& [count, hosts] : counts) {
      if (count == most) continue;
      // Servers are built with 1, 2, 4 or 8 GPUs, but a failed switch also takes half of them.
      const bool maybe_built_so =
          (std::has_single_bit(static_cast<unsigned>(count)) || most % count == 0) &&
          std::all_of(
              counts.upper_bound(count), counts.end(),
              [nodes = hosts.size()](const auto& larger) { return nodes > larger.second.size(); });
      for (const std::string_view host : hosts) {
        NodeFinding& found = findings.emplace_back(too_few_gpus(host, count, evidence));
        if (!maybe_built_so) continue;
        found.finding.severity = Severity::warning;
        found.state = NodeState::warned;
      }
    }
  }
  return findings;
}

}  // namespace gpuinfo
