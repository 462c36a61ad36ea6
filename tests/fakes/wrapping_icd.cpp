// PoCL with faults: it patches PoCL's dispatch table. Besides script.hpp's orders:
//   device=N              the faulty device (default 0); the others stay sound
//   at=read do=flip|nan   damage what is read back
//   flip_reads_of=BYTES   damage each read of this size; flip_writes_of does so to writes
//   at=launch do=drop     skip kernels, and report success
//   at=check do=decay     flip a bit of a buffer before check_pattern reads it
//   lazy=BYTES            accept larger buffers, but fail at their first use
//   room=BYTES            refuse buffers of 1 MiB and more, once this much has been granted
//   wrap=BYTES            offsets into a buffer wrap around
//   leak=1 timer=FACTOR   keep a descriptor for each context; scale the event stamps
//   bus=N                 pose as GPUs on the PCI buses from N on
//   once=1                the fault named by `at` happens only once
//   at=upload do=drop     skip writes that are timed
//   at=stamp              commands seem to take a tenth of their time
//   at=clFinish do=fail   also clReleaseMemObject and clGetEventProfilingInfo
//   lose=JOB              the first device is gone in workers of that job
//   exclusive=1           refuse a second context
//   swap=FILE             FILE.next replaces FILE when a context is asked for
//   group=N               kernels take groups of at most N items
//   opencl11=1 embedded=1 be an OpenCL 1.1 device; be of the embedded profile
//   peer_fault=drop|short|flip|hang   corrupt copies of one device's data on another's queue:
//   from=N to=N, or bad_gpu=N         those between these devices, or all of one device
#include <CL/cl_icd.h>
#include <sys/mman.h>

#include <array>
#include <cstring>
#include <mutex>

#include "fakes/job.hpp"
#include "fakes/script.hpp"

namespace {

cl_icd_dispatch real{};
std::array<cl_device_id, 16> devices{};

struct Arguments {
  cl_mem buffer = nullptr;
  cl_ulong first = 0, base = 0;
};
thread_local Arguments latest;
/// The device whose kernel last had each buffer. One thread does all the work of a pair.
thread_local std::map<cl_mem, long> homes;

std::atomic<int> open_contexts = 0;

bool due(const std::string& call) {
  static std::atomic<bool> spent = false;
  return fake::due(call) && !(fake::number("once") && spent.exchange(true));
}

/// What a call that has succeeded is to return.
cl_int outcome(const std::string& call) {
  if (!due(call)) return CL_SUCCESS;
  fake::misbehave();
  return fake::text("do") == "fail" ? -9999 : CL_SUCCESS;
}

long index_of(cl_device_id device) {
  long index = 0;
  while (devices.at(index) != device) ++index;
  return index;
}

bool faulty(cl_device_id device) { return index_of(device) == fake::number("device"); }

cl_device_id device_of(cl_command_queue queue) {
  void* device = nullptr;
  real.clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof device, &device, nullptr);
  return static_cast<cl_device_id>(device);
}

bool faulty(cl_command_queue queue) { return faulty(device_of(queue)); }

cl_int answer(const void* bytes, size_t count, void* value, size_t* size_out) {
  if (value) std::memcpy(value, bytes, count);
  if (size_out) *size_out = count;
  return CL_SUCCESS;
}

cl_int device_ids(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id* found,
                  cl_uint* count) {
  if (!fake::in_job(fake::text("lose")))
    return real.clGetDeviceIDs(platform, type, room, found, count);
  cl_uint left = 0;
  for (; devices.at(left + 1); ++left) {
    if (left < room) found[left] = devices.at(left + 1);
  }
  if (count) *count = left;
  return left > 0 ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

cl_int device_info(cl_device_id device, cl_uint query, size_t size, void* value, size_t* size_out) {
  const char old_version[] = "OpenCL 1.1 wrapped", embedded[] = "EMBEDDED_PROFILE";
  if (query == CL_DEVICE_VERSION && fake::number("opencl11"))
    return answer(old_version, sizeof old_version, value, size_out);
  if (query == CL_DEVICE_PROFILE && fake::number("embedded"))
    return answer(embedded, sizeof embedded, value, size_out);
  if (fake::number("bus") != 0) {
    const cl_ulong type = CL_DEVICE_TYPE_GPU;
    const cl_uint address[] = {0, static_cast<cl_uint>(fake::number("bus") + index_of(device)), 0,
                               0};
    const char extensions[] = "cl_khr_pci_bus_info cl_khr_fp64";
    if (query == CL_DEVICE_TYPE) return answer(&type, sizeof type, value, size_out);
    if (query == CL_DEVICE_EXTENSIONS)
      return answer(extensions, sizeof extensions, value, size_out);
    if (query == 0x410F) return answer(address, sizeof address, value, size_out);
  }
  return real.clGetDeviceInfo(device, query, size, value, size_out);
}

cl_context create_context(const cl_context_properties* properties, cl_uint count,
                          const cl_device_id* chosen,
                          void (*notify)(const char*, const void*, size_t, void*), void* data,
                          cl_int* status) {
  if (fake::number("leak")) dup(0);
  *status = faulty(*chosen) ? fake::enter("clCreateContext") : 0;
  if (const std::string file = fake::text("swap"); !file.empty())
    std::rename((file + ".next").c_str(), file.c_str());
  if (fake::number("exclusive") && open_contexts > 0) *status = CL_DEVICE_NOT_AVAILABLE;
  if (*status != 0) return nullptr;
  ++open_contexts;
  return real.clCreateContext(properties, count, chosen, notify, data, status);
}

cl_int release_context(cl_context context) {
  --open_contexts;
  return real.clReleaseContext(context);
}

cl_int finish(cl_command_queue queue) {
  const cl_int status = real.clFinish(queue);
  return status != 0 ? status : outcome("clFinish");
}

cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void* host,
                     cl_int* status) {
  static std::atomic<size_t> granted = 0;
  const auto room = static_cast<size_t>(fake::number("room"));
  if (room > 0 && size >= size_t{1} << 20 && granted + size > room) {
    *status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return nullptr;
  }
  granted += size;
  return real.clCreateBuffer(context, flags, size, host, status);
}

cl_int release_buffer(cl_mem buffer) {
  const cl_int error = outcome("clReleaseMemObject");
  return error != 0 ? error : real.clReleaseMemObject(buffer);
}

cl_int build_program(cl_program program, cl_uint count, const cl_device_id* chosen,
                     const char* options, void (*notify)(cl_program, void*), void* data) {
  const int error = faulty(*chosen) ? fake::enter("clBuildProgram") : 0;
  if (fake::number("opencl11")) options = "-cl-std=CL1.1";
  return error != 0 ? error : real.clBuildProgram(program, count, chosen, options, notify, data);
}

cl_int group_info(cl_kernel kernel, cl_device_id device, cl_uint query, size_t size, void* value,
                  size_t* size_out) {
  const auto items = static_cast<size_t>(fake::number("group"));
  return items > 0 && query == CL_KERNEL_WORK_GROUP_SIZE
             ? answer(&items, sizeof items, value, size_out)
             : real.clGetKernelWorkGroupInfo(kernel, device, query, size, value, size_out);
}

cl_int set_argument(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
  if (size == 8 && (index <= 1 || index == 3))
    std::memcpy(index == 0   ? static_cast<void*>(&latest.buffer)
                : index == 1 ? &latest.first
                             : &latest.base,
                value, size);
  return real.clSetKernelArg(kernel, index, size, value);
}

cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                   size_t size, void* to, cl_uint waits, const cl_event* wait_list,
                   cl_event* event) {
  const bool of_size = faulty(queue) && static_cast<long>(size) == fake::number("flip_reads_of"),
             damaged = of_size || (faulty(queue) && due("read"));
  if (fake::number("wrap")) offset %= fake::number("wrap");
  const cl_int status = real.clEnqueueReadBuffer(queue, buffer, blocking || damaged, offset, size,
                                                 to, waits, wait_list, event);
  const cl_uint nan = 0x7fc00000;
  if (damaged && fake::text("do") == "nan" && size >= sizeof nan) std::memcpy(to, &nan, sizeof nan);
  if (of_size || (damaged && fake::text("do") == "flip")) *static_cast<unsigned char*>(to) ^= 1;
  return status;
}

cl_int write_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                    size_t size, const void* from, cl_uint waits, const cl_event* wait_list,
                    cl_event* event) {
  if (event && due("upload"))
    return real.clEnqueueMarkerWithWaitList(queue, waits, wait_list, event);
  if (static_cast<long>(size) == fake::number("flip_writes_of")) {
    std::string bytes(static_cast<const char*>(from), size);
    bytes.front() ^= 1;
    return real.clEnqueueWriteBuffer(queue, buffer, CL_TRUE, offset, size, bytes.data(), waits,
                                     wait_list, event);
  }
  return real.clEnqueueWriteBuffer(queue, buffer, blocking, offset, size, from, waits, wait_list,
                                   event);
}

cl_int copy_buffer(cl_command_queue queue, cl_mem source, cl_mem target, size_t source_offset,
                   size_t target_offset, size_t size, cl_uint waits, const cl_event* wait_list,
                   cl_event* event) {
  const long to = index_of(device_of(queue)), from = homes.contains(source) ? homes.at(source) : to,
             bad = fake::number("bad_gpu", -1);
  const bool aimed = bad >= 0 ? from == bad || to == bad
                              : from == fake::number("from", from) && to == fake::number("to", to);
  const std::string fault = aimed && from != to ? fake::text("peer_fault") : "";
  while (fault == "hang") pause();
  if (fault == "drop") return real.clEnqueueMarkerWithWaitList(queue, waits, wait_list, event);
  const cl_int status =
      real.clEnqueueCopyBuffer(queue, source, target, source_offset, target_offset,
                               size - (fault == "short" ? 4 : 0), waits, wait_list, event);
  if (fault != "flip") return status;
  unsigned char byte = 0;
  real.clEnqueueReadBuffer(queue, target, CL_TRUE, size / 2, 1, &byte, 0, nullptr, nullptr);
  byte ^= 0x10;
  return real.clEnqueueWriteBuffer(queue, target, CL_TRUE, size / 2, 1, &byte, 0, nullptr, nullptr);
}

/// The faults that need to know memory.cl's arguments.
cl_int disturb_pattern(cl_command_queue queue, cl_kernel kernel, const std::string& name) {
  size_t size = 0;
  real.clGetMemObjectInfo(latest.buffer, CL_MEM_SIZE, sizeof size, &size, nullptr);
  if (fake::number("lazy") && size > static_cast<size_t>(fake::number("lazy")))
    return CL_MEM_OBJECT_ALLOCATION_FAILURE;
  if (fake::number("wrap")) {
    const cl_ulong first = latest.first % (fake::number("wrap") / 16),
                   base = latest.base + latest.first - first;
    real.clSetKernelArg(kernel, 1, sizeof first, &first);
    real.clSetKernelArg(kernel, 3, sizeof base, &base);
  }
  if (name == "check_pattern" && latest.first == 0 && size > 0x12345 && due("check")) {
    unsigned char byte = 0;
    real.clEnqueueReadBuffer(queue, latest.buffer, CL_TRUE, 0x12344, 1, &byte, 0, nullptr, nullptr);
    byte ^= 0x10;
    real.clEnqueueWriteBuffer(queue, latest.buffer, CL_TRUE, 0x12344, 1, &byte, 0, nullptr,
                              nullptr);
  }
  return CL_SUCCESS;
}

cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint axes, const size_t* offset,
              const size_t* global, const size_t* local, cl_uint waits, const cl_event* wait_list,
              cl_event* event) {
  if (const auto most = static_cast<size_t>(fake::number("group"));
      most > 0 && local[0] * local[1] * local[2] > most)
    return CL_INVALID_WORK_GROUP_SIZE;
  homes[latest.buffer] = index_of(device_of(queue));
  if (faulty(queue)) {
    std::array<char, 64> name{};
    real.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, name.size(), name.data(), nullptr);
    if (due("launch") || due(name.data())) {
      if (fake::text("do") == "drop")
        return real.clEnqueueMarkerWithWaitList(queue, waits, wait_list, event);
      if (fake::text("do") == "invalid") return CL_INVALID_COMMAND_QUEUE;
      fake::misbehave();
    }
    if (const cl_int error = std::string(name.data()).ends_with("_pattern")
                                 ? disturb_pattern(queue, kernel, name.data())
                                 : 0)
      return error;
  }
  return real.clEnqueueNDRangeKernel(queue, kernel, axes, offset, global, local, waits, wait_list,
                                     event);
}

cl_int event_stamp(cl_event event, cl_profiling_info which, size_t size, void* value,
                   size_t* size_out) {
  const cl_int status = real.clGetEventProfilingInfo(event, which, size, value, size_out);
  cl_ulong& stamp = *static_cast<cl_ulong*>(value);
  if (which == CL_PROFILING_COMMAND_END && due("stamp")) {
    cl_ulong start = 0;
    real.clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, nullptr);
    stamp = start + (stamp - start) / 10;
  }
  stamp *= fake::number("timer", 1);
  return status != 0 ? status : outcome("clGetEventProfilingInfo");
}

void* real_function(const char* name) {
  static void* const library = dlopen("libpocl.so.2", RTLD_NOW);
  return reinterpret_cast<void* (*)(const char*)>(dlsym(library, "clGetExtensionFunctionAddress"))(
      name);
}

void patch(cl_platform_id platform) {
  cl_icd_dispatch* table = *reinterpret_cast<cl_icd_dispatch**>(platform);
  real = *table;
  real.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, devices.size(), devices.data(), nullptr);
  const auto start = reinterpret_cast<uintptr_t>(table), page = start - start % getpagesize();
  mprotect(reinterpret_cast<void*>(page), start + sizeof real - page, PROT_READ | PROT_WRITE);
  table->clGetDeviceInfo = device_info;
  table->clCreateContext = create_context;
  table->clCreateBuffer = create_buffer;
  table->clReleaseMemObject = release_buffer;
  table->clBuildProgram = build_program;
  table->clSetKernelArg = set_argument;
  table->clEnqueueReadBuffer = read_buffer;
  table->clEnqueueNDRangeKernel = launch;
  table->clGetEventProfilingInfo = event_stamp;
  table->clGetDeviceIDs = device_ids;
  table->clReleaseContext = release_context;
  table->clFinish = finish;
  table->clGetKernelWorkGroupInfo = group_info;
  table->clEnqueueWriteBuffer = write_buffer;
  table->clEnqueueCopyBuffer = copy_buffer;
  if (!fake::number("opencl11")) return;
  table->clEnqueueFillBuffer = nullptr;
  table->clEnqueueBarrierWithWaitList = nullptr;
  table->clCreateImage = nullptr;
  table->clEnqueueMigrateMemObjects = nullptr;
}

cl_int platform_ids(cl_uint room, cl_platform_id* found, cl_uint* count) {
  const cl_int status = reinterpret_cast<decltype(&platform_ids)>(
      real_function("clIcdGetPlatformIDsKHR"))(room, found, count);
  static std::once_flag patched;
  if (status == CL_SUCCESS && room > 0) std::call_once(patched, patch, *found);
  return status;
}

}  // namespace

void* clGetExtensionFunctionAddress(const char* name) {
  return std::strcmp(name, "clIcdGetPlatformIDsKHR") == 0 ? reinterpret_cast<void*>(platform_ids)
                                                          : real_function(name);
}
