#include "drivers/device.hpp"

#include <list>

#include "drivers/cuda/identity.hpp"
#include "drivers/cuda/module.hpp"

namespace gpuinfo::cuda {
namespace {

struct Region : Buffer {
  Address address = 0;
  ContextHandle owner = nullptr;
};

Address address_of(const Buffer& buffer) { return static_cast<const Region&>(buffer).address; }

struct Allocation final : Region {
  Allocation(const Scope& scope, uint64_t bytes) : memory(scope) {
    scope->cuMemAlloc_v2.must(&memory.handle, bytes);
    address = memory.handle;
    owner = scope.context();
  }
  Held<Address, &Driver::cuMemFree_v2> memory;
};

class HostAllocation final : public PinnedMemory {
 public:
  HostAllocation(const Scope& scope, uint64_t bytes) : memory_(scope), size_(bytes) {
    scope->cuMemHostAlloc.must(&memory_.handle, bytes, kHostAllocPortable | kHostAllocDeviceMap);
    mapped_.owner = scope.context();
  }

  std::span<std::byte> bytes() override { return {static_cast<std::byte*>(memory_.handle), size_}; }
  const Buffer& give_to_kernels() override {
    memory_.scope->cuMemHostGetDevicePointer_v2.must(&mapped_.address, memory_.handle, 0);
    return mapped_;
  }
  void take_back() override {}

 private:
  Held<void*, &Driver::cuMemFreeHost> memory_;
  size_t size_;
  Region mapped_;
};

struct Entry final : Kernel {
  Function function = nullptr;
};

class LoadedModule final : public Program {
 public:
  LoadedModule(const Scope& scope, const Source& source) : module_(scope), ptx_(source.ptx) {
    module_.handle = load_module(scope, source.cubin.empty() ? source.ptx : source.cubin, log);
  }

  std::unique_ptr<Kernel> kernel(const std::string& name) override {
    auto entry = std::make_unique<Entry>();
    module_.scope->cuModuleGetFunction.must(&entry->function, module_.handle, name.c_str());
    int threads = 0;
    module_.scope->cuFuncGetAttribute.must(&threads, kFunctionMaxThreads, entry->function);
    entry->largest_group = threads;
    return entry;
  }

  std::vector<KernelFacts> describe_kernels() override {
    return describe_module(module_.scope, module_.handle, ptx_);
  }

 private:
  Held<Module, &Driver::cuModuleUnload> module_;
  std::string ptx_;
};

struct EventPair final : TimedRange {
  explicit EventPair(const Scope& scope) : start(scope), end(scope) {
    for (auto* event : {&start, &end}) scope->cuEventCreate.must(&event->handle, 0);
  }

  Interval since(const TimedRange& origin) const override {
    const auto seconds_to = [&](EventHandle event) {
      float milliseconds = 0;
      start.scope->cuEventElapsedTime.must(
          &milliseconds, static_cast<const EventPair&>(origin).start.handle, event);
      return milliseconds / 1e3;
    };
    return {seconds_to(start.handle), seconds_to(end.handle)};
  }

  Held<EventHandle, &Driver::cuEventDestroy_v2> start, end;
};

class StreamQueue final : public Queue {
 public:
  explicit StreamQueue(const Scope& scope) : scope_(scope), stream_(scope) {
    scope->cuStreamCreate.must(&stream_.handle, kStreamNonBlocking);
  }
  ~StreamQueue() override { scope_->cuStreamSynchronize.must_later(stream_.handle); }

  void write(const Buffer& to, uint64_t offset, std::span<const std::byte> from) override {
    scope_->cuMemcpyHtoDAsync_v2.must(address_of(to) + offset, from.data(), from.size(),
                                      stream_.handle);
  }
  void read(const Buffer& from, uint64_t offset, std::span<std::byte> to) override {
    scope_->cuMemcpyDtoHAsync_v2.must(to.data(), address_of(from) + offset, to.size(),
                                      stream_.handle);
  }
  void copy(const Buffer& from, const Buffer& to, uint64_t bytes) override {
    const auto &source = static_cast<const Region&>(from), &target = static_cast<const Region&>(to);
    if (source.owner == target.owner)
      return scope_->cuMemcpyDtoDAsync_v2.must(target.address, source.address, bytes,
                                               stream_.handle);
    scope_->cuMemcpyPeerAsync.must(target.address, target.owner, source.address, source.owner,
                                   bytes, stream_.handle);
  }
  void fill(const Buffer& buffer, uint64_t bytes, unsigned char value) override {
    scope_->cuMemsetD8Async.must(address_of(buffer), value, bytes, stream_.handle);
  }

  void launch(const Kernel& kernel, const LaunchShape& shape,
              const std::vector<Argument>& arguments) override {
    std::vector<const void*> values;
    values.reserve(arguments.size());
    std::list<EncodedTensorMap> maps;
    for (const Argument& argument : arguments) {
      if (const auto* map = std::get_if<TensorMap>(&argument)) {
        values.push_back(&maps.emplace_back(encode(*map)));
        continue;
      }
      if (const auto* bytes = std::get_if<std::span<const std::byte>>(&argument)) {
        values.push_back(bytes->data());
        continue;
      }
      const auto* buffer = std::get_if<const Buffer*>(&argument);
      values.push_back(
          buffer ? &static_cast<const Region*>(*buffer)->address
                 : std::visit([](const auto& value) -> const void* { return &value; }, argument));
    }
    const auto& [groups, size, shared_bytes, items] = shape;
    Function function = static_cast<const Entry&>(kernel).function;
    if (shared_bytes > 0)
      scope_->cuFuncSetAttribute.must(function, kFunctionMaxDynamicShared,
                                      static_cast<int>(shared_bytes));
    scope_->cuLaunchKernel.must(function, groups[0], groups[1], groups[2], size[0], size[1],
                                size[2], shared_bytes, stream_.handle,
                                const_cast<void**>(values.data()), nullptr);
  }

  std::unique_ptr<TimedRange> timed(const std::function<void()>& enqueue) override {
    auto events = std::make_unique<EventPair>(scope_);
    scope_->cuEventRecord.must(events->start.handle, stream_.handle);
    enqueue();
    scope_->cuEventRecord.must(events->end.handle, stream_.handle);
    return events;
  }
  void wait_for(const TimedRange& span) override {
    scope_->cuStreamWaitEvent.must(stream_.handle, static_cast<const EventPair&>(span).end.handle,
                                   0);
  }
  void flush() override {}
  void finish() override { scope_->cuStreamSynchronize.must(stream_.handle); }

 private:
  EncodedTensorMap encode(const TensorMap& map) const {
    const std::array<uint64_t, 2> sides = {map.row_words, map.rows};
    const uint64_t row_bytes = map.row_words * sizeof(uint32_t);
    const std::array<uint32_t, 2> tile = {map.row_words, map.tile_rows}, steps = {1, 1};
    EncodedTensorMap encoded{};
    // The zeros ask for no interleaving, swizzle, promotion or fill.
    scope_->cuTensorMapEncodeTiled.must(
        &encoded, kTensorOfUint32, 2, reinterpret_cast<void*>(address_of(*map.buffer)),
        sides.data(), &row_bytes, tile.data(), steps.data(), 0, 0, 0, 0);
    return encoded;
  }

  const Scope& scope_;
  Held<Stream, &Driver::cuStreamDestroy_v2> stream_;
};

struct EnabledAccess final : PeerAccess {
  EnabledAccess(const Scope& scope, ContextHandle context) : peer(scope) { peer.handle = context; }
  Held<ContextHandle, &Driver::cuCtxDisablePeerAccess> peer;
};

class CudaContext final : public Context {
 public:
  CudaContext(const Driver& driver, int device) : scope_(driver, device) {}

  std::unique_ptr<Queue> make_queue() override { return std::make_unique<StreamQueue>(scope_); }
  std::unique_ptr<Buffer> allocate(uint64_t bytes) override {
    return std::make_unique<Allocation>(scope_, bytes);
  }
  std::unique_ptr<Buffer> part_of(const Buffer& whole, uint64_t offset, uint64_t) override {
    auto part = std::make_unique<Region>(static_cast<const Region&>(whole));
    part->address += offset;
    return part;
  }
  std::unique_ptr<Buffer> allocate_image(unsigned, unsigned, DataType) override { return nullptr; }
  std::unique_ptr<PinnedMemory> pin(uint64_t bytes) override {
    return std::make_unique<HostAllocation>(scope_, bytes);
  }
  std::unique_ptr<Program> build(const Source& source) override {
    return std::make_unique<LoadedModule>(scope_, source);
  }
  std::optional<uint64_t> free_bytes() override {
    size_t free = 0, total = 0;
    scope_->cuMemGetInfo_v2.must(&free, &total);
    return free;
  }
  std::unique_ptr<PeerAccess> access(const Context& other) override {
    const Scope& peer = static_cast<const CudaContext&>(other).scope_;
    int offered = 0;
    scope_->cuDeviceCanAccessPeer.must(&offered, scope_.device(), peer.device());
    if (offered == 0) return nullptr;
    const int status = scope_->cuCtxEnablePeerAccess(peer.context(), 0);
    // Over PCIe, a GPU can have at most eight peers at a time.
    if (status == kTooManyPeers) return nullptr;
    scope_->cuCtxEnablePeerAccess.check(status);
    return std::make_unique<EnabledAccess>(scope_, peer.context());
  }

 private:
  Scope scope_;
};

class CudaDevice final : public OpenDevice {
 public:
  CudaDevice(const DeviceAddress& address, const StageSink& stage)
      : driver_(stage), device_(start_device(driver_, address, stage)) {
    const auto ask = [this](int which) { return driver_.attribute(device_, which).value_or(0); };
    const auto count = [&ask](int which) { return static_cast<uint64_t>(ask(which)); };
    size_t bytes = 0;
    driver_.cuDeviceTotalMem_v2.must(&bytes, device_);
    capabilities = {
        .shares_host_memory = ask(kIntegrated) != 0,
        .fp64 = true,
        .watchdog = ask(kExecTimeout) != 0,
        .memory_bytes = bytes,
        .largest_buffer_bytes = bytes,
        .units = static_cast<unsigned>(std::max(1, ask(kMultiprocessors))),
        .largest_group = static_cast<unsigned>(std::max(1, ask(kMaxThreadsPerBlock))),
        .largest_group_sides = {count(kMaxBlockX), count(kMaxBlockX + 1), count(kMaxBlockX + 2)},
        .most_groups = {count(kMaxGridX), count(kMaxGridX + 1), count(kMaxGridX + 2)},
        .local_bytes = count(kMaxSharedPerBlock),
        .constant_bytes = count(kConstantMemory),
        .compute_capability = ask(kCapabilityMajor) * 10 + ask(kCapabilityMinor),
        .cache_bytes = count(kL2CacheSize),
        .dynamic_local_bytes = count(kMaxSharedPerBlockOptIn)};
    driver_.cuDriverGetVersion.must(&capabilities.cuda_version);
  }

  std::unique_ptr<Context> make_context() const override {
    return std::make_unique<CudaContext>(driver_, device_);
  }

 private:
  Driver driver_;
  int device_;
};

}  // namespace
}  // namespace gpuinfo::cuda

std::unique_ptr<gpuinfo::OpenDevice> gpuinfo::open_cuda_device(const DeviceAddress& address,
                                                               const StageSink& stage) {
  return std::make_unique<cuda::CudaDevice>(address, stage);
}
