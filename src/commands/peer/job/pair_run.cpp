#include "commands/peer/job/pair_run.hpp"

#include "harness/job/contention.hpp"
#include "harness/job/measure.hpp"
#include "process/running_time.hpp"
#include "workloads/peer_route.hpp"

namespace gpuinfo {
namespace {

/// A call has failed, and that has been reported.
struct Halted {};

class PairRun {
 public:
  PairRun(const PairTask& task, DeviceSession& first, DeviceSession& second, uint64_t bytes,
          const PeerOptions& options)
      : task_(task),
        options_(options),
        bytes_(bytes),
        channel_(first.channel()),
        ways_{{{first, second}, {second, first}}} {}

  void run() {
    if (!set_up()) return;
    if (task_.step == PairStep::load) return load();
    for (Way& way : ways_) {
      if (task_.step == PairStep::staged) one_way(way, peer_tests::kStaged, Transfer::staged);
      if (task_.step == PairStep::direct) direct_transfers(way);
    }
    if (task_.step == PairStep::direct && task_.halted.empty() && !options_.brief) two_way();
  }

 private:
  struct Way {
    DeviceSession &sender, &receiver;
    std::unique_ptr<PeerAccess> access;  ///< The sender's, to the receiver's memory.
    std::optional<PeerEnd> end;          ///< The sender's.
    std::optional<PeerRoute> route;
  };

  Way& opposite(const Way& way) { return ways_.at(&way == ways_.data() ? 1 : 0); }
  bool through_cuda() const { return ways_[0].sender.api() == Api::cuda; }

  Result new_result(const Way& way, const char* key, bool either_way = false) const {
    Result result = way.sender.new_result(key, key);
    result.peer = way.receiver.target().device;
    const bool no_access =
        through_cuda() && task_.step != PairStep::staged && way.route && !way.access;
    result.details = TransferDetails{.either_way = either_way, .no_peer_access = no_access};
    return result;
  }

  bool is_due(const Result& result) const {
    return std::ranges::count(task_.halted, result.device) == 0 &&
           std::ranges::count(task_.done, std::pair(result.key, result.device.value())) == 0;
  }

  void report(const Result& result) {
    if (is_due(result)) channel_.send(test_messages::kResult, result);
  }

  /// Runs `work` as the slot's running test, and gives the result what it throws.
  void guarded(Result& result, const std::function<void()>& work) {
    channel_.stage(result.key);
    channel_.send(test_messages::kRunning, result);
    try {
      work();
      if (const auto failure = take_deferred_failure()) throw DriverError(*failure);
    } catch (const WrongResult& wrong) {
      mark_wrong(result, wrong);
    } catch (const Unsupported& unsupported) {
      mark_skipped(result, unsupported);
    } catch (const DriverError& error) {
      if (error.failure.out_of_memory() && (through_cuda() || is_allocation(error.failure)))
        return mark_skipped(result, no_room(": " + error.failure.describe()));
      mark_failed(result, TransferFault::error, error.what(), {});
      channel_.send(kHalted, result);
      throw Halted{};
    }
  }

  static void mark_wrong(Result& result, const WrongResult& wrong) {
    mark_failed(result, TransferFault::wrong_data, wrong.summary, wrong.evidence);
    result.metrics["errors"] = wrong.errors;
  }

  bool set_up() {
    Result result = new_result(ways_[0], task_.main_key(), true);
    guarded(result, [&] {
      if (bytes_ == 0) throw no_room();
      for (Way& way : ways_) {
        if (task_.step != PairStep::staged)
          way.access = way.sender.context().access(way.receiver.context());
        way.end.emplace(way.sender, bytes_);
      }
      for (Way& way : ways_) {
        const auto key = static_cast<uint32_t>(options_.seed ^ options_.seed >> 32) +
                         static_cast<uint32_t>(task_.step);
        way.route.emplace(
            *way.end, *opposite(way).end,
            fold(fold(key, way.sender.target().device), way.receiver.target().device));
      }
    });
    if (result.status == Status::pass) return true;
    report_both_ways(result);
    return false;
  }

  void report_both_ways(Result result) {
    report(result);
    std::swap(result.device, result.peer);
    report(result);
  }

  void time(Trial trial, double bytes, Result& result) {
    double fastest = 0;
    trial.fastest_seconds = &fastest;
    const double seconds = measure(*ways_[0].end, trial, result);
    result.parameters["size_bytes"] = bytes_;
    result.metrics.update({{"bytes_per_second", bytes / seconds},
                           {"best_bytes_per_second", bytes / fastest},
                           {"checked_bytes", bytes_}});
  }

  /// With `on_device`, the device's timer is used. Otherwise the wait for the transfer is timed
  /// too.
  Trial trial_of(PeerRoute& route, Transfer transfer, uint64_t bytes, bool on_device) const {
    return {.queue = on_device ? &route.queue_of(transfer) : nullptr,
            .prepare =
                [=, &route] {
                  route.prepare(transfer, bytes);
                  if (!on_device) route.queue().finish();
                },
            .run =
                [=, &route] {
                  route.start();
                  if (!on_device) route.queue().finish();
                },
            .verify = [&route] { route.verify(); },
            .budget_seconds = options_.brief ? kBriefBudgetSeconds / 5 : kBriefBudgetSeconds};
  }

  void run_test(Result result, const std::function<void(Result&)>& work) {
    if (!is_due(result)) return;
    guarded(result, [&] { work(result); });
    report(result);
  }

  void one_way(Way& way, const char* key, Transfer transfer) {
    run_test(new_result(way, key), [&](Result& result) {
      const auto try_once = [&](uint64_t bytes) {
        const Trial once = trial_of(*way.route, transfer, bytes, false);
        once.prepare();
        once.run();
        once.verify();
      };
      // Drivers move small, unaligned and large amounts in different ways.
      for (const uint64_t bytes : {uint64_t{8}, 4 * kKiB + 8, std::min(kMiB, bytes_ / 2)}) {
        if (transfer != Transfer::migrate) try_once(bytes);
      }
      if (options_.brief && transfer != Transfer::copy) {
        try_once(bytes_);
        result.metrics = {{"checked_bytes", bytes_}, {"errors", 0}};
        return;
      }
      // OpenCL's timers leave out the moves that a driver makes for a command.
      time(trial_of(*way.route, transfer, bytes_, through_cuda() && transfer != Transfer::staged),
           static_cast<double>(bytes_), result);
    });
  }

  void direct_transfers(Way& way) {
    const auto with_access = [&](const char* key, Transfer transfer, const Way& accessing) {
      if (accessing.access) return one_way(way, key, transfer);
      Result result = new_result(way, key);
      mark_skipped(result, {"the driver offers no peer access, which is normal"});
      result.details = TransferDetails{.no_peer_access = true};
      report(result);
    };
    if (through_cuda()) {
      with_access(peer_tests::kDirect, Transfer::copy, way);
      // Without peer access, applications get this indirect copy.
      if (!way.access) one_way(way, peer_tests::kIndirect, Transfer::copy);
      with_access(peer_tests::kKernelWrite, Transfer::kernel_write, way);
      with_access(peer_tests::kKernelRead, Transfer::kernel_read, opposite(way));
    } else {
      one_way(way, peer_tests::kDirect, Transfer::copy);
      if (way.receiver.capabilities().migrates)
        one_way(way, peer_tests::kMigrate, Transfer::migrate);
    }
    if (options_.brief) return;
    run_test(new_result(way, peer_tests::kLatency), [&](Result& result) {
      result.metrics["median_seconds"] =
          measure(*way.end, trial_of(*way.route, Transfer::copy, 8, false), result);
    });
  }

  void prepare_both(Transfer transfer) {
    for (Way& way : ways_) way.route->prepare(transfer, bytes_);
  }

  void finish_both() {
    for (Way& way : ways_) way.route->queue().finish();
  }

  void run_both() {
    for (Way& way : ways_) {
      way.route->start();
      way.route->queue().flush();
    }
    finish_both();
  }

  /// Records a mismatch in the result of its own direction. Returns true if both directions were
  /// correct.
  bool verify_both(std::array<Result, 2>& results) {
    for (size_t i = 0; i < ways_.size(); ++i) {
      try {
        ways_[i].route->verify();
      } catch (const WrongResult& wrong) {
        mark_wrong(results[i], wrong);
      }
    }
    return std::ranges::count(results, Status::fail, &Result::status) == 0;
  }

  /// `work` fills in the results of both ways, which are busy at once.
  void run_test_of_both(const char* key, const std::function<void(std::array<Result, 2>&)>& work) {
    std::array results = {new_result(ways_[0], key), new_result(ways_[1], key)};
    Result whole = new_result(ways_[0], key, true);
    guarded(whole, [&] { work(results); });
    if (whole.status != Status::pass) return report_both_ways(whole);
    for (const Result& result : results) report(result);
  }

  void two_way() {
    run_test_of_both(peer_tests::kTwoWay, [this](std::array<Result, 2>& results) {
      Result timed;
      bool right = true;
      time({.prepare =
                [this] {
                  prepare_both(Transfer::copy);
                  finish_both();
                },
            .run = [this] { run_both(); },
            .verify = [&] { right = verify_both(results); },
            .budget_seconds = kBriefBudgetSeconds},
           2 * static_cast<double>(bytes_), timed);
      for (Result& result : results) {
        result.parameters = timed.parameters;
        if (right) result.metrics = timed.metrics;
      }
    });
  }

  void load() {
    std::vector<Transfer> transfers = {Transfer::copy};
    if (ways_[0].access && ways_[1].access)
      transfers.insert(transfers.end(), {Transfer::kernel_write, Transfer::kernel_read});
    for (Way& way : ways_) way.route->poisons = false;
    run_test_of_both(peer_tests::kLoad, [&](std::array<Result, 2>& results) {
      const auto start = running_time();
      const auto end = std::max(Clock::time_point(Clock::duration(options_.end_ticks)),
                                after(options_.load_seconds * 0.75, start));
      uint64_t steps = 0;
      for (bool going = true; going;) {
        prepare_both(transfers[steps++ % transfers.size()]);
        run_both();
        channel_.heartbeat();
        going = verify_both(results) && !channel_.stop_requested() &&
                (steps < transfers.size() || running_time() < end);
      }
      const double seconds = Seconds(running_time() - start).count(),
                   bytes = static_cast<double>(steps * bytes_);
      for (Result& result : results) {
        result.parameters = {{"size_bytes", bytes_}, {"seed", options_.seed}};
        result.metrics.update({{"bytes_per_second", bytes / seconds},
                               {"operations_checked", bytes / 4},
                               {"run_seconds", seconds}});
        result.metrics.emplace("errors", 0);
      }
    });
  }

  const PairTask& task_;
  const PeerOptions& options_;
  uint64_t bytes_;
  Channel& channel_;
  std::array<Way, 2> ways_;
};

}  // namespace

bool run_pair_task(const PairTask& task, DeviceSession& first, DeviceSession& second,
                   uint64_t bytes, const PeerOptions& options) {
  auto run = std::make_unique<PairRun>(task, first, second, bytes, options);
  try {
    run->run();
  } catch (const Halted&) {
    // Freeing would wait for the transfer that has failed.
    std::ignore = run.release();
    return false;
  } catch (const Stopped&) {
    return false;
  }
  first.channel().send(kTaskDone, task);
  first.channel().stage("freeing the buffers of a pair");
  return true;
}

}  // namespace gpuinfo
