// Finding, in a worker, the device that the probe saw in another process.
#pragma once

#include <span>
#include <stdexcept>

#include "snapshot/device_address.hpp"
#include "snapshot/driver_probe.hpp"

namespace gpuinfo {

/// The driver started, but does not list the device. The message names the devices that it lists.
struct DeviceNotFound : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Whether a device has the UUID, PCI address and name of `wanted`, as far as the probe knew them.
bool has_identity(const ApiDevice& device, const DeviceAddress& wanted);

/// Finds the device with that identity. Its ordinal changes when CUDA_VISIBLE_DEVICES restricts a
/// worker, or when another driver fails to load in the worker. Throws DeviceNotFound.
ApiDevice find_device(std::span<const ApiDevice> offered, const DeviceAddress& wanted);

}  // namespace gpuinfo
