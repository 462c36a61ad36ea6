// The interface that all workloads are written against. Only workers use it. Every call throws
// DriverError on failure, and no object may outlive the context that created it. A failure in a
// destructor is stored for take_deferred_failure().
#pragma once

#include <array>
#include <memory>
#include <span>
#include <variant>

#include "base/kernel_parameter.hpp"
#include "drivers/library.hpp"
#include "snapshot/device_address.hpp"

namespace gpuinfo {

/// What a driver claims about a device.
struct Capabilities {
  bool is_cpu = false;
  bool shares_host_memory = false;
  bool fp64 = false;
  bool int64 = true;  ///< Optional in OpenCL's embedded profile.
  bool watchdog = false;
  bool migrates = false;  ///< Whether Queue::migrate() moves a buffer.
  uint64_t memory_bytes = 0, largest_buffer_bytes = 0;
  unsigned units = 1;  ///< Multiprocessors or compute units.
  unsigned largest_group = 1;
  unsigned image_width = 0, image_height = 0;                    ///< 0 without images.
  std::array<uint64_t, 3> largest_group_sides{}, most_groups{};  ///< 0 where there is no limit.
  uint64_t local_bytes = 0, constant_bytes = 0, constant_arguments = 0;
  unsigned address_bits = 64;
  bool uneven_groups = false;  ///< Whether the last group of a launch may be smaller.
  int compute_capability = 0;  ///< NVIDIA's major × 10 + minor, or 0.
  int cuda_version = 0;        ///< Of NVIDIA's driver, under either API: 12040 for 12.4.
  uint64_t cache_bytes = 0;    ///< Of the cache for global memory.
  /// The most that a launch may ask for in LaunchShape. 0 where the API has no such memory.
  uint64_t dynamic_local_bytes = 0;
  // Features that are optional in OpenCL. `ieee_` means rounding to nearest, with infinities.
  bool ieee_fp32 = true, fp32_denormals = true, exact_division = true;
  bool ieee_fp16 = false;  ///< With denormals and a fused multiply-add.
  /// The compiler's option that gives kernels the sub-group functions. Empty if none does.
  std::string subgroup_option;
};

/// Gives "12.4" for 12040.
inline std::string cuda_version_text(int version) {
  return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

/// The same kernels in the form of each API. A driver uses the form that it understands.
struct Source {
  std::string opencl;
  std::string ptx;
  std::string options;  ///< For the OpenCL compiler.
  std::string cubin;    ///< The machine code of `ptx`, which CUDA then loads in its place.
};

/// What a compiler reports about a kernel. Values that it does not report are empty.
struct KernelFacts {
  std::string name;
  std::vector<KernelParameter> parameters;
  std::optional<uint64_t> largest_group, group_multiple, local_bytes, private_bytes, constant_bytes,
      constant_arguments, registers;
  std::array<uint64_t, 3> required_group{};
};

/// Memory on the device: a buffer, or a 2D image that is addressed in whole rows.
class Buffer {
 public:
  virtual ~Buffer() = default;
};

class Kernel {
 public:
  virtual ~Kernel() = default;

  uint64_t largest_group = 1;  ///< Its registers can make this less than the device's.
};

class Program {
 public:
  virtual ~Program() = default;
  virtual std::unique_ptr<Kernel> kernel(const std::string& name) = 0;
  virtual std::vector<KernelFacts> describe_kernels() = 0;

  std::string log;
};

/// Page-locked host memory.
class PinnedMemory {
 public:
  virtual ~PinnedMemory() = default;
  virtual std::span<std::byte> bytes() = 0;
  /// Makes the memory available to kernels. Do not use bytes() until they have finished and
  /// take_back() has been called.
  virtual const Buffer& give_to_kernels() = 0;
  virtual void take_back() = 0;
};

/// Some consecutive commands of a queue, on the device's clock.
class TimedRange {
 public:
  struct Interval {
    double start, end;
  };

  virtual ~TimedRange() = default;
  /// In seconds from the start of `origin`. Both must have finished.
  virtual Interval since(const TimedRange& origin) const = 0;
  double seconds() const { return since(*this).end; }
};

struct LaunchShape {
  std::array<unsigned, 3> groups{1, 1, 1}, group_size{1, 1, 1};
  unsigned dynamic_local_bytes = 0;
  /// OpenCL's global size, in place of `groups`. With a group size of 0, the driver chooses one.
  std::vector<size_t> items;
};

/// A buffer as a matrix of 32-bit words, which CUDA's bulk copy engine moves `tile_rows` at a time.
struct TensorMap {
  const Buffer* buffer;
  uint32_t row_words, rows, tile_rows;
};

/// OpenCL's `local` argument.
struct LocalMemory {
  uint64_t bytes;
};

using Argument = std::variant<const Buffer*, uint32_t, uint64_t, TensorMap, LocalMemory,
                              std::span<const std::byte>>;

/// Runs commands in order, asynchronously. Host memory must stay valid until finish() or the
/// queue's destructor, which also waits. Any thread may use a queue, but only one at a time.
class Queue {
 public:
  virtual ~Queue() = default;
  virtual void write(const Buffer& to, uint64_t offset, std::span<const std::byte> from) = 0;
  virtual void read(const Buffer& from, uint64_t offset, std::span<std::byte> to) = 0;
  /// Either buffer may belong to another device of the same group: see OpenDevice::join().
  virtual void copy(const Buffer& from, const Buffer& to, uint64_t bytes) = 0;
  /// Moves a joined device's buffer to this one, where Capabilities::migrates says so.
  virtual void migrate(const Buffer& /*buffer*/) {}
  virtual void fill(const Buffer& buffer, uint64_t bytes, unsigned char value) = 0;
  virtual void launch(const Kernel& kernel, const LaunchShape& shape,
                      const std::vector<Argument>& arguments) = 0;

  /// Times the commands that `enqueue` adds, of which there must be at least one, and submits them.
  virtual std::unique_ptr<TimedRange> timed(const std::function<void()>& enqueue) = 0;
  /// Makes later commands wait until a timed range of another queue has ended.
  virtual void wait_for(const TimedRange& span) = 0;
  virtual void flush() = 0;
  virtual void finish() = 0;
};

/// While this object exists, one context's copies and kernels can access another context's buffers
/// directly.
class PeerAccess {
 public:
  virtual ~PeerAccess() = default;
};

class Context {
 public:
  virtual ~Context() = default;
  virtual std::unique_ptr<Queue> make_queue() = 0;
  virtual std::unique_ptr<Buffer> allocate(uint64_t bytes) = 0;
  /// A part of a buffer, which must outlive it. `offset` is a multiple of 64 KiB.
  virtual std::unique_ptr<Buffer> part_of(const Buffer& whole, uint64_t offset, uint64_t bytes) = 0;
  /// One channel of floats or unsigned integers. Null if kernels cannot write such images.
  virtual std::unique_ptr<Buffer> allocate_image(unsigned width, unsigned height,
                                                 DataType pixel) = 0;
  virtual std::unique_ptr<PinnedMemory> pin(uint64_t bytes) = 0;
  /// A failure carries the compiler's log.
  virtual std::unique_ptr<Program> build(const Source& source) = 0;
  /// Empty if the API does not report it.
  virtual std::optional<uint64_t> free_bytes() = 0;
  /// Enables peer access in one direction. Null if the driver offers none, or chooses the route
  /// itself, as OpenCL drivers do.
  virtual std::unique_ptr<PeerAccess> access(const Context& /*peer*/) { return nullptr; }
};

/// A device whose driver has started.
class OpenDevice {
 public:
  virtual ~OpenDevice() = default;
  virtual std::unique_ptr<Context> make_context() const = 0;
  /// Lets contexts that are created from now on use the buffers of every device in the group. The
  /// group includes this device, and all have the same driver. CUDA does not need this.
  virtual void join(const std::vector<OpenDevice*>& /*group*/) {}

  Capabilities capabilities;
};

/// Loads and starts the driver, telling `stage` of each step. Also throws LoadError, and
/// DeviceNotFound unless the device has the identity that the address gives.
std::unique_ptr<OpenDevice> open_cuda_device(const DeviceAddress& address, const StageSink& stage);
std::unique_ptr<OpenDevice> open_opencl_device(const DeviceAddress& address,
                                               const StageSink& stage);

inline std::unique_ptr<OpenDevice> open_device(const DeviceAddress& address,
                                               const StageSink& stage) {
  return address.api == Api::cuda ? open_cuda_device(address, stage)
                                  : open_opencl_device(address, stage);
}

}  // namespace gpuinfo
