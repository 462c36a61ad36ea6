#include "drivers/opencl/queue.hpp"

namespace gpuinfo::opencl {
namespace {

const MemoryObject& object_of(const Buffer& buffer) {
  return static_cast<const MemoryObject&>(buffer);
}

struct EventRange final : TimedRange {
  explicit EventRange(const Driver& functions) : driver(functions) {}

  cl_ulong stamp(cl_event event, cl_profiling_info which) const {
    cl_ulong nanoseconds = 0;
    const int status =
        driver.clGetEventProfilingInfo(event, which, sizeof nanoseconds, &nanoseconds, nullptr);
    const bool no_timer = status == CL_PROFILING_INFO_NOT_AVAILABLE || status == CL_INVALID_VALUE ||
                          status == CL_INVALID_OPERATION;
    if (!no_timer) driver.clGetEventProfilingInfo.check(status);
    return nanoseconds;
  }

  /// A driver without timers gives an empty interval, which tells callers not to trust the timer.
  Interval since(const TimedRange& origin) const override {
    const cl_ulong zero = stamp(static_cast<const EventRange&>(origin).events.front().get(),
                                CL_PROFILING_COMMAND_START);
    const auto seconds = [zero](cl_ulong time) {
      return static_cast<double>(static_cast<int64_t>(time - zero)) / 1e9;
    };
    return {seconds(stamp(events.front().get(), CL_PROFILING_COMMAND_START)),
            seconds(stamp(events.back().get(), CL_PROFILING_COMMAND_END))};
  }

  const Driver& driver;
  std::vector<Owned<cl_event>> events;
};

/// The rows of an image that a range of bytes stands for.
struct ImageRows {
  ImageRows(const MemoryObject& image, uint64_t offset, size_t bytes)
      : origin{0, offset / image.row_bytes, 0},
        region{image.image_width, bytes / image.row_bytes, 1} {}
  size_t origin[3], region[3];
};

class CommandQueue final : public Queue {
 public:
  CommandQueue(const Driver& driver, cl_context context, cl_device_id device, bool opencl_1_2)
      : driver_(driver),
        opencl_1_2_(opencl_1_2),
        queue_(own(driver.clCreateCommandQueue.create(context, device, CL_QUEUE_PROFILING_ENABLE),
                   driver.clReleaseCommandQueue)) {}
  ~CommandQueue() override {
    if (only_flushed_work_)
      driver_.clEnqueueBarrierWithWaitList.must_later(queue_.get(), 0, nullptr, nullptr);
    driver_.clFinish.must_later(queue_.get());
  }

  void write(const Buffer& to, uint64_t offset, std::span<const std::byte> from) override {
    const MemoryObject& object = object_of(to);
    if (object.row_bytes == 0)
      return enqueue(driver_.clEnqueueWriteBuffer, object.memory.get(), CL_FALSE, offset,
                     from.size(), from.data());
    const ImageRows rows(object, offset, from.size());
    enqueue(driver_.clEnqueueWriteImage, object.memory.get(), CL_FALSE, rows.origin, rows.region, 0,
            0, from.data());
  }

  void read(const Buffer& from, uint64_t offset, std::span<std::byte> to) override {
    const MemoryObject& object = object_of(from);
    if (object.row_bytes == 0)
      return enqueue(driver_.clEnqueueReadBuffer, object.memory.get(), CL_FALSE, offset, to.size(),
                     to.data());
    const ImageRows rows(object, offset, to.size());
    enqueue(driver_.clEnqueueReadImage, object.memory.get(), CL_FALSE, rows.origin, rows.region, 0,
            0, to.data());
  }

  void copy(const Buffer& from, const Buffer& to, uint64_t bytes) override {
    enqueue(driver_.clEnqueueCopyBuffer, object_of(from).memory.get(), object_of(to).memory.get(),
            0, 0, bytes);
  }

  void migrate(const Buffer& buffer) override {
    cl_mem memory = object_of(buffer).memory.get();
    enqueue(driver_.clEnqueueMigrateMemObjects, 1, &memory, 0);
  }

  void fill(const Buffer& buffer, uint64_t bytes, unsigned char value) override {
    if (!opencl_1_2_) return fill_from_host(buffer, bytes, value);
    const uint32_t word = value * 0x01010101U;
    enqueue(driver_.clEnqueueFillBuffer, object_of(buffer).memory.get(), &word,
            bytes % sizeof word == 0 ? sizeof word : 1, 0, bytes);
  }

  void launch(const Kernel& kernel, const LaunchShape& shape,
              const std::vector<Argument>& arguments) override {
    cl_kernel handle = static_cast<const KernelObject&>(kernel).kernel.get();
    for (cl_uint i = 0; i < arguments.size(); ++i) {
      if (const auto* buffer = std::get_if<const Buffer*>(&arguments[i])) {
        const std::array<cl_mem, 1> memory = {object_of(**buffer).memory.get()};
        driver_.clSetKernelArg.must(handle, i, sizeof memory, memory.data());
      } else if (const auto* word = std::get_if<uint32_t>(&arguments[i])) {
        driver_.clSetKernelArg.must(handle, i, sizeof *word, word);
      } else if (const auto* bytes = std::get_if<std::span<const std::byte>>(&arguments[i])) {
        driver_.clSetKernelArg.must(handle, i, bytes->size(), bytes->data());
      } else if (const auto* local = std::get_if<LocalMemory>(&arguments[i])) {
        driver_.clSetKernelArg.must(handle, i, local->bytes, nullptr);
      } else {
        driver_.clSetKernelArg.must(handle, i, sizeof(uint64_t), &std::get<uint64_t>(arguments[i]));
      }
    }
    std::array<size_t, 3> global{}, local{};
    for (size_t axis = 0; axis < local.size(); ++axis) {
      local[axis] = shape.group_size[axis];
      global[axis] = local[axis] * shape.groups[axis];
    }
    std::ranges::copy(shape.items, global.begin());
    enqueue(driver_.clEnqueueNDRangeKernel, handle, shape.items.empty() ? 3 : shape.items.size(),
            nullptr, global.data(), local[0] == 0 ? nullptr : local.data());
  }

  std::unique_ptr<TimedRange> timed(const std::function<void()>& commands) override {
    timing_ = std::make_unique<EventRange>(driver_);
    commands();
    flush();
    return std::move(timing_);
  }

  void wait_for(const TimedRange& span) override {
    cl_event last = static_cast<const EventRange&>(span).events.back().get();
    if (!opencl_1_2_) return driver_.clWaitForEvents.must(1, &last);
    driver_.clEnqueueBarrierWithWaitList.must(queue_.get(), 1, &last, nullptr);
  }
  void flush() override {
    driver_.clFlush.must(queue_.get());
    only_flushed_work_ = opencl_1_2_;
  }
  void finish() override {
    // In Mesa 22's rusticl, clFinish waits only if it has something left to submit.
    if (std::exchange(only_flushed_work_, false))
      driver_.clEnqueueBarrierWithWaitList.must(queue_.get(), 0, nullptr, nullptr);
    driver_.clFinish.must(queue_.get());
  }

 private:
  void fill_from_host(const Buffer& buffer, uint64_t bytes, unsigned char value) {
    const std::vector<unsigned char> piece(std::min<uint64_t>(bytes, 1 << 22), value);
    for (uint64_t offset = 0; offset < bytes; offset += piece.size())
      enqueue(driver_.clEnqueueWriteBuffer, object_of(buffer).memory.get(), CL_TRUE, offset,
              std::min<uint64_t>(piece.size(), bytes - offset), piece.data());
  }

  template <typename Function, typename... Arguments>
  void enqueue(const Function& function, Arguments... arguments) {
    cl_event event = nullptr;
    only_flushed_work_ = false;
    function.must(queue_.get(), arguments..., 0, nullptr, timing_ ? &event : nullptr);
    if (timing_) timing_->events.push_back(own(event, driver_.clReleaseEvent));
  }

  const Driver& driver_;
  bool opencl_1_2_;
  Owned<cl_command_queue> queue_;
  std::unique_ptr<EventRange> timing_;
  bool only_flushed_work_ = false;
};

}  // namespace

std::unique_ptr<Queue> make_command_queue(const Driver& driver, cl_context context,
                                          cl_device_id device, bool opencl_1_2) {
  return std::make_unique<CommandQueue>(driver, context, device, opencl_1_2);
}

}  // namespace gpuinfo::opencl
