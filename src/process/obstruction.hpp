// Distinguishes a worker that a resource limit or another process ended from one that a driver
// crashed.
#pragma once

#include <optional>
#include <string>

#include "process/protocol.hpp"

namespace gpuinfo {

/// What is known of a worker that ended before its job did, and that gpuinfo did not kill.
struct WorkerDeath {
  int wait_status = 0;
  double cpu_seconds = 0;
  bool started = false;    ///< It sent a message, and so may have reached a driver.
  bool signalled = false;  ///< It saw that its fatal signal came from another process.
  std::optional<Shortage> shortage;
  uint64_t earlier_oom_kills = 0;  ///< count_oom_kills() at its start.
};

/// How many processes of this cgroup the kernel has killed for lack of memory.
uint64_t count_oom_kills();

/// "was killed by SIGSEGV", "exited with status 1".
std::string describe_exit(int wait_status);

/// The reason that the run is untested, or nothing if the driver is at fault.
std::optional<std::string> find_obstruction(const WorkerDeath& death, std::string_view output);

/// The limit that explains why a driver's compiler failed with this log, if one does.
std::optional<std::string> find_compiler_obstruction(std::string_view log);

/// Explains why a worker could not be started.
std::string describe_spawn_failure(int error);

}  // namespace gpuinfo
