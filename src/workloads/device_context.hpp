#pragma once

#include <map>

#include "base/units.hpp"
#include "drivers/device.hpp"

namespace gpuinfo {

/// A device gave something other than the exact answer.
struct WrongResult {
  FindingId id = FindingId::wrong_result;
  uint64_t errors = 1;
  std::string summary;
  Strings evidence;
};

/// The device lacks what a test needs, so that it is skipped.
struct Unsupported {
  std::string reason;
  bool out_of_memory = false;
  /// The device could run the test, but a resource limit of this process prevented it.
  bool obstructed = false;
};

/// Skips a test for lack of memory. `detail` is appended to the reason.
inline Unsupported no_room(const std::string& detail = "") {
  return {"too little free memory" + detail, true};
}

/// The supervisor asked to stop, or the device can take no more work.
struct Stopped {};

/// What a workload runs on: an open device, with a context, a queue and the programs built so far.
class DeviceContext {
 public:
  virtual ~DeviceContext() = default;

  Api api() const { return api_; }
  OpenDevice& device() const { return *device_; }
  const Capabilities& capabilities() const { return device_->capabilities; }
  Context& context();
  Queue& queue();
  /// Throws Unsupported.
  void require_int64() const;
  /// Throws Unsupported if this build has no form of the source for the device's API.
  void require_code(const Source& source) const;
  /// Builds the source on first use. Throws Unsupported if the device cannot.
  const Kernel& kernel(const Source& source, const std::string& name);
  /// Drops the context and all that it holds; the next use makes a new one.
  void close_context();

  /// Shows that work is making progress. Throws Stopped if the supervisor has asked to stop.
  virtual void check_in() = 0;

 protected:
  /// Starts the driver. Throws as open_device() does.
  void open_at(const DeviceAddress& address, const StageSink& stage);
  /// Shares the context and the programs of `owner`, for a second thread on the same device.
  void share(const DeviceContext& owner);
  bool is_open() const { return device_ != nullptr; }
  void finish_queued_work() {
    if (queue_) queue_->finish();
  }
  /// Names a step that may hang or, without a name, goes back to the running test.
  virtual void enter_stage(std::optional<std::string_view> name) = 0;

 private:
  Api api_ = Api::opencl;
  std::shared_ptr<OpenDevice> device_;
  std::shared_ptr<Context> context_;
  std::map<std::string, std::shared_ptr<Program>> programs_;
  std::map<std::pair<const Program*, std::string>, std::unique_ptr<Kernel>> kernels_;
  std::unique_ptr<Queue> queue_;
};

}  // namespace gpuinfo
