// `top` in a pipe, and the marks of `list`.
#include <unistd.h>

#include <random>

#include "base/units.hpp"
#include "commands/top/history.hpp"
#include "commands/top/tables.hpp"
#include "support/random_text.hpp"
#include "top/fake_processes.hpp"

namespace gpuinfo::test {
namespace {

std::vector<Report> frames_of(const Run& run) {
  INFO(run.err);
  REQUIRE(run.code == 0);
  std::vector<Report> frames;
  for (const std::string& line : split(run.out, "\n")) frames.push_back(Run{.out = line}.report());
  return frames;
}

size_t widest_line(const std::string& text) {
  size_t widest = 0;
  for (const std::string& line : split(text, "\n")) widest = std::max(widest, display_width(line));
  return widest;
}

}  // namespace

TEST_CASE("top prints one table in a pipe, and starts neither CUDA nor OpenCL", "[top]") {
  const Machine machine;
  const std::string touch = "at=dlopen touch=" + machine.path("started");
  machine.add_nvidia("gpus=2", touch,
                     "0.compute=4242:3072 0.utilization=97 0.throttle=4 1.utilization=0 "
                     "power_limit=300000 clock=1410 sm=4");
  machine.add_fake_icd("gpu", touch);
  add_process(machine, {.arguments = {"/opt/conda/bin/python", "train.py", "--token=secret"},
                        .environment = {"SLURM_JOB_ID=812"}});
  const Run run = machine.gpuinfo("top --strict");
  CHECK(run.code == 0);
  CHECK(words_of(run) ==
        "# Name Util Mem GiB Temp Power MHz State "
        "0 Fake GPU 97% 3.0/16.0 40°C 70/300W 1410 power-cap "
        "1 Fake GPU 0% 0.0/16.0 41°C 70/300W 1410 idle "
        "# PID User Memory Time Job or container Command "
        "0 4242 root 3 GiB 1h05m job 812 python train.py --token=secret");
  CHECK(machine.read("started").empty());
  CHECK(machine.report("top -d cuda:1").devices.at(0).index == 1);
  CHECK_FALSE(machine.read("started").empty());
}

TEST_CASE("top -v has the performance counters, also of MIG instances", "[top]") {
  const Machine machine;
  machine.add_nvidia("gpus=3 mig=2 0.0.sm=50 0.1.sm=0 1.sm=92 1.tensor=89 pcie_rx=1000 pcie_tx=0");
  const auto devices = machine.gpuinfo("top --once -v --json").report().devices;
  const auto activity = [&devices](size_t i) { return devices.at(i).usage.value().activity; };
  CHECK(activity(1).value().sm_ratio == 0.5);
  CHECK(activity(2).value().sm_ratio == 0);
  CHECK(activity(3).value().tensor_ratio == 0.89);
  CHECK(activity(3).value().pcie_rx_bytes_per_second == 1000 << 20);
  CHECK_FALSE((activity(0) || activity(4) || activity(3).value().memory_ratio));
  CHECK(contains(words_of(machine.gpuinfo("top -v -d 3")), "92% 89%"));
}

TEST_CASE("top -v waits for a slow driver's second sample, but not for a hung one's", "[top]") {
  const Machine machine;
  const auto activity = [&machine](const std::string& fault) {
    machine.add_nvidia("gpus=2 sm=50", "", fault);
    Json ratios;
    for (const Device& gpu : machine.gpuinfo("top --once -v --json").report().devices)
      ratios.push_back(gpu.usage.value().activity.value_or(GpuActivity{}).sm_ratio);
    return dump(ratios);
  };
  CHECK(activity("at=compute_processes do=slow milliseconds=800") == "[0.5,0.5]");
  CHECK(activity("only=1 at=gpm_sample do=hang after=1") == "[0.5,null]");
}

TEST_CASE("top has the indices of list, whatever the vendors", "[top]") {
  const Machine machine;
  machine.add_nvidia("mig=2", "order=102", "order=210");
  SECTION("NVIDIA alone") {}
  SECTION("with an AMD GPU before them") {
    add_drm_gpu(machine, "amdgpu");
    machine.add_fake_icd("amd", "bus=3");
  }
  const auto names = [&machine](const std::string& command) {
    Strings all;
    for (const Device& device : machine.report(command).devices)
      all.push_back(dump({device.index, device.pci_address, device.uuid, device.parent,
                          device.temperature_celsius}));
    return all;
  };
  CHECK(names("top") == names("list"));
  CHECK(names("top").size() >= 5);
}

TEST_CASE("top shows a GPU that no API lists, with the work of each client", "[top]") {
  const Machine machine;
  add_drm_gpu(machine, "xe");
  const auto counters = [](int cycles, int elapsed) {
    return "drm-resident-vram0:\t64 MiB\ndrm-engine-capacity-ccs:\t2\ndrm-cycles-ccs:\t" +
           std::to_string(cycles) + "\ndrm-total-cycles-ccs:\t" + std::to_string(elapsed) + "\n";
  };
  add_drm_client(machine, 20, "solver", counters(1000, 5000));
  const Run run = machine.shell("exec gpuinfo top --json --interval 0.5 --count 3", [&](pid_t) {
    for (const auto end = after(20); machine.read(".out").empty() && Clock::now() < end;)
      usleep(2000);
    const std::string next = machine.write(
        "next", "drm-client-id:\t20\ndrm-pdev:\t0000:03:00.0\n" + counters(2500, 6000));
    std::filesystem::copy_file(next, machine.path("copy"));
    std::filesystem::rename(next, machine.path("root/proc/20/fdinfo/3"));
    std::filesystem::rename(machine.path("copy"), machine.path("root/proc/20/fdinfo/4"));
  });
  double most = 0;
  for (const Report& frame : frames_of(run)) {
    const Device& gpu = frame.devices.at(0);
    CHECK((gpu.index == -1 && gpu.temperature_celsius == 45));
    CHECK(gpu.utilization_ratio == gpu.processes.value().at(0).utilization_ratio);
    most = std::max(most, gpu.utilization_ratio.value_or(0));
  }
  CHECK(most == 0.75);
}

TEST_CASE("top streams JSON Lines and CSV, and ends when its reader does", "[top]") {
  const Machine machine;
  machine.add_nvidia("gpus=2 rising=temperature 1.compute=4242:100:35");
  add_process(machine, {});
  const auto frames =
      frames_of(machine.gpuinfo("top --json --interval 20ms --count 4 -o last.prom"));
  REQUIRE(frames.size() == 4);
  CHECK(frames.back().devices.at(0).temperature_celsius >
        frames.front().devices.at(0).temperature_celsius);
  CHECK(frames.back().devices.at(1).processes.value().at(0).utilization_ratio == 0.35);
  CHECK(contains(machine.read("last.prom"), "gpuinfo_device_memory_free_bytes"));
  const Run csv =
      machine.shell("gpuinfo top --format csv --interval 10ms | head -7; exit ${PIPESTATUS[0]}");
  const Strings lines = split(csv.out, "\n");
  CHECK(csv.code == 0);
  CHECK(lines.at(0).starts_with("time,elapsed_seconds,index,"));
  CHECK((contains(lines.at(6), ",busy,") && lines.at(6).ends_with(",4242,root,,,")));
  for (const char* wrong :
       {"--once --count 2", "--interval 0", "--count 0", "--count 2 --format junit"})
    CHECK(machine.gpuinfo(std::string("top ") + wrong).code == 2);
}

TEST_CASE("a GPU whose driver hangs or crashes goes stale, and the others go on", "[top]") {
  const Machine machine;
  // A hang outlasts the patience of a frame in one case, and its worker's in the other.
  const auto [action, timeout] =
      GENERATE(table<std::string, std::string>({{"hang", "1h"}, {"hang", "0.7"}, {"crash", "1h"}}));
  machine.add_nvidia("gpus=2", "", "rising=milliwatts only=1 at=sensors do=" + action);
  const auto frames =
      frames_of(machine.gpuinfo("top --json --interval 0.1 --count 5 --timeout " + timeout));
  const Report& last = frames.back();
  CHECK(last.devices.at(0).power_watts != frames.front().devices.at(0).power_watts);
  CHECK(last.devices.at(0).usage.value().state == UseState::idle);
  CHECK(last.devices.at(1).usage.value().state == UseState::unknown);
  CHECK(last.devices.at(1).usage.value().stale_seconds > 0);
  CHECK(finding(last, action == "hang" ? "driver-hung" : "driver-crashed").device == 1);
}

TEST_CASE("at a long interval, the first frame that a GPU misses marks it stale", "[top]") {
  const Machine machine;
  machine.add_nvidia("gpus=2", "", "only=1 at=sensors do=hang when=" + machine.path(".out"));
  const auto frames = frames_of(machine.gpuinfo("top --json --interval 2.5 --count 2"));
  CHECK_FALSE(frames.front().devices.at(1).usage.value().stale_seconds);
  CHECK(frames.back().devices.at(1).usage.value().stale_seconds > 2.5);
}

TEST_CASE("pauses do not restart the wait for a GPU that hangs", "[top]") {
  const Machine machine;
  machine.add_nvidia("gpus=2", "", "only=1 at=sensors do=hang");
  const Run run = machine.shell(R"(
    gpuinfo top --json --timeout 1h &
    for _ in {1..20}; do
      sleep 1.4; kill -STOP $! || exit 0
      sleep 1.1; kill -CONT $!
    done
    kill $!; wait; exit 1)");
  REQUIRE(run.code == 0);
  const Report report = run.report();
  CHECK(report.devices.at(0).usage.value().state == UseState::idle);
  CHECK(finding(report, "driver-hung").device == 1);
}

TEST_CASE("a GPU that hangs before it is named keeps its index", "[top]") {
  const Machine machine;
  machine.add_nvidia("gpus=2", "", "nameless=0");
  for (const char* address : {"0000:10:00.0", "0000:11:00.0"})
    machine.add_pci_device(address, "0x10de", "0x030200", "nvidia");
  const Report report = machine.report("top");
  CHECK(finding(report, "driver-hung").device == 0);
  CHECK(report.devices.at(1).pci_address == "0000:11:00.0");
}

TEST_CASE("top says so when it has no GPU, or cannot see who is on one", "[top]") {
  Machine machine;
  machine.add_pocl();
  CHECK(machine.report("top --count 2", 3).untested_reason == "no GPU was found");
  machine.add_nvidia("", "", "at=nvmlInit_v2 do=hang");
  CHECK(finding_ids(machine.report("top --timeout 0.5", 3)) == Strings{"driver-hung"});
  machine.add_nvidia("used=0x80000000");
  CHECK(contains(machine.report("top -d 0,7", 3).untested_reason.value(), "no device matches '7'"));
  CHECK(contains(words_of(machine.gpuinfo("top")),
                 "busy GPU 0: 2 GiB of its memory is in use, but no visible process holds it"));
  machine.add_nvidia("compute_processes=4");
  CHECK(
      contains(words_of(machine.gpuinfo("top")), "unknown GPU 0: its processes cannot be listed"));
  machine.add_nvidia("compute=77:1");
  CHECK(contains(words_of(machine.gpuinfo("top")), "77 ? 1 MiB (in another pid namespace)"));
  for (const char* word : {"ps", "watch", "smi"})
    CHECK(contains(machine.gpuinfo(word).err, "did you mean top?"));
}

TEST_CASE("control bytes in a command line stay text", "[top]") {
  Machine machine;
  machine.add_nvidia("compute=4242:1");
  machine.environment["COLUMNS"] = "200";
  add_process(machine, {.arguments = {"=a\033[2J", "\033]0;x\a\nb\xff\xc2\x9b"},
                        .cgroup = "0::/lxc.payload.\033c"});
  for (const char* command :
       {"top", "top --format csv", "top --json", "check --level passive --expect-idle"}) {
    INFO(command);
    CHECK(machine.gpuinfo(command).out.find_first_of("\033\a\xff\x9b") == std::string::npos);
  }
  CHECK(contains(machine.gpuinfo("top").out, "=a\\x1b[2J \\x1b]0;x\\x07\\nb\uFFFD\\x9b"));
}

TEST_CASE("a process is idle once it has been watched and has done no work", "[top]") {
  UsageHistory history;
  const auto idle_at = [&history](double seconds, std::optional<double> second_works,
                                  bool stale = false) {
    Report frame{.devices = {{.processes = {{{.pid = 1, .utilization_ratio = 0},
                                             {.pid = 2, .utilization_ratio = second_works},
                                             {.pid = 3}}},
                              .usage = DeviceUsage{.stale_seconds = stale ? std::optional(5.0)
                                                                          : std::nullopt}}}};
    history.add(frame, seconds);
    Json marks;
    for (const GpuProcess& process : frame.devices[0].processes.value())
      marks.push_back(process.idle);
    return dump(marks);
  };
  CHECK(idle_at(0, 0.5) == "[null,false,null]");
  CHECK(idle_at(4, 0) == "[true,false,null]");
  CHECK(idle_at(61, 0) == "[true,true,null]");
  CHECK(idle_at(62, 0.01) == "[true,false,null]");
  CHECK(idle_at(200, 0, true) == "[null,null,null]");
  for (int frame = 0; frame < 100; ++frame) idle_at(201, 0);
  CHECK(history.utilization_of({}).size() == UsageHistory::kFrames);
}

TEST_CASE("top's tables have one line a row, within any width, whatever the text", "[top]") {
  std::mt19937 random(15);
  for (int round = 0; round < 150; ++round) {
    const auto text = [&random] { return random_text(random, "ab \033\n界é", 90); };
    Report frame;
    for (int index = 0; index < 3; ++index)
      frame.devices.push_back({.index = index,
                               .name = text(),
                               .utilization_ratio = static_cast<double>(random() % 200) / 100,
                               .processes = {{{.user = text(), .command = text(), .pod = text()}}},
                               .usage = DeviceUsage{}});
    UsageHistory history;
    history.add(frame, 0);
    Page page({.width = 40 + random() % 160});
    draw_gpu_table(frame, &history, true, page);
    draw_process_table(frame, page);
    INFO(page.text());
    REQUIRE(std::ranges::count(page.text(), '\n') == 9);
    REQUIRE(widest_line(page.text()) <= page.view().width);
    REQUIRE_FALSE(contains(page.text(), "\033"));
  }
}

TEST_CASE("list has one line for each device, and marks those in trouble", "[top]") {
  const Machine machine;
  machine.install("fake_cuda", "libcuda.so.1", "order=01\nname=NVIDIA H100 80GB HBM3\n");
  machine.install("fake_nvml", "libnvidia-ml.so.1",
                  "gpus=3 utilization=7 1.uncorrected=2 1.throttle=0x20");
  const Run run = machine.gpuinfo("list");
  const Strings lines = split(run.out, "\n");
  CHECK(run.code == 0);
  CHECK(widest_line(run.out) <= 80);
  CHECK(join(split(lines.at(1), " "), " ") == "0 NVIDIA H100 80GB HBM3 0.0/16.0 7% 40 °C cuda:0");
  CHECK(lines.at(2).ends_with("! ecc-errors"));
  CHECK(lines.at(3).ends_with("no CUDA"));
  CHECK(lines.at(4) == "NVIDIA driver 550.54.14, CUDA 12.4");
  CHECK(contains(words_of(machine.gpuinfo("top")), "! ecc-errors"));
  CHECK(words_of(machine.gpuinfo("list -d 0 --no-header"))
            .starts_with("0 NVIDIA H100 80GB HBM3 gpu 16 GiB 0000:10:00.0 550.54.14"));
  CHECK(machine
            .gpuinfo("list -d 0 --format csv --no-header --fields "
                     "utilization,compute_capability,cuda_version")
            .out == "0.07,8.0,12.4\n");
  CHECK(contains(machine.gpuinfo("list --format csv").out, ",memory_used_bytes,serial\n"));
}

TEST_CASE("top agrees with nvidia-smi on who is on a real GPU", "[gpu]") {
  Machine machine;
  SKIP_UNLESS(machine.use_real_gpu(), "no NVIDIA GPU");
  const Run run = machine.shell(
      "gpuinfo stress -d 0 --phase fp32 --duration 5 --force > /dev/null & sleep 2.5\n"
      "nvidia-smi -i 0 --query-compute-apps=pid,used_memory --format=csv,noheader,nounits > smi\n"
      "gpuinfo top -d 0 -v --json; gpuinfo pick -d 0 > picked; wait");
  const Device gpu = run.report().devices.at(0);
  std::string ours;
  for (const GpuProcess& process : gpu.processes.value()) {
    if (process.kind == GpuProcess::Kind::compute)
      ours += std::to_string(process.pid) + ", " +
              std::to_string(process.memory_bytes.value() >> 20) + "\n";
  }
  CHECK(ours == machine.read("smi"));
  CHECK(gpu.usage.value().state == UseState::busy);
  CHECK(gpu.utilization_ratio > 0.5);
  CHECK(machine.read("picked").empty());
}

}  // namespace gpuinfo::test
