#include "drivers/opencl/program.hpp"

namespace gpuinfo::opencl {

cl_device_id start_device(Driver& driver, const DeviceAddress& address, const StageSink& stage) {
  const auto platforms = driver.platforms(stage);
  stage("clGetDeviceIDs");
  const auto devices = address.platform < std::ssize(platforms)
                           ? driver.devices(platforms[address.platform])
                           : std::vector<cl_device_id>();
  if (address.ordinal >= std::ssize(devices))
    throw DriverError(driver.clGetDeviceIDs.failure(CL_DEVICE_NOT_FOUND));
  return devices[address.ordinal];
}

Owned<cl_program> build_program(const Driver& driver, cl_context context, cl_device_id device,
                                const std::string& source, const std::string& options,
                                std::string& log) {
  const char* text = source.c_str();
  auto program = own(driver.clCreateProgramWithSource.create(context, 1, &text, nullptr),
                     driver.clReleaseProgram);
  const int status =
      driver.clBuildProgram(program.get(), 1, &device, options.c_str(), nullptr, nullptr);
  log = query(driver.clGetProgramBuildInfo, program.get(), device, CL_PROGRAM_BUILD_LOG)
            .text()
            .value_or("");
  if (status != 0) throw DriverError({Api::opencl, driver.clBuildProgram.name, status, log});
  return program;
}

}  // namespace gpuinfo::opencl
