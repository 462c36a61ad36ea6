#pragma once

#include <sys/types.h>

#include <chrono>
#include <csignal>
#include <optional>

namespace gpuinfo {

/// Turns SIGINT, SIGTERM and SIGHUP into a flag, and a closed pipe into an error code. Passes
/// Ctrl-Z and the terminal's other stop signals on to the workers.
void catch_interrupts();

/// From just before this time on, a call that waits, as for a pipe's reader, fails with EINTR.
void end_waits_at(std::chrono::steady_clock::time_point deadline);

/// Holds back Ctrl-Z and the terminal's other stop signals while it lives.
class StopsDeferred {
 public:
  StopsDeferred();
  StopsDeferred(const StopsDeferred&) = delete;
  ~StopsDeferred() { sigprocmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

/// Sets a function, or null, that the handler of stop signals calls before gpuinfo stops.
void call_before_stopping(void (*function)());

/// Sets whether this process group stops and continues with gpuinfo. The terminal's signals do not
/// reach it directly.
void share_job_control(pid_t group, bool shared);

/// The signal that asked gpuinfo to stop, or 0.
int interrupting_signal();

/// What a shell reports for a process that this signal ended.
inline std::optional<int> exit_code_of_interrupt() {
  const int signal = interrupting_signal();
  return signal != 0 ? std::optional(128 + signal) : std::nullopt;
}

}  // namespace gpuinfo
