// The user, command and job of a pid, from /proc. Some of its files wait for a lock that a process
// which is stuck in a driver holds, so this is for workers.
#pragma once

#include <map>

#include "base/units.hpp"
#include "report/gpu_process.hpp"

namespace gpuinfo {

/// Whether this process sees all of the machine's processes, under the pids that kernel drivers
/// give.
bool in_host_pid_namespace();

/// What each open descriptor of a process refers to. Nothing, with errno set, if that is not known.
std::optional<std::map<int, std::string>> open_files_of(int pid);

/// Whether it is a worker of the same run as this one.
bool is_sibling_worker(int pid);

/// A file of /proc/PID that needs the process's memory; empty if reading it blocks.
std::string read_memory_file(int pid, const std::string& name);

/// Identifies processes, and caches those of the latest call.
class ProcessTable {
 public:
  /// Arguments may hold secrets, so `whole_commands` is only for output that is not meant to be
  /// saved.
  explicit ProcessTable(bool whole_commands = false) : whole_commands_(whole_commands) {}

  /// Fills in all that a driver does not know. A pid is trusted only if it cannot belong to another
  /// process.
  void identify(std::vector<GpuProcess>& processes);

 private:
  struct Entry {
    uint64_t start_ticks = 0;
    Clock::time_point expiry;
    GpuProcess process;
  };

  GpuProcess read(int pid, const std::string& program);
  std::string user_name(uint64_t uid);

  bool whole_commands_;
  std::map<int, Entry> entries_;
  std::map<uint64_t, std::string> users_;
};

}  // namespace gpuinfo
