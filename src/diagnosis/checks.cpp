#include "diagnosis/checks.hpp"

#include <algorithm>

#include "diagnosis/health_checks.hpp"
#include "diagnosis/peer_check.hpp"
#include "diagnosis/settings.hpp"
#include "diagnosis/stack_checks.hpp"

namespace gpuinfo {
namespace {

Check reach_check(const PhysicalDevice& known) {
  Check check{name_of(CheckName::reachable), known.index(), CheckState::pass};
  if (known.visibility == Visibility::partitioned) {
    check.detail = "it is split into MIG instances";
  } else if (known.usable()) {
    check.detail = !known.find(Api::opencl) ? "CUDA can use it"
                   : known.find(Api::cuda)  ? "CUDA and OpenCL can use it"
                                            : "OpenCL can use it";
  } else {
    check.state = CheckState::unknown;
    check.detail = known.why_unusable();
  }
  return check;
}

Check tests_check(const PhysicalDevice& known, const std::vector<Result>& results,
                  const Policy& policy) {
  Check check{name_of(CheckName::tests), known.index(), CheckState::unknown, "no test ran"};
  size_t passed = 0;
  for (const Result& result : results) {
    if (result.device != known.index() || result.peer) continue;
    if (result.status == Status::fail)
      return {check.name, check.device, CheckState::fail,
              result.key + ": " + result.reason.value_or("it failed")};
    if (result.status == Status::skipped) check.detail = result.reason.value_or(check.detail);
    passed += result.status == Status::skipped ? 0 : 1;
  }
  if (passed > 0)
    return {check.name, check.device, CheckState::pass, count_of(passed, "test") + " passed"};
  if (policy.level == Level::passive)
    return {check.name, check.device, CheckState::not_applicable,
            "the passive level runs no tests"};
  return check;
}

void add_device_checks(const PhysicalDevice& known, const Evidence& evidence, const Policy& policy,
                       std::vector<Check>& checks) {
  if (known.index() || known.bus) checks.push_back(reach_check(known));
  if (!known.index()) {
    if (known.bus) checks.back().detail += ": " + known.bus->address;
    return;
  }
  if (known.device.is_gpu() && !known.device.parent) {
    std::ranges::copy(health_checks(evidence.snapshot, known), std::back_inserter(checks));
    checks.push_back(settings_check(known));
  }
  if (std::ranges::count(evidence.scope.selected, &known) == 0) return;
  checks.push_back(tests_check(known, evidence.results, policy));
  if (const auto peers = peers_check(evidence, known, policy)) checks.push_back(*peers);
  if (policy.purpose != Purpose::check || policy.level < Level::sweep || !known.device.is_gpu())
    return;
  const SpeedVerdict& speed = evidence.speeds.at(known.device.index);
  checks.push_back({name_of(CheckName::speed), known.index(),
                    speed.judged && speed.left_out.empty() ? CheckState::pass : CheckState::unknown,
                    (speed.judged ? "" : "not judged: ") + speed.detail});
}

/// Gives a check the state of the most serious fault that belongs to it.
void mark(const Finding& fault, std::vector<Check>& checks) {
  const auto name = check_of(fault);
  if (!name || fault.severity == Severity::info) return;
  const bool of_machine = name <= CheckName::kernel_log || name == CheckName::expectations;
  const std::optional<int> device = of_machine ? std::nullopt : fault.device;
  const std::string place =
      !of_machine && !device && fault.pci_address ? ": " + *fault.pci_address : "";
  const auto found = std::ranges::find_if(checks, [&](const Check& one) {
    return one.name == name_of(*name) && one.device == device && one.detail.ends_with(place);
  });
  Check& check =
      found == checks.end() ? checks.emplace_back(Check{name_of(*name), device}) : *found;
  const CheckState state = fault.severity == Severity::error ? CheckState::fail : CheckState::warn;
  if (check.state == CheckState::fail || check.state == state) return;
  check.state = state;
  check.detail = fault.summary + place;
}

}  // namespace

std::optional<CheckName> check_of(const Finding& finding) {
  const bool of_driver = finding.id == FindingId::driver_crashed ||
                         finding.id == FindingId::driver_hung ||
                         finding.id == FindingId::driver_failed;
  if (finding.peer) return CheckName::peers;
  if (of_driver && finding.device) return CheckName::tests;
  // A variable that disables compilation belongs to the environment, not to a device's tests.
  if (finding.id == FindingId::compiler_broken && !finding.device) return CheckName::environment;
  return finding_kind(finding.id).check;
}

std::vector<Check> make_checks(const Evidence& evidence, const Policy& policy) {
  std::vector<Check> checks = stack_checks(evidence.snapshot);
  for (Check& check : checks) {
    if (evidence.snapshot.incomplete)
      check = {check.name, std::nullopt, CheckState::unknown, *evidence.snapshot.incomplete};
  }
  for (const PhysicalDevice* known : evidence.scope.judged)
    add_device_checks(*known, evidence, policy, checks);
  if (const Expectations& expected = policy.expectations; expected.any()) {
    std::optional<std::string> unmeasured = evidence.snapshot.incomplete;
    if (!unmeasured && (expected.baseline || !expected.thresholds.empty()))
      unmeasured = evidence.tests_cut_short;
    checks.push_back({name_of(CheckName::expectations), std::nullopt,
                      unmeasured ? CheckState::unknown : CheckState::pass,
                      unmeasured.value_or("every expectation is met")});
  }
  for (Finding fault : evidence.faults) {
    mark(fault, checks);
    fault.device = fault.peer;
    if (fault.peer) mark(fault, checks);
  }
  return checks;
}

}  // namespace gpuinfo
