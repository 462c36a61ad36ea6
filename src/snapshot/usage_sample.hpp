#pragma once

#include "snapshot/snapshot.hpp"

namespace gpuinfo {

/// The GPUs at one moment of being watched.
struct UsageSample {
  /// A GPU whose driver has stopped answering. The snapshot has its last readings.
  struct Silence {
    double seconds = 0;
    std::optional<Finding> death;  ///< Of its worker.
  };

  /// Unless NVML alone was not enough, it has no other API, and so no visibility.
  Snapshot snapshot;
  std::map<std::string, GpuActivity> activity;  ///< By NVML's id.
  std::map<std::string, Silence> silences;      ///< By source_of().
  bool numbered = true;                         ///< False until CUDA and OpenCL have answered.

  /// Where a device's readings come from: "nvml:0" for that GPU and its instances, or an address.
  static std::string source_of(const PhysicalDevice& known) {
    const ApiRoute* nvml = known.find(Api::nvml);
    return nvml ? nvml_source(nvml->seen.ordinal) : known.sysfs_address();
  }
  static std::string nvml_source(int ordinal) { return "nvml:" + std::to_string(ordinal); }
};

}  // namespace gpuinfo
