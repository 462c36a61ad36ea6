#pragma once

#include "drivers/device.hpp"
#include "drivers/opencl/handle.hpp"

namespace gpuinfo::opencl {

struct MemoryObject final : Buffer {
  Owned<cl_mem> memory;
  size_t image_width = 0, row_bytes = 0;  ///< 0 for a buffer.
};

struct KernelObject final : Kernel {
  Owned<cl_kernel> kernel;
};

/// Fills and barriers need OpenCL 1.2. With older versions, the host emulates them.
std::unique_ptr<Queue> make_command_queue(const Driver& driver, cl_context context,
                                          cl_device_id device, bool opencl_1_2);

}  // namespace gpuinfo::opencl
