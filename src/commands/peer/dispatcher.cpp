#include "commands/peer/dispatcher.hpp"

#include <fmt/format.h>

#include "commands/peer/schedule.hpp"
#include "harness/test_dispatcher.hpp"
#include "snapshot/connection.hpp"

namespace gpuinfo {
namespace {

bool is_same_task(const PairTask& one, const PairTask& other) {
  return one.step == other.step && one.first == other.first && one.second == other.second;
}

bool is_same_transfer(const Result& one, const Result& other) {
  return std::tie(one.key, one.device, one.peer, one.api) ==
         std::tie(other.key, other.device, other.peer, other.api);
}

}  // namespace

PeerDispatcher::PeerDispatcher(const Snapshot& snapshot, const std::vector<Target>& targets,
                               const PeerOptions& options, Supervisor& supervisor,
                               TestResults& results)
    : snapshot_(snapshot), options_(options), supervisor_(supervisor), results_(results) {
  std::ranges::copy(peer_groups(snapshot, targets), std::back_inserter(groups_));
}

bool PeerDispatcher::advance() {
  if (std::ranges::any_of(attempts_,
                          [](const Attempt& attempt) { return attempt.worker->running(); }))
    return false;
  attempts_.clear();
  if (const auto reason = supervisor_.supervision().cut_short()) results_.incomplete = reason;
  stopped_ |= results_.incomplete.has_value();
  if (planned_ > 0 && (pending_.empty() || stopped_)) end_group();
  if (stopped_) groups_.clear();
  while (planned_ == 0 && !groups_.empty()) begin_group();
  if (waiting_cuda_worker && (groups_.empty() || api() != Api::cuda))
    std::exchange(waiting_cuda_worker, nullptr)->stop(0);
  if (groups_.empty()) return true;
  const auto rounds =
      schedule_pairs(snapshot_, pending_, {!options_.brief, !apart_, api() != Api::cuda});
  load_rounds_ = std::max(load_rounds_,
                          std::ranges::count(rounds, PairStep::load,
                                             [](const auto& round) { return round.front().step; }));
  if (!apart_) start(rounds);
  for (size_t i = 0; apart_ && i < rounds.front().size(); ++i) start({{rounds.front()[i]}});
  return false;
}

void PeerDispatcher::begin_group() {
  std::vector<Target>& group = groups_.front();
  // A device that fails its own tests would make its healthy links look faulty.
  std::erase_if(group, [this](const Target& target) {
    return std::ranges::any_of(results_.results, [&target](const Result& result) {
      return result.device == target.device && !result.peer && result.status == Status::fail;
    });
  });
  if (group.size() < 2) return groups_.pop_front();
  pending_ = pair_tasks(group, options_.load_seconds > 0);
  planned_ = pending_.size();
}

void PeerDispatcher::start(const std::vector<std::vector<PairTask>>& rounds) {
  Attempt& attempt = attempts_.emplace_back();
  for (const auto& round : rounds)
    attempt.tasks.insert(attempt.tasks.end(), round.begin(), round.end());
  PeerRequest request{.rounds = rounds, .options = options_};
  for (const Target& target : groups_.front()) {
    if (std::ranges::any_of(attempt.tasks, [&target](const PairTask& task) {
          return task.involves(target.device);
        }))
      request.targets.push_back(target);
  }
  request.options.load_seconds /= static_cast<double>(load_rounds_);
  if (apart_) request.options.end_ticks = 0;
  WorkerSpec spec(kPeerJob, request);
  spec.environment = allowing_jit();
  spec.on_message = [this, &attempt](const Message& message) { take(attempt, message); };
  spec.on_end = [this, &attempt](const WorkerOutcome& outcome) { record_end(attempt, outcome); };
  attempt.worker =
      &start_or_reuse(supervisor_, std::move(spec), request.targets, waiting_cuda_worker);
  if (waiting_cuda_worker) std::exchange(waiting_cuda_worker, nullptr)->stop(0);
  activity_ = "starting";
}

void PeerDispatcher::take(Attempt& attempt, const Message& message) {
  using namespace test_messages;
  if (const auto running = message.as(kRunning)) {
    attempt.running[message.slot] = *running;
    if (running->peer) activity_ = running->key;
    on_running(*running);
  } else if (const auto result = message.as(kResult)) {
    attempt.running.erase(message.slot);
    record(*result);
  } else if (const auto halted = message.as(kHalted)) {
    attempt.running.erase(message.slot);
    attempt.halted.push_back(*halted);
  } else if (const auto finding = message.as(kFinding)) {
    results_.add_once(*finding);
  } else if (const auto done = message.as(kTaskDone)) {
    std::erase_if(pending_, [&done](const PairTask& task) { return is_same_task(task, *done); });
  }
  if (message.is(kTaskDone) || message.is(kFinished)) attempt.running.erase(message.slot);
}

std::string PeerDispatcher::link_of(int device, int peer) const {
  return connection_between(snapshot_, snapshot_.devices.at(device), snapshot_.devices.at(peer))
      .label();
}

void PeerDispatcher::record(Result result) {
  if (!result.peer) {
    skip_tasks([&result](const PairTask& task) { return task.involves(result.device); },
               fmt::format("device {} could not take part: {}", result.device.value(),
                           result.reason.value_or("")));
  } else {
    result.parameters["link"] = link_of(*result.device, *result.peer);
    const auto is_its_pair = [&result](const Result& suspect) {
      return suspect.pair() == result.pair();
    };
    // A suspect that fails alone explains why the others halted with it.
    if (result.status == Status::fail && std::ranges::any_of(suspects_, is_its_pair))
      suspects_.clear();
    for (PairTask& task : pending_) {
      if (task.involves(result.device) && task.involves(result.peer))
        task.done.emplace_back(result.key, *result.device);
    }
  }
  const auto earlier = std::ranges::find_if(
      results_.results, [&result](const Result& other) { return is_same_transfer(result, other); });
  if (earlier == results_.results.end()) return results_.results.push_back(result);
  if (result.status == Status::fail && earlier->status != Status::fail) *earlier = result;
}

void PeerDispatcher::accept_halt(const Result& result) {
  record(result);
  if (!result.peer) return;
  const bool either_way = result.details.get<TransferDetails>().either_way;
  for (PairTask& task : pending_) {
    if (!task.involves(result.device) || !task.involves(result.peer)) continue;
    task.halted.push_back(*result.device);
    if (either_way) task.halted.push_back(*result.peer);
  }
  std::erase_if(pending_, [](const PairTask& task) {
    return task.halted.size() >= (task.step == PairStep::load ? 1U : 2U);
  });
  if (result.details.get<TransferDetails>().fault == TransferFault::hang)
    avoid_further_hangs(result);
}

/// Each hang costs a whole --timeout. So skip a GPU, or a kind of link, that has always hung.
void PeerDispatcher::avoid_further_hangs(const Result& latest) {
  constexpr size_t kEnoughPairs = 3;
  hangs_.push_back(latest);
  const auto skip_if_always_hung = [this](const std::string& what,
                                          const std::function<bool(int, int)>& concerns) {
    std::set<std::pair<int, int>> hung;
    for (const Result& hang : hangs_) {
      if (concerns(*hang.device, *hang.peer)) hung.insert(hang.pair());
    }
    const auto works = [&](const Result& result) {
      return result.peer && result.api == api() && result.key == hangs_.back().key &&
             result.status == Status::pass && concerns(*result.device, *result.peer) &&
             !hung.contains(result.pair());
    };
    if (hung.size() >= kEnoughPairs && std::ranges::none_of(results_.results, works))
      skip_tasks([&concerns](const PairTask& task) { return concerns(task.first, task.second); },
                 fmt::format("not tried, since {} pairs {} had hung, and none had worked",
                             hung.size(), what));
  };
  for (const int device : {*latest.device, *latest.peer})
    skip_if_always_hung(fmt::format("with device {}", device),
                        [device](int one, int other) { return one == device || other == device; });
  const std::string link = link_of(*latest.device, *latest.peer);
  skip_if_always_hung("with the same kind of connection",
                      [&](int one, int other) { return link_of(one, other) == link; });
}

void PeerDispatcher::record_end(Attempt& attempt, const WorkerOutcome& outcome) {
  if (outcome.obstructed()) results_.incomplete = outcome.cause;
  const std::string driver = api() == Api::cuda ? "The CUDA driver" : "The OpenCL driver";
  std::vector<Result> halted = attempt.halted;
  bool explained = !halted.empty();
  for (auto& [slot, result] : attempt.running) {
    if (!outcome.failed() || !outcome.blamed.contains(slot)) continue;
    explained = true;
    Finding death = driver_death(outcome, driver, slot);
    const bool hung = death.id == FindingId::driver_hung;
    mark_failed(result, hung ? TransferFault::hang : TransferFault::crash,
                !result.peer ? death.summary
                : hung       ? "it hung"
                             : "the driver crashed",
                death.evidence);
    if (result.peer) {
      halted.push_back(result);
      continue;
    }
    death.device = result.device;
    results_.add_once(death);
    record(result);
  }
  if (outcome.failed() && !explained) results_.add_once(driver_death(outcome, driver));
  if (halted.size() == 1) accept_halt(halted.front());
  if (halted.size() > 1) suspects_ = halted;
  // If no pair caused the worker to end, a new worker would end in the same way.
  const bool retries = explained || (outcome.failed() && !apart_);
  apart_ |= outcome.failed() || !halted.empty();
  if (retries || stopped_ || results_.incomplete || supervisor_.supervision().cut_short()) return;
  skip_tasks(
      [&attempt](const PairTask& task) {
        return std::ranges::any_of(
            attempt.tasks, [&task](const PairTask& own) { return is_same_task(own, task); });
      },
      "its worker ended early");
}

void PeerDispatcher::skip_tasks(const std::function<bool(const PairTask&)>& which,
                                const std::string& reason) {
  std::vector<PairTask> skipped;
  std::ranges::copy_if(pending_, std::back_inserter(skipped), which);
  std::erase_if(pending_, which);
  for (const PairTask& task : skipped) {
    for (const auto& [from, to] :
         {std::pair(task.first, task.second), std::pair(task.second, task.first)})
      record({.test = task.main_key(),
              .key = task.main_key(),
              .device = from,
              .api = api(),
              .status = Status::skipped,
              .reason = reason,
              .peer = to});
  }
}

void PeerDispatcher::end_group() {
  // These transfers halted together, and none did when tried alone. If the run was cut short, the
  // cause is among the transfers whose second try has not ended.
  std::vector<Result> suspects = std::exchange(suspects_, {}), untried;
  std::ranges::copy_if(suspects, std::back_inserter(untried), [this](const Result& suspect) {
    return std::ranges::none_of(results_.results, [&suspect](const Result& result) {
      return is_same_transfer(suspect, result);
    });
  });
  if (stopped_ && !untried.empty()) suspects = untried;
  for (Result& suspect : suspects) {
    suspect.details["unconfirmed"] = suspects.size() > 1;
    record(suspect);
  }
  skip_tasks([](const PairTask&) { return true; },
             results_.incomplete.value_or("the run was stopped"));
  groups_.pop_front();
  hangs_.clear();
  load_rounds_ = 1;
  planned_ = 0;
  apart_ = false;
}

void PeerDispatcher::stop() {
  stopped_ = true;
  for (Attempt& attempt : attempts_) attempt.worker->stop(kGraceSeconds);
}

void PeerDispatcher::run() {
  if (advance()) return;
  supervisor_.run([this] {
    advance();
    supervisor_.supervision().progress(progress());
  });
}

Progress PeerDispatcher::progress() const {
  if (planned_ == 0) return {};
  return {{fmt::format("Pairs ({})", name_of(api())),
           1 - static_cast<double>(pending_.size()) / static_cast<double>(planned_), activity_}};
}

void skip_lone_targets(const Snapshot& snapshot, const std::vector<Target>& targets,
                       const std::string& key, TestResults& results) {
  std::set<std::pair<std::string, Api>> paired;
  const auto gpu_of = [&snapshot](const Target& target) {
    const std::string address = snapshot.devices.at(target.device).sysfs_address();
    return std::pair(address.empty() ? std::to_string(target.device) : address, target.address.api);
  };
  for (const auto& group : peer_groups(snapshot, targets)) {
    for (const Target& target : group) paired.insert(gpu_of(target));
  }
  for (const Target& target : targets) {
    if (!paired.contains(gpu_of(target)))
      results.results.push_back(
          {.test = key,
           .key = key,
           .device = target.device,
           .api = target.address.api,
           .status = Status::skipped,
           .reason = "there is no second device with the same driver to copy to"});
  }
}

}  // namespace gpuinfo
