#include <sys/ptrace.h>
#include <sys/wait.h>

#include <csignal>
#include <thread>

#include "base/units.hpp"
#include "host/files.hpp"
#include "process/handshake.hpp"
#include "top/fake_processes.hpp"

namespace gpuinfo::test {
namespace {

/// A traced process cannot be reaped until its tracer lets go, as if it were stuck in the kernel.
/// Returns 0 where workers cannot be traced.
pid_t hold_worker_at_fault(const Machine& machine, pid_t supervisor) {
  const pid_t worker = worker_at_fault(machine, supervisor);
  return worker != supervisor && ptrace(PTRACE_SEIZE, worker, nullptr, nullptr) == 0 ? worker : 0;
}

void release_after(pid_t supervisor, pid_t held) {
  siginfo_t info{};
  waitid(P_PID, static_cast<id_t>(supervisor), &info, WEXITED | WNOWAIT);
  waitpid(held, nullptr, __WALL);
}

}  // namespace

TEST_CASE("a signal ends the wait for a hung driver and the report is still written") {
  const int signal = GENERATE(SIGINT, SIGTERM);
  Machine machine;
  machine.add_nvidia("gpus=2", "at=cuInit do=hang touch=reached");
  const Run run = machine.shell("exec gpuinfo list --json --timeout 1h", [&](pid_t pid) {
    worker_at_fault(machine, pid);
    CHECK(eventually([pid] { return children_of(pid).size() == 1; }));  // NVML has answered.
    kill(pid, signal);
  });
  CHECK(run.code == 128 + signal);
  CHECK(run.json()["status"] == "untested");
  CHECK(run.report().devices.size() == 2);
}

TEST_CASE("workers and what they spawned die with a killed supervisor") {
  Machine machine;
  machine.add_fake_icd("spawner", "at=clGetDeviceIDs do=spawn touch=reached");
  const Run run = machine.shell("exec gpuinfo list --timeout 1h", [&](pid_t pid) {
    const pid_t worker = worker_at_fault(machine, pid);
    CHECK(eventually([worker] { return !children_of(worker).empty(); }));
    kill(pid, SIGKILL);
  });
  CHECK(run.code == -SIGKILL);
}

TEST_CASE("the process that the user starts loads no driver") {
  Machine machine;
  machine.add_pocl();
  machine.add_nvidia("gpus=1", "at=cuInit do=hang touch=reached");
  std::string maps;
  machine.shell("exec gpuinfo list --timeout 1h", [&](pid_t pid) {
    worker_at_fault(machine, pid);
    CHECK(eventually([pid] { return children_of(pid).size() == 1; }));
    maps = read_file("/proc/" + std::to_string(pid) + "/maps").value_or("");
    kill(pid, SIGTERM);
  });
  CHECK(contains(maps, "/gpuinfo"));
  for (const char* driver : {"libOpenCL", "libpocl", "libcuda", "libnvidia"})
    CHECK_FALSE(contains(maps, driver));
}

TEST_CASE("the time for which a job is suspended does not count as silence") {
  Machine machine;
  machine.add_nvidia("gpus=1", "at=cuInit do=slow milliseconds=300 touch=reached");
  const Run run = machine.shell("exec gpuinfo list --json --timeout 2s", [&](pid_t pid) {
    const pid_t worker = worker_at_fault(machine, pid);
    kill(pid, SIGSTOP);
    kill(worker, SIGSTOP);
    std::this_thread::sleep_for(Seconds(2.2));
    kill(pid, SIGCONT);
    std::this_thread::sleep_for(Seconds(0.1));
    kill(worker, SIGCONT);
  });
  CHECK(run.code == 0);
  CHECK(finding_ids(run.report()).empty());
}

TEST_CASE("the time for which a job is suspended does not count as load") {
  Machine machine;
  machine.add_wrapped_pocl("at=launch after=2 touch=reached");
  const Run run =
      machine.shell("exec gpuinfo stress -d cpu --phase int --duration 0.5 --json", [&](pid_t pid) {
        const pid_t worker = worker_at_fault(machine, pid);
        for (const pid_t one : {pid, worker}) kill(one, SIGSTOP);
        std::this_thread::sleep_for(Seconds(4));
        for (const pid_t one : {pid, worker}) kill(one, SIGCONT);
      });
  CHECK(result(run.report(), "stress.int").metric("run_seconds").value() < 4);
}

TEST_CASE("a compiler that a limit on files stops is not called broken") {
  Machine machine;
  machine.add_wrapped_pocl("bus=0x10");
  machine.environment["POCL_CACHE_DIR"] = machine.path("cache");
  const Report report = machine.shell("(ulimit -f 0; exec gpuinfo check --json -q) | cat").report();
  CHECK(report.verdict() == Verdict::untested);
  CHECK(contains(report.summary(), "ulimit -f 0"));
}

TEST_CASE("workers stop and continue with gpuinfo") {
  const int signal = GENERATE(SIGTSTP, SIGTTIN, SIGTTOU);
  Machine machine;
  machine.add_nvidia("gpus=1", "at=cuInit do=hang touch=reached");
  // These signals stop only a process group that a shell could continue.
  machine.shell(
      "set -m; env --default-signal gpuinfo list --timeout 1h & set +m; echo $! > pid; "
      "while kill -0 $!; do sleep 0.05; done",
      [&](pid_t shell) {
        const pid_t worker = worker_at_fault(machine, shell);
        REQUIRE(eventually([&] { return contains(machine.read("pid"), "\n"); }));
        const pid_t pid = std::stoi(machine.read("pid"));
        kill(pid, signal);
        CHECK(eventually([&] { return is_stopped(pid) && is_stopped(worker); }));
        kill(pid, SIGCONT);
        CHECK(eventually([&] { return !is_stopped(worker); }));
        kill(pid, SIGKILL);
      });
}

TEST_CASE("gpuinfo works when the dynamic loader starts it") {
  const std::string x86_loader = "/lib64/ld-linux-x86-64.so.2",
                    loader = path_exists(x86_loader) ? x86_loader : "/lib/ld-linux-aarch64.so.1";
  SKIP_UNLESS(path_exists(loader), "the loader has another name here");
  Machine machine;
  machine.add_nvidia("gpus=2");
  machine.environment["LD_LIBRARY_PATH"] = std::nullopt;
  const Run run = machine.shell(loader + " --library-path " + machine.path("lib") + " " +
                                built("gpuinfo") + " list --json");
  CHECK(run.code == 0);
  CHECK(run.report().devices.size() == 2);
}

TEST_CASE("a limit that ends a worker is named, and a crash under a generous one is a crash") {
  SKIP_UNLESS(!kSanitized, "AddressSanitizer cannot start under ulimit -v");
  const auto [limit, fault] =
      GENERATE(table<std::string, std::string>({{"ulimit -t 2", "spin"},
                                                {"ulimit -v 8000000", "hoard"},
                                                {"ulimit -d 4000000", "hoard"},
                                                {"ulimit -v 8000000", "crash"},
                                                {"ulimit -v 8000000", "throw"}}));
  Machine machine;
  machine.add_wrapped_pocl("at=clCreateContext do=" + fault);
  const Run run = machine.shell(limit + "; gpuinfo stress -d cpu --phase int --json");
  INFO(limit << " " << fault << run.out << run.err);
  const bool drivers_fault = fault == "crash" || fault == "throw";
  CHECK(run.code == (drivers_fault ? 1 : 3));
  CHECK(std::ranges::count(finding_ids(run.report()), "driver-crashed") == (drivers_fault ? 1 : 0));
  CHECK(contains(run.report().untested_reason.value_or(""), limit) == !drivers_fault);
}

TEST_CASE("an abort in a shared worker is blamed on its device alone") {
  Machine machine;
  machine.add_wrapped_pocl("device=1 at=launch do=abort after=3", 2);
  machine.environment["POCL_KERNEL_CACHE"] = "0";  // LLVM sets its handlers when it compiles.
  const Report report =
      machine.report("stress -d cpu --phase int --duration 20 --isolation thread", 1);
  CHECK(std::ranges::count(finding_ids(report), "driver-crashed") == 1);
  CHECK(finding(report, "driver-crashed").device == 1);
  CHECK(finding(report, "driver-crashed").action == Action::fix_software);
}

TEST_CASE("a reader of stderr that has stalled holds nothing up") {
  Machine machine;
  machine.add_wrapped_pocl("at=launch do=hang");
  // Progress goes to a pipe after 5 s.
  const Run run = machine.shell(
      "mkfifo full; exec 5<>full; dd if=/dev/zero of=full oflag=nonblock bs=4096 2>/dev/null; "
      "timeout -s KILL 60 gpuinfo check -d cpu --deadline 7s --timeout 1h 2>&5");
  CHECK(run.code == 3);
}

TEST_CASE("a killed worker that does not end is named, and not waited for past the deadline") {
  Machine machine;
  machine.add_nvidia("gpus=1", "at=cuInit do=hang touch=reached");
  const std::string format = GENERATE("json", "junit");
  pid_t traced = 0;
  const Run run = machine.shell(
      "exec gpuinfo check --level passive --deadline 4s --timeout 1h --format " + format,
      [&](pid_t pid) {
        traced = hold_worker_at_fault(machine, pid);
        if (traced != 0) release_after(pid, traced);
      });
  SKIP_UNLESS(traced != 0, "workers cannot be traced here");
  CHECK(run.code == 3);
  CHECK(contains(format == "json" ? run.out : run.err,
                 "Process " + std::to_string(traced) + " was killed"));
}

TEST_CASE("a worker that is stuck in a GPU's files fails the check, and asks for a reboot") {
  Machine machine;
  machine.add_fake_icd("amd", "bus=3");
  add_drm_gpu(machine, "amdgpu");
  add_drm_client(machine, 57, "desktop", "drm-engine-gfx:\t1200 ns\n");
  machine.environment["LD_PRELOAD"] =
      machine.install("wrapping_files", "files.so", "file=fdinfo/3 at=open do=hang touch=reached");
  const std::string check = "check --level passive --timeout 3";
  pid_t traced = 0;
  const Run run = machine.shell("exec gpuinfo " + check + " --json", [&](pid_t pid) {
    traced = hold_worker_at_fault(machine, pid);
    if (traced != 0) release_after(pid, traced);
  });
  SKIP_UNLESS(traced != 0, "workers cannot be traced here");
  CHECK(run.code == 1);
  CHECK(finding(run.report(), "driver-hung").action == Action::reboot);
  CHECK(finding(machine.report(check), "driver-hung").severity == Severity::warning);
}

TEST_CASE("top names a stuck worker that several GPUs shared, unless it has ended", "[top]") {
  const bool stays = GENERATE(true, false);
  Machine machine;
  machine.add_nvidia("gpus=2", "", "at=sensors do=hang touch=reached");
  pid_t traced = 0;
  const Run run = machine.shell("exec gpuinfo top --json --interval 1 --timeout 2", [&](pid_t pid) {
    traced = hold_worker_at_fault(machine, pid);
    // Both GPUs hang in the shared worker, and then in one each.
    CHECK(eventually([&] { return std::ranges::count(machine.read("reached"), '\n') > 2; }));
    if (traced != 0 && !stays) waitpid(traced, nullptr, __WALL);
    kill(pid, SIGTERM);
    if (traced != 0 && stays) release_after(pid, traced);
  });
  SKIP_UNLESS(traced != 0, "workers cannot be traced here");
  CHECK(contains(run.err, "Process " + std::to_string(traced) + " was killed") == stays);
}

TEST_CASE("top tries a GPU again once its killed worker has ended, and not before", "[top]") {
  Machine machine;
  machine.add_nvidia("gpus=1", "", "at=sensors do=hang touch=reached");
  const auto tries = [&machine] { return std::ranges::count(machine.read("reached"), '\n'); };
  bool traced = false;
  machine.shell("exec gpuinfo top --json --interval 1 --timeout 2", [&](pid_t pid) {
    const pid_t worker = hold_worker_at_fault(machine, pid);
    traced = worker != 0;
    if (traced) {
      siginfo_t info{};
      waitid(P_PID, static_cast<id_t>(worker), &info, WEXITED | WNOWAIT | __WALL);
      std::this_thread::sleep_for(
          Seconds(8));  // It is given up on after 2 s, and due after 5 more.
      CHECK(tries() == 1);
      waitpid(worker, nullptr, __WALL);
      CHECK(eventually([&tries] { return tries() > 1; }));
    }
    kill(pid, SIGTERM);
  });
  SKIP_UNLESS(traced, "workers cannot be traced here");
}

}  // namespace gpuinfo::test
