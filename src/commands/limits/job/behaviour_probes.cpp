#include <fmt/format.h>

#include "commands/limits/job/limit_probes.hpp"
#include "diagnosis/health.hpp"
#include "harness/job/contention.hpp"
#include "host/files.hpp"
#include "workloads/launch_counter.hpp"

namespace gpuinfo {
namespace {

constexpr const char* kCannotTell = "OpenCL does not report how much device memory is in use";

/// The memory in use on the device, or on the host for a CPU, relative to an arbitrary zero.
std::optional<int64_t> bytes_in_use(DeviceSession& session) {
  if (const auto free = session.context().free_bytes()) return -static_cast<int64_t>(*free);
  if (!session.capabilities().is_cpu) return std::nullopt;
  return parse_counters(read_file("/proc/self/status").value_or(""))["VmRSS"];
}

/// Whether the failure is a limit on contexts or their memory, and not a fault.
bool is_context_limit(const CallFailure& failure) {
  // From a launch or a wait, OpenCL's codes for resources usually mean that a kernel faulted.
  const bool asked_for_room =
      failure.api == Api::cuda || failure.call.starts_with("clCreate") || is_allocation(failure);
  return is_device_taken(failure) || (failure.out_of_memory() && asked_for_room);
}

}  // namespace

void LimitProbes::granularity(Result& result) {
  const auto before = session_.context().free_bytes();
  if (!before) throw Unsupported{kCannotTell};
  std::vector<std::unique_ptr<Buffer>> buffers;
  // Each reading is used only once, because other processes may free memory in between.
  auto now = before;
  for (; now >= before; now = session_.context().free_bytes()) {
    if (buffers.size() == 1024) throw Unsupported{"small buffers did not change the free memory"};
    buffers.push_back(session_.context().allocate(32 * kKiB));
  }
  result.metrics["step_bytes"] = *before - now.value_or(0);
  result.details["remark"] = "free memory falls in steps of this size";
}

void LimitProbes::laziness(Result& result) {
  const uint64_t size = std::min(
      {device_ceiling().bytes / 2, 128 * kMiB, session_.capabilities().largest_buffer_bytes});
  const auto before = bytes_in_use(session_);
  if (!late_refusal_ && !before) throw Unsupported{kCannotTell};
  if (size < 4 * kMiB) throw Unsupported{"the memory cap is too low for this test"};
  const auto buffer = session_.context().allocate(size);
  const bool lazy =
      late_refusal_ || *bytes_in_use(session_) - *before < static_cast<int64_t>(size / 2);
  result.details["lazy"] = lazy;
  result.details["remark"] = late_refusal_
                                 ? "yes: a buffer was created, then " + late_refusal_->describe()
                             : lazy ? "yes: memory is allocated at first use, which can fail"
                                    : "no: memory is allocated when a buffer is created";
}

void LimitProbes::contexts(Result& result) {
  constexpr size_t kMostContexts = 8;
  const uint64_t room = device_ceiling().bytes;
  const auto before = session_.context().free_bytes();
  // Where the cost is unknown, a discrete GPU's is assumed to be that of the largest seen.
  uint64_t cost = before || session_.capabilities().shares_host_memory ? 0 : 768 * kMiB;
  std::vector<std::unique_ptr<Context>> more;
  std::string ended_by = fmt::format("the cap of {}", kMostContexts);
  for (; more.size() + 1 < kMostContexts; session_.check_in()) {
    if (session_.target().exclusive) {
      ended_by = "exclusive compute mode";
      break;
    }
    if (cost * (more.size() + 1) > room) {
      ended_by = "the cap on memory";
      break;
    }
    try {
      auto context = session_.device().make_context();
      prove_context(*context);
      more.push_back(std::move(context));
    } catch (const DriverError& error) {
      if (!is_context_limit(error.failure)) throw;
      ended_by = error.what();
      break;
    }
    if (before)
      cost =
          (*before - std::min(*before, session_.context().free_bytes().value_or(0))) / more.size();
  }
  prove_context(session_.context());
  const bool measured = before && cost > 0;
  result.metrics = {{"contexts", more.size() + 1},
                    {"context_bytes", measured ? Json(cost) : Json()}};
  const std::string estimate =
      measured ? fmt::format("{} each, so about {} would fit; ",
                             format_bytes(static_cast<double>(cost)), *before / cost + 1)
               : "";
  result.details = {{"ended_by", ended_by}, {"remark", estimate + "ended by " + ended_by}};
}

void LimitProbes::watchdog(Result& result) {
  const Capabilities& caps = session_.capabilities();
  if (!caps.is_cpu && caps.compute_capability == 0)
    throw Unsupported{"this driver does not report whether it stops long kernels"};
  result.details = {{"watchdog", caps.watchdog},
                    {"remark", caps.watchdog ? "yes: long kernels are stopped"
                                             : "none: kernels may run for any time"}};
  if (caps.watchdog) session_.add_finding(watchdog_finding(session_.target().device));
}

}  // namespace gpuinfo
