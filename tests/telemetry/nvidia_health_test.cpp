// Faults that are planted in NVIDIA machines, captured or fake.
#include "telemetry/nvidia_captures.hpp"

namespace gpuinfo::test {
namespace {

/// nvidia-smi -q has no NVLinks, so these are the 18 of each board's data sheet.
const std::string
    kHopperLinks = "nvlinks=18 switch_links=18 link_replays=3 link_recoveries=0 link_crc=9 ",
    kBlackwellLinks =
        "nvlinks=18 switch_links=18 link_recovered=1 link_not_recovered=0 link_ber=0xfff ";

struct PlantedFault {
  std::string capture, changes, id;
  Severity severity;
  Action action;
  int device = 0;
};

void check_planted(const Report& report, const PlantedFault& fault) {
  const Strings ids = finding_ids(report);
  REQUIRE(ids == Strings(fault.changes == "nvlinks=0" ? report.devices.size() : 1, fault.id));
  const Finding& named = *report.leading_finding();
  CHECK(named.device == fault.device);
  CHECK(named.severity == fault.severity);
  CHECK(name_of(report.action()) == name_of(fault.action));
}

}  // namespace

TEST_CASE("each fault that is planted in a captured machine is named with its GPU and action") {
  using enum Severity;
  using enum Action;
  const std::string& hopper = kHopperLinks;
  const PlantedFault fault = GENERATE_REF(values<PlantedFault>(
      {{"h100", "5.recovery=1", "reset-required", error, reset, 5},
       {"h100", "5.recovery=2", "reset-required", error, reboot, 5},
       {"h100", "5.recovery=3", "reset-required", warning, restart_application, 5},
       {"b200", "7.recovery=4", "reset-required", error, reset, 7},
       {"gb200", "2.recovery=5", "reset-required", error, fix_software, 2},
       {"h100", "1.recovery=!999", "health-unreadable", error, reset, 1},
       {"t4", "0.retired_pending=1", "retired-pages", warning, reset},
       {"t4", "0.retired_corrected=50 0.retired_uncorrected=13", "retired-pages", error, replace},
       {"h100", "3.sram_threshold=1", "ecc-errors", error, replace, 3},
       {"gb200", "3.unrepairable=1", "ecc-errors", error, replace, 3},
       {"b200", "4.channel_repair=1", "reset-required", warning, reset, 4},
       {"b200", "4.tpc_repair=1", "reset-required", warning, reset, 4},
       {"l40s", "0.rows_uncorrected=512", "row-remap", warning, replace},
       {"l40s", "inforom=!14", "inforom-corrupt", warning, inspect},
       {"h100", "6.fabric_state=1", "fabric-unhealthy", error, fix_software, 6},
       {"h100", "6.fabric_state=2", "fabric-unhealthy", warning, fix_software, 6},
       {"h100", "6.fabric_status=10", "fabric-unhealthy", error, reset, 6},
       {"gb200", "1.fabric_mask=0xa9", "fabric-unhealthy", warning, inspect, 1},
       {"gb200", "1.fabric_mask=0x9a fabric_version=2", "fabric-unhealthy", error, reset, 1},
       {"gb200", "1.fabric_mask=0x4aa", "fabric-unhealthy", error, fix_software, 1},
       {"b200", "0.fabric_summary=2", "fabric-unhealthy", error, reset},
       {"h100", hopper + "2.link_state.17=0 3.link_state=2", "nvlink-down", error, reset, 2},
       {"h100", hopper + "2.nvlinks=0", "nvlink-down", error, reset, 2},
       {"h100", "nvlinks=12 link_state= old_link_state=1 4.old_link_state.3=0", "nvlink-down",
        error, reset, 4},
       {"b200", kBlackwellLinks + "6.link_ber.9=0x30b", "nvlink-errors", error, inspect, 6},
       {"t4", "0.temperature=105", "over-temperature", error, inspect},
       {"t4", "0.temperature=93", "over-temperature", warning, inspect},
       {"b200", "2.margin=-5", "over-temperature", error, inspect, 2},
       {"h100", "memory_limit=95 2.memory_temperature=99", "over-temperature", error, inspect, 2},
       {"h100", "7.lanes=8", "pcie-degraded", warning, inspect, 7},
       {"h100", "generation=5 7.lanes=4 7.generation=3", "pcie-degraded", warning, inspect, 7},
       {"h100", "1.temperature=!16", "gpu-lost", error, reset, 1},
       {"l40s", hopper + "link_state=0", "nvlink-down", warning, inspect},
       {"h100-mig__590.48.01 idle", "0.recovery=1", "reset-required", error, reset}}));
  INFO(fault.capture << ": " << fault.changes);
  const Machine machine;
  SKIP_UNLESS(!replay(machine, fault.capture, fault.changes).empty(), kNoCaptures);
  check_planted(machine.report("check --level passive --strict", 1), fault);
}

TEST_CASE("a counter of a captured machine is a fault only once it has risen") {
  using enum Severity;
  using enum Action;
  const PlantedFault fault = GENERATE(values<PlantedFault>(
      {{"h100", "4.replays=900", "pcie-errors", warning, inspect, 4},
       {"h100", "4.thermal_time=5000000000", "throttling", warning, inspect, 4},
       {"h100", "4.brake_time=1000000", "throttling", warning, inspect, 4},
       {"h100", "1.link_replays.4=4", "nvlink-errors", warning, inspect, 1},
       {"h100", "1.link_recoveries.4=1", "nvlink-errors", warning, inspect, 1},
       {"h100", "1.link_crc.17=90000", "nvlink-errors", warning, inspect, 1},
       {"b200", "3.link_recovered.2=2", "nvlink-errors", warning, inspect, 3},
       {"b200", "3.link_not_recovered.2=1", "nvlink-errors", error, reset, 3},
       {"l40s", "total_link_replays=8", "nvlink-errors", warning, inspect},
       {"h100", "nvlinks=0", "nvlink-down", error, reset},
       {"l40s", "link_state.1=0", "nvlink-down", error, reset}}));
  INFO(fault.capture << ": " << fault.changes);
  const Machine machine;
  const std::string links = fault.capture == "h100"   ? kHopperLinks
                            : fault.capture == "b200" ? kBlackwellLinks
                                                      : "nvlinks=4 total_link_replays=7 ";
  SKIP_UNLESS(!replay(machine, fault.capture, links).empty(), kNoCaptures);
  machine.report("check --level passive --strict -o base.json");
  machine.report("check --level passive --strict --baseline base.json");
  replay(machine, fault.capture, links + fault.changes);
  machine.report("check --level passive --strict");
  check_planted(machine.report("check --level passive --strict --baseline base.json", 1), fault);
}

TEST_CASE("links that are down or narrow by design raise no alarm") {
  const std::string changes = GENERATE(
      // Part of a V100 mesh in a virtual machine, and a card that narrows its link when idle.
      "nvlinks=6 link_state= old_link_state=1 old_link_state.0=0 0.old_link_state.1=0 "
      "1.old_link_state.1=0",
      "generation=5 7.lanes=8 7.generation=1");
  const Machine machine;
  SKIP_UNLESS(!replay(machine, "h100", changes).empty(), kNoCaptures);
  machine.report("check --level passive --strict");
}

TEST_CASE(
    "a link that has lost lanes since the baseline warns, and a GPU that is left out is not gone") {
  Machine machine;
  machine.add_nvidia("gpus=2");
  machine.report("check --level passive -o base.json");
  machine.report("check --level passive --strict --baseline base.json -d 1");
  machine.add_nvidia("gpus=2 lanes=4 best_lanes=4");
  CHECK(finding_ids(machine.report("check --level passive --baseline base.json -d 1")) ==
        Strings{"pcie-degraded"});
  machine.add_nvidia("gpus=1");
  machine.report("check --level passive --baseline base.json", 1);
}

TEST_CASE("a margin that the memory has used up is not blamed on the core") {
  const Machine machine;
  SKIP_UNLESS(!replay(machine, "b200",
                      "0.temperature=55 0.memory_temperature=97 0.margin=-7 0.slowdown_margin=-2")
                   .empty(),
              kNoCaptures);
  CHECK(finding(machine.report("check --level passive", 1), "over-temperature").evidence ==
        Strings{
            "it is 5 °C above the point at which the hardware throttles: GPU 55 °C, memory 97 °C"});
}

TEST_CASE("a GPU that has only some of the NVLink error counters is healthy") {
  const Machine machine;
  SKIP_UNLESS(!replay(machine, "l40s", "nvlinks=4 total_link_crc=3").empty(), kNoCaptures);
  CHECK(finding_ids(machine.report("check --level passive --strict")).empty());
}

TEST_CASE("a crash or a hang on one GPU is blamed on that one alone") {
  const Machine machine;
  machine.add_nvidia("gpus=4", "", "at=sensors do=crash only=2");
  for (int run = 0; run < 3; ++run) {
    const Report report = machine.report("check --level passive", 1);
    for (const Check& check : report.checks) {
      if (check.name == "ecc") CHECK((check.state == CheckState::pass) == (check.device != 2));
    }
  }
  machine.add_nvidia("gpus=4", "", "at=sensors do=hang only=2");
  CHECK(machine.report("check --level passive --deadline 3s", 3)
            .notes.at(0)
            .text.ends_with("responded: nvml:2."));
}

TEST_CASE("a counter or a sensor that rises under load is named") {
  const auto [change, id] = GENERATE(
      table<std::string, std::string>({{"replays=150>160", ""},
                                       {"replays=150>900", "pcie-errors"},
                                       {"link_recoveries=0>1", "nvlink-errors"},
                                       {"link_state.3=1>0", "nvlink-down"},
                                       {"recovery=0>1", "reset-required"},
                                       {"margin=50>-2", "over-temperature"},
                                       {"margin=50>5,-6", "over-temperature"},
                                       // As an H100 holds its hottest spot under tensor loads.
                                       {"margin=50>0,-3,-2,-1", ""},
                                       {"memory_temperature=50>94", "over-temperature"}}));
  INFO(change);
  Machine machine;
  SKIP_UNLESS(path_exists(built("tests/fakes/typed_nvml.so")), "nvml.h is not installed");
  machine.add_wrapped_pocl("bus=0x10");
  machine.install("typed_nvml", "libnvidia-ml.so.1",
                  kHopperLinks +
                      "link_state=1 temperature=40 margin=50 slowdown_margin=-2 memory_limit=95 " +
                      change);
  CHECK(join(finding_ids(
                 machine.report("stress --phase int --duration 0.2 --max-temperature 80 --strict",
                                id.empty() ? 0 : 1)),
             " ") == id);
}

}  // namespace gpuinfo::test
