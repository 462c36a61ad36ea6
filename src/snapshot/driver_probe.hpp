// What the drivers said when they were asked for their devices.
#pragma once

#include "snapshot/driver_error.hpp"
#include "snapshot/peaks.hpp"
#include "snapshot/sensors.hpp"
#include "snapshot/worker_outcome.hpp"

namespace gpuinfo {

/// How much a probe asks.
enum class Detail { identity, health, properties, image_formats };
GPUINFO_ENUM_NAMES(Detail, "identity", "health", "properties", "image_formats")

struct ApiPlatform {
  int index = 0;
  std::string library;
  std::string file;     ///< The library, with links resolved.
  uint64_t handle = 0;  ///< Equal for two platforms when one library is registered twice.
  std::optional<std::string> name, vendor, version;
  std::optional<int> device_count;
  std::optional<CallFailure> failure;  ///< Why its devices could not be listed.
  bool shares_with_opengl = false;
  Properties properties;
  GPUINFO_JSON(ApiPlatform, index, library, file, handle, name, vendor, version, device_count,
               failure, shares_with_opengl)
};

/// One device, as one driver reports it.
struct ApiDevice {
  Api api = Api::opencl;
  int platform = 0;
  int ordinal = 0;
  std::optional<int> instance;  ///< Which MIG instance of NVML's GPU `ordinal`.
  uint64_t handle = 0;
  std::optional<std::string> name, vendor, uuid, pci_address, driver_version, serial, vbios;
  bool lacks_pci_domain = false;  ///< AMD's extension has none, so the address says 0000.
  DeviceType type = DeviceType::gpu;
  std::optional<uint64_t> memory_bytes;
  std::optional<int> compute_capability;  ///< Major × 10 + minor.

  bool mig_enabled = false;
  bool watchdog = false;
  Sensors sensors;
  Peaks peaks;
  std::optional<CallFailure> failure;  ///< Why the driver counts this device but cannot reach it.
  std::optional<std::vector<int>> peers;  ///< The ordinals whose memory CUDA lets it reach.
  Properties properties;
  GPUINFO_JSON(ApiDevice, api, platform, ordinal, instance, handle, name, vendor, uuid, pci_address,
               driver_version, serial, vbios, lacks_pci_domain, type, memory_bytes,
               compute_capability, mig_enabled, watchdog, sensors, peaks, failure, peers)

  /// "cuda:0", "opencl:1:0", "nvml:0" or, for a MIG instance, "nvml:0:2".
  std::string id() const;
};

/// All that one worker learned from one driver, however it ended.
struct DriverProbe {
  Api api = Api::opencl;
  std::optional<std::string> vendor;  ///< The OpenCL library that was asked without the loader.
  std::optional<std::string> path;    ///< The file that was loaded.
  std::optional<std::string> load_error;
  std::optional<CallFailure> failure;  ///< The call that kept the driver from starting.
  std::vector<ApiPlatform> platforms;
  std::vector<ApiDevice> devices;
  WorkerOutcome outcome;
  bool hangs_at_exit = false;
  GPUINFO_JSON(DriverProbe, api, vendor, path, load_error, failure, platforms, devices, outcome,
               hangs_at_exit)

  /// The library, as a finding should name it.
  std::string library() const;
  bool started() const { return path && !failure; }
  bool failed_with(int code) const { return failure && failure->code == code; }
  /// Whether CUDA or NVML failed only because the machine has no NVIDIA GPU for this process.
  bool found_no_gpu() const;
};

}  // namespace gpuinfo
