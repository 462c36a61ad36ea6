// Whole machines through the real command: the files, the workers, the rules and the view.
#include "support/machine.hpp"

namespace gpuinfo::test {
namespace {

/// GPUs on the bus with their module and files, of which CUDA and NVML list `listed`.
void add_gpu_node(const Machine& machine, int on_bus, int listed,
                  const std::string& settings = "") {
  machine.add_nvidia("gpus=" + std::to_string(listed) + " " + settings);
  for (int gpu = 0; gpu < on_bus; ++gpu) {
    machine.add_pci_device("0000:1" + std::to_string(gpu) + ":00.0", "0x10de", "0x030200",
                           "nvidia");
    machine.write("root/dev/nvidia" + std::to_string(gpu), "");
  }
  machine.write("root/sys/module/nvidia/version", "550.54.14\n");
  for (const char* file :
       {"sys/module/nvidia_uvm/refcnt", "dev/nvidiactl", "dev/nvidia-uvm", "dev/kmsg"})
    machine.write(std::string("root/") + file, "");
}

size_t count_in(const std::string& text, const std::string& piece) {
  return (text.size() - replace_all(text, piece, "").size()) / piece.size();
}

}  // namespace

TEST_CASE("check reports an empty .icd file beside ECC errors") {
  const Machine machine;
  add_gpu_node(machine, 1, 1, "uncorrected=3");
  machine.write("vendors/a.icd", "");
  CHECK(finding_ids(machine.report("check --level passive", 1)) ==
        Strings{"ecc-errors", "icd-malformed"});
}

TEST_CASE("check fails a MIG instance whose GPU has a failed row remap") {
  Machine machine;
  add_gpu_node(machine, 1, 1, "mig=2 remap_failed=1");
  CHECK(finding_ids(machine.report("check --level passive -d cuda:0", 1)) == Strings{"row-remap"});
  machine.environment["CUDA_VISIBLE_DEVICES"] = "MIG-a0010000";
  CHECK(finding_ids(machine.report("check --level passive", 1)) == Strings{"row-remap"});
}

TEST_CASE("the kernel log names a GPU that has vanished or did not start") {
  const auto [on_bus, line, id] = GENERATE(table<int, std::string, std::string>(
      {{1, "NVRM: Xid (PCI:0000:11:00): 79, GPU has fallen off the bus.", "xid-error"},
       {2, "NVRM: GPU 0000:11:00.0: RmInitAdapter failed! (0x24:0x72:1568)", "gpu-init-failed"}}));
  const Machine machine;
  add_gpu_node(machine, on_bus, 1);
  machine.write_kernel_log({line});
  if (GENERATE(false, true)) machine.write("root/.dockerenv", "");
  const Finding named = finding(machine.report("check --level passive", 1), id);
  CHECK(named.pci_address == "0000:11:00.0");
  CHECK(contains(join(named.evidence, "\n"), line));
}

TEST_CASE("a kernel log that gives no lines is not a clean one") {
  const Machine machine;
  add_gpu_node(machine, 1, 1);
  machine.shell("ln -sf /dev/null root/dev/kmsg");
  CHECK(contains(words_of(machine.gpuinfo("check --level passive")),
                 "could not read the kernel log"));
}

TEST_CASE("one GPU that hangs in NVML does not stop the readings of the others") {
  const Machine machine;
  add_gpu_node(machine, 3, 3, "at=sensors do=hang only=0 remap_pending=1");
  const Report report = machine.report("check --level passive --timeout 1s", 1);
  CHECK(finding(report, "health-unreadable").device == 0);
  CHECK(std::ranges::count(report.findings, FindingId::health_unreadable, &Finding::id) == 1);
  CHECK(std::ranges::count(report.findings, FindingId::row_remap, &Finding::id) == 2);
  CHECK(report.devices.at(2).temperature_celsius == 42);
}

TEST_CASE("a hung or failing NVML fails a passive check") {
  const Machine machine;
  add_gpu_node(machine, 2, 2,
               GENERATE("at=sensors do=hang", "sensors=10", "sensors=14", "sensors=999"));
  const Report report = machine.report("check --level passive --timeout 1s", 1);
  CHECK(finding(report, "health-unreadable").severity == Severity::error);
  CHECK(report.devices.size() == 2);
}

TEST_CASE("a GPU in exclusive mode takes one context, and one API at a time") {
  Machine machine;
  machine.add_wrapped_pocl("bus=0x10");
  machine.install("fake_nvml", "libnvidia-ml.so.1", "compute_mode=3");
  const Report report = machine.report("stress --phase int --duration 0.1 --contexts 3 --strict");
  CHECK(result(report, "stress.int").parameters.at("contexts") == 1);
}

TEST_CASE("check gives a row for each GPU, and one finding for a shared cause") {
  const Machine machine;
  add_gpu_node(machine, 8, 8, "throttle=0x80");
  const std::string table = machine.gpuinfo("check --level passive").out;
  INFO(table);
  CHECK(count_in(table, "Fake GPU") == 8);
  CHECK(count_in(table, "[throttling]") == 1);
  CHECK(contains(table, "Devices 0, 1, 2, 3, 4, 5, 6, 7\n"));
  const std::string detail = machine.gpuinfo("check --level passive -v").out;
  CHECK(count_in(detail, "[throttling]") == 8);
  CHECK(contains(detail, "Device 7: Fake GPU"));
  CHECK(finding_ids(machine.report("check --level passive")).size() == 8);
}

TEST_CASE("the report has its checks, summary and action") {
  const Machine machine;
  add_gpu_node(machine, 1, 1, "remap_pending=1");
  const Json json = machine.gpuinfo("check --level passive --json").json();
  CHECK(json.at("action") == "reset");
  CHECK(json.at("summary") ==
        "row-remap on device 0: A bad row of the GPU's memory is waiting to be remapped.");
  CHECK(json.at("findings").at(0).at("action") == "reset");
  const Json sound = {
      {"name", "ecc"}, {"device", 0}, {"state", "pass"}, {"detail", "no ECC errors"}};
  CHECK(std::count(json.at("checks").begin(), json.at("checks").end(), sound) == 1);
}

TEST_CASE("fail-on makes errors of the findings with an id or an action") {
  const Machine machine;
  add_gpu_node(machine, 1, 1, "remap_pending=1");
  machine.write("a.toml", "fail-on = [\"throttling\", \"reset\"]\n");
  for (const auto& [options, code] :
       std::map<std::string, int>{{"", 0},
                                  {"--fail-on row-remap", 1},
                                  {"--fail-on reset", 1},
                                  {"--fail-on throttling", 0},
                                  {"--fail-on opencl-no-drivers", 1},
                                  {"--config a.toml", 1},
                                  {"--fail-on reset --ignore row-remap", 0},
                                  {"--fail-on nonsense", 2},
                                  {"--fail-on none", 2},
                                  {"--fail-on row-remap --ignore row-remap", 2}}) {
    INFO(options);
    CHECK(machine.gpuinfo("check --level passive " + options).code == code);
  }
}

TEST_CASE("with every GPU hidden, even a quiet doctor says that none was tested") {
  Machine machine;
  machine.add_pocl();
  add_gpu_node(machine, 1, 1, "cuInit=100");
  machine.environment["CUDA_VISIBLE_DEVICES"] = "-1";
  CHECK(contains(words_of(machine.gpuinfo("doctor -q")),
                 "PASS: no GPU was tested, because CUDA_VISIBLE_DEVICES hides every GPU"));
}

TEST_CASE("an Xid that is logged while the tests run fails the machine") {
  const std::string command = GENERATE("doctor", "check", "check --level standard --duration 0.1");
  Machine machine;
  const std::string log = machine.write("root/dev/kmsg", "");
  machine.write_kernel_log({"NVRM: Xid (PCI:0000:10:00): 48, pid=1"}, 0, "kmsg.next");
  machine.add_wrapped_pocl("bus=0x10 clCreateContext=-5 swap=" + log);
  CHECK(finding(machine.report(command, 1), "xid-error").severity == Severity::error);
}

}  // namespace gpuinfo::test
