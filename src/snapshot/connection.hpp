// The route that data takes from one GPU to another.
#pragma once

#include "snapshot/selection.hpp"

namespace gpuinfo {

struct Connection {
  LinkKind kind = LinkKind::unknown;
  std::optional<int> count;                ///< Of NVLinks.
  std::optional<double> bytes_per_second;  ///< One way, as the hardware states it.
  int distance = 0;  ///< Tells connections of one kind apart: hops of xGMI, or between NUMA nodes.
  std::vector<const PciNode*> bridges;  ///< Those that it crosses.
  Strings shared_links;                 ///< Names for the links that other pairs may need too.

  std::string label() const { return link_label(kind, count); }
  bool is_pcie() const { return kind >= LinkKind::pix && kind <= LinkKind::pcie; }
};

/// Between any two PCI devices.
Connection pcie_connection(const Topology& topology, const std::string& from,
                           const std::string& to);
/// The route of a direct copy.
Connection connection_between(const Snapshot& snapshot, const PhysicalDevice& from,
                              const PhysicalDevice& to);
/// The `shared_links` of a copy that is staged on the host.
Strings links_through_host(const Snapshot& snapshot, const PhysicalDevice& from,
                           const PhysicalDevice& to);

/// Whether CUDA says that each can access the other's memory; nothing if it was not asked.
std::optional<bool> has_peer_access(const PhysicalDevice& one, const PhysicalDevice& other);

/// One device for each GPU among these: a MIG instance's whole GPU, or the first of AMD's
/// partitions.
Scope::Devices whole_gpus(const Snapshot& snapshot, const Scope::Devices& devices);

}  // namespace gpuinfo
