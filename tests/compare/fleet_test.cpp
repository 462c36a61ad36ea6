// The fleet's rules, in process.
#include <fmt/format.h>

#include <random>

#include "base/host_list.hpp"
#include "base/units.hpp"
#include "commands/views.hpp"
#include "compare/node_report.hpp"
#include "diagnosis/fleet/verdict.hpp"
#include "support/machine.hpp"
#include "support/schema.hpp"

namespace gpuinfo::test {
namespace {

using FleetNodes = std::vector<Report>;
using HostSet = std::set<std::string>;

/// After a long load, with every reading that the rules know.
Report loaded_node(const std::string& host, int gpus = 4) {
  Report report = node_report(host, gpus);
  for (Result& one : report.results)
    one.metrics.update({{"run_seconds", 20}, {"temperature_celsius", 60 + *one.device % 2 * 12}});
  for (Device& device : report.devices) {
    device.power_limit_watts = 700;
    device.vbios = "96.00.89";
    report.results.push_back(copy_result(device.index));
    report.results.push_back({.test = "stress.memory",
                              .key = "stress.memory",
                              .device = device.index,
                              .metrics = {{"bytes_per_second", 3e12}}});
    report.results.push_back({.test = "check.passive",
                              .key = "check.passive",
                              .device = device.index,
                              .metrics = {{"uncorrected_errors", 0}}});
  }
  return report;
}

FleetNodes loaded_nodes(int count) {
  FleetNodes nodes;
  for (int i = 0; i < count; ++i) nodes.push_back(loaded_node(fmt::format("n{:02}", i)));
  return nodes;
}

Result& node_result(Report& report, const std::string& key, int device = 0) {
  return *std::ranges::find_if(
      report.results, [&](const Result& one) { return one.key == key && one.device == device; });
}

Report fleet_verdict(const FleetNodes& nodes, const Strings& expected = {},
                     std::optional<double> max_age = {}) {
  FleetEvidence evidence;
  for (const Report& node : nodes) evidence.records.add(node);
  for (const std::string& host : expected) evidence.expected.push_back({{host}, "listed"});
  return judge_fleet(evidence, {.now_seconds = parse_utc("2026-01-31T12:30:00Z").value(),
                                .max_age_seconds = max_age});
}

HostSet hosts_in_ranges(const std::string& ranges) {
  const Strings hosts = expand_host_ranges(ranges);
  return {hosts.begin(), hosts.end()};
}

enum NodeFault {
  kLostOne,
  kLostAll,
  kFailed,
  kOnlyListed,
  kStale,
  kWarned,
  kCapped,
  kOneSlow,
  kSilent,
  kNoFault
};

/// Each within 2% of the others, unless its fault is to be slow.
Report node_with_fault(const std::string& host, int gpus, NodeFault fault, double slow_speed,
                       std::mt19937& random) {
  // Servers are built with one GPU as well as with two.
  if (fault == kLostOne && gpus <= 2) fault = kFailed;
  Report node = loaded_node(host, fault == kLostOne ? gpus - 1 : fault == kLostAll ? 0 : gpus);
  for (Result& one : node.results)
    scale_rates(one, 0.98 + static_cast<double>(random() % 400) / 1e4);
  if (fault == kLostAll) node.untested_reason = "no GPU was found";
  if (fault == kFailed && random() % 2)
    node.results.front().status = Status::fail;
  else if (fault == kFailed)
    node.findings.push_back({.id = FindingId::ecc_errors, .device = 0});
  if (fault == kOnlyListed) node.results.clear();
  if (fault == kStale) node.started_at = "2026-01-20T09:30:00Z";
  if (fault == kWarned)
    node.findings.push_back({.id = FindingId::throttling, .severity = Severity::warning});
  for (int gpu = 0; fault == kCapped && gpu < gpus; ++gpu) {
    scale_rates(node_result(node, "stress.fp32", gpu), slow_speed);
    node.devices[gpu].power_limit_watts = 300;
  }
  if (fault == kOneSlow)
    scale_rates(node_result(node, "stress.memory", gpus - 1),
                static_cast<double>(5 + random() % 80) / 100);
  return node;
}

}  // namespace

TEST_CASE("however many nodes are bad, each is named and no good one is") {
  constexpr std::array kStates = {"failed", "untested", "failed", "untested", "untested",
                                  "warned", "warned",   "warned", "silent",   "good"};
  for (unsigned seed = 0; seed < (kSanitized ? 20 : 120); ++seed) {
    INFO("seed " << seed);
    std::mt19937 random(seed);
    const int gpus = 1 << random() % 4;
    const size_t count = 4 + random() % 40, bad_percent = random() % 130;
    const double slow_speed = static_cast<double>(20 + random() % 65) / 100;
    // In every other fleet, the bad nodes all have the same fault.
    const size_t first_fault = random() % kNoFault, faults = seed % 2 ? kNoFault : 1;
    FleetNodes nodes;
    Strings listed;
    std::map<std::string, HostSet> states;
    for (size_t i = 0; i < count; ++i) {
      const std::string host = listed.emplace_back(fmt::format("n{:03}", i * 37 % 101));
      const NodeFault fault =
          i >= 3 && random() % 100 < bad_percent
              ? static_cast<NodeFault>((first_fault + random() % faults) % kNoFault)
              : kNoFault;
      if (fault != kSilent) nodes.push_back(node_with_fault(host, gpus, fault, slow_speed, random));
      states[kStates.at(fault)].insert(host);
    }
    std::ranges::shuffle(nodes, random);
    const Report fleet = fleet_verdict(nodes, listed);
    HostSet bad, named, to_act_on;
    for (const std::string state : {"good", "warned", "failed", "untested", "silent"}) {
      REQUIRE(hosts_in_ranges(hosts_that_are(fleet, state)) == states[state]);
      REQUIRE(fleet.results.front().metrics.at("nodes_" + state) == states[state].size());
      if (state != "good") bad.insert(states[state].begin(), states[state].end());
    }
    for (const Finding& one : fleet.findings) named.insert(one.host.value());
    for (const Json& action : fleet.results.front().details.at("actions"))
      to_act_on.merge(hosts_in_ranges(action.at("hosts")));
    REQUIRE(named == bad);
    REQUIRE(to_act_on == bad);
    REQUIRE(fleet.verdict() == (bad.empty()               ? Verdict::pass
                                : bad == states["warned"] ? Verdict::warn
                                                          : Verdict::fail));
  }
}

TEST_CASE("a node's findings keep their action and their fix, once for all of its GPUs") {
  FleetNodes nodes = loaded_nodes(5);
  for (const int node : {1, 2}) {
    for (const int gpu : {0, 3})
      nodes[node].findings.push_back({FindingId::row_remap,
                                      Severity::warning,
                                      gpu,
                                      "A remap is pending",
                                      {"row 7"},
                                      fmt::format("Reset it.\nstop jobs\nreset {}", gpu),
                                      Action::reset});
  }
  nodes[3].findings.push_back({FindingId::ecc_errors,
                               Severity::error,
                               2,
                               "It has errors",
                               {},
                               "Replace it.",
                               Action::replace});
  nodes[4].findings.push_back({FindingId::xid_error, Severity::info, 2, "It is history"});
  const Report fleet = fleet_verdict(nodes, {"n05"});
  const Finding warning = finding(fleet, "node-warning"), failure = finding(fleet, "node-failed");
  CHECK((warning.host == "n01" && warning.action == Action::reset));
  CHECK(warning.fix == "Reset it.\nstop jobs\nreset 0\nreset 3");
  CHECK(warning.evidence == Strings{"on 0000:10:00.0, 0000:13:00.0", "row 7"});
  CHECK(failure.summary == "n03 failed with ecc-errors: It has errors");
  CHECK((failure.pci_address == "0000:12:00.0" && fleet.action() == Action::replace));
  CHECK(fleet.findings.size() == 4);

  Report saved = fleet;
  saved.command = "compare";
  saved.started_at = nodes[0].started_at;
  CHECK(schema_violations(dump(saved)).empty());
  CHECK(render_table(Json(saved).get<Report>(), view_of("compare"), {})
            .starts_with("6 nodes: 2 good, 2 warned, 1 failed, 0 untested, 1 without a report.\n\n"
                         "Nodes to act on\n"
                         "  replace: ecc-errors, 1 node\n    n03\n"
                         "  inspect: node-missing, 1 node\n    n05\n"
                         "  reset: row-remap, 2 nodes\n    n[01-02]\n"));
}

TEST_CASE("an odd setting is named, and is the cause of a slow GPU only where it fits") {
  struct Oddity {
    std::string name, slows, leaves;
    Severity alone;
    std::function<void(Report&)> apply;
  };
  const Oddity oddities[] = {
      {"power limit", "stress.fp32", "stress.transfer", Severity::info,
       [](Report& node) { node.devices[0].power_limit_watts = 400; }},
      {"link width", "stress.transfer", "stress.fp32", Severity::warning,
       [](Report& node) {
         node_result(node, "stress.transfer").details["pcie_link"]["width"] = 8;
       }},
      {"temperature", "stress.fp32", "stress.transfer", Severity::warning,
       [](Report& node) { node_result(node, "stress.fp32").metrics["temperature_celsius"] = 88; }},
      {"VBIOS", "stress.memory", "", Severity::info,
       [](Report& node) { node.devices[0].vbios = "96.00.30"; }},
      {"ECC mode", "", "stress.memory", Severity::info, [](Report& node) {
         node.findings.push_back({FindingId::ecc_disabled, Severity::info, 0});
       }}};
  for (const Oddity& oddity : oddities) {
    INFO(oddity.name);
    FleetNodes nodes = loaded_nodes(6);
    oddity.apply(nodes[2]);
    const Report fleet = fleet_verdict(nodes);
    REQUIRE(finding_ids(fleet, Severity::info) == Strings{"odd-setting"});
    CHECK(fleet.findings[0].summary.starts_with("n02 has an unusual " + oddity.name));
    CHECK((fleet.findings[0].severity == oddity.alone &&
           fleet.findings[0].pci_address == "0000:10:00.0"));
    for (const std::string& key : {oddity.slows, oddity.leaves}) {
      if (key.empty()) continue;
      FleetNodes slowed = nodes;
      scale_rates(node_result(slowed[2], key), 0.75);
      CHECK(finding(fleet_verdict(slowed), "slow-device")
                .summary.ends_with("because of its " + oddity.name) == (key == oddity.slows));
    }
  }
}

TEST_CASE("a cause of slowness must be large enough, and comes with its fix") {
  FleetNodes nodes = loaded_nodes(6);
  scale_rates(node_result(nodes[2], "stress.fp32"), 0.5);
  nodes[2].devices[0].power_limit_watts = 650;
  CHECK(finding(fleet_verdict(nodes), "slow-device").summary.ends_with("identical GPUs"));
  nodes[2].devices[0].power_limit_watts = 300;
  const Finding slow = finding(fleet_verdict(nodes), "slow-device");
  CHECK(slow.fix.value().ends_with("\nsudo nvidia-smi -pl 700 -i 0000:10:00.0"));
  CHECK(slow.action == Action::fix_software);

  nodes = loaded_nodes(6);
  for (int gpu = 0; gpu < 24; ++gpu) nodes[gpu / 4].devices[gpu % 4].ecc_enabled = gpu == 9;
  scale_rates(node_result(nodes[2], "stress.memory", 1), 0.8);
  CHECK(finding(fleet_verdict(nodes), "slow-device").summary.ends_with("its ECC mode"));
}

TEST_CASE("a healthy fleet of any mix has no finding") {
  FleetNodes nodes = loaded_nodes(12);
  const auto on_some = [&nodes](const std::function<void(Report&, int)>& change) {
    for (int node = 0; node < 3; ++node) {
      for (int gpu = 0; gpu < 4; ++gpu) change(nodes[node], gpu);
    }
  };
  SECTION("two models, with their own drivers and limits") {
    on_some([](Report& node, int gpu) {
      node.devices[gpu].name = "A100";
      node.devices[gpu].apis[0].driver_version = "535.1";
      node.devices[gpu].power_limit_watts = 400;
      scale_rates(node_result(node, "stress.fp32", gpu), 0.3);
    });
  }
  SECTION("a few hosts with faster links") {
    on_some(
        [](Report& node, int gpu) { scale_rates(node_result(node, "stress.transfer", gpu), 2); });
  }
  SECTION("one lucky node") {
    for (int gpu = 0; gpu < 4; ++gpu) scale_rates(node_result(nodes[0], "stress.fp32", gpu), 1.2);
  }
  SECTION("GPUs that others are using") {
    on_some([](Report& node, int gpu) {
      node.devices[gpu].processes = std::vector{GpuProcess{.pid = 7}};
      node.devices[gpu].temperature_celsius = 95;
      scale_rates(node_result(node, "stress.fp32", gpu), 0.4);
    });
  }
  SECTION("idle nodes with idle links") {
    for (int node = 0; node < 9; ++node) {
      std::erase_if(nodes[node].results,
                    [](const Result& one) { return one.key != "check.passive"; });
      for (Device& device : nodes[node].devices) device.temperature_celsius = 30;
    }
  }
  SECTION("MIG instances of two sizes") {
    for (int node = 0; node < 3; ++node) {
      nodes[node] = loaded_node(nodes[node].host.name, 8);
      for (Device& device : nodes[node].devices) {
        device.parent = 8 + device.index / 2;
        device.name += device.index % 2 ? " MIG 1g.10gb" : " MIG 4g.40gb";
        for (const char* key : {"stress.fp32", "stress.transfer"})
          scale_rates(node_result(nodes[node], key, device.index), device.index % 2 ? 0.14 : 0.57);
      }
    }
  }
  SECTION("a clock that is a year ahead") { nodes[0].started_at = "2027-01-31T09:30:00Z"; }
  const Report fleet = fleet_verdict(nodes);
  CHECK(finding_ids(fleet, Severity::info).empty());
  CHECK(fleet.verdict() == Verdict::pass);
}

TEST_CASE("nodes with half of their GPUs are never good, however many they are") {
  const auto with_whole_nodes = [](int count) {
    FleetNodes nodes = loaded_nodes(3);
    for (int i = 0; i < count; ++i) nodes.push_back(loaded_node(fmt::format("whole{}", i), 8));
    return fleet_verdict(nodes);
  };
  CHECK(hosts_that_are(with_whole_nodes(3), "failed") == "n[00-02]");
  const Report fleet = with_whole_nodes(2);
  CHECK(hosts_that_are(fleet, "warned") == "n[00-02]");
  CHECK(hosts_that_are(fleet, "good") == "whole[0-1]");
  CHECK(fleet.verdict() == Verdict::warn);
}

TEST_CASE("machines that have one name do not hide each other's lost GPU") {
  FleetNodes nodes = {loaded_node("a", 7), loaded_node("b", 8), loaded_node("c", 8)};
  nodes[0].started_at = "2026-01-31T09:29:00Z";
  for (Report& node : nodes) node.host.name = "localhost";
  CHECK(finding(fleet_verdict(nodes), "odd-gpu-count").summary == "localhost has 7 GPUs");
}

TEST_CASE("hosts that are printed for pasting run nothing in a shell") {
  Report fleet = fleet_verdict(loaded_nodes(1), {"a;reboot", "b"});
  fleet.command = "compare";
  const std::string text = render_table(fleet, view_of("compare"), {});
  CHECK(contains(text, "\n    'a;reboot,b'\n"));
  CHECK(!contains(text, "\n    a;reboot,b\n"));
}

TEST_CASE("a driver that slows most nodes does not make the others odd") {
  FleetNodes nodes = loaded_nodes(10);
  for (int node = 3; node < 10; ++node) {
    for (Device& device : nodes[node].devices) {
      device.apis[0].driver_version = "590.1";
      scale_rates(node_result(nodes[node], "stress.fp32", device.index), 0.6);
    }
  }
  const Report fleet = fleet_verdict(nodes);
  CHECK(hosts_that_are(fleet, "good") == "n[00-02]");
  CHECK(finding(fleet, "odd-driver").summary == "n03 runs driver 590.1");
}

TEST_CASE("the best of one wide spread do not make the rest slow") {
  std::mt19937 random(20);
  FleetNodes nodes = loaded_nodes(100);
  for (Report& node : nodes) {
    for (Result& one : node.results) {
      double factor = 0.7;
      for (int i = 0; i < 6; ++i) factor += static_cast<double>(random() % 1000) / 1e4;
      scale_rates(one, factor);
    }
  }
  CHECK(fleet_verdict(nodes).findings.empty());
}

TEST_CASE("a group's spread has all of its devices, and its worst outliers first") {
  FleetNodes nodes = loaded_nodes(30);
  for (int node = 5; node < 30; ++node)
    scale_rates(node_result(nodes[node], "stress.fp32", 1), node / 40.0);
  const Report fleet = fleet_verdict(nodes);
  const Result& group = *std::ranges::find(fleet.results, "compare.stress.fp32", &Result::key);
  const Json& spread = group.details.at("spread");
  int counted = 0;
  for (const Json& bin : spread.at("bins")) counted += bin.at("count").get<int>();
  CHECK((counted == 120 && spread["bins"].size() == 40));
  CHECK((group.metric("outliers") == 25 && spread["outliers"].size() == 20));
  CHECK(dump(spread["outliers"][0]) ==
        dump({{"host", "n05"}, {"gpu", "0000:11:00.0"}, {"value", spread["bins"][0]["low"]}}));
  CHECK((spread["metric"] == "operations_per_second" && spread["median"] == 6.02e13));
}

TEST_CASE("an old report is no evidence, and a later pass hides no recent failure") {
  FleetNodes nodes = loaded_nodes(3);
  CHECK(hosts_that_are(fleet_verdict(nodes, {}, 3600), "untested") == "n[00-02]");
  Report& earlier = nodes.emplace_back(loaded_node("n01", 3));
  earlier.findings.push_back({.id = FindingId::wrong_result});
  earlier.started_at = "2026-01-31T08:00:00Z";
  CHECK(finding_ids(fleet_verdict(nodes)) == Strings{"node-failed"});
  earlier.started_at = "2026-01-28T08:00:00Z";
  CHECK(fleet_verdict(nodes).verdict() == Verdict::pass);
  nodes[1].results.clear();
  CHECK(hosts_that_are(fleet_verdict(nodes), "good") == "n[00,02]");
  nodes[2].started_at = "2026-01-28T09:30:00Z";
  CHECK(finding(fleet_verdict(nodes), "node-stale").summary ==
        "n02 has only a report that is 3 days older than the newest");
  CHECK(hosts_that_are(fleet_verdict(nodes, {}, 7 * 86400), "good") == "n[00,02]");
  nodes[0].started_at = "1/31/2020 9:30:00 AM";
  CHECK(finding(fleet_verdict(nodes, {}, 7 * 86400), "node-stale").summary ==
        "n00 has only a report that is of unknown age");
}

TEST_CASE("a report from the future cannot show that it is recent") {
  FleetNodes nodes = loaded_nodes(2);
  nodes[0].started_at = "2026-01-31T13:20:00Z";
  CHECK(fleet_verdict(nodes, {}, 4 * 3600).verdict() == Verdict::pass);
  nodes[0].started_at = GENERATE("2026-01-31T13:40:00Z", "2031-01-01T00:00:00Z");
  const Report fleet = fleet_verdict(nodes, {}, 4 * 3600);
  CHECK(finding(fleet, "node-stale").summary ==
        "n00 has only a report that is dated in the future");
  CHECK(hosts_that_are(fleet, "good") == "n01");
  CHECK(fleet_verdict(nodes).verdict() == Verdict::pass);
}

TEST_CASE("a host is matched with or without its domain, but never for another") {
  const auto silent = [](const std::string& reported, const std::string& listed) {
    FleetNodes nodes;
    for (const std::string& host : split(reported, " ")) nodes.push_back(node_report(host));
    return hosts_that_are(fleet_verdict(nodes, split(listed, " ")), "silent");
  };
  CHECK(silent("N1.east.example n2 n3.east", "n1 n2.east.example. n3.east.example").empty());
  CHECK(silent("n1.east", "n1.east n1.west") == "n1.west");
  CHECK(silent("n1", "n1.east n1.west") == "n1.east,n1.west");
  CHECK(silent("n1 10.0.0.1", "n10 n01 10.0.0.2") == "10.0.0.2,n[01,10]");
}

}  // namespace gpuinfo::test
