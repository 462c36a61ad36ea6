#pragma once

#include "process/worker.hpp"
#include "snapshot/driver_probe.hpp"

namespace gpuinfo {

struct ProbeRequest {
  Api api = Api::opencl;
  std::optional<std::string> vendor;
  Detail detail = Detail::identity;
  bool exits = false;           ///< Ends as a program would, through the driver's exit handlers.
  std::optional<int> only_gpu;  ///< An NVML index.
  GPUINFO_JSON(ProbeRequest, api, vendor, detail, exits, only_gpu)
};

struct PlatformProperty {
  int platform = 0;
  Property property;
  GPUINFO_JSON(PlatformProperty, platform, property)
};

struct DeviceProperty {
  std::string id;
  Property property;
  GPUINFO_JSON(DeviceProperty, id, property)
};

constexpr Job<ProbeRequest> kProbeJob{"probe"};

namespace probe_messages {
constexpr MessageKind<std::string> kLoaded{"loaded"}, kLoadError{"load_error"};
constexpr MessageKind<CallFailure> kFailure{"failure"};
constexpr MessageKind<> kExiting{"exiting"};
/// A platform or a device may come more than once, each time with more filled in.
constexpr MessageKind<ApiPlatform> kPlatform{"platform"};
constexpr MessageKind<ApiDevice> kDevice{"device"};
constexpr MessageKind<PlatformProperty> kPlatformProperty{"platform_property"};
constexpr MessageKind<DeviceProperty> kDeviceProperty{"device_property"};
}  // namespace probe_messages

/// Adds what one of those messages says.
void take_probe_message(DriverProbe& probe, const Message& message);

/// A worker that fills in `probe`, which must outlive it.
WorkerSpec probe_worker(DriverProbe& probe, Detail detail, bool exits = false);

/// After NVML has crashed, a separate worker for each GPU that did not cause the crash.
std::vector<WorkerSpec> nvml_retries(DriverProbe& probe, Detail detail);

}  // namespace gpuinfo
