#include <cstdio>

#include "drivers/opencl/identity.hpp"
#include "drivers/opencl/program.hpp"
#include "drivers/opencl/queue.hpp"

namespace gpuinfo::opencl {
namespace {

Owned<cl_mem> create_buffer(const Driver& driver, cl_context context, cl_mem_flags flags,
                            uint64_t bytes) {
  return own(driver.clCreateBuffer.create(context, flags, bytes, nullptr),
             driver.clReleaseMemObject);
}

/// OpenCL has no call to pin memory: drivers pin a buffer that they allocate on the host.
class MappedBuffer final : public PinnedMemory {
 public:
  MappedBuffer(const Driver& driver, cl_context context, cl_device_id device, uint64_t bytes)
      : driver_(driver),
        size_(bytes),
        queue_(own(driver.clCreateCommandQueue.create(context, device, 0),
                   driver.clReleaseCommandQueue)) {
    buffer_.memory =
        create_buffer(driver, context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes);
    take_back();
  }
  ~MappedBuffer() override {
    if (mapped_)
      driver_.clEnqueueUnmapMemObject.must_later(queue_.get(), buffer_.memory.get(), mapped_, 0,
                                                 nullptr, nullptr);
    driver_.clFinish.must_later(queue_.get());
  }

  std::span<std::byte> bytes() override { return {static_cast<std::byte*>(mapped_), size_}; }
  const Buffer& give_to_kernels() override {
    driver_.clEnqueueUnmapMemObject.must(queue_.get(), buffer_.memory.get(),
                                         std::exchange(mapped_, nullptr), 0, nullptr, nullptr);
    driver_.clFinish.must(queue_.get());
    return buffer_;
  }
  void take_back() override {
    mapped_ = driver_.clEnqueueMapBuffer.create(queue_.get(), buffer_.memory.get(), CL_TRUE,
                                                CL_MAP_READ | CL_MAP_WRITE, 0, size_, 0, nullptr,
                                                nullptr);
  }

 private:
  const Driver& driver_;
  size_t size_;
  Owned<cl_command_queue> queue_;
  MemoryObject buffer_;
  void* mapped_ = nullptr;
};

class BuiltProgram final : public Program {
 public:
  BuiltProgram(const Driver& driver, cl_context context, cl_device_id device, const Source& source)
      : driver_(driver),
        device_(device),
        program_(build_program(driver, context, device, source.opencl, source.options, log)) {}

  std::vector<KernelFacts> describe_kernels() override {
    return describe_program(driver_, program_.get(), device_);
  }

  std::unique_ptr<Kernel> kernel(const std::string& name) override {
    auto object = std::make_unique<KernelObject>();
    object->kernel =
        own(driver_.clCreateKernel.create(program_.get(), name.c_str()), driver_.clReleaseKernel);
    size_t items = 0;
    driver_.clGetKernelWorkGroupInfo.must(object->kernel.get(), device_, CL_KERNEL_WORK_GROUP_SIZE,
                                          sizeof items, &items, nullptr);
    object->largest_group = items;
    return object;
  }

 private:
  const Driver& driver_;
  cl_device_id device_;
  Owned<cl_program> program_;
};

using SharedContext = std::shared_ptr<std::remove_pointer_t<cl_context>>;

class OpenclContext final : public Context {
 public:
  OpenclContext(const Driver& driver, cl_device_id device, bool opencl_1_2, SharedContext context)
      : driver_(driver), device_(device), opencl_1_2_(opencl_1_2), context_(std::move(context)) {}

  std::unique_ptr<Queue> make_queue() override {
    return make_command_queue(driver_, context_.get(), device_, opencl_1_2_);
  }
  std::unique_ptr<PinnedMemory> pin(uint64_t bytes) override {
    return std::make_unique<MappedBuffer>(driver_, context_.get(), device_, bytes);
  }
  std::optional<uint64_t> free_bytes() override { return std::nullopt; }

  std::unique_ptr<Buffer> allocate(uint64_t bytes) override {
    auto buffer = std::make_unique<MemoryObject>();
    buffer->memory = create_buffer(driver_, context_.get(), CL_MEM_READ_WRITE, bytes);
    return buffer;
  }

  std::unique_ptr<Buffer> part_of(const Buffer& whole, uint64_t offset, uint64_t bytes) override {
    const cl_buffer_region region{offset, bytes};
    auto part = std::make_unique<MemoryObject>();
    part->memory = own(
        driver_.clCreateSubBuffer.create(static_cast<const MemoryObject&>(whole).memory.get(),
                                         CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION, &region),
        driver_.clReleaseMemObject);
    return part;
  }

  std::unique_ptr<Buffer> allocate_image(unsigned width, unsigned height, DataType pixel) override {
    const cl_channel_type type = pixel.kind == 'f'  ? CL_FLOAT
                                 : pixel.bytes == 4 ? CL_UNSIGNED_INT32
                                 : pixel.bytes == 2 ? CL_UNSIGNED_INT16
                                                    : CL_UNSIGNED_INT8;
    const auto suits = [type](const cl_image_format& offered) {
      return offered.image_channel_order == CL_R && offered.image_channel_data_type == type;
    };
    if (!opencl_1_2_ ||
        std::ranges::none_of(supported_formats(driver_, context_.get(), CL_MEM_WRITE_ONLY), suits))
      return nullptr;
    const cl_image_format format{CL_R, type};
    const cl_image_desc shape{
        .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = width, .image_height = height};
    auto image = std::make_unique<MemoryObject>();
    image->memory = own(
        driver_.clCreateImage.create(context_.get(), CL_MEM_READ_WRITE, &format, &shape, nullptr),
        driver_.clReleaseMemObject);
    image->image_width = width;
    image->row_bytes = width * pixel.bytes;
    return image;
  }

  std::unique_ptr<Program> build(const Source& source) override {
    return std::make_unique<BuiltProgram>(driver_, context_.get(), device_, source);
  }

 private:
  const Driver& driver_;
  cl_device_id device_;
  bool opencl_1_2_;
  SharedContext context_;
};

/// NVIDIA's platform calls itself "OpenCL 3.0 CUDA 12.4.131".
int cuda_version_of(const Driver& driver, cl_platform_id platform) {
  const std::string version =
      query(driver.clGetPlatformInfo, platform, CL_PLATFORM_VERSION).text().value_or("");
  int major = 0, minor = 0;
  std::sscanf(version.c_str(), "OpenCL %*s CUDA %3d.%2d", &major, &minor);
  return major * 1000 + minor * 10;
}

class OpenclDevice final : public OpenDevice {
 public:
  OpenclDevice(const DeviceAddress& address, const StageSink& stage)
      : driver_(address.vendor, stage), device_(start_device(driver_, address, stage)) {
    stage("clGetDeviceInfo");
    const auto ask = [this](cl_uint id) {
      return query(driver_.clGetDeviceInfo, device_, id).number().value_or(0);
    };
    const auto count = [&](cl_uint id) {
      return static_cast<unsigned>(std::clamp<uint64_t>(ask(id), 1, 1 << 20));
    };
    const Support support = device_support(driver_, device_);
    const bool cpu = (ask(CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0,
               images = ask(CL_DEVICE_IMAGE_SUPPORT) != 0;
    const bool nvidia = support.meets("cl_nv_device_attribute_query");
    const bool embedded =
        query(driver_.clGetDeviceInfo, device_, CL_DEVICE_PROFILE).text() == "EMBEDDED_PROFILE";
    opencl_1_2_ = support.meets("1.2");
    capabilities = {
        .is_cpu = cpu,
        .shares_host_memory = cpu || ask(CL_DEVICE_HOST_UNIFIED_MEMORY) != 0,
        .fp64 = support.meets("cl_khr_fp64"),
        .int64 = !embedded || std::ranges::count(support.extensions, "cles_khr_int64") > 0,
        .watchdog = nvidia && ask(CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV) != 0,
        .migrates = opencl_1_2_,
        .memory_bytes = ask(CL_DEVICE_GLOBAL_MEM_SIZE),
        .largest_buffer_bytes = ask(CL_DEVICE_MAX_MEM_ALLOC_SIZE),
        .units = count(CL_DEVICE_MAX_COMPUTE_UNITS),
        .largest_group = count(CL_DEVICE_MAX_WORK_GROUP_SIZE),
        .image_width = images ? count(CL_DEVICE_IMAGE2D_MAX_WIDTH) : 0,
        .image_height = images ? count(CL_DEVICE_IMAGE2D_MAX_HEIGHT) : 0,
        .local_bytes = ask(CL_DEVICE_LOCAL_MEM_SIZE),
        .constant_bytes = ask(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE),
        .constant_arguments = ask(CL_DEVICE_MAX_CONSTANT_ARGS),
        .address_bits = count(CL_DEVICE_ADDRESS_BITS),
        .uneven_groups = support.meets("3.0") ? ask(CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT) != 0
                                              : support.meets("2.0")};
    auto sides =
        query(driver_.clGetDeviceInfo, device_, CL_DEVICE_MAX_WORK_ITEM_SIZES).items<size_t>();
    sides.resize(3);
    std::ranges::copy(sides, capabilities.largest_group_sides.begin());
    capabilities.cache_bytes = ask(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE);
    const auto has = [&](cl_uint config, uint64_t flags) { return (ask(config) & flags) == flags; };
    constexpr uint64_t kIeee = CL_FP_ROUND_TO_NEAREST | CL_FP_INF_NAN;
    capabilities.ieee_fp32 = has(CL_DEVICE_SINGLE_FP_CONFIG, kIeee);
    capabilities.fp32_denormals = has(CL_DEVICE_SINGLE_FP_CONFIG, CL_FP_DENORM);
    capabilities.exact_division =
        opencl_1_2_ && has(CL_DEVICE_SINGLE_FP_CONFIG, CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT);
    capabilities.ieee_fp16 = support.meets("cl_khr_fp16") &&
                             has(CL_DEVICE_HALF_FP_CONFIG, kIeee | CL_FP_DENORM | CL_FP_FMA);
    if (support.meets("2.0") && std::ranges::count(support.extensions, "cl_khr_subgroups") > 0)
      capabilities.subgroup_option = support.meets("3.0") ? "-cl-std=CL3.0" : "-cl-std=CL2.0";
    if (!nvidia) return;
    capabilities.compute_capability =
        static_cast<int>(ask(CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) * 10 +
                         ask(CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV));
    capabilities.cuda_version =
        cuda_version_of(driver_, reinterpret_cast<cl_platform_id>(ask(CL_DEVICE_PLATFORM)));
  }

  std::unique_ptr<Context> make_context() const override {
    return std::make_unique<OpenclContext>(
        driver_, device_, opencl_1_2_,
        joint_context_ ? joint_context_ : create_context(driver_, {device_}));
  }

  void join(const std::vector<OpenDevice*>& group) override {
    std::vector<cl_device_id> devices;
    for (OpenDevice* member : group) devices.push_back(static_cast<OpenclDevice*>(member)->device_);
    const SharedContext context = create_context(driver_, devices);
    for (OpenDevice* member : group) static_cast<OpenclDevice*>(member)->joint_context_ = context;
  }

 private:
  Driver driver_;
  cl_device_id device_;
  bool opencl_1_2_ = false;
  SharedContext joint_context_;
};

}  // namespace
}  // namespace gpuinfo::opencl

std::unique_ptr<gpuinfo::OpenDevice> gpuinfo::open_opencl_device(const DeviceAddress& address,
                                                                 const StageSink& stage) {
  return std::make_unique<opencl::OpenclDevice>(address, stage);
}
