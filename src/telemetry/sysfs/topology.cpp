#include "telemetry/sysfs/topology.hpp"

#include <endian.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "host/descriptor.hpp"
#include "host/files.hpp"
#include "host/kfd.hpp"
#include "host/pci.hpp"
#include "telemetry/sysfs/pcie_path.hpp"

namespace gpuinfo::sysfs {
namespace {

/// Walks the extended capabilities word by word, since each read goes out to the device.
std::optional<bool> read_acs_redirects(const std::string& address) {
  constexpr uint32_t kFirstExtended = 0x100, kAcs = 0x000d, kRedirects = 0x04 | 0x08;
  constexpr int kMostCapabilities = 480;
  const Descriptor config(
      open(system_path(pci_folder(address) + "/config").c_str(), O_RDONLY | O_CLOEXEC));
  const auto word_at = [&config](uint32_t offset) {
    uint32_t word = 0;
    return pread(config.get(), &word, sizeof word, offset) == sizeof word
               ? std::optional(le32toh(word))
               : std::nullopt;
  };
  // Without privilege the file ends after 64 bytes. A conventional bridge has 256, and no ACS.
  if (!word_at(kFirstExtended - 4)) return std::nullopt;
  uint32_t offset = kFirstExtended;
  for (int i = 0; i < kMostCapabilities && offset >= kFirstExtended; ++i) {
    const uint32_t header = word_at(offset).value_or(0);
    if ((header & 0xffff) == kAcs) return (word_at(offset + 4).value_or(0) >> 16 & kRedirects) != 0;
    offset = header >> 20 & ~3U;
  }
  return false;
}

/// RDMA devices first, because those are what NCCL and MPI are told to use.
Strings adapter_names(const std::string& address) {
  const std::string folder = system_path(pci_folder(address));
  Strings names = list_folder(folder + "/infiniband");
  for (const std::string& name : list_folder(folder + "/net")) names.push_back(valid_utf8(name));
  return names;
}

/// Virtual functions are left out: an adapter may have hundreds.
bool is_network_adapter(const std::string& address) {
  constexpr int64_t kNetwork = 0x02, kInfiniband = 0x0c06;
  const int64_t kind = read_system_number(pci_folder(address) + "/class").value_or(0) >> 8;
  return (kind >> 8 == kNetwork || kind == kInfiniband) &&
         !path_exists(system_path(pci_folder(address) + "/physfn"));
}

void add_with_bridges(const std::string& address, PciRole role, Topology& topology) {
  if (topology.find(address) || !is_folder(system_path(pci_folder(address)))) return;
  PciNode node{.address = address,
               .role = role,
               .host_bridge = host_bridge_of(address),
               .numa_node = numa_node_of(address)};
  if (const Strings bridges = bridges_above(address); !bridges.empty()) {
    node.parent = bridges.front();
    add_with_bridges(bridges.front(), PciRole::bridge, topology);
  }
  if (!is_asleep(address)) {
    node.link = read_link_end(address, "current");
    node.best_link = read_link_end(address, "max");
    if (role == PciRole::bridge) node.acs_redirects = read_acs_redirects(address);
  }
  if (role == PciRole::gpu)
    node.iommu = read_system_text(pci_folder(address) + "/iommu_group/type");
  if (role == PciRole::network) node.names = adapter_names(address);
  topology.pci.push_back(node);
}

std::vector<NumaNode> read_numa_nodes() {
  const std::string folder = "/sys/devices/system/node/";
  std::vector<NumaNode> nodes;
  for (const std::string& name : list_folder(system_path(folder))) {
    const auto number =
        name.starts_with("node") ? parse_integer<int>(name.substr(4)) : std::nullopt;
    if (!number) continue;
    NumaNode& node = nodes.emplace_back(
        NumaNode{*number, read_system_text(folder + name + "/cpulist").value_or("")});
    for (const std::string& word :
         split(read_system_text(folder + name + "/distance").value_or(""), " "))
      node.distances.push_back(parse_integer<int>(word).value_or(0));
  }
  std::ranges::sort(nodes, {}, &NumaNode::number);
  return nodes;
}

bool is_virtual_machine() {
  const std::string first_cpu = read_file(system_path("/proc/cpuinfo"), 8 * kKiB).value_or("");
  const Strings words = split(first_cpu, " \t\n");
  if (std::ranges::count(words, "hypervisor") > 0) return true;
  if (std::ranges::count(words, "flags") > 0) return false;
  // Only x86 has that flag. On Arm, the firmware's description of the machine has to show it.
  const std::string vendor = read_system_text("/sys/class/dmi/id/sys_vendor").value_or(""),
                    product = read_system_text("/sys/class/dmi/id/product_name").value_or("");
  if (vendor == "Amazon EC2") return !contains(product, "metal");
  constexpr std::array kHypervisors = {
      "QEMU", "KVM", "VMware", "OpenStack", "Virtual Machine", "Google Compute Engine"};
  return path_exists(system_path("/sys/firmware/devicetree/base/hypervisor")) ||
         std::ranges::any_of(kHypervisors, [name = vendor + " " + product](const char* one) {
           return contains(name, one);
         });
}

}  // namespace

Topology read_topology(const Strings& gpu_addresses) {
  Topology topology{.numa_nodes = read_numa_nodes(),
                    .kfd = read_kfd_links(),
                    .virtual_machine = is_virtual_machine()};
  for (const std::string& address : gpu_addresses)
    add_with_bridges(address, PciRole::gpu, topology);
  for (const std::string& address : list_folder(system_path("/sys/bus/pci/devices"))) {
    if (is_network_adapter(address)) add_with_bridges(address, PciRole::network, topology);
  }
  std::ranges::sort(topology.pci, {}, &PciNode::address);
  return topology;
}

}  // namespace gpuinfo::sysfs
