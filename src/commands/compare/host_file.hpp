#pragma once

#include "base/text.hpp"

namespace gpuinfo {

/// The names of each host in a list: plain names, Slurm's ranges and NodeName lines, an MPI or PBS
/// hostfile, `user@host`, /etc/hosts, an Ansible inventory, or the first column of a table under a
/// header. Throws UsageError, with the line, for anything else.
std::vector<Strings> parse_host_file(const std::string& text);

}  // namespace gpuinfo
