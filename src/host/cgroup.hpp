#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace gpuinfo {

/// What the names of a process's cgroups say about who started it.
struct CgroupOwner {
  std::optional<std::string> slurm_job;
  std::optional<std::string> container;  ///< The runtime and the short id: "docker:3f2a9c1b7d10".
  std::optional<std::string> pod_uid;
};

/// From the text of /proc/PID/cgroup, of either version and either cgroup driver.
CgroupOwner parse_cgroups(std::string_view text);

}  // namespace gpuinfo
