#include "drivers/opencl/program.hpp"

namespace gpuinfo::opencl {

namespace {

void describe_arguments(const Driver& driver, cl_kernel kernel, KernelFacts& facts) {
  const auto count = std::min<uint64_t>(
      query(driver.clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS).number().value_or(0), 4096);
  for (cl_uint i = 0; i < count; ++i) {
    const auto ask = [&](cl_uint what) {
      return query(driver.clGetKernelArgInfo, kernel, i, what);
    };
    const uint64_t space = ask(CL_KERNEL_ARG_ADDRESS_QUALIFIER).number().value_or(0);
    const char* prefix = space == CL_KERNEL_ARG_ADDRESS_GLOBAL     ? "global "
                         : space == CL_KERNEL_ARG_ADDRESS_LOCAL    ? "local "
                         : space == CL_KERNEL_ARG_ADDRESS_CONSTANT ? "constant "
                                                                   : "";
    if (space == CL_KERNEL_ARG_ADDRESS_CONSTANT)
      facts.constant_arguments = facts.constant_arguments.value_or(0) + 1;
    const std::string type = ask(CL_KERNEL_ARG_TYPE_NAME).text().value_or("?"),
                      name = without_pocl_prefix(ask(CL_KERNEL_ARG_NAME).text().value_or("?"));
    using enum KernelParameter::Passing;
    const bool pointer = type.ends_with('*');
    // Images and pipes are in global memory, but are not pointers.
    const bool opaque = !pointer && (*prefix != '\0' || type == "sampler_t" || type == "queue_t");
    facts.parameters.push_back({name, prefix + type + " " + name,
                                opaque || type == "?"                  ? unsupported
                                : space == CL_KERNEL_ARG_ADDRESS_LOCAL ? local_memory
                                : pointer                              ? buffer
                                                                       : value,
                                type.substr(0, type.size() - (pointer ? 1 : 0))});
  }
}

}  // namespace

std::vector<KernelFacts> describe_program(const Driver& driver, cl_program program,
                                          cl_device_id device) {
  std::vector<KernelFacts> kernels;
  for (const std::string& name :
       split(query(driver.clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES).text().value_or(""),
             "; ")) {
    const auto kernel =
        own(driver.clCreateKernel.create(program, name.c_str()), driver.clReleaseKernel);
    const auto ask = [&](cl_uint what) {
      return query(driver.clGetKernelWorkGroupInfo, kernel.get(), device, what);
    };
    KernelFacts facts{.name = name,
                      .largest_group = ask(CL_KERNEL_WORK_GROUP_SIZE).number(),
                      .group_multiple = ask(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE).number(),
                      .local_bytes = ask(CL_KERNEL_LOCAL_MEM_SIZE).number(),
                      .private_bytes = ask(CL_KERNEL_PRIVATE_MEM_SIZE).number(),
                      .constant_arguments = 0};
    auto required = ask(CL_KERNEL_COMPILE_WORK_GROUP_SIZE).items<size_t>();
    required.resize(3);
    std::ranges::copy(required, facts.required_group.begin());
    describe_arguments(driver, kernel.get(), facts);
    kernels.push_back(facts);
  }
  return kernels;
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
