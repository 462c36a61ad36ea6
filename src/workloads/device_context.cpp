#include "workloads/device_context.hpp"

#include <mutex>

namespace gpuinfo {

void DeviceContext::open_at(const DeviceAddress& address, const StageSink& stage) {
  // PoCL relies on being initialised by one thread at a time, as applications do it.
  static std::mutex starting;
  const std::lock_guard lock(starting);
  api_ = address.api;
  device_ = open_device(address, stage);
}

void DeviceContext::share(const DeviceContext& owner) {
  api_ = owner.api_;
  device_ = owner.device_;
  context_ = owner.context_;
  programs_ = owner.programs_;
}

void DeviceContext::close_context() {
  queue_.reset();
  kernels_.clear();
  programs_.clear();
  context_.reset();
}

Context& DeviceContext::context() {
  if (!context_) {
    enter_stage("context creation");
    context_ = device_->make_context();
    enter_stage(std::nullopt);
  }
  return *context_;
}

Queue& DeviceContext::queue() {
  if (!queue_) queue_ = context().make_queue();
  return *queue_;
}

void DeviceContext::require_int64() const {
  if (!capabilities().int64) throw Unsupported{"the device has no 64-bit integers"};
}

void DeviceContext::require_code(const Source& source) const {
  if (api_ == Api::cuda && source.ptx.empty())
    throw Unsupported{"this gpuinfo was built without clang, so it has no CUDA kernels"};
}

const Kernel& DeviceContext::kernel(const Source& source, const std::string& name) {
  const bool cuda = api_ == Api::cuda;
  require_code(source);
  if (contains(source.opencl, "ulong")) require_int64();
  auto& program = programs_[cuda ? source.ptx : source.opencl];
  if (!program) {
    Context& owner = context();
    enter_stage("kernel compilation");
    program = owner.build(source);
    enter_stage(std::nullopt);
  }
  auto& found = kernels_[{program.get(), name}];
  if (!found) found = program->kernel(name);
  return *found;
}

}  // namespace gpuinfo
