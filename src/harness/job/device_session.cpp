#include "harness/job/device_session.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "drivers/identity.hpp"
#include "harness/job/contention.hpp"
#include "harness/job/failure_finding.hpp"
#include "host/memory_limits.hpp"
#include "host/pci.hpp"
#include "process/obstruction.hpp"
#include "report/test_descriptors.hpp"
#include "snapshot/memory_refusal.hpp"
#include "workloads/source.hpp"

namespace gpuinfo {
namespace {

void run_session(const Target& target, const std::string& test, Channel& channel,
                 const SessionWork& work, const SessionWork& before_open) {
  if (target.pci_address) bind_to_numa_node(*target.pci_address);
  // Never destroyed: the process ends soon, and drivers often crash or hang when they clean up.
  DeviceSession& session = *new DeviceSession(target, channel);
  Result start = session.new_result(test, test);
  session.guarded(start, [&] {
    try {
      if (before_open) before_open(session);
      session.open();
      start.api = session.target().address.api;
      work(session);
    } catch (const Stopped&) {
      // What was done has been sent, and the supervisor knows why the rest was not.
    } catch (const UsageError& error) {
      channel.send(test_messages::kUsageError, error.what());
    }
  });
  if (start.status != Status::pass) channel.send(test_messages::kResult, start);
  channel.send(test_messages::kFinished);
  channel.stage("exit");
  channel.idle();
}

bool refuses_small_buffer(DeviceSession& session) try {
  constexpr uint64_t kBytes = 4 * kKiB;
  const auto buffer = session.context().allocate(kBytes);
  // OpenCL allocates at first use.
  session.queue().fill(*buffer, kBytes, 0);
  session.queue().finish();
  return false;
} catch (const DriverError& error) {
  return error.failure.out_of_memory() && is_device_allocation(error.failure);
}

/// Records what tells a full GPU from a broken one. The buffer is asked for both before and after
/// NVML is, so that a job which ends in between is not taken for a fault.
void examine_lack_of_memory(DeviceSession& session, const CallFailure& failure, Result& result) {
  if (!session.target().pci_address || session.capabilities().shares_host_memory) return;
  const bool of_buffer = is_allocation(failure);
  if (of_buffer && !(is_device_allocation(failure) && refuses_small_buffer(session))) return;
  const auto free = free_bytes_by_nvml(session.target());
  if (!free) return;
  result.details[kFreeBytesAtRefusal] = *free;
  if (of_buffer && !mps_daemon_listens() && refuses_small_buffer(session))
    result.details[kSmallBufferRefused] = true;
}

}  // namespace

void mark_skipped(Result& result, const Unsupported& unsupported) {
  if (result.status == Status::fail) return;
  result.status = Status::skipped;
  result.reason = unsupported.reason;
  result.out_of_memory = unsupported.out_of_memory;
  if (unsupported.obstructed) result.details["obstructed"] = true;
}

void DeviceSession::open() {
  const StageSink stage = [this](std::string_view name) {
    on_stage(name);
    channel_.stage(name);
  };
  open_at(target_.address, stage);
  if (!target_.fallback) return;
  const auto build = [&] {
    Context& owner = context();
    stage("kernel compilation");
    owner.build(count_source());
  };
  // If the context cannot be created, that is an error, and no other API is tried.
  context();
  try {
    build();
  } catch (const DriverError& error) {
    close_context();
    take_deferred_failure();
    try {
      open_at(*target_.fallback, stage);
      build();
    } catch (const std::runtime_error& second) {
      CallFailure first = error.failure;
      first.log.insert(0, fmt::format("The fallback to OpenCL failed too: {}\n", second.what()));
      throw DriverError(first);
    }
    target_.address = *std::exchange(target_.fallback, std::nullopt);
    add_note(fmt::format("CUDA could not load the kernels ({}), so the tests ran through OpenCL.",
                         error.what()));
  }
}

uint64_t DeviceSession::usable_bytes() {
  const Capabilities& caps = capabilities();
  // An integrated GPU's driver counts the page cache as used, so there MemAvailable decides.
  const bool shared = caps.shares_host_memory;
  // OpenCL cannot tell what is free, nor what its context has taken.
  const uint64_t taken =
      (shared ? 0 : target_.used_bytes.value_or(0)) +
      (caps.is_cpu ? 0 : std::min(kGiB * target_.sharers, caps.memory_bytes / 8));
  uint64_t free = caps.memory_bytes - std::min(taken, caps.memory_bytes);
  if (const auto reported = context().free_bytes(); reported && !shared) free = *reported;
  if (target_.drives_display || caps.watchdog)
    free -= std::min(free, std::max(512 * kMiB, caps.memory_bytes / 8));
  free /= target_.sharers;
  return shared ? std::min(free, usable_host_bytes()) : free;
}

uint64_t DeviceSession::usable_host_bytes() const {
  return read_memory_limits().available_bytes.value_or(kGiB) / 2 / target_.host_sharers;
}

Result DeviceSession::new_result(const std::string& test, const std::string& key) const {
  return {.test = test, .key = key, .device = target_.device, .api = target_.address.api};
}

void DeviceSession::run_test(const std::string& test, const std::string& key,
                             const std::function<void(Result&)>& run) {
  check_in();
  Result result = new_result(test, key);
  describe_surroundings(result);
  channel_.stage(activity_ = key);
  update(result);
  const bool usable = guarded(result, [&] { run(result); });
  channel_.send(test_messages::kResult, result);
  if (!usable) throw Stopped{};
}

void DeviceSession::describe_surroundings(Result& result) const {
  const TestDescriptor& test = describe_test(result);
  if (test.peak >= PeakKind::memory && capabilities().shares_host_memory)
    result.details["shares_host_memory"] = true;
  const auto node =
      test.uses_link() && target_.pci_address ? numa_node_of(*target_.pci_address) : std::nullopt;
  if (node && node != current_numa_node())
    result.details.update({{"numa_node", *node}, {"host_numa_node", current_numa_node()}});
}

bool DeviceSession::guarded(Result& result, const std::function<void()>& work) {
  std::optional<CallFailure> failure;
  try {
    work();
  } catch (const WrongResult& wrong) {
    fail(result, wrong);
  } catch (const Unsupported& unsupported) {
    mark_skipped(result, unsupported);
  } catch (const std::bad_alloc&) {
    mark_skipped(result, no_room(" on the host"));
  } catch (const LoadError& error) {
    failure = {target_.address.api, "dlopen", kMissingSymbol, error.what()};
  } catch (const DriverError& error) {
    failure = error.failure;
  } catch (const DeviceNotFound& error) {
    result.status = Status::fail;
    result.reason = error.what();
    add_finding(missing_device_finding(error.what()));
    return false;
  }
  const auto in_cleanup = take_deferred_failure();
  if (const auto skip_reason = failure ? skip_reason_for(*failure) : std::nullopt) {
    mark_skipped(result, *skip_reason);
    if (result.out_of_memory) examine_lack_of_memory(*this, *failure, result);
    failure.reset();
  }
  // After a call has failed, the cleanup only repeats it.
  if (!failure && !broken_) failure = in_cleanup;
  if (!failure) return true;
  broken_ = true;
  result.status = Status::fail;
  result.reason = failure->describe();
  result.out_of_memory = false;
  add_finding(failure_finding(*failure, result.key));
  return false;
}

std::optional<Unsupported> DeviceSession::skip_reason_for(const CallFailure& failure) const {
  if (target_.exclusive && is_device_taken(failure))
    return Unsupported{"another process holds it exclusively: " + failure.describe()};
  if (const auto limit =
          is_compilation(failure) ? find_compiler_obstruction(failure.log) : std::nullopt)
    return Unsupported{.reason = *limit, .obstructed = true};
  if (is_open() && is_device_full(failure, target_, capabilities().memory_bytes))
    return no_room(": " + failure.describe());
  return std::nullopt;
}

void DeviceSession::fail(Result& result, const WrongResult& wrong) {
  result.status = Status::fail;
  result.reason = wrong.summary;
  result.metrics["errors"] = wrong.errors;
  add_finding(
      {.id = wrong.id,
       .summary = result.key + ": " + wrong.summary,
       .evidence = wrong.evidence,
       .fix = std::string("Do not trust this device's results. ") +
              (capabilities().is_cpu
                   ? "On a CPU, the OpenCL driver is the most likely cause. Update it"
                   : "Check its cooling, power and clock settings") +
              (reproduce_with.empty() ? "." : ", then reproduce with:\n" + reproduce_with)});
}

void DeviceSession::add_finding(Finding finding) {
  finding.device = target_.device;
  channel_.send(test_messages::kFinding, finding);
}

void DeviceSession::show_progress(double fraction) {
  channel_.send(test_messages::kProgress, {fraction});
}

void DeviceSession::show_progress(double fraction, const std::string& activity) {
  channel_.send(test_messages::kProgress, {fraction, activity});
}

void DeviceSession::check_in() {
  channel_.heartbeat();
  if (!channel_.stop_requested()) return;
  // Unwinding frees host memory that a queued copy may still be using.
  finish_queued_work();
  throw Stopped{};
}

void run_sessions(const TestTargets& request, Channel& channel, const SessionWork& work,
                  const SessionWork& before_open) {
  const std::vector<Target>& targets = request.targets;
  channel.side_by_side(static_cast<int>(targets.size()), [&](int slot) {
    run_session(targets.at(slot), request.test, channel, work, before_open);
  });
}

}  // namespace gpuinfo
