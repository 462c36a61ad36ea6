// Healthy machines that look broken, and broken ones that look healthy.
#include "commands/doctor/run.hpp"
#include "diagnosis/judged.hpp"
#include "diagnosis/pick.hpp"
#include "snapshot/memory_refusal.hpp"

namespace gpuinfo::test {
namespace {

void put_nvidia_on_bus(const Machine& machine, int gpus, const std::string& model) {
  for (int gpu = 0; gpu < gpus; ++gpu) {
    const std::string address = "0000:1" + std::to_string(gpu) + ":00.0";
    machine.add_pci_device(address, "0x10de", "0x030200", "nvidia");
    machine.write("root/sys/bus/pci/devices/" + address + "/device", model + "\n");
    machine.write("root/dev/nvidia" + std::to_string(gpu), "");
  }
}

}  // namespace

TEST_CASE("a GPU with MIG instances counts once for --expect-gpus, with every driver",
          "[verdicts]") {
  NodeModel node = node_of(8);
  node.driver = GENERATE(550, 580);
  node.gpus[0].instances = GENERATE(1, 2, 7);
  const Policy policy{.level = Level::passive, .expectations = {.gpus = 8}};
  CHECK(judged(node, policy).verdict() == Verdict::pass);
  SECTION("one is absent") { node.gpus.pop_back(); }
  SECTION("one is lost") { node.gpus.back().fault = HardwareFault::lost; }
  CHECK(finding(judged(node, policy), "expectation-failed").summary == "Expected 8 GPUs, found 7");
}

TEST_CASE("the number of MIG instances that CUDA lists also meets --expect-gpus", "[verdicts]") {
  NodeModel node = node_of(1);
  node.driver = 580;
  node.gpus[0].instances = 3;
  const int expected = GENERATE(1, 2, 3);
  const Policy policy{.level = Level::passive, .expectations = {.gpus = expected}};
  CHECK(judged(node, policy).verdict() == (expected == 2 ? Verdict::fail : Verdict::pass));

  NodeModel mixed = node_of(2);
  mixed.driver = 580;
  mixed.gpus[0].instances = 2;
  CHECK(judged(mixed, policy).verdict() == (expected == 1   ? Verdict::fail
                                            : expected == 2 ? Verdict::pass
                                                            : Verdict::warn));
}

TEST_CASE("a GPU that MIG hides is judged by what NVML says of it", "[verdicts]") {
  const Machine machine;
  machine.add_nvidia("mig=2 name=H100", "gpus=1", "gpus=4 3.name=T4");
  const std::string check = "check --level passive ";
  CHECK(finding(machine.report(check + "--expect-name H100", 1), "expectation-failed").device == 5);
  for (const char* unmet :
       {"--min-memory 80GB", "--min-driver 999", "--max check.passive.temperature_celsius=1"})
    CHECK(finding(machine.report(check + "-d 5 " + unmet, 1), "expectation-failed").device == 5);
  const Report open = machine.report(check + "--strict --expect-api cuda --min-capability 5.0");
  CHECK(finding(open, "test-skipped").evidence.size() == 2);
  CHECK(check_named(open, "expectations").state == CheckState::unknown);
}

TEST_CASE("pick hands out no GPU after a fatal fault of the whole machine", "[verdicts]") {
  const Machine machine;
  machine.add_nvidia("gpus=2");
  put_nvidia_on_bus(machine, 2, "0x20b0");
  const std::string sxid = "nvidia-nvswitch3: SXid (PCI:0000:c1:00.0): ";
  SECTION("fatal") {
    machine.write_kernel_log({sxid + "20034, Fatal, Link 28 LTSSM Fault Up"});
    const Run run = machine.gpuinfo("pick");
    CHECK(run.code == 3);
    CHECK(run.out.empty());
    CHECK(contains(words_of(run), "GPU 1: the machine has the fault sxid-error"));
  }
  SECTION("not fatal") {
    machine.write_kernel_log({sxid + "12028, Non-fatal, Link 32 egress"});
    CHECK(machine.report("pick --count 2").findings.size() <= 1);
  }
}

TEST_CASE("pick hands out no GPU while the kernel driver hangs", "[verdicts]") {
  Snapshot snapshot = snapshot_of(node_of(2));
  for (PhysicalDevice& known : snapshot.devices) known.sensors.processes = ProcessList{{}, true};
  REQUIRE(pick_gpus(snapshot, {}).devices.size() == 1);
  snapshot.kernel_drivers.kind = WorkerOutcome::Kind::hung;
  CHECK(pick_gpus(snapshot, {}).devices.empty());
}

TEST_CASE("without a GPU, pick and topology point to doctor", "[verdicts]") {
  Machine machine;
  if (GENERATE(false, true)) machine.add_pocl();
  for (const char* command : {"pick", "topology"})
    CHECK(contains(words_of(machine.gpuinfo(command)), "Find the cause with: gpuinfo doctor"));
}

TEST_CASE("an idle GPU that refuses every allocation fails", "[verdicts]") {
  const Machine machine;
  machine.add_running_cuda(2, "cuMemAlloc_v2=2 only=1");
  const Report report = machine.report(GENERATE("check", "check --level sweep", "doctor"), 1);
  CHECK(finding_ids(report, Severity::error) == Strings{"context-failed"});
  CHECK(finding(report, "context-failed").device == 1);
  CHECK(report.action() == Action::reset);
}

TEST_CASE("under an MPS daemon, refused memory has an unknown cause", "[verdicts]") {
  const Machine machine;
  machine.add_running_cuda(2, "cuMemAlloc_v2=2 only=1");
  machine.write("root/tmp/nvidia-mps/control", "");
  CHECK(finding_ids(machine.report("doctor")) == Strings{"device-skipped"});
}

TEST_CASE("refused memory is no fault where it may be taken or limited", "[verdicts]") {
  const Policy policy = doctor_policy({});
  Observation seen = observation_of(node_of(3), policy);
  std::erase_if(seen.tests.results, [](const Result& one) { return one.device == 1; });
  Result& refused = seen.tests.results.emplace_back(Result{.test = "doctor.kernel",
                                                           .key = "doctor.kernel",
                                                           .device = 1,
                                                           .status = Status::skipped,
                                                           .reason = "too little free memory"});
  refused.out_of_memory = true;
  refused.details = {{kFreeBytesAtRefusal, 15 * kGiB}, {kSmallBufferRefused, true}};
  PhysicalDevice& gpu = seen.snapshot.devices.at(1);
  gpu.sensors.memory_free_bytes = 16 * kGiB;
  gpu.sensors.memory_used_bytes = kMiB;
  gpu.sensors.processes = ProcessList{};
  System& system = seen.snapshot.system;
  Strings expected = {"device-skipped"};
  SECTION("nothing explains it") { expected = {"context-failed"}; }
  SECTION("a job filled it before the probe") {
    gpu.sensors.memory_used_bytes = 15 * kGiB;
    expected = {};
  }
  SECTION("a job filled it after the probe") {
    refused.details[kFreeBytesAtRefusal] = kMiB;
    expected = {};
  }
  SECTION("a job took a part of it") { refused.details[kFreeBytesAtRefusal] = 8 * kGiB; }
  SECTION("unknown free memory") { refused.details.erase(kFreeBytesAtRefusal); }
  SECTION("a small buffer fits") { refused.details.erase(kSmallBufferRefused); }
  SECTION("hidden processes") { system.container = true; }
  SECTION("MIG") { gpu.device.parent = 0; }
  SECTION("MPS") { system.environment["CUDA_MPS_PINNED_DEVICE_MEM_LIMIT"] = "1=1M"; }
  SECTION("vGPU") { gpu.sensors.settings.virtual_gpu = true; }
  SECTION("ulimit -v") { seen.snapshot.memory.address_space_bytes = 64 * kGiB; }
  SECTION("integrated") { gpu.bus.value().model = 0x2e12; }
  CHECK(finding_ids(judge_observation(seen, policy)) == expected);
}

TEST_CASE("a PCIe link that carries no copies is not judged, even without C2C", "[verdicts]") {
  const std::string model = GENERATE("0x2e12", "0x2b00", "0x2342", "0x2941", "0x2330");
  const auto [gpus, lanes, level] = GENERATE(
      table<int, std::string, std::string>({{1, "lanes=1", "sweep"}, {4, "3.lanes=1", "passive"}}));
  INFO(model << " at level " << level);
  const Machine machine;
  machine.add_running_cuda(gpus, lanes);
  put_nvidia_on_bus(machine, gpus, model);
  const Report report = machine.gpuinfo("check --json -q --level " + level).report();
  CHECK(std::ranges::count(finding_ids(report), "pcie-degraded") == (model == "0x2330" ? 1 : 0));
}

TEST_CASE("a Jetson on which CUDA does not start fails", "[verdicts]") {
  Machine machine;
  machine.add_pci_device("0001:00:00.0", "0x10de", "0x060400", "pcieport");
  machine.write("root/sys/module/nvidia/version", "540.4.0\n");
  machine.install("fake_cuda", "libcuda.so.1", "cuInit=999");
  SECTION("on the host") {
    for (const char* command : {"check", "doctor", "stress --duration 0.05"})
      CHECK(machine.report(command, 1).summary().starts_with("driver-failed"));
  }
  SECTION("unless only the CPU is wanted") {
    machine.add_pocl();
    machine.report("check -d cpu");
  }
  SECTION("unless a container was given no GPU") {
    machine.write("root/.dockerenv", "");
    machine.report("check", 3);
  }
  SECTION("unless the variable hides its GPU") {
    machine.install("fake_cuda", "libcuda.so.1", "cuInit=100");
    machine.environment["CUDA_VISIBLE_DEVICES"] = "";
    machine.report("check", 3);
  }
}

}  // namespace gpuinfo::test
