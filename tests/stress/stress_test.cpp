#include <csignal>

#include "base/units.hpp"
#include "commands/stress/merge_contexts.hpp"
#include "process/handshake.hpp"
#include "support/machine.hpp"

namespace gpuinfo::test {

TEST_CASE("stress passes every phase on two devices, with evidence") {
  Machine machine;
  machine.add_pocl(2);
  const std::string mode = GENERATE("--isolation process", "--isolation thread --contexts 2");
  const Report report = machine.report("stress -d cpu --duration 2 --strict --timeout 5m " + mode);
  for (const int device : {0, 1}) {
    for (const std::string phase : {"fp32", "fp64", "int", "local", "alu", "special", "warp",
                                    "sram", "memory", "transfer", "power", "contexts", "peer"}) {
      CHECK(result(report, "stress." + phase, device).metric("operations_checked") > 0);
    }
    CHECK(result(report, "stress.tensor", device).status == Status::skipped);
  }
  CHECK(report.results.size() == (contains(mode, "thread") ? 50 : 48));
}

TEST_CASE("stress never falls back to the CPU") {
  Machine machine;
  machine.add_pocl();
  const Run run = machine.gpuinfo("stress");
  CHECK(run.code == 3);
  CHECK(contains(words_of(run), "-d cpu"));
  CHECK(machine.gpuinfo("stress -d cpu --phase tensor").code == 3);
}

TEST_CASE("each fault of one device fails stress and names that device") {
  // The warm-up and the calibration launch first, and even the slowest run launches twice more.
  const auto [fault, id] =
      GENERATE(table<std::string, std::string>({{"at=read do=flip after=2", "wrong-result"},
                                                {"at=read do=nan after=2", "wrong-result"},
                                                {"at=launch do=drop after=2", "wrong-result"},
                                                {"at=launch do=hang after=2", "driver-hung"},
                                                {"at=launch do=crash after=2", "driver-crashed"},
                                                {"at=launch do=invalid after=2", "context-failed"},
                                                {"clCreateContext=-5", "context-failed"}}));
  const std::string isolation = GENERATE("process", "thread");
  Machine machine;
  machine.add_pocl(2);
  machine.report(
      "stress -d 0 --phase fp32 --duration 0.1 --isolation thread");  // Fills the compiler's cache.
  machine.add_wrapped_pocl("device=1 " + fault, 2);
  INFO(fault << " " << isolation);
  const Report report = machine.report(
      "stress -d cpu --phase fp32 --duration 0.3 --timeout 3s --isolation " + isolation, 1);
  Strings ids = finding_ids(report);
  // A crash in a shared worker may come before the healthy device has finished anything.
  if (isolation == "thread" && id == "driver-crashed") std::erase(ids, "device-skipped");
  REQUIRE(ids == Strings{id});
  CHECK(finding(report, id).device == 1);
  if (isolation == "process") CHECK(result(report, "stress.fp32", 0).status == Status::pass);
}

TEST_CASE("a hang is one finding, however many contexts it holds up") {
  Machine machine;
  machine.add_wrapped_pocl("at=clCreateContext do=hang");
  const Report report =
      machine.report("stress -d cpu --phase int --duration 1 --contexts 3 --timeout 3s", 1);
  CHECK(finding_ids(report) == Strings{"driver-hung"});
}

TEST_CASE("no phase passes when launches are dropped") {
  Machine machine;
  machine.add_wrapped_pocl("at=launch do=drop");
  const Report report = machine.report(
      "stress -d cpu --duration 1 --phase "
      "fp64,int,local,alu,special,warp,sram,memory,transfer,power,pulse,contexts",
      1);
  CHECK(std::ranges::count(report.results, Status::fail, &Result::status) == 12);
}

TEST_CASE("a memory error gives its offset and bits, and the printed command finds it again") {
  Machine machine;
  machine.add_wrapped_pocl("at=check do=decay");
  const Report report =
      machine.report("stress -d cpu --phase memory --memory 8M --duration 1h --fail-fast", 1);
  const Finding error = finding(report, "memory-error");
  CHECK(error.evidence.front().starts_with("at offset 0x12344: expected 0x"));
  const Run again = machine.shell(split(error.fix.value(), "\n").back() + " --fail-fast --json");
  CHECK(finding(again.report(), "memory-error").evidence == error.evidence);
}

TEST_CASE("memory is covered in several buffers, and too much is refused") {
  Machine machine;
  machine.add_pocl();
  CHECK(result(machine.report("stress -d cpu --phase memory --memory 260M --duration 0.1"),
               "stress.memory")
            .metric("covered_bytes") == 260 * kMiB);
  CHECK(
      finding_ids(machine.report("stress -d cpu --phase memory,int --memory 1T --duration 0.1")) ==
      Strings{"test-skipped"});
}

TEST_CASE("memory that could not be allocated is a warning") {
  Machine machine;
  machine.add_wrapped_pocl("room=0x1000000");
  const Report report = machine.report("stress -d cpu --phase memory --memory 64M --duration 0.1");
  CHECK(contains(finding(report, "test-skipped").evidence.at(0), "of 64 MiB could be allocated"));
}

TEST_CASE("Ctrl-C stops the load and keeps what was checked") {
  Machine machine;
  machine.add_wrapped_pocl("at=launch after=60 touch=reached");
  const Run run = machine.shell("exec gpuinfo stress -d cpu --phase pulse --duration 1h --json",
                                [&](pid_t pid) {
                                  worker_at_fault(machine, pid);
                                  kill(pid, SIGINT);
                                });
  CHECK(run.code == 130);
  CHECK(run.json()["status"] == "untested");
  CHECK(result(run.report(), "stress.pulse").metric("operations_checked") > 0);
}

TEST_CASE("a driver that is slow to free memory does not lower a phase's rate") {
  Machine machine;
  machine.add_wrapped_pocl("at=clReleaseMemObject do=slow milliseconds=400");
  const Report report = machine.report("stress -d cpu --phase transfer --duration 0.1");
  // The phase frees four buffers or more.
  CHECK(result(report, "stress.transfer").metric("run_seconds").value_or(9) < 4 * 0.4);
}

TEST_CASE("a driver that leaks with every context is named") {
  Machine machine;
  machine.add_wrapped_pocl("leak=1");
  const Report report = machine.report("stress -d cpu --phase contexts --duration 4");
  CHECK(contains(finding(report, "resource-leak").evidence.front(), "descriptors: 1 more"));
}

TEST_CASE("the monitor reports what the sensors show") {
  const auto [sensors, id, code] = GENERATE(table<std::string, std::string, int>(
      {{"throttle=0x4", "", 0},
       {"throttle=0x40", "throttling", 0},
       {"lanes=8", "pcie-degraded", 0},
       {"xid=79", "xid-error", 1},
       {"rising=uncorrected", "ecc-errors", 1},
       {"temperature=86 rising=temperature", "over-temperature", 1}}));
  Machine machine;
  machine.add_wrapped_pocl("bus=0x10");
  machine.install("fake_nvml", "libnvidia-ml.so.1", sensors);
  const Report report = machine.report(std::string("stress --phase transfer --duration ") +
                                           (id == "over-temperature" ? "1h" : "1.5"),
                                       code);
  CHECK(join(finding_ids(report), " ") == id);
  if (code == 0) CHECK(result(report, "stress.transfer").metric("power_watts") == 70);
}

TEST_CASE("the load stops when its temperature guard goes blind") {
  Machine machine;
  machine.add_wrapped_pocl("bus=0x10");
  machine.install("fake_nvml", "libnvidia-ml.so.1",
                  std::string("at=sensors after=30 do=") + GENERATE("hang", "fail"));
  const Report report = machine.report("stress --phase int --duration 1h --timeout 3s", 1);
  CHECK(contains(finding(report, "health-unreadable").summary, "The load was stopped"));
}

TEST_CASE("no load starts on a GPU whose temperature sensor has failed, unless forced") {
  Machine machine;
  machine.add_wrapped_pocl("bus=0x10");
  machine.install("fake_nvml", "libnvidia-ml.so.1", "sensors=999");
  CHECK(result(machine.report("stress --duration 1h", 1), "stress").status == Status::skipped);
  CHECK(
      result(machine.report("stress --phase int --duration 0.1 --force", 1), "stress.int").status ==
      Status::pass);
}

TEST_CASE("the load waits for its first reading, and is followed by a last one") {
  Machine machine;
  machine.add_wrapped_pocl("bus=0x10");
  machine.install("fake_nvml", "libnvidia-ml.so.1",
                  "temperature=95 at=nvmlInit_v2 do=slow milliseconds=500");
  const Report hot = machine.report("stress --phase int --duration 1h", 1);
  CHECK(finding_ids(hot) == Strings{"over-temperature", "over-temperature"});
  CHECK(hot.findings.back().summary.starts_with("The load was stopped"));
  CHECK(std::ranges::none_of(
      hot.results, [](const Result& one) { return one.metric("operations_checked") > 0; }));
  // The counter is 0 at the first reading of each process, and the load is shorter than the
  // interval.
  machine.install("fake_nvml", "libnvidia-ml.so.1", "rising=uncorrected");
  CHECK(finding_ids(machine.report("stress --phase transfer --duration 0.01", 1)) ==
        Strings{"ecc-errors"});
}

TEST_CASE("a GPU without a temperature sensor is loaded with a word about it") {
  Machine machine;
  machine.add_wrapped_pocl("bus=0x10");
  const Report report = machine.report("stress --phase int --duration 0.1 --strict");
  CHECK(contains(finding(report, "test-skipped").summary, "without a temperature limit"));
}

TEST_CASE("the handoff between threads alone is no stress test") {
  Machine machine;
  machine.add_pocl();
  machine.report("stress -d cpu --phase tensor --isolation thread", 3);
}

TEST_CASE("a phase that fitted only some contexts is a warning") {
  TestResults tests{.results = {{.key = "stress.memory", .device = 0},
                                {.key = "stress.memory",
                                 .device = 0,
                                 .status = Status::skipped,
                                 .reason = "too little free memory"}}};
  if (GENERATE(false, true)) std::ranges::reverse(tests.results);
  merge_contexts(tests);
  const Report report{.results = tests.results, .findings = tests.findings};
  CHECK(result(report, "stress.memory").status == Status::pass);
  CHECK(finding_ids(report) == Strings{"test-skipped"});
}

TEST_CASE("a GPU that others compute on is skipped unless forced") {
  Machine machine;
  machine.add_wrapped_pocl("bus=0x10");
  machine.install("fake_nvml", "libnvidia-ml.so.1", "processes=1");
  CHECK(contains(machine.report("stress --duration 0.1", 3).untested_reason.value(), "--force"));
  CHECK(machine.report("stress --phase int --duration 0.1 --force").results.size() == 1);
}

TEST_CASE("a GPU that is slower than an identical one is named") {
  Machine machine;
  machine.add_wrapped_pocl("bus=0x10 device=1 at=launch do=slow milliseconds=200", 2);
  // Long enough for the five steps that a rate needs, also after a slow start.
  CHECK(finding(machine.report("stress --phase int --duration 6", 1), "slow-device").device == 1);
}

TEST_CASE("a job that starts during the run keeps the speed from being judged") {
  Machine machine;
  machine.add_wrapped_pocl("bus=0x10 at=launch after=4 touch=reached");
  machine.install("fake_nvml", "libnvidia-ml.so.1", "compute=@" + machine.write("jobs", ""));
  const Run run =
      machine.shell("exec gpuinfo stress --phase int --duration 1.5 --json", [&](pid_t pid) {
        worker_at_fault(machine, pid);
        machine.write("jobs", "4000000:500,4000001:500");
      });
  CHECK(result(run.report(), "stress.int").details.value("other_processes", false));
}

TEST_CASE("stress covers every multiprocessor of a real GPU through both APIs", "[gpu]") {
  Machine machine;
  SKIP_UNLESS(machine.use_real_gpu(), "no NVIDIA GPU");
  const Report report =
      machine.report(std::string("stress -d 0 --duration 4 --strict ") +
                     GENERATE("--api cuda", "--api opencl", "--isolation thread --contexts 2"));
  for (const char* key :
       {"stress.fp32", "stress.alu", "stress.special", "stress.warp", "stress.sram"}) {
    INFO(key);
    const Result phase = result(report, key);
    CHECK(phase.metric("multiprocessors_covered").value() == phase.metric("multiprocessors"));
  }
  CHECK(result(report, "stress.memory").status == Status::pass);
}

}  // namespace gpuinfo::test
