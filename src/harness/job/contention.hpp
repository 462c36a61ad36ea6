// Distinguishes a device that other processes are using from a broken one.
#pragma once

#include "harness/test_protocol.hpp"
#include "snapshot/driver_error.hpp"

namespace gpuinfo {

/// Whether the call asked for a buffer, so that running out of memory is an ordinary answer.
bool is_allocation(const CallFailure& failure);

/// Whether a context was refused in the way that exclusive compute mode refuses a second one.
bool is_device_taken(const CallFailure& failure);

/// Whether the call asked for a buffer in the device's memory, and not in the host's.
bool is_device_allocation(const CallFailure& failure);

/// Asks NVML again, because the free memory may have changed since the probe.
std::optional<uint64_t> free_bytes_by_nvml(const Target& target);

/// Whether an MPS daemon, which may limit the memory of its clients, listens in its default folder.
bool mps_daemon_listens();

/// Whether a call on an open device of `memory_bytes` failed only because its memory is in use.
bool is_device_full(const CallFailure& failure, const Target& target, uint64_t memory_bytes);

}  // namespace gpuinfo
