#pragma once

#include "report/report.hpp"

namespace gpuinfo {

/// From the best to the worst. A node has the worst state that any finding gives it.
enum class NodeState { good, warned, silent, untested, failed };
GPUINFO_ENUM_NAMES(NodeState, "good", "warned", "silent", "untested", "failed")

struct NodeFinding {
  Finding finding;
  std::string cause;  ///< Nodes with the same cause and action are listed together.
  NodeState state = NodeState::good;
};

/// A `node-failed` or `node-warning` for each cause in a node's own report, with its action and its
/// fix, however many of the node's GPUs share it.
std::vector<NodeFinding> node_findings(const Report& report);

/// The `node-failed` of a node that gave no evidence.
NodeFinding untested_node(const std::string& host, const std::string& reason);

/// "0000:3b:00.0", or "device 2" for one without an address.
std::string device_place(const Device& device);

/// Keeps the first few lines, and says how many more there were.
void limit_evidence(Strings& lines);

}  // namespace gpuinfo
