#include "process/interrupt.hpp"

#include <sys/time.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <vector>

namespace gpuinfo {
namespace {

volatile std::sig_atomic_t caught_signal = 0;

constexpr std::array kStopSignals = {SIGTSTP, SIGTTIN, SIGTTOU};
// Changed only while those signals are blocked, and never destroyed, because their handler reads
// it.
std::vector<pid_t>* worker_groups = nullptr;
void (*before_stopping)() = nullptr;

sigset_t stop_signal_set() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : kStopSignals) sigaddset(&signals, number);
  return signals;
}

void signal_workers(int number) {
  if (!worker_groups) return;
  for (const pid_t group : *worker_groups) kill(-group, number);
}

void stop_with_workers(int number) {
  const int saved_errno = errno;
  if (before_stopping) before_stopping();
  signal_workers(SIGSTOP);
  // The same signal must stop this process, so that the shell names the right cause.
  struct sigaction by_default {
  }, handler{};
  by_default.sa_handler = SIG_DFL;
  sigaction(number, &by_default, &handler);
  sigset_t only_this;
  sigemptyset(&only_this);
  sigaddset(&only_this, number);
  std::raise(number);
  sigprocmask(SIG_UNBLOCK, &only_this, nullptr);  // Returns at SIGCONT.
  sigprocmask(SIG_BLOCK, &only_this, nullptr);
  sigaction(number, &handler, nullptr);
  signal_workers(SIGCONT);
  errno = saved_errno;
}

void catch_stop_signals() {
  struct sigaction action {};
  action.sa_handler = stop_with_workers;
  action.sa_mask = stop_signal_set();
  action.sa_flags = SA_RESTART;
  for (const int number : kStopSignals) {
    if (std::signal(number, SIG_IGN) != SIG_IGN) sigaction(number, &action, nullptr);
  }
}

}  // namespace

void catch_interrupts() {
  // No SA_RESTART: a write to a pipe that nobody reads must end too.
  struct sigaction action {};
  action.sa_handler = [](int number) { caught_signal = number; };
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN)
    sigaction(SIGHUP, &action, nullptr);  // Unless under nohup.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGCHLD, SIG_DFL);  // An inherited SIG_IGN would discard the workers' exit statuses.
  catch_stop_signals();
}

void end_waits_at(std::chrono::steady_clock::time_point deadline) {
  using namespace std::chrono;
  // Each output gets this long, even after the deadline. An active reader never needs as long.
  constexpr microseconds kGracePeriod = 100ms;
  struct sigaction action {};
  action.sa_handler = [](int) {};
  sigaction(SIGALRM, &action, nullptr);
  sigset_t alarm;
  sigemptyset(&alarm);
  sigaddset(&alarm, SIGALRM);
  sigprocmask(SIG_UNBLOCK, &alarm, nullptr);
  const auto first =
      std::max(kGracePeriod,
               duration_cast<microseconds>(deadline - steady_clock::now()) - 2 * kGracePeriod)
          .count();
  const itimerval timer{{0, kGracePeriod.count()}, {first / 1'000'000, first % 1'000'000}};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

StopsDeferred::StopsDeferred() {
  const sigset_t signals = stop_signal_set();
  sigprocmask(SIG_BLOCK, &signals, &before_);
}

void call_before_stopping(void (*function)()) {
  const StopsDeferred deferred;
  before_stopping = function;
}

void share_job_control(pid_t group, bool shared) {
  const StopsDeferred deferred;
  if (!worker_groups) worker_groups = new std::vector<pid_t>;
  std::erase(*worker_groups, group);
  if (shared) worker_groups->push_back(group);
}

int interrupting_signal() { return caught_signal; }

}  // namespace gpuinfo
