#pragma once

#include "snapshot/snapshot.hpp"

namespace gpuinfo {

/// CUDA_VISIBLE_DEVICES, as CUDA reads it.
struct VisibleDevices {
  Strings entries;  ///< Those that count: indices and the starts of UUIDs.
  std::optional<std::string> mistake;
  /// An entry that is well formed, and names no GPU that a driver lists.
  std::optional<std::string> absent;
};

/// Nothing if the variable is not set. It needs only the snapshot's system and probes.
std::optional<VisibleDevices> read_visible_devices(const Snapshot& snapshot);

/// Whether an entry names this device of NVML's, or its GPU. Indices are taken in NVML's order.
bool names_device(const std::string& entry, const ApiDevice& device, const DriverProbe& nvml);

/// Whether names_device() is sure to agree with CUDA. CUDA puts the fastest GPU first, so its
/// indices match NVML's only for identical GPUs or with CUDA_DEVICE_ORDER=PCI_BUS_ID.
bool is_unambiguous(const VisibleDevices& visible, const Snapshot& snapshot);

}  // namespace gpuinfo
