// What `check`, `stress` and `limits` do about a GPU that is in use.
#include <random>

#include "base/units.hpp"
#include "snapshot/occupancy.hpp"
#include "top/fake_processes.hpp"

namespace gpuinfo::test {

TEST_CASE("a GPU is idle only if its processes and its memory both say so", "[top]") {
  const auto state_of = [](uint64_t used, const std::function<void(Sensors&)>& change = {}) {
    Sensors sensors{.memory_used_bytes = used,
                    .memory_free_bytes = 80 * kGiB - used,
                    .processes = ProcessList{}};
    if (change) change(sensors);
    return occupancy_of(sensors).state;
  };
  const auto drawing = [](uint64_t bytes, double utilization) {
    return [=](Sensors& sensors) {
      sensors.processes.value->seen = {{.kind = GpuProcess::Kind::graphics, .memory_bytes = bytes}};
      sensors.utilization_ratio = utilization;
    };
  };
  using enum UseState;
  CHECK(state_of(128 * kKiB) == idle);
  // The driver scrubs the memory when it starts, and the figure trails a job that has ended.
  CHECK(state_of(0, [](Sensors& sensors) { sensors.utilization_ratio = 1.0; }) == idle);
  CHECK(state_of(520 * kMiB) == busy);
  CHECK(state_of(520 * kMiB, [](Sensors& sensors) { sensors.memory_free_bytes = 288 * kGiB; }) ==
        busy);
  CHECK(state_of(520 * kMiB, [](Sensors& sensors) { sensors.drives_display = true; }) == idle);
  CHECK(state_of(600 * kMiB, drawing(600 * kMiB, 0.1)) == idle);
  CHECK(state_of(600 * kMiB, drawing(600 * kMiB, 0.9)) == busy);
  CHECK(state_of(6 * kGiB, drawing(6 * kGiB, 0)) == busy);
  CHECK(state_of(0, [](Sensors& sensors) { sensors.memory_used_bytes = {}; }) == unknown);
}

TEST_CASE("losing sight of processes never makes a GPU that they fill look idle", "[top]") {
  std::mt19937 random(15);
  for (int round = 0; round < 2000; ++round) {
    const uint64_t held = kGiB + kMiB + random() % 8 * kGiB;
    const auto kind = random() % 2 == 0 ? GpuProcess::Kind::compute : GpuProcess::Kind::graphics;
    Sensors sensors{.utilization_ratio = static_cast<double>(random() % 101) / 100,
                    .memory_used_bytes = held,
                    .memory_free_bytes = (16 + random() % 128) * kGiB,
                    .processes = ProcessList{{{.kind = kind, .memory_bytes = held}}, true}};
    REQUIRE(occupancy_of(sensors).state == UseState::busy);
    const NoValue absence{static_cast<Absence>(random() % 4)};
    if (random() % 2 == 0) sensors.processes = ProcessList{};
    if (random() % 2 == 0) sensors.processes = absence;
    if (random() % 2 == 0) sensors.memory_used_bytes = absence;
    if (random() % 2 == 0) sensors.memory_free_bytes = absence;
    if (random() % 2 == 0) sensors.utilization_ratio = absence;
    REQUIRE(occupancy_of(sensors).state != UseState::idle);
  }
}

TEST_CASE("check --expect-idle and --min-free name what a job left behind", "[top]") {
  const Machine machine;
  machine.add_nvidia("gpus=2 1.compute=4242:9216 0.graphics=900:4");
  add_process(machine, {.environment = {"SLURM_JOB_ID=812"}});
  const std::string check = "check --level passive ";
  const std::string option = GENERATE("--expect-idle", "--min-free 8G", "--min-free 50%");
  machine.report(check + "--strict");
  machine.report(check + option + " --strict -d 0");
  const Report report = machine.report(check + option + " --save-snapshot s.json", 1);
  REQUIRE(finding_ids(report) == Strings{"expectation-failed"});
  CHECK(finding(report, "expectation-failed").device == 1);
  CHECK(report.action() == Action::restart_application);
  CHECK(contains(report.summary(), "pid 4242 (python, root, job 812, 9 GiB)"));
  CHECK(contains(machine.report("check --from-snapshot s.json " + option, 1).summary(),
                 "pid 4242 (python, USER, job 812, 9 GiB)"));
  CHECK_FALSE(contains(dump(report) + machine.read("s.json"), "secret"));
}

TEST_CASE("check --expect-idle passes no GPU whose use is hidden or unknown", "[top]") {
  const auto [settings, cause] = GENERATE(table<std::string, std::string>(
      {{"used=0x80000000", "2 GiB of its memory is in use, but no visible process holds it"},
       {"compute_processes=4", "cannot be listed: nvmlDeviceGetComputeRunningProcesses returned"},
       {"compute_processes=999", "cannot be listed"},
       {"mig=2 0.1.compute=7:100", "on device 2: Not idle: it is used by pid 7"}}));
  const Machine machine;
  machine.add_nvidia(settings);
  CHECK(contains(machine.report("check --level passive --expect-idle", 1).summary(), cause));
}

TEST_CASE("a snapshot from before processes were read meets neither expectation", "[top]") {
  const std::string saved = source_file("tests/released/h100-snapshot.json");
  SKIP_UNLESS(!saved.empty(), "the source tree is not here");
  const Report report = Machine().report(
      "check --expect-idle --min-free 1G --from-snapshot " + shell_quote(saved), 1);
  CHECK(finding_ids(report) == Strings(2, "expectation-failed"));
  CHECK(contains(report.summary(), "did not read this"));
}

TEST_CASE("a GPU of any vendor that others compute on is skipped, and they are named", "[top]") {
  Machine machine;
  machine.add_wrapped_pocl("bus=3");
  std::string named = "pid 4242 (python, root, 2 GiB)";
  SECTION("NVIDIA") {
    machine.install("fake_nvml", "libnvidia-ml.so.1", "bus=3 compute=4242:2048");
    add_process(machine, {});
  }
  SECTION("NVIDIA, from inside a container") {
    machine.install("fake_nvml", "libnvidia-ml.so.1", "bus=3 used=0x80000000 utilization=12");
    named = "processes that cannot be seen from here (2 GiB, 12% utilisation)";
  }
  SECTION("AMD") {
    add_drm_gpu(machine, "amdgpu");
    add_process(machine, {.open_files = {"/dev/kfd"}});
    const std::string kfd = "root/sys/class/kfd/kfd/";
    machine.write(kfd + "topology/nodes/1/properties", "simd_count 8\nlocation_id 768\ndomain 0\n");
    machine.write(kfd + "topology/nodes/1/gpu_id", "5120\n");
    machine.write(kfd + "proc/4242/vram_5120", "2147483648\n");
    machine.write(kfd + "proc/4243/vram_5120", "0\n");
    machine.write(kfd + "proc/4243/queues/0/gpuid", "777\n");
  }
  SECTION("Intel") {
    add_drm_gpu(machine, "i915");
    add_drm_client(machine, 4242, "python",
                   "drm-total-local0:\t2048 MiB\ndrm-engine-compute:\t5000000000 ns\n");
  }
  for (const char* command : {"stress --duration 0.1", "limits -d 0"})
    CHECK(contains(machine.report(command, 3).untested_reason.value(), named + "; --force"));
  machine.report("check --level standard --save-snapshot s.json", 3);
  CHECK_FALSE(contains(machine.read("s.json"), "python, root"));
}

TEST_CASE("a GPU whose list of processes fails is skipped if its memory is in use", "[top]") {
  Machine machine;
  machine.add_wrapped_pocl("bus=3");
  const std::string stress = "stress --phase int --duration 0.1";
  machine.install("fake_nvml", "libnvidia-ml.so.1",
                  "bus=3 compute=4242:2048 compute_processes=999");
  for (const std::string& command : {stress, std::string("limits -d 0")})
    CHECK(contains(machine.report(command, 3).untested_reason.value(),
                   "its processes could not be listed, and 2.00 GiB"));
  machine.report(stress + " --force");
  machine.install("fake_nvml", "libnvidia-ml.so.1", "bus=3 compute_processes=999");
  machine.report(stress);
}

TEST_CASE("a ROCm job is seen on a GPU that no API lists, and is not idle in a container",
          "[top]") {
  const Machine machine;
  machine.add_nvidia("");
  add_drm_gpu(machine, "amdgpu", "9000000000");
  machine.write(kDrmCard + "gpu_busy_percent", "100\n");
  const std::string kfd = "root/sys/class/kfd/kfd/";
  machine.write(kfd + "topology/nodes/1/properties", "simd_count 8\nlocation_id 768\ndomain 0\n");
  machine.write(kfd + "topology/nodes/1/gpu_id", "5120\n");
  machine.write(kfd + "proc/881234/vram_5120", "9000000000\n");
  add_drm_client(machine, 57, "python", "drm-engine-dma:\t1200 ns\n");
  machine.write("root/proc/57/maps", "7f00-7f01 r-xp 0 0:0 1 /lib/libhsa-runtime64.so.1\n");
  const Finding left =
      finding(machine.report("check --level passive --expect-idle", 1), "expectation-failed");
  CHECK((left.pci_address == "0000:03:00.0" && contains(left.summary, "pid 57")));
  machine.report("check --level passive --expect-idle -d 0");
  const Report watched = machine.gpuinfo("top --once -v --json -d 0000:03:00.0").report();
  CHECK_FALSE(watched.devices.at(0).processes.value().at(0).utilization_ratio);
}

TEST_CASE("a GPU that no API lists is not idle if its driver hangs when asked who uses it",
          "[top]") {
  Machine machine;
  machine.add_nvidia("");
  add_drm_gpu(machine, "amdgpu");
  const std::string kfd = "root/sys/class/kfd/kfd/";
  machine.write(kfd + "topology/nodes/1/properties", "simd_count 8\nlocation_id 768\ndomain 0\n");
  add_drm_client(machine, 57, "desktop", "drm-engine-gfx:\t1200 ns\n");
  const std::string check = "check --level passive --expect-idle";
  machine.report(check);
  machine.environment["LD_PRELOAD"] =
      machine.install("wrapping_files", "files.so", "file=fdinfo/3 at=open do=hang");
  const Finding unknown = finding(machine.report(check + " --timeout 3", 1), "expectation-failed");
  CHECK(unknown.pci_address == "0000:03:00.0");
  CHECK(contains(unknown.summary, "Not known to be idle"));
  CHECK(contains(unknown.summary, "hung"));
}

TEST_CASE("a GPU whose kernel driver hangs in a file is named, and is not idle", "[top]") {
  Machine machine;
  machine.add_fake_icd("amd", "bus=3");
  add_drm_gpu(machine, "amdgpu");
  add_drm_client(machine, 57, "desktop", "drm-engine-gfx:\t1200 ns\n");
  const auto [file, severity] = GENERATE(table<std::string, Severity>(
      {{"temp1_input", Severity::error}, {"fdinfo/3", Severity::warning}}));
  machine.environment["LD_PRELOAD"] =
      machine.install("wrapping_files", "files.so", "at=open do=hang file=" + file);
  const Report report = machine.report("check --level passive --expect-idle --timeout 3", 1);
  CHECK(finding(report, "health-unreadable").severity == severity);
  CHECK(contains(finding(report, "expectation-failed").summary, "hung"));
}

TEST_CASE("a desktop on an AMD GPU keeps no test from it, and leaves it idle", "[top]") {
  Machine machine;
  machine.add_wrapped_pocl("bus=3");
  add_drm_gpu(machine, "amdgpu", "700000000");
  machine.write(kDrmCard + "drm/card0/card0-DP-1/enabled", "enabled\n");
  add_drm_client(machine, 900, "desktop",
                 "drm-memory-vram:\t200 MiB\ndrm-engine-gfx:\t90000000000 ns\n");
  CHECK(machine.report("stress --phase int --duration 0.1").results.at(0).status == Status::pass);
  machine.report("check --level passive --expect-idle --min-free 15G");
  machine.report("check --level passive --min-free 15.5G", 1);
}

}  // namespace gpuinfo::test
