#include "harness/test_dispatcher.hpp"

#include <fmt/format.h>

#include "base/errors.hpp"
#include "host/files.hpp"

namespace gpuinfo {
namespace {

std::string without_prefix(const std::string& text, const std::string& prefix) {
  return text.starts_with(prefix) ? text.substr(prefix.size()) : text;
}

/// Shows a CUDA worker only these GPUs, if that can be done.
EnvironmentChanges narrowing_to(const std::vector<Target>& targets) {
  Strings uuids;
  for (const Target& target : targets) {
    if (target.address.api != Api::cuda || !target.narrowable) return {};
    if (std::ranges::count(uuids, target.address.uuid) == 0)
      uuids.push_back(target.address.uuid.value());
  }
  return {{"CUDA_VISIBLE_DEVICES", join(uuids, ",")}};
}

}  // namespace

EnvironmentChanges allowing_jit() {
  EnvironmentChanges changes;
  for (const char* name : kJitVariables) {
    if (environment_variable(name)) changes[name] = std::nullopt;
  }
  return changes;
}

Worker& start_or_reuse(Supervisor& supervisor, WorkerSpec spec, const std::vector<Target>& targets,
                       Worker*& waiting_cuda_worker, bool narrows) {
  const auto through_cuda = [](const Target& target) { return target.address.api == Api::cuda; };
  if (std::ranges::all_of(targets, through_cuda) && spec.environment.empty() &&
      waiting_cuda_worker && waiting_cuda_worker->waiting()) {
    waiting_cuda_worker->assign(std::move(spec));
    return *std::exchange(waiting_cuda_worker, nullptr);
  }
  if (narrows) spec.environment.merge(narrowing_to(targets));
  return supervisor.start(std::move(spec));
}

void TestDispatcher::start_worker(WorkerSpec spec, const std::vector<Target>& targets) {
  std::vector<Member*> slots;
  for (const Target& target : targets) {
    const ProgressRow row{fmt::format("Device {} ({})", target.device, name_of(target.address.api)),
                          std::nullopt, "starting"};
    slots.push_back(&members_.emplace_back(Member{target, nullptr, row}));
  }
  spec.on_message = [this, slots](const Message& message) {
    take(*slots.at(message.slot), message);
  };
  spec.on_end = [this, slots](const WorkerOutcome& outcome) {
    for (int slot = 0; slot < std::ssize(slots); ++slot)
      record_worker_exit(*slots[slot], outcome, slot);
  };
  spec.environment = environment;
  if (allows_jit) spec.environment.merge(allowing_jit());
  Worker& worker =
      start_or_reuse(supervisor_, std::move(spec), targets, waiting_cuda_worker, narrows);
  for (Member* member : slots) member->worker = &worker;
}

void TestDispatcher::take(Member& member, const Message& message) {
  if (on_message) on_message(member, message);
  using namespace test_messages;
  if (const auto running = message.as(kRunning)) {
    const bool begins = !std::exchange(member.running, running);
    if (begins) member.progress.activity = without_prefix(running->key, test_ + ".");
  } else if (const auto result = message.as(kResult)) {
    results_.results.push_back(*result);
    member.running.reset();
  } else if (const auto finding = message.as(kFinding)) {
    results_.findings.push_back(*finding);
  } else if (const auto note = message.as(kNote)) {
    results_.notes.push_back(*note);
  } else if (const auto progress = message.as(kProgress)) {
    member.progress.fraction = progress->fraction;
    member.progress.activity = progress->activity.value_or(member.progress.activity);
  } else if (message.is(kUsageError)) {
    usage_error_ = message.as(kUsageError);
  } else if (message.is(kFinished)) {
    member.finished = true;
  }
}

void TestDispatcher::record_worker_exit(Member& member, const WorkerOutcome& outcome, int slot) {
  if (outcome.obstructed()) results_.incomplete = outcome.cause;
  const bool blamed = outcome.failed() && (outcome.blamed.contains(slot) || outcome.blamed.empty());
  if (std::exchange(member.finished, true) && !member.running && !blamed) return;
  const Target& target = member.target;
  Result result = member.running.value_or(
      Result{.test = test_, .key = test_, .device = target.device, .api = target.address.api});
  if (blamed) {
    Finding finding = driver_death(
        outcome, target.address.api == Api::cuda ? "The CUDA driver" : "The OpenCL driver", slot);
    finding.device = target.device;
    if (explain_death) explain_death(member, outcome, finding);
    // Several contexts on one device would all report the same crash.
    results_.add_once(finding);
    result.status = Status::fail;
    result.reason = finding.summary;
  } else if (result.status != Status::fail) {
    result.status = Status::skipped;
    result.reason = outcome.failed() ? "its worker process died while testing another device"
                    : outcome.obstructed()
                        ? outcome.cause
                        : supervisor_.supervision().cut_short().value_or("stopped");
  }
  results_.results.push_back(result);
}

void TestDispatcher::run(const std::function<void()>& on_tick) {
  if (waiting_cuda_worker) std::exchange(waiting_cuda_worker, nullptr)->stop(0);
  supervisor_.run([&] {
    if (on_tick) on_tick();
    Progress rows = other_progress ? other_progress() : Progress{};
    for (const Member& member : members_) {
      if (member.finished) continue;
      rows.push_back(member.progress);
      if (progress_suffix) rows.back().activity += progress_suffix(member);
    }
    supervisor_.supervision().progress(rows);
  });
  if (usage_error_) throw UsageError(*usage_error_);
  if (const auto reason = supervisor_.supervision().cut_short()) results_.incomplete = reason;
}

}  // namespace gpuinfo
