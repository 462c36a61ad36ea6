#pragma once

#include <vector>

#include "base/named_enum.hpp"
#include "base/text.hpp"

namespace gpuinfo {

/// A process that holds memory on a GPU, or works on it.
struct GpuProcess {
  enum class Kind { compute, graphics };
  /// Unless a process was `read`, only what the driver reports is known about it.
  enum class Access { read, unreadable, other_namespace };

  int pid = 0;
  Kind kind = Kind::compute;
  Access access = Access::unreadable;
  std::optional<std::string> user;
  std::optional<std::string> command;  ///< The whole line in `top`, and elsewhere the program.
  std::optional<uint64_t> memory_bytes;
  std::optional<std::string> job;        ///< Slurm's id.
  std::optional<std::string> container;  ///< "docker:3f2a9c1b7d10".
  std::optional<std::string> pod;        ///< "namespace/name", or else its UID.
  std::optional<double> running_seconds;
  std::optional<double> utilization_ratio;  ///< Known only while it is watched.
  std::optional<bool> idle;                 ///< Likewise.
  GPUINFO_JSON(GpuProcess, pid, kind, access, user, command, memory_bytes, job, container, pod,
               running_seconds, utilization_ratio, idle)

  /// "job 812", "pod ml/train-0", "docker:3f2a9c1b7d10", or nothing.
  std::string placement() const;
  /// What stands in for the command of a process that was not read.
  std::string why_unread() const;
  /// "pid 4242 (python, alice, job 812, 3.20 GiB)".
  std::string describe() const;
};
GPUINFO_ENUM_NAMES(GpuProcess::Kind, "compute", "graphics")
GPUINFO_ENUM_NAMES(GpuProcess::Access, "read", "unreadable", "other-namespace")

/// The three that hold the most memory, and how many more there are.
std::string describe_processes(std::vector<GpuProcess> processes);

}  // namespace gpuinfo
