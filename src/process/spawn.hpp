#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>

#include "host/descriptor.hpp"

namespace gpuinfo {

/// Variables to set or, with no value, to remove.
using EnvironmentChanges = std::map<std::string, std::optional<std::string>>;

/// A new process of this binary, in a process group of its own.
struct WorkerProcess {
  pid_t pid = -1;
  Descriptor channel;
  Descriptor output;  ///< The worker's stdout and stderr.
  Descriptor lifeline;
  int error = 0;  ///< The errno, if it could not be started.
};

WorkerProcess spawn_worker(const std::string& job, const EnvironmentChanges& changes);

/// Reaps an abandoned worker. Returns false if it has still not ended.
bool reap_worker(pid_t pid);

}  // namespace gpuinfo
