#include "process/spawn.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/auxv.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <sstream>

#include "host/files.hpp"
#include "process/protocol.hpp"
#include "process/worker_flag.hpp"

namespace gpuinfo {
namespace {

/// The two ends of a pipe or socket. The supervisor's end never blocks. The worker's end has a
/// number above those that it is moved to in the worker.
struct Ends {
  Descriptor ours, theirs;
  int error = 0;
};

Ends connect_ends(bool socket, int our_end) {
  std::array<int, 2> fds{};
  if ((socket ? socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, fds.data())
              : pipe2(fds.data(), O_CLOEXEC)) != 0) {
    return {.error = errno};
  }
  const Descriptor theirs(fds.at(1 - our_end));
  Ends ends{Descriptor(fds.at(our_end)),
            Descriptor(fcntl(theirs.get(), F_DUPFD_CLOEXEC, kLifelineDescriptor + 1))};
  if (!ends.theirs) return {.error = errno};
  fcntl(ends.ours.get(), F_SETFL, O_NONBLOCK);
  return ends;
}

Strings changed_environment(const EnvironmentChanges& changes) {
  Strings entries;
  for (char** entry = environ; *entry; ++entry) {
    const std::string text = *entry;
    if (!changes.contains(text.substr(0, text.find('=')))) entries.push_back(text);
  }
  for (const auto& [name, value] : changes) {
    if (value) entries.push_back(name + "=" + *value);
  }
  return entries;
}

std::vector<char*> pointers_to(Strings& strings) {
  std::vector<char*> pointers;
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

/// /proc/self/exe survives an upgrade that replaces the file; a bare chroot may lack it.
const char* own_executable() {
  return path_exists("/proc/self/exe") ? "/proc/self/exe"
                                       : reinterpret_cast<const char*>(getauxval(AT_EXECFN));
}

/// The command line that starts this program. After `ld.so [OPTIONS] gpuinfo`, the executable is
/// the loader.
Strings own_command() {
  const bool through_loader =
      getauxval(AT_BASE) == 0 && base_name(real_path(own_executable())).starts_with("ld");
  if (!through_loader) return {"gpuinfo"};
  std::istringstream line(read_file("/proc/self/cmdline").value_or(""));
  Strings words;
  const auto take = [&] { return !std::getline(line, words.emplace_back(), '\0').fail(); };
  for (take(); take() && words.back().starts_with("--");) {
    if (words.back() != "--inhibit-cache") take();  // Its other options have a value.
  }
  return words;
}

}  // namespace

WorkerProcess spawn_worker(const std::string& job, const EnvironmentChanges& changes) {
  Ends channel = connect_ends(true, 0);
  Ends output = connect_ends(false, 0);
  Ends lifeline = connect_ends(false, 1);
  for (const int error : {channel.error, output.error, lifeline.error}) {
    if (error != 0) return {.error = error};
  }
  Strings arguments = own_command();
  arguments.insert(arguments.end(), {std::string(kWorkerFlag), job});
  Strings environment = changed_environment(changes);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, output.theirs.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output.theirs.get(), STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&actions, channel.theirs.get(), kChannelDescriptor);
  posix_spawn_file_actions_adddup2(&actions, lifeline.theirs.get(), kLifelineDescriptor);
  // A stuck worker must not hold open a pipe or a lock that gpuinfo inherited.
  for (const std::string& name : list_folder("/proc/self/fd")) {
    const int fd = parse_integer<int>(name).value_or(0);
    if (fd > kLifelineDescriptor) posix_spawn_file_actions_addclose(&actions, fd);
  }

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  pid_t pid = -1;
  const int error = posix_spawn(&pid, own_executable(), &actions, &attributes,
                                pointers_to(arguments).data(), pointers_to(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return {.error = error};
  return {pid, std::move(channel.ours), std::move(output.ours), std::move(lifeline.ours)};
}

bool reap_worker(pid_t pid) { return waitpid(pid, nullptr, WNOHANG) != 0; }

}  // namespace gpuinfo
