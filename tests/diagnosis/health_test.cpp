// Links against identical GPUs, and the kernel log against the machine, in process.
#include "diagnosis/counters.hpp"
#include "diagnosis/judged.hpp"
#include "diagnosis/links.hpp"
#include "snapshot/error_codes.hpp"

namespace gpuinfo::test {
namespace {

Strings alarms_on_devices(const Report& report) {
  Strings alarms;
  for (const Finding& one : report.findings) {
    if (one.severity != Severity::info) alarms.push_back(one.name() + " " + dump(one.device));
  }
  return alarms;
}

}  // namespace

TEST_CASE("NVLinks that are down by design raise no alarm, and others do") {
  const auto [up, to_switch, alarms] = GENERATE(table<std::vector<int>, bool, std::string>(
      {{{0, 0}, false, ""},          // No bridge.
       {{12, 12}, false, ""},        // A bridge that uses 12 of 18.
       {{12, 12, 0}, false, ""},     // A third card beside a pair.
       {{12, 12, 0, 0}, false, ""},  // One pair of two is bridged.
       {{0}, true, ""},              // A virtual machine with one GPU.
       {{18, 18, 18, 0}, false, "nvlink-down 3"},
       {{18, 17, 17, 18}, false, "nvlink-down 1, nvlink-down 2"},
       {{18, 0}, true, "nvlink-down 1"},
       {{0, 0}, true, "nvlink-down 0, nvlink-down 1"}}));
  const auto change = [&, &up = up, to_switch = to_switch](Snapshot& snapshot) {
    snapshot.system.has_nvswitch = to_switch;
    for (size_t i = 0; i < up.size(); ++i)
      snapshot.probes.nvml.devices.at(i).sensors.nvlinks =
          Nvlinks{up[i], std::vector<int>(18 - up[i]), to_switch && up[i] > 0};
  };
  CHECK(join(alarms_on_devices(judged_after(node_of(static_cast<int>(up.size())), change)), ", ") ==
        alarms);
}

TEST_CASE("links that nothing can be compared with are unknown, and MIG has none") {
  const auto twelve = [](Snapshot& snapshot) {
    snapshot.probes.nvml.devices.at(0).sensors.nvlinks = Nvlinks{12, {12, 13}, true};
  };
  CHECK(check_named(judged_after(node_of(1), twelve), "nvlink", 0).state == CheckState::unknown);
  CHECK(judged_after({.gpus = {{0}, {.number = 1, .instances = 2}}}, twelve).verdict() ==
        Verdict::pass);
}

TEST_CASE("a fabric that has not started is one finding, and none for a lone GPU that works") {
  const auto not_started = [](Snapshot& snapshot) {
    for (ApiDevice& seen : snapshot.probes.nvml.devices)
      seen.sensors.fabric = Fabric{Fabric::State::not_started};
  };
  CHECK(judged_after(node_of(1), not_started).verdict() == Verdict::pass);
  // A B200 has no NVSwitch on the bus.
  const Report report = judged_after(node_of(2), [&](Snapshot& snapshot) {
    not_started(snapshot);
    snapshot.probes.cuda.devices.clear();
    snapshot.probes.cuda.failure = CallFailure{Api::cuda, "cuInit", cuda::kSystemNotReady};
  });
  CHECK(report.summary().starts_with("fabric-manager"));
}

TEST_CASE("an Xid is over once NVML no longer asks for the reset that it called for") {
  const auto [age, now, fails] =
      GENERATE(table<double, Reading<Recovery>, bool>({{600, Recovery::none, false},
                                                       {600, Recovery::reset, true},
                                                       {600, NoValue{}, true},
                                                       {-1, Recovery::none, true}}));
  const bool later_fault = GENERATE(false, true);
  const Report report = judged_after(node_of(2), [&, age = age, &now = now](Snapshot& snapshot) {
    const std::string address = "0000:11:00.0";
    snapshot.kernel_log = std::vector<LogEvent>{
        {.number = 119, .pci_address = address, .age_seconds = age + 1},
        {.number = 154, .pci_address = address, .age_seconds = age, .recovery = Recovery::reset}};
    if (later_fault)
      snapshot.kernel_log.value->push_back(
          {.number = 48, .pci_address = address, .age_seconds = 300});
    snapshot.probes.nvml.devices.at(1).sensors.recovery = now;
  });
  CHECK(report.verdict() == (fails || (later_fault && age > 0) ? Verdict::fail : Verdict::pass));
}

TEST_CASE("a logged fault counts against the GPUs that it can be about") {
  const auto with = [](const NodeModel& node, const LogEvent& event) {
    return join(
        alarms_on_devices(judged_after(
            node, [&event](Snapshot& snapshot) { snapshot.kernel_log = std::vector{event}; })),
        ", ");
  };
  using Kind = LogEvent::Kind;
  const NodeModel mixed{.gpus = {{0}, {1, Vendor::amd}}, .integrated_gpu = true};
  CHECK(with(mixed, {.kind = Kind::hang, .vendor = Vendor::amd}) == "gpu-hang 1");
  CHECK(with(mixed, {.kind = Kind::hang, .pci_address = "0000:00:02.0", .vendor = Vendor::intel})
            .empty());
  CHECK(with(mixed, {.kind = Kind::pcie_fatal, .pci_address = "0000:10:00.1"}) == "pcie-errors 0");
  CHECK(with(mixed, {.kind = Kind::pcie_fatal, .pci_address = "0000:77:00.0"}).empty());
  CHECK(with(mixed, {.kind = Kind::sxid, .pci_address = "0000:05:00.0", .fatal = true}) ==
        "sxid-error null");
  CHECK(
      with(mixed, {.kind = Kind::off_bus, .pci_address = "0000:77:00.0", .vendor = Vendor::amd}) ==
      "gpu-lost null");
  CHECK(with(mixed, {.kind = Kind::init_failed, .pci_address = "0000:10:00.0"}).empty());
}

TEST_CASE("a counter is judged by its rate, and one that was reset is not judged") {
  const auto [before, after, seconds, alarm] =
      GENERATE(table<int, uint64_t, double, bool>({{150, 181, 1, false},
                                                   {150, 182, 1, true},
                                                   {150, 1150, 3600, false},
                                                   {150, 3150, 3600, true},
                                                   {900, 150, 1, false}}));
  const Sensors now{.best_link = PcieLink{5, 16}, .pcie_replays = after};
  CHECK(rising_counters({}, {{"pcie_replays", before}}, now, {"", seconds}).size() ==
        (alarm ? 1 : 0));
}

TEST_CASE("the bridges of a hypervisor do not lower the link that NVML reports") {
  Sensors sensors{.link = PcieLink{1, 16}, .best_link = PcieLink{5, 16}};
  const PcieLink claimed = GENERATE(PcieLink{1, 1}, PcieLink{4, 16});
  sensors.pcie_path =
      PciePath{.links = {{"0000:00:01.0", {1, 16}, claimed}, {"0000:00:00.0", {1, 1}, {1, 1}}}};
  CHECK(narrowest(sensors.pcie_links(), &PathLink::best)->best.describe() == "PCIe 5.0 x16");
  // A real slot with eight lanes does, and is then no fault under load.
  sensors = {.link = PcieLink{3, 8},
             .best_link = PcieLink{3, 16},
             .pcie_path = PciePath{.links = {{"0000:00:01.0", {3, 8}, {3, 8}}}}};
  CHECK_FALSE(degraded_under_load({}, sensors.pcie_links()));
}

}  // namespace gpuinfo::test
