#pragma once

#include <CL/cl_icd.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <vector>

#include "drivers/library.hpp"

namespace gpuinfo::opencl {

// clang-format off
#define GPUINFO_OPENCL_FUNCTIONS(X) \
  X(clGetPlatformInfo) X(clGetDeviceIDs) X(clGetDeviceInfo) \
  X(clCreateContext) X(clReleaseContext) X(clGetSupportedImageFormats) \
  X(clCreateCommandQueue) X(clReleaseCommandQueue) X(clFlush) X(clFinish) \
  X(clCreateBuffer) X(clCreateSubBuffer) X(clCreateImage) X(clReleaseMemObject) \
  X(clCreateProgramWithSource) X(clBuildProgram) X(clGetProgramBuildInfo) X(clGetProgramInfo) \
  X(clReleaseProgram) X(clCreateKernel) X(clReleaseKernel) X(clSetKernelArg) X(clGetKernelInfo) \
  X(clGetKernelArgInfo) X(clGetKernelWorkGroupInfo) X(clEnqueueNDRangeKernel) \
  X(clEnqueueReadBuffer) X(clEnqueueWriteBuffer) X(clEnqueueCopyBuffer) X(clEnqueueFillBuffer) \
  X(clEnqueueReadImage) X(clEnqueueWriteImage) X(clEnqueueMapBuffer) X(clEnqueueUnmapMemObject) \
  X(clEnqueueBarrierWithWaitList) X(clWaitForEvents) X(clGetEventProfilingInfo) X(clReleaseEvent) \
  X(clEnqueueMigrateMemObjects)
// clang-format on

/// The OpenCL functions, from the loader or from one vendor's library.
struct Driver {
  /// Throws LoadError. A vendor's library is called as a loader would, through its dispatch table.
  Driver(const std::optional<std::string>& vendor, const StageSink& stage);

  /// Starts the drivers. Throws DriverError; having no platforms is no error.
  std::vector<cl_platform_id> platforms(const StageSink& stage);
  /// Throws DriverError; having no devices is no error.
  std::vector<cl_device_id> devices(cl_platform_id platform) const;

  std::string path;
#define GPUINFO_DECLARE(name) Symbol<Api::opencl, decltype(::name)> name{#name};  // NOLINT
  GPUINFO_OPENCL_FUNCTIONS(GPUINFO_DECLARE)
#undef GPUINFO_DECLARE

 private:
  Symbol<Api::opencl, decltype(::clGetPlatformIDs)> list_platforms_{"clGetPlatformIDs"};
  bool without_loader_;
};

/// The vendor's library behind a platform. Empty if it cannot be determined.
std::string library_of(cl_platform_id platform);

/// The bytes that a clGet*Info call returned.
struct Reply {
  int status = 0;
  std::string bytes;

  std::optional<std::string> text() const {
    return status == 0 ? std::optional(driver_text(bytes)) : std::nullopt;
  }
  /// An integer of whichever width the driver chose.
  std::optional<uint64_t> number() const;

  template <typename T>
  std::vector<T> items() const {
    std::vector<T> values(bytes.size() / sizeof(T));
    if (!values.empty()) std::memcpy(values.data(), bytes.data(), values.size() * sizeof(T));
    return values;
  }
};

/// Asks for the size, then the value. An absurd size counts as a failed query.
template <typename Function, typename... Keys>
Reply query(const Function& function, Keys... keys) {
  constexpr size_t kLargestReply = size_t{64} << 20;
  size_t size = 0;
  if (const int status = function(keys..., 0, nullptr, &size)) return {status};
  if (size > kLargestReply) return {CL_INVALID_VALUE};
  Reply reply{0, std::string(size, '\0')};
  if (size > 0) reply.status = function(keys..., size, reply.bytes.data(), nullptr);
  return reply.status == 0 ? reply : Reply{reply.status};
}

/// The version and extensions that decide which queries a platform or a device understands.
struct Support {
  Support(const Reply& version_text, const Reply& extension_list);
  /// Whether any of the space-separated versions ("1.2") and extensions in `condition` is met.
  bool meets(std::string_view condition) const;

  std::string version;
  Strings extensions;
};

Support device_support(const Driver& driver, cl_device_id device);

}  // namespace gpuinfo::opencl
