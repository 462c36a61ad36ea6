#include "process/crash_reporting.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include <unwind.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <system_error>

#include "base/units.hpp"
#include "process/protocol.hpp"
#include "snapshot/driver_error.hpp"

namespace gpuinfo {
namespace {

/// A message that is encoded in advance, because a signal handler may not allocate.
class PreparedMessage {
 public:
  void prepare(std::string_view kind, int slot, const Json& body = {}) {
    size_ = encode_message(kind, slot, body).copy(bytes_.data(), bytes_.size());
  }
  bool prepared() const { return size_ > 0; }
  void send() const { ::send(kChannelDescriptor, bytes_.data(), size_, MSG_NOSIGNAL); }

 private:
  std::array<char, 48> bytes_{};
  size_t size_ = 0;
};

thread_local PreparedMessage slot_crashed;
PreparedMessage drivers_thread_crashed, signalled_from_outside;
std::array<PreparedMessage, 3> shortage_messages;
std::atomic<bool> several_slots = false, crashing = false;
pid_t worker_pid = 0;

void report_shortage(Shortage shortage) { shortage_messages[static_cast<size_t>(shortage)].send(); }

bool can_map_more() {
  // More than a thread's stack and heap, or a compiler's library.
  constexpr size_t kRoom = 256 * kMiB;
  void* room = mmap(nullptr, kRoom, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return room != MAP_FAILED && munmap(room, kRoom) == 0;
}

bool can_open_more() {
  const int copy = fcntl(kChannelDescriptor, F_DUPFD_CLOEXEC, 0);
  return copy >= 0 ? close(copy) == 0 : errno != EMFILE;
}

/// Threads and processes count against the same limits, and a signal handler cannot start a thread.
[[gnu::noinline]] bool can_start_more() {
  const pid_t child = vfork();  // NOLINT(clang-analyzer-security.insecureAPI.vfork)
  if (child == 0) _exit(0);
  if (child < 0) return errno != EAGAIN;
  waitpid(child, nullptr, 0);
  return true;
}

/// Drivers seldom survive hitting a resource limit, so a crash at an exhausted limit is attributed
/// to that limit.
bool report_exhausted_limit() {
  const auto shortage = !can_map_more()     ? std::optional(Shortage::memory)
                        : !can_open_more()  ? std::optional(Shortage::descriptors)
                        : !can_start_more() ? std::optional(Shortage::threads)
                                            : std::nullopt;
  if (shortage) report_shortage(*shortage);
  return shortage.has_value();
}

std::atomic<bool> exit_is_intended = false;

void report_crash() {
  if (getpid() != worker_pid) return;  // A child that a driver forked.
  crashing = true;
  (slot_crashed.prepared() ? slot_crashed : drivers_thread_crashed).send();
  if (report_exhausted_limit() || slot_crashed.prepared() || !several_slots) return;
  // Wait, so that the supervisor can see which slot stalls without this thread, while the others
  // continue.
  constexpr int kMillisecondsToTell = 2000;
  poll(nullptr, 0, kMillisecondsToTell);
}

void on_fatal_signal(int number, siginfo_t* info, void*) {
  if (getpid() == worker_pid && info->si_code == SI_USER && info->si_pid != worker_pid) {
    signalled_from_outside.send();
  } else {
    report_crash();
  }
  std::signal(number, SIG_DFL);
  std::raise(number);
}

void handle_fatal_signal(int number) {
  struct sigaction action {};
  action.sa_sigaction = on_fatal_signal;
  action.sa_flags = SA_SIGINFO;
  sigaction(number, &action, nullptr);
}

bool is_drivers_code(void* address) {
  Dl_info code{}, own{};
  if (dladdr(address, &code) == 0 || dladdr(&worker_pid, &own) == 0) return false;
  constexpr std::array kRuntimes = {"/libc.so",  "/libc-",   "/libpthread", "/libstdc++", "/libc++",
                                    "/libgcc_s", "/libasan", "/libunwind",  "/ld-"};
  const char* name = std::strrchr(code.dli_fname, '/');
  return code.dli_fbase != own.dli_fbase && std::ranges::none_of(kRuntimes, [name](auto runtime) {
           return name && std::string_view(name).starts_with(runtime);
         });
}

/// Nothing is unwound for an exception that nothing catches, so the thrower is still on the stack.
bool driver_is_on_stack() {
  bool found = false;
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* flag) {
        if (is_drivers_code(reinterpret_cast<void*>(_Unwind_GetIP(frame))))
          *static_cast<bool*>(flag) = true;
        return _URC_NO_REASON;
      },
      &found);
  return found;
}

[[noreturn]] void on_uncaught_exception() {
  bool drivers_fault = driver_is_on_stack();
  const char* what = "an exception of unknown type";
  std::optional<Shortage> shortage;
  const std::exception_ptr thrown = std::current_exception();
  try {
    if (thrown) std::rethrow_exception(thrown);
    what = "std::terminate was called";
  } catch (const std::bad_alloc& error) {
    what = error.what();
    shortage = Shortage::memory;
  } catch (const std::system_error& error) {
    what = error.what();
    if (error.code() == std::errc::resource_unavailable_try_again) shortage = Shortage::threads;
  } catch (const DriverError& error) {
    what = error.what();
    drivers_fault = true;
  } catch (const std::exception& error) {
    what = error.what();
  } catch (...) {  // NOLINT(bugprone-empty-catch): it has no text.
  }
  dprintf(STDERR_FILENO, "uncaught exception: %s\n", what);
  if (drivers_fault) {
    reclaim_abort_handler();
    std::abort();
  }
  if (!shortage) {
    const std::string line = encode_message(protocol::kBug.name, 0, what);
    ::send(kChannelDescriptor, line.data(), line.size(), MSG_NOSIGNAL);
  } else if (!report_exhausted_limit()) {
    report_shortage(*shortage);
  }
  _exit(1);
}

}  // namespace

void watch_for_crashes() {
  worker_pid = getpid();
  drivers_thread_crashed.prepare(protocol::kCrashed.name, kDriversThread);
  signalled_from_outside.prepare(protocol::kSignalled.name, 0);
  for (size_t i = 0; i < shortage_messages.size(); ++i)
    shortage_messages[i].prepare(protocol::kShortage.name, 0, static_cast<Shortage>(i));
  for (const int number : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT}) handle_fatal_signal(number);
  std::atexit([] {
    if (!exit_is_intended) report_crash();
  });
  std::set_terminate(on_uncaught_exception);
  // A core of a process that maps a whole GPU would fill the disk.
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
}

void exit_through_handlers() {
  exit_is_intended = true;
  std::exit(0);
}

void blame_crashes_on(int slot) {
  slot_crashed.prepare(protocol::kCrashed.name, slot);
  if (slot > 0) several_slots = true;
}

void reclaim_abort_handler() {
  if (!crashing) handle_fatal_signal(SIGABRT);
}

void yield_to_crash() {
  while (crashing) pause();
}

}  // namespace gpuinfo
