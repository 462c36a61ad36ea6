// How GPUs are connected to each other and to the rest of the machine.
#pragma once

#include "base/named_enum.hpp"
#include "base/pcie_link.hpp"
#include "base/text.hpp"

namespace gpuinfo {

/// From the closest to the farthest. `pcie` is a path whose bridges cannot be seen.
enum class LinkKind { nvlink, nvswitch, xgmi, pix, pxb, phb, node, sys, pcie, unknown };
GPUINFO_ENUM_NAMES(LinkKind, "nvlink", "nvswitch", "xgmi", "pix", "pxb", "phb", "node", "sys",
                   "pcie", "unknown")

/// As `nvidia-smi topo -m` writes it: "NV18", "PIX".
std::string link_label(LinkKind kind, std::optional<int> count = {});
/// "one PCIe switch".
std::string link_meaning(LinkKind kind);

/// The connection between two GPUs. A GPU that no API lists has an address and no index.
struct Link {
  std::optional<int> device, peer;
  std::optional<std::string> pci_address, peer_pci_address;
  LinkKind kind = LinkKind::unknown;
  std::optional<int> count;                ///< The number of NVLinks.
  std::optional<double> bytes_per_second;  ///< The rated bandwidth in one direction.
  std::optional<bool> peer_access;         ///< Whether CUDA offers it both ways.
  GPUINFO_JSON(Link, device, peer, kind, count, bytes_per_second, peer_access, pci_address,
               peer_pci_address)
};

enum class PciRole { bridge, gpu, network };
GPUINFO_ENUM_NAMES(PciRole, "bridge", "gpu", "network")

/// A GPU, a network adapter, or a bridge above one of those.
struct PciNode {
  std::string address;
  PciRole role = PciRole::bridge;
  std::optional<std::string> parent;       ///< The bridge above it.
  std::optional<std::string> host_bridge;  ///< Its domain and bus: "0000:15".
  std::optional<int> numa_node;
  std::optional<PcieLink> link, best_link;
  std::optional<bool> acs_redirects;  ///< Of a bridge. Only root can read it.
  std::optional<std::string> iommu;   ///< The type of a GPU's group: "identity", "DMA-FQ".
  Strings names;                      ///< Of an adapter: "mlx5_0", "eth0".
  GPUINFO_JSON(PciNode, address, role, parent, host_bridge, numa_node, link, best_link,
               acs_redirects, iommu, names)

  bool is_translated() const { return iommu && iommu->starts_with("DMA"); }
};

struct NumaNode {
  int number = 0;
  std::string cpus;            ///< "0-55,112-167".
  std::vector<int> distances;  ///< To each node, in the order of their numbers.
  GPUINFO_JSON(NumaNode, number, cpus, distances)
};

/// Where a GPU is in the machine.
struct Placement {
  std::optional<int> numa_node;
  std::optional<std::string> cpus;
  Strings nearest_adapters;
  std::optional<LinkKind> adapter_link;  ///< The connection to each of those adapters.
  int partitions = 1;                    ///< MIG instances, or AMD's compute partitions.
  GPUINFO_JSON(Placement, numa_node, cpus, nearest_adapters, adapter_link, partitions)
};

}  // namespace gpuinfo
