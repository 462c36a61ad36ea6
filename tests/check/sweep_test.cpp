#include "support/machine.hpp"

namespace gpuinfo::test {
namespace {

/// Two devices that share two cores are not equally fast.
const std::string kSweep = "check --level sweep --ignore slow-device --timeout 2m";

}  // namespace

TEST_CASE("a sweep times each GPU, runs every verifying phase, and says what it cannot find") {
  Machine machine;
  machine.add_wrapped_pocl("bus=0x10", 2);
  machine.write("root/sys/bus/pci/devices/0000:11:00.0/numa_node", "77\n");
  const Report report = machine.report(kSweep + " --save-snapshot saved.json");
  for (const int device : {0, 1}) {
    Strings passed;
    for (const Result& one : report.results) {
      if (one.device == device && one.status == Status::pass && one.api) passed.push_back(one.key);
    }
    CHECK(join(passed, " ") ==
          "bandwidth.host_to_device.pinned bandwidth.device_to_host.pinned compute.fp32 "
          "bandwidth.device_read "
          "stress.fp32 stress.fp64 stress.int stress.local stress.alu stress.special stress.warp "
          "stress.sram stress.memory stress.transfer peer.staged peer.direct peer.migrate");
    CHECK(result(report, "bandwidth.host_to_device.pinned", device).details.contains("numa_node") ==
          (device == 1));
  }
  CHECK(result(report, "stress.special").details.at("reference") == "bounds and vote");
  CHECK(contains(result(report, "stress.sram").details.at("skipped_classes").value("bulk copy", ""),
                 "NVIDIA"));
  CHECK(contains(report.notes.back().text, "with heat or over time"));
  CHECK(Json(machine.report("check --from-snapshot saved.json --ignore slow-device").checks) ==
        Json(report.checks));
}

TEST_CASE("a GPU that dies in its turn on the link does not hold up the others") {
  Machine machine;
  machine.add_wrapped_pocl("bus=0x10 at=check_pattern after=2 do=crash", 2);
  const Report report = machine.report(kSweep, 1);
  CHECK(finding(report, "driver-crashed").device == 0);
  CHECK(result(report, "stress.transfer", 1).status == Status::pass);
}

TEST_CASE("phases that a limit on the process keeps from compiling are a warning") {
  Machine machine;
  machine.add_wrapped_pocl("bus=0x10 at=clBuildProgram do=fail after=2");
  const Report report = machine.shell("ulimit -f 16000; gpuinfo " + kSweep + " --json").report();
  CHECK(report.verdict() == Verdict::warn);
  const auto warning = std::ranges::find(report.findings, Severity::warning, &Finding::severity);
  REQUIRE(warning != report.findings.end());
  CHECK(warning->id == FindingId::test_skipped);
  CHECK(contains(join(warning->evidence, " "), "stress.alu: "));
}

TEST_CASE("a sweep skips a busy GPU, and takes no duration") {
  Machine machine;
  machine.add_wrapped_pocl("bus=0x10");
  machine.install("fake_nvml", "libnvidia-ml.so.1", "processes=1");
  CHECK(contains(machine.report("check --level sweep", 3).untested_reason.value(), "--force"));
  CHECK(machine.gpuinfo("check --level sweep --duration 5s").code == 2);
}

TEST_CASE("the CUDA version and the compute capability can be expected") {
  const Machine machine;
  machine.add_nvidia("");
  const auto code = [&machine](const std::string& options) {
    return machine.gpuinfo("check --level passive " + options).code;
  };
  const Device gpu = machine.report("check --level passive").devices.at(0);
  CHECK(code("--min-cuda " + gpu.cuda_version.value() + " --min-capability " +
             gpu.compute_capability.value()) == 0);
  CHECK(code("--min-cuda 9.2 --min-capability 5") == 0);
  CHECK(finding(machine.report("check --level passive --min-cuda 12.10", 1), "expectation-failed")
            .evidence.at(0) == "it is " + *gpu.cuda_version);
  CHECK(code("--min-capability 10.0") == 1);
  for (const char* slip :
       {"--min-capability 90", "--min-capability sm_90", "--min-cuda 12.4.1", "--min-cuda 12040",
        "--min-cuda 12.99999999999999999999", "--min-cuda ''"})
    CHECK(code(slip) == 2);
  // This driver does not give its settings.
  CHECK(code("--expect-stock") == 1);
}

TEST_CASE("a sweep of a real GPU covers its multiprocessors and its memory, and judges its speed",
          "[gpu]") {
  Machine machine;
  SKIP_UNLESS(machine.use_real_gpu(), "no NVIDIA GPU");
  const Report report = machine.report(std::string("check --level sweep -d 0 --strict --api ") +
                                       GENERATE("cuda", "opencl"));
  CHECK(contains(report.summary(), "normal speed"));
  CHECK(result(report, "stress.memory").metric("covered_bytes").value() >=
        0.95 * static_cast<double>(report.devices.at(0).memory_free_bytes.value()));
  for (const Result& one : report.results)
    CHECK(one.metric("multiprocessors_covered") == one.metric("multiprocessors"));
}

TEST_CASE("a CUDA that slows kernels or copies by 40% gives slow-device", "[gpu]") {
  const auto [calls, command, key] = GENERATE(table<std::string, std::string, std::string>(
      {{"cuLaunchKernel", "check --level sweep", "compute.fp32"},
       {"cuLaunchKernel", "stress --phase fp32 --duration 1.5", "stress.fp32"},
       {"cuMemcpyHtoDAsync_v2,cuMemcpyDtoHAsync_v2", "check --level sweep", ".pinned"}}));
  Machine machine;
  SKIP_UNLESS(machine.use_wrapped_cuda("percent=60 slow=" + calls), "no NVIDIA GPU");
  const Report report = machine.gpuinfo(command + " -d cuda:0 --json").report();
  CHECK(finding_ids(report) == Strings{"slow-device"});
  CHECK(contains(join(finding(report, "slow-device").evidence, " "), key));
}

TEST_CASE("a real GPU beside a job is not judged", "[gpu]") {
  Machine machine;
  SKIP_UNLESS(machine.use_real_gpu(), "no NVIDIA GPU");
  const Run run = machine.shell(
      "gpuinfo stress -d cuda:0 --phase fp64 --duration 1m -q >/dev/null & job=$!\n"
      "while gpuinfo check --level passive --expect-idle -q >/dev/null && kill -0 $job; do :; "
      "done\n"
      "gpuinfo check --level sweep -d cuda:0 --force --json; kill $job; wait");
  CHECK(finding_ids(run.report()).empty());
  CHECK(contains(run.report().summary(), "speed was not judged"));
}

}  // namespace gpuinfo::test
