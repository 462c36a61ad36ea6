#include "telemetry/nvml/processes.hpp"

#include <algorithm>

namespace gpuinfo::nvml {
namespace {

template <typename Info>
using ListFunction = Symbol<Api::nvml, int(Handle, unsigned*, Info*)>;

template <typename Info>
bool add_listed(Gpu& gpu, const ListFunction<Info>& function, GpuProcess::Kind kind,
                std::vector<GpuProcess>& processes) {
  constexpr unsigned kSpareEntries = 64, kMostEntries = 1 << 16;
  std::vector<Info> entries;
  unsigned count = 0;
  // More may start between two calls.
  for (int attempt = 0; attempt == 0 || (gpu.status == kInsufficientSize && attempt < 3);
       ++attempt) {
    entries.resize(count = std::min(count, kMostEntries) + kSpareEntries);
    gpu.call(function, &count, entries.data());
  }
  if (gpu.status != 0) return false;
  entries.resize(std::min<size_t>(count, entries.size()));
  for (const Info& entry : entries) {
    const auto pid = static_cast<int>(entry.pid);
    // A process that both computes and draws is in both lists, each time with all of its memory.
    if (kind == GpuProcess::Kind::graphics && pid != 0 &&
        std::ranges::count(processes, pid, &GpuProcess::pid) > 0)
      continue;
    processes.push_back({.pid = pid, .kind = kind});
    if (entry.used != kNotAvailable) processes.back().memory_bytes = entry.used;
  }
  return true;
}

}  // namespace

void read_processes(Gpu& gpu, ProcessTable& table, Sensors& sensors) {
  using enum GpuProcess::Kind;
  const Driver& nv = gpu.driver;
  ProcessList list;
  const auto add = [&](const auto& function, const auto& older, GpuProcess::Kind kind) {
    return add_listed(gpu, function, kind, list.seen) ||
           (!gpu.absence().is_fault() && add_listed(gpu, older, kind, list.seen));
  };
  if (!add(nv.nvmlDeviceGetComputeRunningProcesses_v3, nv.nvmlDeviceGetComputeRunningProcesses,
           compute)) {
    sensors.compute_processes = gpu.absence();
    sensors.processes = gpu.absence();
    return;
  }
  sensors.compute_processes = static_cast<int>(list.seen.size());
  // Inside a pid namespace, recent drivers leave out every process from outside it.
  list.complete = add(nv.nvmlDeviceGetGraphicsRunningProcesses_v3,
                      nv.nvmlDeviceGetGraphicsRunningProcesses, graphics) &&
                  in_host_pid_namespace();
  table.identify(list.seen);
  sensors.processes = list;
}

}  // namespace gpuinfo::nvml
