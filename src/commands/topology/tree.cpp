#include "commands/topology/tree.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/pci_address.hpp"

namespace gpuinfo {
namespace {

std::string short_address(const std::string& address) {
  return address.starts_with("0000:") ? without_domain(address) : address;
}

/// "5.0 x16", or "1.0 x16 of 4.0 x16" while it is below its best.
std::string link_text(const PciNode& node) {
  const auto words = [](const PcieLink& link) {
    return fmt::format("{}.0 x{}", link.generation, link.width);
  };
  if (!node.link) return node.best_link ? "up to " + words(*node.best_link) : "";
  return words(*node.link) + (node.best_link && node.best_link->exceeds(*node.link)
                                  ? " of " + words(*node.best_link)
                                  : "");
}

class TreeRows {
 public:
  TreeRows(const Report& report, bool with_ports) : report_(report), with_ports_(with_ports) {}

  std::vector<Row> of(std::optional<int> numa_node) {
    std::map<std::optional<std::string>, Branches> by_host_bridge;
    for (const PciNode& node : report_.pci_tree) {
      if (!node.parent && node.numa_node == numa_node)
        add_branch(node, 0, by_host_bridge[node.host_bridge]);
    }
    for (const auto& [host_bridge, branches] : by_host_bridge) {
      rows_.push_back(
          {{host_bridge ? "Host bridge " + *host_bridge : "PCIe path not visible", Tone::dim}});
      add_rows(branches, "");
    }
    return std::exchange(rows_, {});
  }

 private:
  struct Branch {
    const PciNode* node;
    size_t depth;
    bool redirected;  ///< By the port above it, which has no row.
  };
  using Branches = std::vector<Branch>;

  /// Root ports and the downstream ports of switches alternate with what is plugged into them.
  static bool is_port(const PciNode& node, size_t depth) {
    return node.role == PciRole::bridge && depth % 2 == 0;
  }

  void add_branch(const PciNode& node, size_t depth, Branches& branches, bool redirected = false) {
    // In a saved report, a bridge may be its own ancestor.
    if (depth > 64 || !visited_.insert(&node).second) return;
    if (with_ports_ || !is_port(node, depth)) return branches.push_back({&node, depth, redirected});
    add_children(node, depth, branches, depth > 0 && node.acs_redirects == true);
  }

  void add_children(const PciNode& parent, size_t depth, Branches& branches, bool redirected) {
    for (const PciNode& node : report_.pci_tree) {
      if (node.parent == parent.address) add_branch(node, depth + 1, branches, redirected);
    }
  }

  Cell title_of(const Branch& branch) const {
    const PciNode& node = *branch.node;
    if (node.role == PciRole::network)
      return node.names.empty() ? "network adapter" : join(node.names, ", ");
    if (node.role == PciRole::bridge)
      return {!is_port(node, branch.depth) ? "switch"
              : branch.depth == 0          ? "root port"
                                           : "downstream port",
              Tone::dim};
    for (const Device& gpu : report_.devices) {
      if (first_function(gpu.pci_address.value_or("")) == first_function(node.address))
        return {gpu.index < 0 ? gpu.name + ", which no API lists" : gpu_label(gpu) + " " + gpu.name,
                Tone::bold};
    }
    return "GPU";
  }

  void add_rows(const Branches& branches, const std::string& stem) {
    for (const Branch& branch : branches) {
      const PciNode& node = *branch.node;
      const bool last = &branch == &branches.back();
      Strings marks;
      if (branch.redirected || node.acs_redirects == true) marks.emplace_back("ACS");
      if (node.is_translated()) marks.emplace_back("IOMMU");
      rows_.push_back({stem + (last ? "└ " : "├ ") + short_address(node.address),
                       title_of(branch),
                       is_port(node, branch.depth) ? "" : link_text(node),
                       {join(marks, " "), Tone::warning}});
      Branches children;
      add_children(node, branch.depth, children, false);
      add_rows(children, stem + (last ? "  " : "│ "));
    }
  }

  const Report& report_;
  bool with_ports_;
  std::vector<Row> rows_;
  std::set<const PciNode*> visited_;
};

}  // namespace

std::string gpu_label(const Device& gpu) {
  const std::string address = short_address(gpu.pci_address.value_or(""));
  return gpu.index < 0 ? address.substr(0, address.find('.')) : fmt::format("GPU{}", gpu.index);
}

void draw_pci_tree(const Report& report, Page& page) {
  std::set<std::optional<int>> numa_nodes;
  for (const PciNode& node : report.pci_tree) {
    if (!node.parent) numa_nodes.insert(node.numa_node);
  }
  TreeRows tree(report, page.view().verbose);
  for (const std::optional<int> number : numa_nodes) {
    const auto node = std::ranges::find(report.numa_nodes, number.value_or(-1), &NumaNode::number);
    const bool has_cpus = node != report.numa_nodes.end() && !node->cpus.empty();
    page.heading(
        !number ? "NUMA node unknown"
                : fmt::format("NUMA node {}{}", *number, has_cpus ? ", CPUs " + node->cpus : ""));
    page.table({{"Address"}, {"Device", Column::Fit::wrap}, {"PCIe link"}, {}}, tree.of(number), 2);
  }
}

}  // namespace gpuinfo
