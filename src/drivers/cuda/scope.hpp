#pragma once

#include "drivers/cuda/api.hpp"

namespace gpuinfo::cuda {

/// Owns a context. CUDA needs it to be current in the calling thread, so `scope->function` makes it
/// current before each call.
class Scope {
 public:
  Scope(const Driver& driver, int device) : driver_(driver), device_(device) {
    driver.cuCtxCreate_v2.must(&context_, 0, device);
  }
  Scope(const Scope&) = delete;
  ~Scope() { driver_.cuCtxDestroy_v2.must_later(context_); }

  const Driver* operator->() const {
    driver_.cuCtxSetCurrent.must_later(context_);
    return &driver_;
  }

  int device() const { return device_; }
  ContextHandle context() const { return context_; }

 private:
  const Driver& driver_;
  int device_;
  ContextHandle context_ = nullptr;
};

/// Owns a handle that belongs to a context. The destructor passes it to the driver function
/// `release`.
template <typename Handle, auto release>
struct Held {
  explicit Held(const Scope& owner) : scope(owner) {}
  Held(const Held&) = delete;
  ~Held() {
    if (handle) (scope.operator->()->*release).must_later(handle);
  }

  const Scope& scope;
  Handle handle{};
};

}  // namespace gpuinfo::cuda
