#include "process/channel.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <thread>

#include "process/crash_reporting.hpp"

namespace gpuinfo {
namespace {

constexpr double kUnsupervisedSeconds = 2;
constexpr double kHeartbeatSeconds = 0.05;
thread_local int current_slot = kDriversThread;
thread_local Clock::time_point last_message;

void send_bytes(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = ::send(kChannelDescriptor, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno == EINTR) continue;
    if (sent < 0) _exit(1);
    bytes.remove_prefix(static_cast<size_t>(sent));
  }
}

void die_with_supervisor() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // The lifeline also kills the processes that a driver has spawned, such as a compiler.
  fcntl(kLifelineDescriptor, F_SETOWN, -getpid());
  fcntl(kLifelineDescriptor, F_SETSIG, SIGKILL);
  fcntl(kLifelineDescriptor, F_SETFL, O_ASYNC);
  pollfd lifeline{kLifelineDescriptor, POLLIN, 0};
  if (poll(&lifeline, 1, 0) != 0) _exit(1);
  fcntl(kChannelDescriptor, F_SETFD, FD_CLOEXEC);
}

}  // namespace

std::optional<Assignment> Channel::next_assignment() {
  for (receive(0); !assignment_ && !received(protocol::kStop); receive(50)) idle();
  send(protocol::kAlive);
  return std::exchange(assignment_, std::nullopt);
}

void Channel::send_json(std::string_view kind, const Json& body) {
  const std::string line = encode_message(kind, std::max(current_slot, 0), body);
  last_message = Clock::now();
  reclaim_abort_handler();
  const std::lock_guard lock(sending_);
  send_bytes(line);
}

void Channel::wait_for_supervisor() {
  const auto silent = [this] { return seconds_since(supervisor_seen_) > kUnsupervisedSeconds; };
  while (silent() && !received(protocol::kStop) && silent()) receive(50);
}

bool Channel::stop_requested() {
  wait_for_supervisor();
  return received(protocol::kStop);
}

void Channel::heartbeat() {
  reclaim_abort_handler();
  wait_for_supervisor();
  if (seconds_since(last_message) > kHeartbeatSeconds) send(protocol::kAlive);
}

void Channel::enter_slot(int slot) {
  current_slot = slot;
  blame_crashes_on(slot);
}

int Channel::slot() { return current_slot; }

void Channel::side_by_side(int count, const std::function<void(int)>& work) {
  const auto run = [&](int slot) {
    enter_slot(slot);
    work(slot);
    idle();
  };
  {
    std::vector<std::jthread> threads;
    for (int slot = 1; slot < count; ++slot) threads.emplace_back(run, slot);
    if (count > 0) run(0);
  }
  send(protocol::kAlive);
}

void Channel::receive(int milliseconds) {
  pollfd channel{kChannelDescriptor, POLLIN, 0};
  if (poll(&channel, 1, milliseconds) != 1) return;
  const std::lock_guard lock(receiving_);
  std::array<char, 16384> block;
  for (ssize_t got = 0; (got = recv(channel.fd, block.data(), block.size(), MSG_DONTWAIT)) >= 0;) {
    if (got == 0) _exit(1);
    for (const Message& message : reader_.feed({block.data(), static_cast<size_t>(got)})) {
      if (message.is(protocol::kAssignment)) assignment_ = message.as(protocol::kAssignment);
      if (const auto ticks = message.as(protocol::kSupervising))
        supervisor_seen_ = Clock::time_point(Clock::duration(*ticks));
      received_.insert(message.kind);
    }
  }
}

bool Channel::received(MessageKind<> kind) {
  receive(0);
  const std::lock_guard lock(receiving_);
  return received_.contains(kind.name);
}

void Channel::wait_for(MessageKind<> kind) {
  // Another thread may read the message, so the waits are short.
  for (idle(); !received(kind) && !stop_requested(); receive(2)) {
    if (seconds_since(last_message) > kHeartbeatSeconds) idle();
  }
  send(protocol::kAlive);
}

void run_worker(const std::vector<JobEntry>& jobs) {
  prctl(PR_SET_NAME, "gpuinfo-worker");
  die_with_supervisor();
  watch_for_crashes();
  Channel::enter_slot(0);
  Channel channel;
  for (bool stays = true; stays;) {
    const auto assignment = channel.next_assignment();
    stays = assignment && assignment->stays;
    for (const JobEntry& job : jobs) {
      if (assignment && job.name == assignment->job) job.run(assignment->request, channel);
    }
    yield_to_crash();
    channel.send(protocol::kDone);
  }
  _exit(0);
}

}  // namespace gpuinfo
