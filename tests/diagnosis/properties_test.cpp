// What must hold of the verdict on any machine. A failure prints the machine that broke it.
#include "commands/doctor/run.hpp"
#include "diagnosis/node_model.hpp"
#include "host/files.hpp"
#include "inventory/join.hpp"
#include "support/catch.hpp"

namespace gpuinfo::test {
namespace {

/// Calls `examine` for each seed. GPUINFO_TEST_MACHINES asks for a longer search.
void for_each_node(int usual_count, const std::function<void(NodeModel&, std::mt19937&)>& examine) {
  const int count = parse_integer<int>(environment_variable("GPUINFO_TEST_MACHINES").value_or(""))
                        .value_or(usual_count);
  for (int seed = 1; seed <= count; ++seed) {
    std::mt19937 random(seed);
    NodeModel node = healthy_node(random);
    INFO("seed " << seed);
    examine(node, random);
  }
}

/// That of `doctor`, `check` or `check --level passive`.
Policy any_policy(std::mt19937& random) {
  if (random() % 3 == 0) return doctor_policy({});
  return {.level = random() % 2 == 0 ? Level::passive : Level::quick};
}

Report verdict_on(const NodeModel& node, const Policy& policy) {
  return judge_observation(observation_of(node, policy), policy);
}

void require_that(bool holds, const NodeModel& node, const Policy& policy, const Report& report) {
  if (holds) {
    SUCCEED();
    return;
  }
  FAIL((policy.purpose == Purpose::diagnose ? "doctor" : "check --level " + name_of(policy.level))
       << (policy.selection.selectors.empty() ? "" : " -d " + policy.selection.selectors[0].text())
       << "\n"
       << dump(node) << "\n"
       << report.summary() << "\n"
       << dump(report.findings));
}

bool reports_fault(const Report& report, const GpuModel& gpu) {
  const std::map<HardwareFault, FindingId> ids = {
      {HardwareFault::ecc, FindingId::ecc_errors},
      {HardwareFault::failed_remap, FindingId::row_remap},
      {HardwareFault::xid, FindingId::xid_error},
      {HardwareFault::vanished, FindingId::xid_error},
      {HardwareFault::wrong_results, FindingId::wrong_result}};
  return std::ranges::any_of(report.findings, [&](const Finding& one) {
    if (one.severity != Severity::error) return false;
    // NVML gives no address for a GPU that it has lost.
    if (gpu.fault == HardwareFault::lost && one.id == FindingId::gpu_lost) return true;
    if (gpu.fault == HardwareFault::lost || gpu.fault == HardwareFault::not_initialised)
      return one.pci_address == gpu.address() || contains(join(one.evidence, " "), gpu.address());
    return one.id == ids.at(gpu.fault) && one.pci_address == gpu.address();
  });
}

/// A selector that means this GPU, or one of its instances.
std::string selector_for(const GpuModel& gpu, const Snapshot& snapshot, std::mt19937& random) {
  Strings selectors = {"all", "gpu", gpu.address()};
  for (const PhysicalDevice& known : snapshot.devices) {
    if (known.device.pci_address != gpu.address() || known.lost()) continue;
    selectors.insert(selectors.end(), {std::to_string(known.device.index),
                                       known.device.uuid.value(), name_of(gpu.vendor)});
    for (const ApiEntry& entry : known.device.apis) selectors.push_back(entry.id);
  }
  return selectors.at(random() % selectors.size());
}

int gravity(const Report& report) {
  constexpr std::array kBestFirst = {Verdict::pass, Verdict::warn, Verdict::untested,
                                     Verdict::fail};
  return static_cast<int>(std::ranges::find(kBestFirst, report.verdict()) - kBestFirst.begin());
}

/// Makes one reading fail, of a judged GPU or of the log. False if the machine has none.
bool corrupt_a_reading(Snapshot& snapshot, std::mt19937& random) {
  const NoValue reason{random() % 2 == 0 ? Absence::failed : Absence::timed_out, "no answer"};
  if (random() % 8 == 0) {
    snapshot.kernel_log = reason;
    join_devices(snapshot);
    return true;
  }
  std::vector<Sensors*> sources;
  for (ApiDevice& seen : snapshot.probes.nvml.devices) {
    if (!seen.instance && !seen.failure) sources.push_back(&seen.sensors);
  }
  for (auto& entry : snapshot.sysfs) {
    if (snapshot.find_at(entry.first)->index()) sources.push_back(&entry.second.sensors);
  }
  if (sources.empty()) return false;
  const auto chosen = random() % 40;  // Past the last reading, it means all of them.
  unsigned position = 0;
  Sensors::for_each_reading(*sources.at(random() % sources.size()),
                            [&](const char*, auto& reading) {
                              if (position++ == chosen || chosen >= 34) reading = reason;
                            });
  join_devices(snapshot);
  return true;
}

std::multiset<std::string> alarms_of(const Report& report) {
  std::multiset<std::string> alarms;
  for (const Finding& one : report.findings) {
    if (one.severity != Severity::info)
      alarms.insert(one.name() + " " + name_of(one.severity) + " " + one.pci_address.value_or(""));
  }
  return alarms;
}

void add_any_faults(NodeModel& node, std::mt19937& random) {
  if (random() % 3 != 0) add_hardware_faults(node, random);
  if (random() % 2 == 0) add_software_faults(node, random);
}

}  // namespace

TEST_CASE("no software fault, selector or variable removes a GPU's hardware error") {
  for_each_node(2000, [](NodeModel& node, std::mt19937& random) {
    add_hardware_faults(node, random);
    Policy policy = any_policy(random);
    const bool stack_broken = random() % 2 == 0;
    if (stack_broken) add_software_faults(node, random);
    std::vector<GpuModel> kept;
    std::ranges::copy_if(node.gpus, std::back_inserter(kept), [&](const GpuModel& gpu) {
      // Only a test shows wrong results, and MIG may keep it from running.
      const bool untested = stack_broken || policy.level == Level::passive || node.driver < 570;
      return gpu.fault != HardwareFault::none &&
             (gpu.fault != HardwareFault::wrong_results || !untested);
    });
    const auto narrowing = kept.empty() ? 0 : random() % 4;
    if (narrowing != 0) kept = {GpuModel(kept.at(random() % kept.size()))};
    if ((narrowing & 1U) != 0 && kept[0].vendor == Vendor::nvidia)
      node.visible_devices = kept[0].uuid(
          kept[0].instances > 0 ? std::optional<int>(random() % kept[0].instances) : std::nullopt);
    if ((narrowing & 2U) != 0 && (narrowing == 2 || kept[0].fault != HardwareFault::wrong_results))
      policy.selection.selectors.emplace_back(selector_for(kept[0], snapshot_of(node), random));
    const Report report = verdict_on(node, policy);
    for (const GpuModel& gpu : kept)
      require_that(reports_fault(report, gpu) && report.verdict() == Verdict::fail, node, policy,
                   report);
  });
}

TEST_CASE("a reading that fails never improves the verdict, and never leaves a pass") {
  for_each_node(1000, [](NodeModel& node, std::mt19937& random) {
    if (random() % 2 == 0) add_any_faults(node, random);
    const Policy policy = any_policy(random);
    Observation seen = observation_of(node, policy);
    const Report before = judge_observation(seen, policy);
    if (!corrupt_a_reading(seen.snapshot, random)) return;
    const Report after = judge_observation(seen, policy);
    require_that(gravity(after) >= std::max(1, gravity(before)), node, policy, after);
  });
}

TEST_CASE("the order of devices, files and log lines does not change the verdict") {
  for_each_node(1000, [](NodeModel& node, std::mt19937& random) {
    add_any_faults(node, random);
    const Policy policy = any_policy(random);
    const Report before = verdict_on(node, policy);
    node.shuffle = 1 + random() % 1000;
    const Report after = verdict_on(node, policy);
    require_that(after.verdict() == before.verdict() && after.action() == before.action() &&
                     alarms_of(after) == alarms_of(before),
                 node, policy, after);
  });
}

TEST_CASE("a healthy machine of any shape passes with no warning") {
  for_each_node(2000, [](NodeModel& node, std::mt19937& random) {
    Policy policy = any_policy(random);
    const GpuModel& gpu = node.gpus.at(random() % node.gpus.size());
    if (gpu.allotted && gpu.vendor == Vendor::nvidia && random() % 3 == 0)
      node.visible_devices = gpu.uuid(gpu.instances > 0 ? std::optional(0) : std::nullopt);
    if (random() % 4 == 0) policy.selection.selectors.emplace_back("all");
    // Others' GPUs may be as broken as they like, short of leaving the bus.
    for (GpuModel& other : node.gpus) {
      if (!other.allotted) other.fault = static_cast<HardwareFault>(random() % 4);
    }
    const Report report = verdict_on(node, policy);
    require_that(report.verdict() == Verdict::pass && report.action() == Action::none, node, policy,
                 report);
  });
}

TEST_CASE("a saved snapshot gives the report of the live run") {
  for_each_node(100, [](NodeModel& node, std::mt19937& random) {
    add_any_faults(node, random);
    const Policy policy = any_policy(random);
    Observation live = observation_of(node, policy);
    if (random() % 2 == 0) corrupt_a_reading(live.snapshot, random);
    const Report saved = judge_observation(parse_observation(write_observation(live, {})), policy);
    require_that(Json(saved) == Json(judge_observation(live, policy)), node, policy, saved);
  });
}

}  // namespace gpuinfo::test
