#include "host/kfd.hpp"

#include <algorithm>
#include <set>

#include "base/pci_address.hpp"
#include "base/sort.hpp"
#include "host/files.hpp"

namespace gpuinfo {
namespace {

constexpr const char* kKfdNodesFolder = "/sys/class/kfd/kfd/topology/nodes/";

std::string kfd_node_address(std::map<std::string, uint64_t>& values) {
  const auto location = static_cast<unsigned>(values["location_id"]);
  return pci_address(static_cast<unsigned>(values["domain"]), location >> 8, location >> 3 & 0x1f,
                     location & 7);
}

}  // namespace

std::set<std::string> kfd_gpu_ids(const std::string& address) {
  std::set<std::string> ids;
  for (const std::string& name : list_folder(system_path(kKfdNodesFolder))) {
    auto values = read_system_counters(kKfdNodesFolder + name + "/properties");
    const auto id = read_system_text(kKfdNodesFolder + name + "/gpu_id");
    if (id && values["simd_count"] > 0 && first_function(kfd_node_address(values)) == address)
      ids.insert(*id);
  }
  return ids;
}

std::vector<KfdNode> read_kfd_nodes() {
  const std::string folder = kKfdNodesFolder;
  Strings names = list_folder(system_path(folder));
  sort_by(names, &std::string::size);
  std::vector<KfdNode> nodes;
  for (const std::string& name : names) {
    auto values = read_system_counters(folder + name + "/properties");
    if (values["simd_count"] == 0) continue;  // A CPU, or a GPU that a cgroup withholds.
    const uint64_t version = values["gfx_target_version"];
    nodes.push_back(
        {kfd_node_address(values),
         version == 0 ? "" : gfx_target_name(version / 10000, version / 100 % 100, version % 100)});
  }
  return nodes;
}

KfdLinks read_kfd_links() {
  constexpr uint64_t kXgmi = 11;
  std::map<uint64_t, std::string> gpus;
  std::set<uint64_t> cpus;
  for (const std::string& name : list_folder(system_path(kKfdNodesFolder))) {
    auto values = read_system_counters(kKfdNodesFolder + name + "/properties");
    const uint64_t node = parse_integer<uint64_t>(name).value_or(0);
    if (values["simd_count"] > 0) gpus[node] = first_function(kfd_node_address(values));
    if (values["cpu_cores_count"] > 0) cpus.insert(node);
  }
  KfdLinks links;
  std::set<std::pair<std::string, std::string>> seen;
  for (const auto& [node, address] : gpus) {
    if (!seen.emplace(address, address).second) continue;
    const std::string folder = kKfdNodesFolder + std::to_string(node) + "/io_links/";
    for (const std::string& name : list_folder(system_path(folder))) {
      auto link = read_system_counters(folder + name + "/properties");
      if (!link.contains("node_to")) continue;
      const uint64_t to = link["node_to"];
      // KFD numbers the CPUs first, as the kernel does their NUMA nodes.
      if (cpus.contains(to)) links.numa_nodes.emplace(address, static_cast<int>(to));
      if (link["type"] != kXgmi || !gpus.contains(to) || !seen.emplace(address, gpus[to]).second)
        continue;
      const auto megabytes = static_cast<double>(link["max_bandwidth"]);
      links.xgmi.push_back({address, gpus[to], static_cast<int>(link["weight"]),
                            megabytes > 0 ? std::optional(megabytes * 1e6) : std::nullopt});
    }
  }
  return links;
}

Strings read_rocblas_targets() {
  std::set<std::string> targets;
  for (const std::string& file : list_folder(system_path("/opt/rocm/lib/rocblas/library"))) {
    for (const std::string& word : split(file, "_-.")) {
      if (word.starts_with("gfx")) targets.insert(word);
    }
  }
  return {targets.begin(), targets.end()};
}

}  // namespace gpuinfo
