// The verdict on particular machines, in process.
#include "commands/doctor/run.hpp"
#include "diagnosis/judged.hpp"
#include "diagnosis/node_model.hpp"
#include "inventory/join.hpp"
#include "snapshot/error_codes.hpp"
#include "support/machine.hpp"

namespace gpuinfo::test {

TEST_CASE("an empty .icd file and ECC errors are both reported") {
  const NodeModel node{.gpus = {{.fault = HardwareFault::ecc}},
                       .faults = {SoftwareFault::empty_icd}};
  const Report report = judged(node, GENERATE(Policy{}, doctor_policy({})));
  CHECK(finding_ids(report) == Strings{"ecc-errors", "icd-malformed"});
  CHECK(report.summary().starts_with("ecc-errors on device 0"));
  CHECK(report.action() == Action::reset);
  CHECK(check_named(report, "ecc", 0).state == CheckState::fail);
}

TEST_CASE("a MIG instance shares its GPU's faults, however it is chosen") {
  NodeModel node{.gpus = {{.instances = 3, .fault = HardwareFault::failed_remap}}};
  Policy policy;
  SECTION("by the variable") { node.visible_devices = node.gpus[0].uuid(1); }
  SECTION("by a selector") { policy = selecting(GENERATE("cuda:0", "2", "MIG-a003")); }
  const Report report = judged(node, policy);
  CHECK(finding_ids(report) == Strings{"row-remap"});
  CHECK(report.action() == Action::replace);
}

TEST_CASE("before R570, what MIG hides from the run is named and is no fault") {
  const NodeModel node{.gpus = {{.instances = 2}, {.number = 1}}, .driver = 550};
  const Report report = judged(node);
  CHECK(report.verdict() == Verdict::pass);
  CHECK(contains(report.summary(), "2 devices could not be tested"));
  const Finding skipped = finding(report, "device-skipped");
  CHECK(contains(skipped.evidence.at(1), "before driver 570"));
  CHECK(contains(skipped.fix.value(), "CUDA_VISIBLE_DEVICES=" + node.gpus[1].uuid()));
  CHECK(check_named(report, "tests", 3).state == CheckState::unknown);
}

TEST_CASE("a GPU that has left the bus fails the machine, wherever the log can be read") {
  NodeModel node = node_of(GENERATE(1, 8));
  node.setting = GENERATE(Setting::bare_metal, Setting::container);
  node.gpus.back().fault = HardwareFault::vanished;
  const Report report = judged(node, GENERATE(Policy{}, doctor_policy({}), selecting("all")));
  CHECK(report.summary().starts_with("xid-error at " + node.gpus.back().address()));
  CHECK(report.action() == Action::reboot);
}

TEST_CASE("a GPU that is on the bus and in no API is named by its address") {
  NodeModel node = node_of(8, GENERATE(Vendor::nvidia, Vendor::amd, Vendor::intel));
  node.log_readable = GENERATE(false, true);
  node.gpus[5].fault = HardwareFault::not_initialised;
  const Report report = judged(node, GENERATE(Policy{}, doctor_policy({}), selecting("all")));
  const std::string id = node.log_readable && node.gpus[5].vendor == Vendor::nvidia
                             ? "gpu-init-failed"
                             : "gpu-unusable";
  REQUIRE(finding_ids(report, Severity::error) == Strings{id});
  CHECK(finding(report, id).pci_address == "0000:15:00.0");
  CHECK(report.devices.size() == 7);
  CHECK(judged(node, selecting("0")).verdict() == Verdict::pass);
}

TEST_CASE("AMD's empty platform beside AMD's GPU is an error, also with PoCL") {
  const NodeModel node{.gpus = {{.vendor = Vendor::amd, .fault = HardwareFault::not_initialised}},
                       .pocl = GENERATE(false, true)};
  const Report report = judged(node, GENERATE(Policy{}, doctor_policy({})));
  CHECK(report.summary().starts_with("platform-no-devices"));
  CHECK(report.verdict() == Verdict::fail);
  CHECK_FALSE(contains(finding(report, "platform-no-devices").fix.value(), "normal"));
}

TEST_CASE("a counter that fails is an error, and one that is lacking or forbidden is said") {
  const auto [code, state] =
      GENERATE(table<int, CheckState>({{nvml::kNotSupported, CheckState::not_applicable},
                                       {nvml::kNoPermission, CheckState::unknown},
                                       {10, CheckState::unknown},
                                       {14, CheckState::unknown},
                                       {999, CheckState::unknown}}));
  Observation seen = observation_of(node_of(1), {});
  seen.snapshot.probes.nvml.devices[0].sensors.uncorrected_errors =
      CallFailure{Api::nvml, "nvmlDeviceGetTotalEccErrors", code}.absence();
  join_devices(seen.snapshot);
  const Report report = judge_observation(seen, {});
  CHECK(check_named(report, "ecc", 0).state == state);
  CHECK(finding_ids(report) == (code < 10 ? Strings{} : Strings{"health-unreadable"}));
  CHECK_FALSE(contains(report.summary(), "no ECC errors"));
  CHECK(contains(report.summary(), "could not read ECC errors") == (code == nvml::kNoPermission));
}

TEST_CASE("a pass says what it read, and what it could not") {
  NodeModel node = node_of(2);
  node.log_readable = false;
  CHECK(judged(node).summary() ==
        "2 tests passed on 2 GPUs; no uncorrected ECC errors, no pending row remaps, no "
        "throttling; could not "
        "read the kernel log");
  CHECK(judged(node_of(1, Vendor::amd)).summary() ==
        "1 test passed on 1 GPU; could not read ECC errors, retired pages, throttling, the PCIe "
        "link; no fault in the kernel log");
}

TEST_CASE("stress fails when CUDA has lost a GPU that CUDA_VISIBLE_DEVICES names") {
  NodeModel node = node_of(3);
  node.nvidia_opencl = false;
  node.visible_devices =
      GENERATE_COPY(std::string("0,1"), node.gpus[0].uuid() + "," + node.gpus[1].uuid());
  const Policy policy{.purpose = Purpose::stress};
  Observation seen{.snapshot = snapshot_of(node)};
  seen.snapshot.probes.cuda.devices.pop_back();
  join_devices(seen.snapshot);
  seen.tests.results = {{.test = "stress.fp32", .key = "stress.fp32", .device = 0}};
  const Report report = judge_observation(seen, policy);
  CHECK(report.verdict() == Verdict::fail);
  CHECK(finding(report, "gpu-unusable").device == 1);
}

TEST_CASE("a stub libcuda fails the check though OpenCL works, unless OpenCL is asked for") {
  NodeModel node = node_of(1);
  node.faults = {SoftwareFault::cuda_stub};
  const Report report = judged(node, {.expectations = {.gpus = 1}});
  CHECK(report.summary().starts_with("cuda-stub-library"));
  CHECK(report.verdict() == Verdict::fail);
  CHECK(judged(node, {.ignored = {FindingId::cuda_stub_library}}).verdict() == Verdict::fail);
  CHECK(finding_ids(judged(node, {.selection = {.api = ApiChoice::opencl}}), Severity::error)
            .empty());
  CHECK(result(judged(node, doctor_policy({})), "doctor.initialisation").status == Status::fail);
}

TEST_CASE("a doctor that could only try the CPU says that no GPU was tested, and why") {
  const Report report =
      judged({.gpus = {{}}, .pocl = true, .visible_devices = "-1"}, doctor_policy({}));
  CHECK(report.summary().starts_with(
      "no GPU was tested, because CUDA_VISIBLE_DEVICES hides every GPU"));
  CHECK(result(report, "doctor.initialisation").status != Status::pass);
}

TEST_CASE("a machine with CUDA alone needs no OpenCL, and the most serious action leads") {
  NodeModel node{.gpus = {{}}, .nvidia_opencl = false};
  const Report report = judged(node, GENERATE(Policy{}, doctor_policy({})));
  CHECK(report.verdict() == Verdict::pass);
  CHECK(finding(report, "opencl-no-drivers").severity == Severity::info);

  node.faults = {SoftwareFault::icd_library_gone};
  Observation seen = observation_of(node, {});
  seen.snapshot.probes.nvml.devices[0].sensors.remap_pending = true;
  join_devices(seen.snapshot);
  CHECK(judge_observation(seen, {}).summary().starts_with("row-remap on device 0 (1 of 2)"));
}

TEST_CASE("the variable that forbids compiling PTX is named in place of its symptom") {
  const Policy policy = doctor_policy({});
  Observation seen{.snapshot = snapshot_of(node_of(1))};
  seen.snapshot.system.environment["CUDA_DISABLE_PTX_JIT"] = "1";
  seen.tests = {
      {{.test = "doctor.kernel", .key = "doctor.kernel", .device = 0, .status = Status::fail}},
      {{.id = FindingId::context_failed, .device = 0, .summary = "Error 223"}}};
  const Report report = judge_observation(seen, policy);
  REQUIRE(finding_ids(report) == Strings{"compiler-broken"});
  CHECK(finding(report, "compiler-broken").fix.value().ends_with("\nunset CUDA_DISABLE_PTX_JIT"));
}

TEST_CASE("a fault outranks a worker that could not be started") {
  Observation seen = observation_of({.gpus = {{.fault = HardwareFault::ecc}}}, {});
  (GENERATE(false, true) ? seen.tests.incomplete : seen.snapshot.incomplete) = "no more processes";
  const Report report = judge_observation(seen, {});
  CHECK(report.verdict() == Verdict::fail);
  CHECK(report.untested_reason == "no more processes");
}

TEST_CASE("a GPU is slower than identical ones only if nothing else runs on it") {
  Observation seen = observation_of(node_of(3), {});
  for (Result& one : seen.tests.results)
    one.metrics = {{"run_seconds", 5},
                   {"step_operations_per_second", one.device == 1 ? 8e12 : 10e12}};
  seen.level = Level::standard;
  CHECK(finding(judge_observation(seen, {.level = seen.level}), "slow-device").device == 1);
  seen.snapshot.devices[1].sensors.compute_processes = 1;
  CHECK(judge_observation(seen, {.level = seen.level}).verdict() == Verdict::pass);
}

TEST_CASE("a GPU that is still gone from the bus fails, however long ago it went") {
  NodeModel node = node_of(2);
  node.gpus[1].fault = HardwareFault::vanished;
  const auto logged = [&node](const LogEvent& event) {
    return judged_after(node, [&event](Snapshot& seen) { seen.kernel_log = std::vector{event}; });
  };
  const std::string address = node.gpus[1].address();
  CHECK(finding(logged({LogEvent::Kind::xid, 79, address, 1e6}), "gpu-lost").pci_address ==
        address);
  CHECK(logged({LogEvent::Kind::init_failed, 0, address, 5}).verdict() == Verdict::fail);
  // An application's fault does not say that the GPU went against anyone's will.
  CHECK(logged({LogEvent::Kind::xid, 13, address, 5}).verdict() == Verdict::pass);
}

TEST_CASE("check -d all does not pass on the CPU alone") {
  const NodeModel none{.pocl = true}, hidden{.gpus = {{}}, .pocl = true, .visible_devices = "-1"};
  for (const NodeModel& node : {none, hidden}) {
    CHECK(judged(node, selecting("all")).verdict() == Verdict::untested);
    CHECK(judged(node, selecting("cpu")).verdict() == Verdict::pass);
  }
}

TEST_CASE("a GPU that is listed with no address stands for no dead one") {
  NodeModel node = node_of(2, GENERATE(Vendor::nvidia, Vendor::amd));
  node.gpus[1].fault = HardwareFault::not_initialised;
  const std::string vendor = GENERATE("NVIDIA", "AMD", "Other");
  const auto with_addressless = [&](int count) {
    return judged_after(node, [&](Snapshot& seen) {
      seen.probes.loader.platforms.push_back({.index = 1, .library = "libMesaOpenCL.so.1"});
      for (int i = 0; i < count; ++i)
        seen.probes.loader.devices.push_back({.api = Api::opencl,
                                              .platform = 1,
                                              .ordinal = i,
                                              .handle = 900U + i,
                                              .name = "GPU",
                                              .vendor = vendor});
    });
  };
  const bool logged = node.gpus[1].vendor == Vendor::nvidia;
  CHECK(finding(with_addressless(1), logged ? "gpu-init-failed" : "gpu-unusable").pci_address ==
        node.gpus[1].address());
  if (node.gpus[1].vendor == Vendor::amd)
    CHECK((with_addressless(2).verdict() == Verdict::pass) == (vendor == "AMD"));
}

TEST_CASE("an iGPU that is listed with no address stands for no discrete GPU") {
  NodeModel node = node_of(2, Vendor::amd);
  node.gpus[1].fault = HardwareFault::not_initialised;
  const Report report = judged_after(node, [](Snapshot& seen) {
    seen.system.gpus[0].model = 0x164e;
    seen.system.gpus[0].accelerator = false;
    seen.probes.loader.devices.at(0).pci_address.reset();
  });
  CHECK(finding(report, "gpu-unusable").pci_address == node.gpus[1].address());
}

TEST_CASE("a Radeon that ROCm leaves out is missing, and a Ryzen's iGPU is not") {
  constexpr int kRadeon = 0x744c, kOtherRadeon = 0x747e, kOlderRadeon = 0x67df, kRyzen = 0x164e;
  const auto [listed, unlisted, refused, verdict] =
      GENERATE_COPY(table<int, int, bool, Verdict>({{kRyzen, kRadeon, false, Verdict::fail},
                                                    {kRadeon, kRyzen, false, Verdict::pass},
                                                    {kRadeon, kOtherRadeon, false, Verdict::fail},
                                                    {kRyzen, kOlderRadeon, false, Verdict::pass},
                                                    {kRadeon, kOlderRadeon, false, Verdict::pass},
                                                    {kRadeon, kOlderRadeon, true, Verdict::fail}}));
  NodeModel node = node_of(2, Vendor::amd);
  node.gpus[1].fault = HardwareFault::not_initialised;
  const std::array models = {listed, unlisted};
  std::vector<LogEvent> events;
  if (refused)
    events = {
        {.kind = LogEvent::Kind::kfd_skipped, .line = "kfd kfd: amdgpu: skipped device 1002:67df"}};
  const Report report = judged_after(node, [&](Snapshot& seen) {
    for (size_t i = 0; i < models.size(); ++i) {
      seen.system.gpus[i].model = models.at(i);
      seen.system.gpus[i].accelerator = false;
    }
    seen.kernel_log = events;
  });
  CHECK(report.verdict() == verdict);
}

TEST_CASE("an iGPU beside NVIDIA's GPU raises no alarm, whoever may open it") {
  const NodeModel node{
      .gpus = {{}, {.number = 1, .vendor = Vendor::amd, .fault = HardwareFault::not_initialised}}};
  const bool only_mesa = GENERATE(false, true);
  const Report report = judged_after(node, [only_mesa](Snapshot& seen) {
    seen.system.gpus[1].model = 0x164e;
    seen.system.gpus[1].accelerator = false;
    if (!only_mesa) return;
    seen.setup.icds.back().entry.library = seen.setup.icds.back().intended_library =
        "libMesaOpenCL.so.1";
    for (DeviceNode& file : seen.nodes) file.error = contains(file.path, "nvidia") ? 0 : EACCES;
  });
  CHECK(finding_ids(report).empty());
}

TEST_CASE("a GPU that the log says has failed is not taken for somebody else's") {
  NodeModel node = node_of(4);
  node.setting = GENERATE(Setting::bare_metal, Setting::container);
  node.gpus[3].fault = HardwareFault::not_initialised;
  const auto verdict_after = [&node](int xid, double age_seconds) {
    return judged_after(node,
                        [&](Snapshot& seen) {
                          seen.kernel_log = std::vector<LogEvent>{
                              {LogEvent::Kind::xid, xid, node.gpus[3].address(), age_seconds}};
                          std::ranges::find(seen.nodes, "/dev/nvidia3", &DeviceNode::path)->error =
                              seen.system.container ? ENODEV : ENOENT;
                        })
        .verdict();
  };
  CHECK(verdict_after(119, 5) == Verdict::fail);
  CHECK(verdict_after(13, 5) == Verdict::pass);
  // With no file for it, a GPU that failed yesterday may be another container's, and long fixed.
  CHECK((verdict_after(119, 7e4) == Verdict::fail) == (node.setting == Setting::container));
}

TEST_CASE("what a run that was cut short did not look at is unknown") {
  const Report report =
      judged_after(node_of(2), [](Snapshot& seen) { seen.incomplete = "the deadline passed"; },
                   {.level = Level::passive, .expectations = {.gpus = 8}});
  CHECK(check_named(report, "expectations").state == CheckState::unknown);
  CHECK(result(report, "check.passive").status == Status::skipped);
}

TEST_CASE("an NVML that does not start is a fault of the software, not of the GPUs") {
  const int code = GENERATE(nvml::kDriverNotLoaded, 18);
  const Report report = judged_after(node_of(2), [code](Snapshot& seen) {
    seen.probes.nvml.devices.clear();
    seen.probes.nvml.failure = {Api::nvml, "nvmlInit_v2", code};
  });
  CHECK(report.verdict() == Verdict::fail);
  CHECK(report.summary().starts_with("driver-"));
  CHECK(report.action() == Action::fix_software);
}

TEST_CASE("a job that holds one GPU of two is no warning for the quick check") {
  const Policy policy{.level = GENERATE(Level::quick, Level::standard)};
  Observation seen = observation_of({.gpus = {{}, {.number = 1, .exclusive = true}}}, policy);
  seen.snapshot.devices[1].sensors.compute_processes = 1;
  seen.tests.results[1].status = Status::skipped;
  const Report report = judge_observation(seen, policy);
  CHECK(report.verdict() == (policy.level == Level::quick ? Verdict::pass : Verdict::warn));
  CHECK(check_named(report, "tests", 1).state != CheckState::pass);
}

TEST_CASE("the Xids that are old, or about others' GPUs, are not affected by --fail-on") {
  const NodeModel node{
      .gpus = {{.number = 2}, {.number = 4, .allotted = false, .fault = HardwareFault::xid}},
      .setting = Setting::container};
  const Policy policy{.failing_ids = {FindingId::xid_error}};
  CHECK(judged(node, policy).verdict() == Verdict::pass);
  CHECK(judged(node_of(1), policy).summary().starts_with("xid-error on device 0: Xid 13"));
}

TEST_CASE("a lost GPU is one fault, with its address, and leads the verdict") {
  NodeModel node = node_of(2);
  node.gpus[1].fault = HardwareFault::lost;
  CHECK(finding_ids(judged(node)) == Strings{"gpu-lost"});
  CHECK(finding(judged(node), "gpu-lost").pci_address == node.gpus[1].address());
  CHECK(judged(node, {.expectations = {.gpus = 2}}).summary().starts_with("gpu-lost"));
}

}  // namespace gpuinfo::test
