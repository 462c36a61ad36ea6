// Slurm's short form of a list of hosts: node[01-04,07],login1.
#pragma once

#include "base/text.hpp"

namespace gpuinfo {

constexpr size_t kMostHosts = 1'000'000;

/// Sorted, each host once, and with zero padding kept. Only the number that ends a name becomes a
/// range, because every release of Slurm reads that. Pass it through `shell_quote` for a command.
std::string host_ranges(const Strings& hosts);

/// Ranges of ordinary names as they are, and any others quoted for a shell.
std::string pastable_hosts(const std::string& ranges);

/// The hosts of such a list, in its order. A name may have several ranges, and a range may also be
/// written as Ansible's `[01:04]` or ClusterShell's `[1-9/2]`. Throws UsageError for a malformed
/// range, and for more than `most` hosts.
Strings expand_host_ranges(std::string_view list, size_t most = kMostHosts);

}  // namespace gpuinfo
