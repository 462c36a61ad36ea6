#include "process/obstruction.hpp"

#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "host/files.hpp"

namespace gpuinfo {
namespace {

std::string signal_name(int number) {
  const std::map<int, const char*> names = {
      {SIGSEGV, "SIGSEGV"}, {SIGABRT, "SIGABRT"}, {SIGBUS, "SIGBUS"},   {SIGILL, "SIGILL"},
      {SIGFPE, "SIGFPE"},   {SIGTRAP, "SIGTRAP"}, {SIGSYS, "SIGSYS"},   {SIGPIPE, "SIGPIPE"},
      {SIGKILL, "SIGKILL"}, {SIGTERM, "SIGTERM"}, {SIGINT, "SIGINT"},   {SIGHUP, "SIGHUP"},
      {SIGQUIT, "SIGQUIT"}, {SIGUSR1, "SIGUSR1"}, {SIGUSR2, "SIGUSR2"}, {SIGALRM, "SIGALRM"},
      {SIGXCPU, "SIGXCPU"}, {SIGXFSZ, "SIGXFSZ"}};
  const auto name = names.find(number);
  return name != names.end() ? name->second : fmt::format("signal {}", number);
}

/// Whether this signal comes from a fault of the process itself.
bool is_fault_signal(int number) {
  constexpr std::array kFaults = {SIGSEGV, SIGABRT, SIGBUS, SIGILL,
                                  SIGFPE,  SIGTRAP, SIGSYS, SIGPIPE};
  return std::ranges::count(kFaults, number) > 0;
}

/// Workers inherit the limits of this process.
std::optional<uint64_t> own_limit(int resource) {
  rlimit limit{};
  const bool set = getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
  return set ? std::optional<uint64_t>(limit.rlim_cur) : std::nullopt;
}

/// "ulimit -v 400000", in the shell's unit; empty if there is no limit.
std::string ulimit_setting(int resource, char option, uint64_t unit = 1) {
  const auto limit = own_limit(resource);
  return limit ? fmt::format("ulimit -{} {}", option, *limit / unit) : "";
}

std::string memory_ulimits() {
  Strings settings = {ulimit_setting(RLIMIT_AS, 'v', kKiB), ulimit_setting(RLIMIT_DATA, 'd', kKiB)};
  std::erase(settings, "");
  return join(settings, " and ");
}

std::string under(const std::string& limits) { return limits.empty() ? "" : " under " + limits; }

std::string describe_shortage(Shortage shortage) {
  if (shortage == Shortage::memory) return "ran out of memory" + under(memory_ulimits());
  if (shortage == Shortage::descriptors)
    return "ran out of file descriptors" + under(ulimit_setting(RLIMIT_NOFILE, 'n'));
  // A thread's stack counts against the limits on memory too.
  Strings limits = {ulimit_setting(RLIMIT_NPROC, 'u'), "the cgroup's pids.max", memory_ulimits()};
  std::erase(limits, "");
  return "ran out of threads or processes" + under(join(limits, " or "));
}

/// Whether one of the last lines that a worker printed has one of these phrases.
bool last_lines_contain(std::string_view output, std::initializer_list<const char*> phrases) {
  const Strings lines = split(output, "\r\n");
  const auto last = lines.end() - std::min<ptrdiff_t>(std::ssize(lines), 3);
  return std::any_of(last, lines.end(), [&](const std::string& line) {
    return std::ranges::any_of(phrases, [&](auto one) { return contains_any_case(line, one); });
  });
}

/// The worker cannot always detect a shortage itself: only one large request may have failed, or a
/// driver may have replaced its signal handler.
std::optional<Shortage> printed_shortage(std::string_view output) {
  if (!memory_ulimits().empty() && last_lines_contain(output, {"bad_alloc", "out of memory",
                                                               "cannot allocate", "failed to map"}))
    return Shortage::memory;
  if (last_lines_contain(output, {"too many open files"})) return Shortage::descriptors;
  if (last_lines_contain(output, {"resource temporarily unavailable"}) &&
      last_lines_contain(output, {"thread", "fork", "system_error"}))
    return Shortage::threads;
  return std::nullopt;
}

}  // namespace

uint64_t count_oom_kills() {
  uint64_t kills = 0;
  for (const std::string& line : split(read_system_text("/proc/self/cgroup").value_or(""), "\n")) {
    const bool unified = line.starts_with("0::");
    if ((!unified && !contains(line, "memory")) || !contains(line, ":/")) continue;
    const std::string group = line.substr(line.find(":/") + 1);
    const std::string path = unified ? "/sys/fs/cgroup" + group + "/memory.events"
                                     : "/sys/fs/cgroup/memory" + group + "/memory.oom_control";
    kills += read_system_counters(path)["oom_kill"];
  }
  return kills;
}

std::string describe_exit(int wait_status) {
  return WIFEXITED(wait_status) ? fmt::format("exited with status {}", WEXITSTATUS(wait_status))
                                : "was killed by " + signal_name(WTERMSIG(wait_status));
}

std::optional<std::string> find_obstruction(const WorkerDeath& death, std::string_view output) {
  const int signal = WIFSIGNALED(death.wait_status) ? WTERMSIG(death.wait_status) : 0;
  const std::string worker = "a worker process ";
  // The hard limit sends SIGKILL, and counts CPU time more coarsely than wait4 does.
  if (const auto seconds = own_limit(RLIMIT_CPU)) {
    if (signal == SIGXCPU ||
        (signal == SIGKILL && death.cpu_seconds > 0.8 * static_cast<double>(*seconds)))
      return worker + "ran out of CPU time" + under(ulimit_setting(RLIMIT_CPU, 't'));
  }
  if (own_limit(RLIMIT_FSIZE) &&
      (signal == SIGXFSZ || last_lines_contain(output, {"file too large"})))
    return worker + "could not write a file" + under(ulimit_setting(RLIMIT_FSIZE, 'f', kKiB));
  if (signal == SIGKILL && count_oom_kills() > death.earlier_oom_kills)
    return worker + "was killed by the out-of-memory killer; check the cgroup's memory limit";
  if (death.signalled || (signal != 0 && !is_fault_signal(signal))) {
    return worker + describe_exit(death.wait_status) + " from outside gpuinfo" +
           (signal == SIGKILL ? ", perhaps by the out-of-memory killer" : "");
  }
  if (const auto shortage = death.shortage ? death.shortage : printed_shortage(output))
    return worker + describe_shortage(*shortage);
  if (death.started) return std::nullopt;
  const Strings lines = split(output, "\r\n");
  return worker + describe_exit(death.wait_status) + " as it started" + under(memory_ulimits()) +
         (lines.empty() ? "" : ": " + valid_utf8(lines.back().substr(0, 300)));
}

std::optional<std::string> find_compiler_obstruction(std::string_view log) {
  const std::string compiler = "the driver's compiler ";
  if (own_limit(RLIMIT_FSIZE).value_or(kGiB) < 16 * kMiB)
    return compiler + "failed" + under(ulimit_setting(RLIMIT_FSIZE, 'f', kKiB));
  const auto shortage = printed_shortage(log);
  return shortage ? std::optional(compiler + describe_shortage(*shortage)) : std::nullopt;
}

std::string describe_spawn_failure(int error) {
  return "cannot start a worker process: " +
         (error == EMFILE   ? "gpuinfo " + describe_shortage(Shortage::descriptors)
          : error == EAGAIN ? "gpuinfo " + describe_shortage(Shortage::threads)
          : error == ENOMEM ? "gpuinfo " + describe_shortage(Shortage::memory)
                            : std::strerror(error));
}

}  // namespace gpuinfo
