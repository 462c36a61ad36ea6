#pragma once

#include "drivers/identity.hpp"
#include "drivers/opencl/api.hpp"

namespace gpuinfo::opencl {

/// Sends a clGet*Info query to one platform or device.
using Ask = std::function<Reply(cl_uint id, const char* name)>;

/// Fills in what a listing shows of a device, with its UUID and PCI address.
void identify(const Ask& ask, ApiDevice& seen);

/// Starts the driver, and returns the device. Throws DriverError and DeviceNotFound.
cl_device_id start_device(Driver& driver, const DeviceAddress& address, const StageSink& stage);

}  // namespace gpuinfo::opencl
