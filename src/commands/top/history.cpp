#include "commands/top/history.hpp"

namespace gpuinfo {
namespace {

std::string history_key(const Device& device) {
  return device.uuid.value_or("") + device.pci_address.value_or("");
}

}  // namespace

void UsageHistory::add(Report& frame, double seconds) {
  // A job that has worked may pause for a while, to load data or to write a checkpoint.
  constexpr double kFirstRestSeconds = 3, kLaterRestSeconds = 60;
  auto earlier = std::exchange(devices_, {});
  for (Device& device : frame.devices) {
    OfDevice& own = devices_[history_key(device)] = std::move(earlier[history_key(device)]);
    const DeviceUsage& usage = device.usage.value();
    // A MIG instance has only the performance counters.
    const auto ratio = device.utilization_ratio || !usage.activity ? device.utilization_ratio
                                                                   : usage.activity->sm_ratio;
    own.ratios.push_back(usage.stale_seconds ? std::nullopt : ratio);
    if (own.ratios.size() > kFrames) own.ratios.pop_front();

    const auto rests = std::exchange(own.processes, {});
    if (!device.processes) continue;
    for (GpuProcess& process : *device.processes) {
      Rest& rest = own.processes[process.pid] =
          rests.contains(process.pid) ? rests.at(process.pid) : Rest{seconds};
      const auto share = usage.stale_seconds                        ? std::nullopt
                         : !process.utilization_ratio && ratio == 0 ? ratio
                                                                    : process.utilization_ratio;
      if (share != 0) rest = {seconds, rest.has_worked || share > 0};
      const bool rested =
          seconds - rest.since >= (rest.has_worked ? kLaterRestSeconds : kFirstRestSeconds);
      if (share && (rested || rest.has_worked)) process.idle = rested;
    }
  }
}

UsageHistory::Ratios UsageHistory::utilization_of(const Device& device) const {
  const auto found = devices_.find(history_key(device));
  return found == devices_.end() ? Ratios{} : found->second.ratios;
}

}  // namespace gpuinfo
