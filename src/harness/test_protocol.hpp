// What a TestDispatcher and the DeviceSessions in its workers say to each other.
#pragma once

#include "process/protocol.hpp"
#include "snapshot/device_address.hpp"

namespace gpuinfo {

/// A device to run work on, through one API.
struct Target {
  int device = 0;
  DeviceAddress address;
  std::optional<DeviceAddress> fallback;  ///< For when CUDA cannot load the kernels.
  std::optional<std::string> pci_address;
  std::optional<uint64_t> used_bytes;
  bool drives_display = false;
  bool exclusive = false;   ///< Only one process may have contexts on it.
  bool narrowable = false;  ///< Its CUDA UUID works in CUDA_VISIBLE_DEVICES.
  int sharers = 1;          ///< How many contexts of this run share the device's memory.
  int host_sharers = 1;     ///< How many share the host's.
  GPUINFO_JSON(Target, device, address, fallback, pci_address, used_bytes, drives_display,
               exclusive, sharers, host_sharers)

  /// The options that pick this target again.
  std::string selector() const {
    // A CUDA test may start before the indices are final.
    if (address.api == Api::cuda) return "-d cuda:" + std::to_string(address.ordinal);
    return "-d " + std::to_string(device) + " --api " + name_of(address.api);
  }
};

/// The devices of one worker, each in the thread slot of its position.
struct TestTargets {
  std::string test;  ///< Names the result of a device that fails before its first test.
  std::vector<Target> targets;
};

template <typename Options>
struct TestRequest : TestTargets {
  Options options;
  GPUINFO_JSON(TestRequest, test, targets, options)
};

template <typename Options>
using TestJob = Job<TestRequest<Options>>;

struct TestProgress {
  double fraction = 0;
  std::optional<std::string> activity;
  GPUINFO_JSON(TestProgress, fraction, activity)
};

namespace test_messages {
constexpr MessageKind<Result> kRunning{"running"}, kResult{"result"};
constexpr MessageKind<Finding> kFinding{"finding"};
constexpr MessageKind<Note> kNote{"note"};
constexpr MessageKind<TestProgress> kProgress{"progress"};
/// A mistake in the user's arguments or files that only a worker could find.
constexpr MessageKind<std::string> kUsageError{"usage-error"};
constexpr MessageKind<> kFinished{"finished"};
}  // namespace test_messages

}  // namespace gpuinfo
