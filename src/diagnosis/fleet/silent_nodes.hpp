// Nodes that sent nothing, or nothing that can be read.
#pragma once

#include "diagnosis/fleet/records.hpp"

namespace gpuinfo {

struct ExpectedHost {
  Strings names;         ///< The one to show, and then any others that it has.
  std::string evidence;  ///< Why a report was expected.
  bool listed = true;    ///< It is from the user's list, and not from a launcher's message.
};

struct UnreadableReport {
  std::string origin, problem;
  std::optional<std::string> node;
  bool named_after_file = false;  ///< So `node` may be no host at all.
};

/// A `node-unreadable` for each such report, and a `node-missing` for each expected host that sent
/// none. Names match in any case, and with or without their domain, but one report never stands for
/// two hosts. `expected` has the listed ones first.
std::vector<NodeFinding> silent_node_findings(const FleetRecords& records,
                                              const std::vector<UnreadableReport>& unreadable,
                                              const std::vector<ExpectedHost>& expected);

}  // namespace gpuinfo
