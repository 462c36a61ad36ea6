#include "diagnosis/judged.hpp"

namespace gpuinfo::test {
namespace {

constexpr double kStatedHertz = 2e9, kPeakFlops = 60e12, kBusBytes = 3e12, kLinkBytes = 63.015e9;

/// Healthy GPUs on PCIe 5.0 x16, and what a sweep measures of them.
class SweptNode {
 public:
  explicit SweptNode(int gpus = 1)
      : seen{.snapshot = snapshot_of(node_of(gpus)), .level = Level::sweep} {
    for (PhysicalDevice& known : seen.snapshot.devices) {
      for (ApiRoute& route : known.routes)
        route.seen.peaks = {
            .fp32 = kPeakFlops, .memory_bytes = kBusBytes, .clock_hertz = kStatedHertz};
      Sensors& own = known.sensors;
      own.link = own.best_link = PcieLink{5, 16};
      own.throttle_reasons = 1;
      own.temperature_celsius = 50;
      own.power_limit_watts = 700;
      own.settings.default_power_limit_watts = 700;
      const auto add = [&](const std::string& test, const char* variant, Json metrics) {
        metrics["checked_bytes"] = 4e9;
        seen.tests.results.push_back({.test = test,
                                      .key = test + variant,
                                      .device = known.index(),
                                      .api = Api::cuda,
                                      .metrics = metrics,
                                      .details = {{"throttle_reasons", 0U}}});
      };
      add("compute.fp32", "",
          {{"operations_per_second", 0.99 * kPeakFlops}, {"clock_hertz", kStatedHertz}});
      add("bandwidth.device_read", "",
          {{"bytes_per_second", 0.95 * kBusBytes}, {"clock_hertz", kStatedHertz}});
      add("bandwidth.host_to_device", ".pinned", {{"bytes_per_second", 0.8 * kLinkBytes}});
      add("bandwidth.device_to_host", ".pinned", {{"bytes_per_second", 0.8 * kLinkBytes}});
    }
  }

  Sensors& sensors(int device = 0) { return seen.snapshot.devices.at(device).sensors; }

  /// Of the results whose key has this text.
  void scale(const std::string& text, double factor, int device = 0) {
    for (Result& one : seen.tests.results) {
      for (const char* name : {"operations_per_second", "bytes_per_second"}) {
        if (one.device == device && contains(one.key, text) && one.metric(name))
          one.metrics[name] = *one.metric(name) * factor;
      }
    }
  }

  /// Arithmetic follows the clock.
  void lower_clock(double factor, uint64_t reasons) {
    scale("compute", factor);
    for (Result& one : seen.tests.results) {
      if (one.metric("clock_hertz")) one.metrics["clock_hertz"] = kStatedHertz * factor;
      one.details["throttle_reasons"] = reasons;
    }
  }

  Report report() const { return judge_observation(seen, {.level = Level::sweep}); }
  Finding slow() const { return finding(report(), "slow-device"); }

  Observation seen;
};

}  // namespace

TEST_CASE("healthy machines, as they have been measured, are of normal speed") {
  const auto [up, down, bus] = GENERATE(
      table<double, double, double>({{0.87, 0.87, 0.97}, {0.65, 0.51, 0.89}, {0.61, 0.59, 0.7}}));
  SweptNode node;
  node.scale("host_to", up / 0.8);
  node.scale("to_host", down / 0.8);
  node.scale("read", bus / 0.95);
  const Report report = node.report();
  CHECK(report.verdict() == Verdict::pass);
  CHECK(check_named(report, "speed", 0).state == CheckState::pass);
  CHECK(contains(report.summary(), "normal speed"));
}

TEST_CASE("a lone GPU that has lost 40% warns, and one below half of normal fails") {
  const std::string part = GENERATE("compute", "read", "pinned");
  INFO(part);
  SweptNode node;
  node.scale("pinned", 0.87 / 0.8);
  node.scale(part, 0.6);
  CHECK(node.slow().severity == Severity::warning);
  CHECK(contains(node.slow().summary, part));
  CHECK(check_named(node.report(), "speed", 0).state == CheckState::warn);
  node.scale(part, 0.5);
  CHECK(node.slow().severity == Severity::error);
}

TEST_CASE("a low clock is slow only if something other than the default power limit holds it") {
  SweptNode node;
  SECTION("a laptop") {
    node.lower_clock(0.35, throttle::kPowerCap | GENERATE(as<uint64_t>{}, 0, +throttle::kThermal));
    node.scale("read", 0.6);
    node.sensors().temperature_limit_celsius = 100;
    node.sensors().temperature_celsius = GENERATE(50, 80);
    CHECK(contains(node.report().summary(), "normal speed"));
  }
  SECTION("a card that stays at its default application clock") {
    node.lower_clock(0.6, 0);
    node.sensors().settings.clock = {1.2e9, 1.2e9};
    CHECK(node.report().verdict() == Verdict::pass);
  }
  SECTION("a lowered limit that costs little, or that a low clock is not the fault of") {
    node.sensors().power_limit_watts = 600;
    node.lower_clock(GENERATE(0.95, 0.4), throttle::kPowerCap);
    CHECK(node.report().verdict() == Verdict::pass);
    CHECK(finding(node.report(), "settings-reduced").severity == Severity::info);
  }
  SECTION("a lowered limit") {
    node.sensors().power_limit_watts = 300;
    node.lower_clock(0.6, throttle::kPowerCap);
    CHECK(node.slow().summary ==
          "The GPU is slow, at 59% of normal in compute.fp32, because of a lowered power limit");
    CHECK(contains(node.slow().fix.value(), "nvidia-smi -pl 700 -i 0000:"));
    CHECK(node.slow().action == Action::fix_software);
  }
  SECTION("heat") {
    node.sensors().temperature_celsius = 84;
    node.lower_clock(0.3, throttle::kPowerCap | throttle::kThermal);
    CHECK(node.slow().summary.ends_with("because of heat"));
    CHECK(node.slow().severity == Severity::error);
  }
  SECTION("application clocks") {
    node.lower_clock(0.6, 2);
    node.sensors().settings.clock = {1.2e9, kStatedHertz};
    CHECK(node.slow().summary.ends_with("because of lowered clocks"));
  }
  SECTION("a lock") {
    node.lower_clock(0.07, 0);
    CHECK(node.slow().summary.ends_with("7% of normal in compute.fp32, because of locked clocks"));
  }
  SECTION("without readings under load, it takes three figures to show a lock") {
    node.lower_clock(0.5, 0);
    for (Result& one : node.seen.tests.results) one.details = Json::object();
    CHECK(node.report().verdict() == Verdict::pass);
    CHECK(contains(node.report().summary(), "the speed of arithmetic and memory was not judged"));
    CHECK(node.report().notes.at(0).text.ends_with("its clock is low for an unknown reason."));
    node.seen.tests.results.push_back(node.seen.tests.results.front());
    CHECK(node.slow().summary.ends_with("because of locked clocks"));
  }
  SECTION("nothing excuses a tenth of the clock") {
    node.lower_clock(0.1, throttle::kPowerCap);
    node.sensors().power_limit_watts = GENERATE(700, 690, 600);
    if (GENERATE(false, true)) {
      node.sensors().throttle_reasons = NoValue{};
      for (Result& one : node.seen.tests.results) one.details = Json::object();
    }
    CHECK(node.slow().summary.ends_with(
        "10% of normal in compute.fp32, because of a very low clock"));
    CHECK(node.slow().severity == Severity::error);
  }
}

TEST_CASE("slow copies name a narrow slot or the wrong NUMA node, and only warn then") {
  SweptNode node(3);
  node.scale("pinned", 0.25, 2);
  CHECK(node.slow().severity == Severity::error);
  SECTION("a slot") {
    node.sensors(2).link = node.sensors(2).best_link = PcieLink{5, 4};
    CHECK(node.slow().summary.ends_with("because of a narrow slot"));
  }
  SECTION("a node") {
    node.seen.tests.results.back().details.update({{"numa_node", 1}, {"host_numa_node", 0}});
    node.scale("host_to", 4, 2);
    CHECK(node.slow().summary.ends_with("because of the wrong NUMA node"));
  }
  CHECK(node.slow().device == 2);
  CHECK(node.slow().severity == Severity::warning);
}

TEST_CASE("a lone GPU is judged by its slot, which may have half of its lanes wired") {
  const auto [lanes, best, sound] =
      GENERATE(table<int, int, bool>({{4, 4, true}, {8, 16, true}, {4, 16, false}}));
  SweptNode node;
  node.sensors().link = PcieLink{5, lanes};
  node.sensors().best_link = PcieLink{5, best};
  node.scale("pinned", lanes / 16.0);
  CHECK(node.report().verdict() == (sound ? Verdict::pass : Verdict::warn));
}

TEST_CASE("what cannot explain the loss is neither its cause nor an excuse") {
  SweptNode node;
  SECTION("a slot") {
    node.sensors().link = PcieLink{5, 8};
    node.scale("pinned", 0.01);
  }
  SECTION("settings") {
    node.sensors().settings.clock = {0.99 * kStatedHertz, kStatedHertz};
    node.sensors().power_limit_watts = 680;
    node.lower_clock(0.99, GENERATE(as<uint64_t>{}, 2, +throttle::kPowerCap));
    node.scale("compute", 0.4);
  }
  CHECK(node.slow().severity == Severity::error);
  CHECK(!contains(node.slow().summary, "because"));
}

TEST_CASE("speed is normal only if all of it was judged") {
  SweptNode node;
  for (ApiRoute& route : node.seen.snapshot.devices[0].routes) route.seen.peaks.fp32.reset();
  node.scale("compute", 0.07);
  const Report report = node.report();
  CHECK(contains(report.summary(), "the speed of arithmetic was not judged"));
  CHECK(check_named(report, "speed", 0).state == CheckState::unknown);
  CHECK(report.notes.at(0).text.starts_with(
      "Its speed was not judged in arithmetic: there is no known peak rate"));
}

TEST_CASE("copies are not judged beside a job on another GPU") {
  SweptNode node(2);
  node.sensors(1).compute_processes = 1;
  node.scale("pinned", 0.3);
  CHECK(node.report().verdict() == Verdict::pass);
  CHECK(contains(check_named(node.report(), "speed", 0).detail, "copies not judged"));
}

TEST_CASE("a stock GPU is not held to one whose power limit was raised") {
  SweptNode node(2);
  node.scale("compute", 1.25, 1);
  CHECK(node.slow().device == 0);
  node.sensors(1).power_limit_watts = 900;
  CHECK(node.report().verdict() == Verdict::pass);
}

TEST_CASE("no setting passes as stock unless it was read") {
  SweptNode node;
  const auto verdict = [&node] {
    return judge_observation(node.seen, {.level = Level::sweep, .expectations = {.stock = true}})
        .verdict();
  };
  node.sensors().settings.ecc = true;
  CHECK(verdict() == Verdict::pass);
  switch (GENERATE(0, 1, 2)) {
    case 0: node.sensors().settings.unread = {"a call was refused"}; break;
    case 1: node.sensors().settings.performance_level = "manual"; break;
    default: node.sensors().power_limit_watts = NoValue{Absence::not_permitted, "refused"};
  }
  CHECK(verdict() == Verdict::fail);
  CHECK(check_named(node.report(), "settings", 0).state == CheckState::unknown);
}

TEST_CASE("identical GPUs are held closer to each other than to their hardware") {
  SweptNode node(4);
  node.scale("compute", 0.8, 1);
  CHECK(finding_ids(node.report()) == Strings{"slow-device"});
  CHECK(contains(node.slow().evidence.at(0), "80% of the 59.4 TFLOP/s of identical GPUs"));
  node.seen.snapshot.devices[1].device.name = "Another GPU";
  CHECK(node.report().verdict() == Verdict::pass);
}

TEST_CASE("a GPU that others are using is not judged, and the report says so") {
  SweptNode node(2);
  node.scale("", 0.07);
  switch (GENERATE(0, 1, 2, 3)) {
    case 0: node.sensors().compute_processes = 1; break;
    case 1: node.sensors().memory_used_bytes = 20e9; break;
    case 2: node.sensors().settings.virtual_gpu = true; break;
    default: node.seen.tests.results.front().details["other_processes"] = true;
  }
  const Report report = node.report();
  CHECK(report.verdict() == Verdict::pass);
  CHECK(check_named(report, "speed", 0).state == CheckState::unknown);
  CHECK(check_named(report, "speed", 1).detail.starts_with("arithmetic at 99%"));
  CHECK(report.notes.at(0).text.starts_with("Its speed was not judged: "));
  CHECK(contains(report.summary(), "the speed of some GPUs was not judged"));
}

TEST_CASE("what says nothing of the hardware is not held against it") {
  SweptNode node;
  node.scale("bandwidth", 0.1);
  const Json change = GENERATE(
      Json{{"details", {{"shares_host_memory", true}}}}, Json{{"details", {{"other_apis", true}}}},
      Json{{"metrics", {{"checked_bytes", 1e6}}}}, Json{{"parameters", {{"contexts", 2}}}});
  for (Result& one : node.seen.tests.results) {
    Json saved = one;
    saved.merge_patch(change);
    one = saved;
  }
  CHECK(node.report().verdict() == Verdict::pass);
}

TEST_CASE("a phase is judged by its steps, which a held-up host does not slow") {
  SweptNode node;
  Result& phase = node.seen.tests.results.front();
  phase.test = phase.key = "stress.fp32";
  phase.metrics.update({{"run_seconds", 2}, {"step_operations_per_second", kPeakFlops}});
  node.scale("stress", 0.4);
  CHECK(node.report().verdict() == Verdict::pass);
  phase.metrics["step_operations_per_second"] = 0.6 * kPeakFlops;
  CHECK(contains(node.slow().evidence.at(0),
                 "stress.fp32: 36.0 TFLOP/s is 60% of its peak at 2000 MHz"));
  node.seen.level = Level::quick;
  CHECK(judge_observation(node.seen, {.level = Level::quick}).verdict() == Verdict::pass);
  // A short phase that one pause has made long has too few steps for such a rate.
  node.seen.level = Level::sweep;
  phase.metrics.erase("step_operations_per_second");
  CHECK(node.report().verdict() == Verdict::pass);
}

}  // namespace gpuinfo::test
