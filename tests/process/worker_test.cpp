// A supervisor's workers are its own binary, so here they run the job below and need no driver.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>
#include <ctime>
#include <future>
#include <thread>

#include "process/channel.hpp"
#include "process/handshake.hpp"
#include "process/supervisor.hpp"
#include "process/worker_flag.hpp"

namespace gpuinfo::test {
namespace {

constexpr Job<std::string> kActJob{"act"};
constexpr MessageKind<int> kActing{"acting"};
constexpr MessageKind<int> kSlowThreadsCpu{"cpu"}, kThreadToTrace{"thread"};
constexpr MessageKind<> kGoOn{"go on"};
constexpr MessageKind<double> kLongestPause{"pause"};

/// Runs the rounds of a load, and returns the longest time between two.
double beat_for(double seconds, Channel& channel) {
  double longest = 0;
  for (const auto end = after(seconds); Clock::now() < end;) {
    const auto start = Clock::now();
    channel.heartbeat();
    longest = std::max(longest, seconds_since(start));
    std::this_thread::sleep_for(Seconds(0.01));
  }
  return longest;
}

void move_to_cpu(int cpu) {
  cpu_set_t only;
  CPU_ZERO(&only);
  CPU_SET(cpu, &only);
  sched_setaffinity(0, sizeof only, &only);
}

std::jthread spin_on(int cpu) {
  return std::jthread([cpu](const std::stop_token& stop) {
    move_to_cpu(cpu);
    while (!stop.stop_requested()) continue;
  });
}

void make_idle(pthread_t thread) {
  const sched_param none{};
  pthread_setschedparam(thread, SCHED_IDLE, &none);
}

/// Leaves a thread of the lowest priority on one CPU, with much memory to free when it is killed.
void leave_slow_thread(Channel& channel) {
  prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
  for (int mebibytes = 0; mebibytes < 256; ++mebibytes) {
    channel.stage("a slow start is no hang");
    if (mmap(nullptr, kMiB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1,
             0) == MAP_FAILED)
      throw std::bad_alloc();
  }
  move_to_cpu(sched_getcpu());
  std::thread slow(pause);
  make_idle(slow.native_handle());
  slow.detach();
  channel.send(kSlowThreadsCpu, sched_getcpu());
  channel.wait_for(kGoOn);
}

/// Leaves a thread that the test traces. A process cannot be reaped before its tracer lets it.
void leave_traced_thread(Channel& channel) {
  std::promise<int> id;
  std::thread([&id] {
    id.set_value(gettid());
    pause();
  }).detach();
  channel.send(kThreadToTrace, id.get_future().get());
  channel.wait_for(kGoOn);
}

void act_in_second_slot(const std::string& act, Channel& channel) {
  Channel::enter_slot(1);
  channel.stage("second");
  channel.send(kActing, getpid());
  if (act == "bug") throw std::out_of_range("our own slip");
  if (act == "bad_alloc") throw std::bad_alloc();
  if (act == "no thread")
    throw std::system_error(std::make_error_code(std::errc::resource_unavailable_try_again));
  if (act == "no descriptor") {
    const rlimit few{16, 16};
    setrlimit(RLIMIT_NOFILE, &few);
    while (open("/dev/null", O_RDONLY) >= 0) continue;
    std::abort();
  }
  if (act == "abort on a driver's thread") std::thread([] { std::abort(); }).join();
  if (act == "abort behind a handler") {
    std::signal(SIGABRT, [](int) {});
    channel.heartbeat();
    std::abort();
  }
  if (act.starts_with("stall")) std::this_thread::sleep_for(Seconds(2));
  if (act == "load") channel.send(kLongestPause, beat_for(2.5, channel));
  if (act == "wait") channel.wait_for(protocol::kStop);
  channel.idle();
}

void act_job(const std::string& act, Channel& channel) {
  if (act == "slow thread") return leave_slow_thread(channel);
  if (act == "traced thread") return leave_traced_thread(channel);
  channel.stage("first");
  std::atomic<bool> over = false;
  const std::jthread second([&] {
    act_in_second_slot(act, channel);
    over = true;
  });
  if (act == "wait") return channel.idle();
  while (!over) beat_for(0.01, channel);
  if (act == "stall, then crash") std::abort();
}

// glibc passes the arguments to constructors, which run before Catch's main.
[[gnu::constructor]] void become_worker_if_asked(int argc, char** argv) {
  if (argc == 3 && argv[1] == kWorkerFlag) run_worker({{kActJob, act_job}});
}

WorkerOutcome outcome_of(const std::string& act, double timeout_seconds = 60,
                         const std::function<void(const Message&)>& on_message = {}) {
  WorkerOutcome outcome;
  WorkerSpec spec(kActJob, act);
  Worker* worker = nullptr;
  spec.on_message = [&](const Message& message) {
    if (on_message) on_message(message);
    if (message.is(kSlowThreadsCpu) || message.is(kThreadToTrace)) worker->send(kGoOn);
  };
  spec.on_end = [&outcome](const WorkerOutcome& ended) { outcome = ended; };
  Supervisor supervisor({.timeout_seconds = timeout_seconds});
  worker = &supervisor.start(spec);
  supervisor.run();
  return outcome;
}

WorkerOutcome outcome_after_signal(int signal, double timeout_seconds = 60) {
  return outcome_of("wait", timeout_seconds, [signal](const Message& message) {
    if (const auto pid = message.as(kActing)) kill(*pid, signal);
  });
}

}  // namespace

TEST_CASE("an exception of gpuinfo's own, on any thread of a worker, is an internal error") {
  CHECK_THROWS_AS(outcome_of("bug"), std::logic_error);
}

TEST_CASE("a worker that runs out of something is obstructed") {
  const auto [act, cause] = GENERATE(table<std::string, std::string>(
      {{"bad_alloc", "out of memory"}, {"no thread", "pids.max"}, {"no descriptor", "ulimit -n"}}));
  const WorkerOutcome outcome = outcome_of(act);
  CHECK(outcome.obstructed());
  CHECK(contains(outcome.cause, cause));
}

TEST_CASE("a signal from outside is named, and not blamed on the driver") {
  const auto [signal, name] = GENERATE(table<int, std::string>(
      {{SIGKILL, "SIGKILL"}, {SIGTERM, "SIGTERM"}, {SIGHUP, "SIGHUP"}, {SIGABRT, "SIGABRT"}}));
  const WorkerOutcome outcome = outcome_after_signal(signal);
  CHECK(outcome.obstructed());
  CHECK(contains(outcome.cause, name + " from outside"));
}

TEST_CASE("the out-of-memory killer is named when the cgroup has counted a kill") {
  Machine machine;
  machine.write("root/proc/self/cgroup", "0::/job\n");
  machine.write("root/sys/fs/cgroup/job/memory.events", "oom 3\noom_kill 2\n");
  setenv("GPUINFO_SYSROOT", machine.path("root").c_str(), 1);
  const auto cause_after = [](uint64_t kills) {
    return find_obstruction({.wait_status = SIGKILL, .earlier_oom_kills = kills}, "").value_or("");
  };
  CHECK(contains(cause_after(1), "cgroup's memory limit"));
  CHECK(contains(cause_after(2), "from outside"));
  unsetenv("GPUINFO_SYSROOT");
}

TEST_CASE("a worker that cannot be started ends as obstructed, from the supervisor's loop") {
  std::optional<WorkerOutcome> outcome;
  WorkerSpec spec(kActJob, "");
  spec.on_end = [&outcome](const WorkerOutcome& ended) { outcome = ended; };
  spec.environment["TOO_LONG_FOR_EXEC"] = std::string(8 * kMiB, 'x');
  Supervisor supervisor({});
  supervisor.start(spec);
  CHECK_FALSE(outcome);
  supervisor.run();
  CHECK(outcome.value().obstructed());
  CHECK(contains(outcome.value().cause, "cannot start a worker"));
}

TEST_CASE("an abort is blamed on the slot that it belongs to") {
  const WorkerOutcome outcome =
      outcome_of(GENERATE("abort behind a handler", "abort on a driver's thread"));
  CHECK(outcome.kind == WorkerOutcome::Kind::crashed);
  CHECK(outcome.blamed == std::map<int, std::string>{{1, "second"}});
}

TEST_CASE("a stall is reported though the slot came back") {
  const WorkerOutcome outcome = outcome_of(GENERATE("stall", "stall, then crash"), 1);
  CHECK(outcome.failed());
  CHECK(outcome.blamed.contains(1));
  CHECK(driver_death(outcome, "It", 1).summary == "It hung in second");
  CHECK(driver_death(outcome, "It", 1).action == Action::reset);
}

TEST_CASE("a worker that freezes while it waits is hung") {
  CHECK(outcome_after_signal(SIGSTOP, 1).kind == WorkerOutcome::Kind::hung);
}

TEST_CASE("a load waits while its supervisor does not run") {
  double longest_pause = 0;
  const WorkerOutcome outcome = outcome_of("load", 3, [&](const Message& message) {
    if (message.is(kActing)) std::this_thread::sleep_for(Seconds(3.2));
    longest_pause = message.as(kLongestPause).value_or(longest_pause);
  });
  CHECK(outcome.finished());
  CHECK(longest_pause > 0.5);
}

TEST_CASE("a process that is stuck in the kernel asks for a reboot") {
  std::optional<int> traced;
  const WorkerOutcome outcome = outcome_of("traced thread", 3, [&traced](const Message& message) {
    const auto thread = message.as(kThreadToTrace);
    if (thread && ptrace(PTRACE_SEIZE, *thread, nullptr, nullptr) == 0) traced = thread;
  });
  SKIP_UNLESS(traced.has_value(), "ptrace is not permitted");
  waitpid(traced.value(), nullptr, __WALL);
  CHECK(driver_death(outcome, "It").summary == "It hung in exit");
  CHECK(driver_death(outcome, "It").action == Action::reboot);
}

TEST_CASE("a worker that waits for a CPU to end on is not stuck") {
  std::jthread rival;
  const WorkerOutcome outcome = outcome_of("slow thread", 3, [&rival](const Message& message) {
    if (const auto cpu = message.as(kSlowThreadsCpu)) rival = spin_on(*cpu);
  });
  CHECK(outcome.finished());
}

TEST_CASE("a process that runs is stuck only once it has had the CPU time for an exit") {
  const pid_t child = fork();
  REQUIRE(child >= 0);
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    while (true) getppid();
  }
  StarvationMeter meter(child);
  for (const auto end = after(0.5); Clock::now() < end;) meter.sample();
  CHECK(meter.may_be_ending(60));
  CHECK(eventually([&meter] { return !meter.may_be_ending(0.3); }));
  kill(child, SIGKILL);
  waitpid(child, nullptr, 0);
}

TEST_CASE("a process that spins is not starved") {
  const auto start = Clock::now();
  const std::clock_t before = std::clock();
  StarvationMeter meter(getpid());
  while (seconds_since(start) < 0.5) meter.sample();
  const bool starved = meter.is_starved();
  const double cpu_seconds = static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC;
  SKIP_UNLESS(cpu_seconds > 0.1 * seconds_since(start), "this host is too busy to let it spin");
  CHECK_FALSE(starved);
}

TEST_CASE("a thread that waits for a CPU does not hide one that sleeps") {
  const int cpu = sched_getcpu();
  const pid_t child = fork();
  REQUIRE(child >= 0);
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    std::jthread slow = spin_on(cpu);
    make_idle(slow.native_handle());
    while (true) pause();
  }
  {
    const std::jthread rival = spin_on(cpu);
    std::this_thread::sleep_for(Seconds(0.2));
    StarvationMeter meter(child);
    for (const auto end = after(0.5); Clock::now() < end;) meter.sample();
    CHECK_FALSE(meter.may_be_ending(60));
  }
  kill(child, SIGKILL);
  waitpid(child, nullptr, 0);
}

}  // namespace gpuinfo::test
