#include "diagnosis/topology.hpp"

#include "diagnosis/listing.hpp"
#include "diagnosis/peer_paths.hpp"
#include "diagnosis/policy.hpp"

namespace gpuinfo {
namespace {

/// The GPUs that `list` shows, and the GPUs given to this process that no API lists.
Scope::Devices gpus_to_show(const Snapshot& snapshot, const Selection& selection) {
  Scope::Devices devices;
  for (const PhysicalDevice* known : snapshot.all_devices()) {
    const bool ours = known->index() || (known->bus && known->visibility == Visibility::missing) ||
                      !snapshot.system.kfd_nodes_at(known->sysfs_address()).empty();
    if (ours && selection.allows(known->device)) devices.push_back(known);
  }
  return whole_gpus(snapshot, devices);
}

Placement placement_of(const Snapshot& snapshot, const PhysicalDevice& gpu) {
  const Topology& topology = snapshot.topology;
  const std::string address = gpu.sysfs_address();
  Placement placement{.numa_node = topology.numa_node_at(address)};
  for (const NumaNode& node : topology.numa_nodes) {
    if (node.number == placement.numa_node) placement.cpus = node.cpus;
  }
  for (const PciNode& node : topology.pci) {
    const LinkKind kind = node.role == PciRole::network
                              ? pcie_connection(topology, address, node.address).kind
                              : LinkKind::unknown;
    if (kind == LinkKind::unknown || kind > placement.adapter_link.value_or(kind)) continue;
    if (std::exchange(placement.adapter_link, kind) != kind) placement.nearest_adapters.clear();
    placement.nearest_adapters.push_back(node.names.empty() ? node.address : node.names.front());
  }
  const auto instances =
      std::ranges::count_if(snapshot.devices, [&gpu](const PhysicalDevice& part) {
        return part.device.parent && part.device.parent == gpu.index();
      });
  placement.partitions = static_cast<int>(
      std::max({ptrdiff_t{1}, instances, std::ssize(snapshot.system.kfd_nodes_at(address))}));
  return placement;
}

/// The paths of these GPUs and of the adapters. A link is no better than the port above it.
std::vector<PciNode> tree_of(const Topology& topology, const Scope::Devices& gpus) {
  Strings leaves;
  for (const PhysicalDevice* gpu : gpus) leaves.push_back(gpu->sysfs_address());
  for (const PciNode& node : topology.pci) {
    if (node.role == PciRole::network) leaves.push_back(node.address);
  }
  std::map<std::string, PciNode> nodes;
  for (const std::string& leaf : leaves) {
    const auto path = topology.path_to_root(leaf);
    for (size_t hop = 0; hop < path.size(); ++hop) {
      PciNode& node = nodes[path[hop]->address] = *path[hop];
      node.numa_node = topology.numa_node_at(leaf);
      // The two ports of a switch have no link between them.
      const auto port =
          hop % 2 == 0 && hop + 1 < path.size() ? path[hop + 1]->best_link : std::nullopt;
      if (port && node.best_link && node.link && !node.link->exceeds(*port))
        node.best_link = node.best_link->limited_by(*port);
    }
  }
  for (const PhysicalDevice* gpu : gpus) {
    const std::string address = gpu->sysfs_address();
    if (address.empty()) continue;
    PciNode& node = nodes
                        .try_emplace(address, PciNode{.address = address,
                                                      .role = PciRole::gpu,
                                                      .numa_node = topology.numa_node_at(address)})
                        .first->second;
    // NVML knows the real slot, also where a hypervisor hides it.
    if (!gpu->sensors.best_link.value) continue;
    node.link = gpu->sensors.link.value;
    node.best_link = gpu->sensors.pcie_links().front().best;
  }
  std::vector<PciNode> tree;
  for (const auto& entry : nodes) tree.push_back(entry.second);
  return tree;
}

}  // namespace

Report topology_report(const Snapshot& snapshot, const Selection& selection) {
  Report report = report_of_platforms(snapshot);
  report.findings = driver_failures(snapshot);
  const Scope::Devices gpus = gpus_to_show(snapshot, selection);
  const auto problem =
      selection.selectors.empty() ? std::nullopt : selection.why_nothing_matches(snapshot);
  report.untested_reason = snapshot.incomplete ? snapshot.incomplete : problem;
  if (!report.untested_reason && gpus.empty()) report.untested_reason = "no GPU was found";
  if (report.untested_reason) {
    if (!snapshot.incomplete) report.notes.push_back(what_gpus_exist(snapshot));
    return report;
  }
  for (auto gpu = gpus.begin(); gpu != gpus.end(); ++gpu) {
    report.devices.emplace_back((*gpu)->device).placement = placement_of(snapshot, **gpu);
    for (auto peer = std::next(gpu); peer != gpus.end(); ++peer) {
      const Connection way = connection_between(snapshot, **gpu, **peer);
      report.links.push_back({(*gpu)->index(), (*peer)->index(), (*gpu)->device.pci_address,
                              (*peer)->device.pci_address, way.kind, way.count,
                              way.bytes_per_second, has_peer_access(**gpu, **peer)});
    }
  }
  report.pci_tree = tree_of(snapshot.topology, gpus);
  report.numa_nodes = snapshot.topology.numa_nodes;
  add_health_warnings(snapshot, {.judged = gpus}, report);
  if (const auto risk = peer_path_risk(snapshot, gpus, {}, Policy{}.since_seconds))
    report.findings.push_back(*risk);
  if (snapshot.topology.virtual_machine)
    report.notes.push_back(
        {"This is a virtual machine, so its PCI bridges and NUMA nodes may differ from those of "
         "its host."});
  report.coverage =
      count_of(gpus.size(), "GPU") + " and " + count_of(report.links.size(), "pair") + " found";
  return report;
}

}  // namespace gpuinfo
