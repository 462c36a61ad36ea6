#include "inventory/probe_worker.hpp"

#include <algorithm>

#include "base/sort.hpp"
#include "host/files.hpp"

namespace gpuinfo {

void take_probe_message(DriverProbe& probe, const Message& message) {
  using namespace probe_messages;
  if (const auto path = message.as(kLoaded)) {
    probe.path = path;
  } else if (const auto error = message.as(kLoadError)) {
    probe.load_error = error;
  } else if (const auto failure = message.as(kFailure)) {
    probe.failure = failure;
  } else if (const auto platform = message.as(kPlatform)) {
    probe.platforms.resize(std::max<size_t>(probe.platforms.size(), platform->index + 1));
    probe.platforms.at(platform->index) = *platform;
    probe.platforms.at(platform->index).file = real_path(platform->library);
  } else if (const auto device = message.as(kDevice)) {
    const auto earlier = std::ranges::find(probe.devices, device->id(), &ApiDevice::id);
    (earlier == probe.devices.end() ? probe.devices.emplace_back() : *earlier) = *device;
  } else if (const auto of_platform = message.as(kPlatformProperty)) {
    probe.platforms.at(of_platform->platform).properties.push_back(of_platform->property);
  } else if (const auto of_device = message.as(kDeviceProperty)) {
    const auto owner = std::ranges::find(probe.devices, of_device->id, &ApiDevice::id);
    if (owner != probe.devices.end()) owner->properties.push_back(of_device->property);
  }
}

WorkerSpec probe_worker(DriverProbe& probe, Detail detail, bool exits) {
  WorkerSpec spec(kProbeJob, {probe.api, probe.vendor, detail, exits});
  const auto exiting = std::make_shared<bool>(false);
  spec.on_message = [&probe, exiting](const Message& message) {
    *exiting |= message.is(probe_messages::kExiting);
    take_probe_message(probe, message);
  };
  spec.on_end = [&probe, exiting](const WorkerOutcome& outcome) {
    probe.outcome = *exiting ? WorkerOutcome{WorkerOutcome::Kind::finished} : outcome;
    probe.hangs_at_exit = *exiting && outcome.kind == WorkerOutcome::Kind::hung;
    // NVML's GPUs answer side by side, in any order.
    if (probe.api == Api::nvml)
      sort_by(probe.devices,
              [](const ApiDevice& seen) { return std::pair(seen.ordinal, seen.instance); });
  };
  return spec;
}

std::vector<WorkerSpec> nvml_retries(DriverProbe& probe, Detail detail) {
  std::vector<WorkerSpec> specs;
  const auto& blamed = probe.outcome.blamed;
  for (const ApiDevice& seen : probe.devices) {
    if (seen.instance || (blamed.size() == 1 && blamed.contains(seen.ordinal))) continue;
    specs
        .emplace_back(kProbeJob,
                      ProbeRequest{.api = Api::nvml, .detail = detail, .only_gpu = seen.ordinal})
        .on_message = [&probe](const Message& message) {
      if (message.is(probe_messages::kDevice) || message.is(probe_messages::kDeviceProperty))
        take_probe_message(probe, message);
    };
  }
  return specs;
}

}  // namespace gpuinfo
