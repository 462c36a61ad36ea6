#include "commands/maps/job/fork_trial.hpp"

#include <spawn.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>
#include <thread>

#include "commands/maps/footprint.hpp"
#include "host/files.hpp"

namespace gpuinfo {
namespace {

[[noreturn]] void use_device_in_child(const OpenDevice& device) {
  close(kChannelDescriptor);
  try {
    const auto context = device.make_context();
    const auto buffer = context->allocate(sizeof(uint32_t));
    const auto queue = context->make_queue();
    uint32_t word = 0;
    queue->fill(*buffer, sizeof word, 0x42);
    queue->read(*buffer, 0, std::as_writable_bytes(std::span(&word, 1)));
    queue->finish();
    _exit(word == 0x42424242 ? 0 : 1);
  } catch (const std::exception&) {
    _exit(1);
  }
}

/// How a child ended, in words that follow "the child"; empty if it succeeded.
std::string wait_for_child(pid_t child, Channel& channel) {
  int status = 0;
  for (const auto end = after(1.5); waitpid(child, &status, WNOHANG) == 0; channel.heartbeat()) {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    if (Clock::now() < end) continue;
    kill(child, SIGKILL);
    waitpid(child, &status, 0);
    return "hangs";
  }
  return status == 0 ? "" : WIFSIGNALED(status) ? "crashes" : "gets an error";
}

/// Returns 0 or the error.
int try_spawning(Channel& channel) {
  std::string name = "gpuinfo", option = "--version";
  std::array<char*, 3> arguments = {name.data(), option.data(), nullptr};
  pid_t child = 0;
  const int error =
      posix_spawn(&child, "/proc/self/exe", nullptr, nullptr, arguments.data(), environ);
  if (error == 0) wait_for_child(child, channel);
  return error;
}

}  // namespace

void try_forking(DeviceSession& session, Result& result) {
  const auto start = Clock::now();
  const pid_t child = fork();
  const int fork_error = child < 0 ? errno : 0;
  if (child == 0) use_device_in_child(session.device());
  result.metrics["fork_seconds"] = seconds_since(start);
  const std::string child_outcome = child > 0 ? wait_for_child(child, session.channel()) : "";
  const int spawn_error = try_spawning(session.channel());
  result.details = {{"can_fork", fork_error == 0},
                    {"can_spawn", spawn_error == 0},
                    {"child_can_use_device", child > 0 ? Json(child_outcome.empty()) : Json()}};
  if (fork_error == 0 && spawn_error == 0) {
    session.add_note("After initialisation, fork and posix_spawn both work. " +
                     (child_outcome.empty()
                          ? "A forked child can still use the device."
                          : "A forked child cannot use the device (it " + child_outcome +
                                "), so fork before initialising, or exec."));
    return;
  }
  const auto outcome = [](const std::string& call, int error) {
    return call + (error == 0 ? " works" : std::string(" fails: ") + std::strerror(error));
  };
  const ForkOutlook outlook = fork_outlook(
      parse_smaps(read_file("/proc/self/smaps", kGiB).value_or("")), read_memory_limits());
  const bool out_of_memory = fork_error == ENOMEM || spawn_error == ENOMEM;
  result.status = Status::warn;
  session.add_finding(fork_failure(
      "After the driver is initialised, a process cannot start other processes, such as a compiler",
      {outcome("fork", fork_error), outcome("posix_spawn", spawn_error),
       out_of_memory
           ? outlook.reason
           : "this points to a limit on processes: ulimit -u, or the cgroup's pids.max"}));
}

}  // namespace gpuinfo
