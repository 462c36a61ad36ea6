#include "commands/stress/job/phase.hpp"

#include "report/test_descriptors.hpp"
#include "workloads/patterns.hpp"

namespace gpuinfo {

PhaseRun::PhaseRun(DeviceSession& at, const StressOptions& asked, uint64_t usable,
                   Clock::time_point end, Result& phase_result,
                   std::function<void(const std::string&)> show_progress)
    : session(at),
      options(asked),
      usable_bytes(usable),
      result(phase_result),
      end_(end),
      show_progress_(std::move(show_progress)) {
  result.parameters["seed"] = options.seed;
}

void PhaseRun::guarded(const std::function<void()>& check) {
  try {
    check();
  } catch (WrongResult& wrong) {
    wrong.evidence.push_back("seed " + std::to_string(options.seed));
    if (errors_ == 0) session.fail(result, wrong);
    errors_ += wrong.errors;
  }
}

void PhaseRun::untimed(const std::function<void()>& work) {
  const auto paused = running_time();
  work();
  start_ += running_time() - paused;
}

void PhaseRun::repeat(int fewest, const std::function<void()>& step) {
  start_ = running_time();
  auto next_report = start_;
  show_progress_("");
  for (; fewest > 0 || running_time() < end_; fewest = std::max(fewest - 1, 0)) {
    session.check_in();
    guarded(step);
    constexpr size_t kMostMarks = 256;
    latest_marks_.push_back({Seconds(running_time() - start_).count(), operations()});
    if (latest_marks_.size() > kMostMarks) latest_marks_.pop_front();
    if (running_time() < next_report) continue;
    next_report = after(0.2, running_time());
    if (!record()) continue;
    session.update(result);
    const std::string rate =
        result.metrics.contains("bytes_per_second") ? "bytes_per_second" : "operations_per_second";
    show_progress_(errors_ > 0 ? count_of(errors_, "error")
                               : format_metric(result.test, rate, result.metric(rate).value_or(0)));
  }
}

uint32_t PhaseRun::next_key() {
  auto key = static_cast<uint32_t>(options.seed ^ options.seed >> 32);
  for (const char letter : result.key) key = fold(key, static_cast<unsigned char>(letter));
  return random_word(keys_++, key);
}

uint64_t PhaseRun::buffer_size(uint64_t wanted, int copies) const {
  const Capabilities& caps = session.capabilities();
  const uint64_t room =
      std::min(usable_bytes / 2, options.buffer_limit_bytes.value_or(usable_bytes)) / copies;
  const uint64_t size = std::min(
      {caps.is_cpu ? std::min(wanted, 8 * kMiB) : wanted, room, caps.largest_buffer_bytes});
  if (size < kMiB) throw no_room();
  return size / kCellBytes * kCellBytes;
}

void PhaseRun::prove_operations(double operations) {
  operations_ += operations;
  seconds_to_last_proof_ = Seconds(running_time() - start_).count();
}

void PhaseRun::prove_bytes(uint64_t bytes) {
  bytes_ += static_cast<double>(bytes);
  seconds_to_last_proof_ = Seconds(running_time() - start_).count();
}

/// The mean falls whenever the host is held up, as under a quota on its CPU time. The upper
/// quartile does not. Launches may end in pairs, so each rate is over two steps.
std::optional<double> PhaseRun::step_rate() const {
  constexpr size_t kFewestRates = 3;
  std::vector<double> rates;
  for (size_t i = 2; i < latest_marks_.size(); ++i) {
    const Mark &first = latest_marks_[i - 2], &last = latest_marks_[i];
    if (first.operations > 0)
      rates.push_back((last.operations - first.operations) / (last.seconds - first.seconds));
  }
  if (rates.size() < kFewestRates) return std::nullopt;
  std::ranges::sort(rates);
  return rates[rates.size() * 3 / 4];
}

bool PhaseRun::record() {
  // Freeing a phase's memory can take longer than a short phase itself.
  const double seconds = errors_ == 0 && seconds_to_last_proof_
                             ? *seconds_to_last_proof_
                             : Seconds(running_time() - start_).count();
  result.metrics.update(
      {{"operations_checked", operations()}, {"errors", errors_}, {"run_seconds", seconds}});
  if (has_rate) result.metrics["operations_per_second"] = operations() / seconds;
  if (bytes_ > 0) result.metrics["bytes_per_second"] = bytes_ / seconds;
  if (const auto rate = step_rate()) {
    if (bytes_ > 0) result.metrics["step_bytes_per_second"] = *rate * 4;
    if (bytes_ == 0) result.metrics["step_operations_per_second"] = *rate;
  }
  return operations() > 0 || errors_ > 0;
}

}  // namespace gpuinfo
