#pragma once

#include "drivers/device.hpp"
#include "drivers/opencl/handle.hpp"

namespace gpuinfo::opencl {

/// Throws DriverError, with the compiler's log. `log` receives that log on success too.
Owned<cl_program> build_program(const Driver& driver, cl_context context, cl_device_id device,
                                const std::string& source, const std::string& options,
                                std::string& log);

std::vector<KernelFacts> describe_program(const Driver& driver, cl_program program,
                                          cl_device_id device);

}  // namespace gpuinfo::opencl
