// The codes that gpuinfo acts on.
#pragma once

namespace gpuinfo::cuda {
constexpr int kOutOfMemory = 2, kNotInitialized = 3, kStubLibrary = 34, kDeviceUnavailable = 46,
              kNoDevice = 100, kInvalidDevice = 101, kUnsupportedPtxVersion = 222,
              kLaunchTimeout = 702, kTooManyPeers = 711, kSystemNotReady = 802,
              kSystemDriverMismatch = 803, kCompatNotSupported = 804, kUnknown = 999;
}  // namespace gpuinfo::cuda

namespace gpuinfo::nvml {
constexpr int kInvalidArgument = 2, kNotSupported = 3, kNoPermission = 4, kNotFound = 6,
              kInsufficientSize = 7, kDriverNotLoaded = 9, kTimeout = 10, kFunctionNotFound = 13,
              kCorruptedInforom = 14, kGpuIsLost = 15, kResetRequired = 16, kOperatingSystem = 17,
              kVersionMismatch = 18, kNoData = 21, kVgpuEccNotSupported = 22,
              kArgumentVersionMismatch = 25, kDeprecated = 26;
constexpr int kProhibitedMode = 2, kExclusiveMode = 3;
}  // namespace gpuinfo::nvml
