// What srun, ssh, pdsh, clush, mpirun and similar launchers add to the output of the nodes.
#pragma once

#include "base/text.hpp"

namespace gpuinfo {

struct LabelledLine {
  std::string_view label;  ///< A host or a task's number; empty if the line has none.
  std::string_view text;
};

/// Splits "node7: {...}" into its two halves. No line of a JSON document has a label.
LabelledLine split_label(std::string_view line);

/// The hosts that a launcher says it could not reach, or whose command failed.
Strings hosts_in_complaint(std::string_view line);

/// What "node7" and "node12" have in common.
std::string label_without_numbers(std::string_view label);

}  // namespace gpuinfo
