#include "commands/pick/run.hpp"

#include <algorithm>

#include "inventory/collect.hpp"
#include "inventory/join.hpp"
#include "inventory/usage_monitor.hpp"

namespace gpuinfo {
namespace {

/// CUDA itself is asked, because only it knows what CUDA_VISIBLE_DEVICES leaves, and if it starts.
Snapshot look_at_gpus(const Supervision& supervision) {
  Snapshot snapshot = take_snapshot(supervision, {Detail::health});
  refresh_kernel_log(snapshot);
  return snapshot;
}

void update_use(Snapshot& snapshot, const Snapshot& latest) {
  for (ApiDevice& seen : snapshot.probes.nvml.devices) {
    const auto now = std::ranges::find(latest.nvml().devices, seen.uuid, &ApiDevice::uuid);
    if (now != latest.nvml().devices.end()) seen.sensors.take_use_from(now->sensors);
  }
  join_devices(snapshot);
}

/// A full snapshot starts CUDA, which delays running jobs briefly, so only NVML is polled.
void watch_until_free(Snapshot snapshot, const Supervision& supervision, const PickPolicy& policy,
                      Clock::time_point end) {
  constexpr double kLookSeconds = 60;
  const auto next_look = std::min(end, after(kLookSeconds));
  UsageMonitor monitor(supervision, {});
  const auto in_time = [next_look] { return Clock::now() < next_look; };
  // The first reading is as old as the snapshot that just had too few GPUs.
  for (bool going = monitor.wait(in_time); going && monitor.wait(in_time);) {
    update_use(snapshot, monitor.sample().snapshot);
    const auto shortage = pick_gpus(snapshot, policy).untested_reason;
    if (!shortage) return;
    supervision.progress({{"Waiting", std::nullopt, *shortage}});
  }
}

}  // namespace

Report pick(const Supervision& supervision, const PickPolicy& policy, double wait_seconds) {
  for (const auto end = after(wait_seconds);;) {
    const Snapshot snapshot = look_at_gpus(supervision);
    Report report = pick_gpus(snapshot, policy);
    if (!report.untested_reason || snapshot.incomplete || Clock::now() >= end) return report;
    if (!could_be_met(snapshot, policy)) {
      report.notes.push_back(
          {"Waiting would not help, because this machine has too few suitable GPUs."});
      return report;
    }
    watch_until_free(snapshot, supervision, policy, end);
    if (supervision.cut_short()) return report;
  }
}

}  // namespace gpuinfo
