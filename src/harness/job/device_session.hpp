// The worker's side of running tests on a device.
#pragma once

#include <map>

#include "harness/test_protocol.hpp"
#include "process/channel.hpp"
#include "workloads/device_context.hpp"

namespace gpuinfo {

/// Runs tests on one target, and reports them to the dispatcher.
class DeviceSession final : public DeviceContext {
 public:
  DeviceSession(Target target, Channel& channel) : target_(std::move(target)), channel_(channel) {}

  /// Starts the driver. Throws as open_device() does.
  void open();
  /// Also told of each step of open().
  StageSink on_stage = [](std::string_view) {};

  const Target& target() const { return target_; }

  Channel& channel() { return channel_; }

  /// The device memory that this session may take, with headroom for a display and for the host.
  uint64_t usable_bytes();
  /// Half of the host's available memory, shared among the sessions.
  uint64_t usable_host_bytes() const;

  /// `key` is the test's name, or that and a variant.
  Result new_result(const std::string& test, const std::string& key) const;
  /// Turns exceptions from `work`, and failures in its destructors, into a skip or a finding.
  /// Returns whether the device can run more work.
  bool guarded(Result& result, const std::function<void()>& work);
  /// Runs one test under guarded(), and reports its result.
  void run_test(const std::string& test, const std::string& key,
                const std::function<void(Result&)>& run);
  /// Replaces the running test's result, so that a crash does not lose what it has done.
  void update(const Result& result) { channel_.send(test_messages::kRunning, result); }
  void add_finding(Finding finding);
  void add_note(const std::string& text) {
    channel_.send(test_messages::kNote, Note{text, target_.device, target_.address.api});
  }
  /// Adds a bar to the live row, which otherwise only names the running test.
  void show_progress(double fraction);
  void show_progress(double fraction, const std::string& activity);
  void check_in() override;

  /// Marks a result as failed, and reports why.
  void fail(Result& result, const WrongResult& wrong);
  /// The command that a wrong result's fix suggests.
  std::string reproduce_with;

 private:
  /// Adds the details that affect the speed of memory and copies.
  void describe_surroundings(Result& result) const;
  /// The reason to skip instead of fail, if another process holds the device or has filled its
  /// memory, or a resource limit stopped the compiler.
  std::optional<Unsupported> skip_reason_for(const CallFailure& failure) const;
  void enter_stage(std::optional<std::string_view> name) override {
    channel_.stage(name.value_or(activity_));
  }

  Target target_;
  Channel& channel_;
  bool broken_ = false;
  std::string activity_ = "start";
};

/// Marks a result as skipped, unless its test has already found an error.
void mark_skipped(Result& result, const Unsupported& unsupported);

/// The body of a job: runs `work` for each target of the request, in a thread and slot of its own.
/// `before_open` sees the session before any driver is loaded.
using SessionWork = std::function<void(DeviceSession&)>;
void run_sessions(const TestTargets& request, Channel& channel, const SessionWork& work,
                  const SessionWork& before_open = {});

}  // namespace gpuinfo
