#include "process/worker.hpp"

#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "process/interrupt.hpp"

namespace gpuinfo {
namespace {

constexpr size_t kOutputKept = 4 * kKiB;
constexpr double kWaitAfterKill = 2;
/// The supervisor polls every 50 ms. A much longer gap means that the supervisor itself was not
/// running.
constexpr double kLongestWatchedGap = 0.2;
constexpr double kSignOfLifeSeconds = 0.25;
/// A slot that still sends messages this long after a crash did not depend on the thread that
/// crashed.
constexpr double kSecondsToClearSlot = 0.5;

double to_seconds(timeval time) {
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
}

/// Reads what is waiting, but not for ever: a driver may print without pause.
void drain(Descriptor& source, const std::function<void(std::string_view)>& consume) {
  std::array<char, 65536> block;
  for (int round = 0; source && round < 16; ++round) {
    const ssize_t got = read(source.get(), block.data(), block.size());
    if (got < 0 && (errno == EAGAIN || errno == EINTR)) return;
    if (got > 0) {
      consume({block.data(), static_cast<size_t>(got)});
    } else {
      source.close();
    }
  }
}

}  // namespace

Worker::Worker(WorkerSpec spec, double timeout_seconds)
    : spec_(std::move(spec)),
      timeout_seconds_(timeout_seconds),
      outbox_(encode_message(protocol::kAssignment.name, 0, spec_.assignment)),
      death_{.earlier_oom_kills = count_oom_kills()} {
  process_ = spawn_worker(spec_.assignment.job, spec_.environment);
  if (process_.pid > 0) share_job_control(process_.pid, true);
}

Worker::~Worker() {
  if (ended_) return;
  kill_group();
  share_job_control(process_.pid, false);
}

void Worker::send(MessageKind<> kind) { outbox_ += encode_message(kind.name, 0, {}); }

void Worker::assign(WorkerSpec spec) {
  spec_ = std::move(spec);
  waiting_ = false;
  outbox_ += encode_message(protocol::kAssignment.name, 0, spec_.assignment);
}

void Worker::stop(double grace_seconds) {
  if (!kill_at_) send(protocol::kStop);
  const double time = watched_seconds_ + grace_seconds;
  kill_at_ = std::min(kill_at_.value_or(time), time);
}

double Worker::prepare_wait(std::vector<pollfd>& descriptors) const {
  descriptors.push_back(
      {process_.channel.get(), static_cast<short>(outbox_.empty() ? POLLIN : POLLIN | POLLOUT), 0});
  descriptors.push_back({process_.output.get(), POLLIN, 0});
  // A process closes its descriptors a little before it can be reaped.
  const bool ending = done_ || kill_at_ || killed_at_ || !process_.channel;
  return ending ? 0.001 : 0.05;
}

void Worker::advance() {
  if (process_.error != 0) {
    outcome_.kind = WorkerOutcome::Kind::obstructed;
    outcome_.cause = describe_spawn_failure(process_.error);
    return end();
  }
  const auto now = Clock::now();
  watched_seconds_ +=
      std::min(Seconds(now - std::exchange(last_advance_, now)).count(), kLongestWatchedGap);
  // Left unreaped for now, so that its group id cannot be reused before the group is killed.
  siginfo_t info{};
  const bool exited =
      waitid(P_PID, static_cast<id_t>(process_.pid), &info, WEXITED | WNOHANG | WNOWAIT) == 0 &&
      info.si_pid != 0;
  exchange();
  if (exited) {
    kill(-process_.pid, SIGKILL);
    rusage usage{};
    wait4(process_.pid, &death_.wait_status, 0, &usage);
    death_.cpu_seconds = to_seconds(usage.ru_utime) + to_seconds(usage.ru_stime);
    // A crash counts even if the worker was stopped before it had died of it.
    if (!done_ && (!killed_at_ || crashed_at_)) blame_death();
    end();
  } else if (!killed_at_) {
    enforce_deadlines();
  } else {
    wait_after_kill(watched_seconds_ - *killed_at_);
  }
}

void Worker::wait_after_kill(double waited_seconds) {
  constexpr double kSampledSeconds = 0.5;
  const double left = (done_ && !kill_at_ ? timeout_seconds_ : kWaitAfterKill) - waited_seconds;
  if (left > kSampledSeconds) return;
  if (!starvation_) starvation_.emplace(process_.pid);
  starvation_->sample();
  if (left >= 0) return;
  if (!starvation_->may_be_ending(kWaitAfterKill)) return give_up();
  // With a fair share of a CPU, the process soon ends or shows that it is spinning.
  if (kill_at_ || starvation_->is_starved()) abandon();
}

void Worker::abandon() {
  if (!killed_at_) kill_group();
  if (process_.pid > 0) outcome_.abandoned_pid = process_.pid;
  end();
}

void Worker::give_up() {
  if (stalled_.empty()) {
    // After a request to stop the wait is short, and a driver may only be slow to free its memory.
    if (kill_at_) return abandon();
    outcome_.kind = WorkerOutcome::Kind::hung;
    outcome_.cause = "did not end";
    outcome_.blamed = {{0, "exit"}};
  }
  outcome_.stuck_pid = process_.pid;
  end();
}

void Worker::exchange() {
  if (outbox_.empty() && seconds_since(last_sign_of_life_) > kSignOfLifeSeconds) {
    last_sign_of_life_ = Clock::now();
    outbox_ = encode_message(protocol::kSupervising.name, 0,
                             last_sign_of_life_.time_since_epoch().count());
  }
  if (!outbox_.empty() && process_.channel) {
    const ssize_t sent =
        ::send(process_.channel.get(), outbox_.data(), outbox_.size(), MSG_NOSIGNAL);
    if (sent > 0) outbox_.erase(0, static_cast<size_t>(sent));
  }
  drain(process_.channel, [this](std::string_view bytes) {
    for (const Message& message : reader_.feed(bytes)) handle(message);
  });
  drain(process_.output, [&output = outcome_.output](std::string_view bytes) {
    output.append(bytes);
    if (output.size() > kOutputKept) output.erase(0, output.size() - kOutputKept);
  });
}

void Worker::handle(const Message& message) {
  death_.started = true;
  if (message.is(protocol::kCrashed)) return note_crash(message.slot);
  if (message.is(protocol::kShortage) || message.is(protocol::kSignalled)) {
    death_.shortage = message.as(protocol::kShortage);
    death_.signalled = message.is(protocol::kSignalled);
    return;
  }
  if (crashed_at_ &&
      (message.is(protocol::kIdle) || watched_seconds_ > *crashed_at_ + kSecondsToClearSlot))
    suspects_.erase(message.slot);
  ThreadSlot& slot = slots_[message.slot];
  slot.last_message = last_message_ = watched_seconds_;
  slot.idle = message.is(protocol::kIdle);
  if (message.is(protocol::kStage) && message.body.is_string()) {
    slot.stage = message.body.get<std::string>();
  } else if (message.is(protocol::kDone) && stalled_.empty() &&
             std::exchange(spec_.assignment.stays, false)) {
    waiting_ = true;
    if (const auto on_end = std::exchange(spec_.on_end, {}))
      on_end({.kind = WorkerOutcome::Kind::finished});
  } else if (message.is(protocol::kDone)) {
    done_ = true;
    kill_group();  // It has nothing left to do but release its device, which can take a while.
  } else if (message.is(protocol::kBug)) {
    throw std::logic_error("in the " + spec_.assignment.job + " worker: " + dump(message.body));
  } else if (spec_.on_message) {
    spec_.on_message(message);
  }
}

std::map<int, std::string> Worker::busy_slots() const {
  std::map<int, std::string> busy;
  for (const auto& [number, slot] : slots_) {
    if (!slot.idle) busy[number] = slot.stage;
  }
  return busy;
}

void Worker::note_crash(int slot) {
  if (crashed_at_) return;
  crashed_at_ = watched_seconds_;
  busy_at_crash_ = slot == kDriversThread ? busy_slots()
                                          : std::map<int, std::string>{{slot, slots_[slot].stage}};
  suspects_ = busy_at_crash_;
}

void Worker::enforce_deadlines() {
  // Slots that are making progress may finish their work while another slot hangs.
  bool moving = false;
  bool silent = false;
  const bool all_idle =
      std::ranges::all_of(slots_, [](const auto& entry) { return entry.second.idle; });
  const bool frozen = all_idle && silent_seconds() > timeout_seconds_;
  for (const auto& [number, slot] : slots_) {
    if (slot.idle && !frozen) continue;
    if (watched_seconds_ - slot.last_message > timeout_seconds_) {
      stalled_[number] = slot.stage;
      silent = true;
    } else {
      moving = true;
    }
  }
  if ((silent && !moving) || (kill_at_ && watched_seconds_ >= *kill_at_)) kill_group();
}

void Worker::kill_group() {
  killed_at_ = watched_seconds_;
  if (process_.pid <= 0) return;
  kill(-process_.pid, SIGKILL);
  kill(process_.pid, SIGKILL);  // In case a driver moved it to another group.
}

void Worker::blame_death() {
  const int status = death_.wait_status;
  // A scheduler signals every process of a job, workers included.
  if (WIFSIGNALED(status) && WTERMSIG(status) == interrupting_signal()) return;
  // gpuinfo's own SIGKILL says nothing of the cause.
  if (killed_at_) death_.wait_status = 0;
  if (const auto obstruction = find_obstruction(death_, outcome_.output)) {
    outcome_.kind = WorkerOutcome::Kind::obstructed;
    outcome_.cause = *obstruction;
    return;
  }
  outcome_.kind = WorkerOutcome::Kind::crashed;
  outcome_.cause = killed_at_ ? "had a thread that crashed" : describe_exit(status);
  outcome_.blamed = !crashed_at_ ? busy_slots() : suspects_.empty() ? busy_at_crash_ : suspects_;
  if (outcome_.blamed.size() > 1)
    outcome_.cause += "; the thread or device that caused it is not known";
}

void Worker::blame_stalls() {
  if (outcome_.kind == WorkerOutcome::Kind::crashed) {
    for (const auto& stall : stalled_) {
      if (outcome_.blamed.insert(stall).second) outcome_.hung_before_crash.push_back(stall.first);
    }
    return;
  }
  outcome_.kind = WorkerOutcome::Kind::hung;
  outcome_.cause = "gave no answer for " + format_seconds(timeout_seconds_);
  outcome_.blamed = stalled_;
}

void Worker::end() {
  ended_ = true;
  if (done_ && !outcome_.stuck_pid) outcome_.kind = WorkerOutcome::Kind::finished;
  if (!stalled_.empty()) blame_stalls();
  share_job_control(process_.pid, false);
  process_ = {};
  if (spec_.on_end) spec_.on_end(outcome_);
}

}  // namespace gpuinfo
