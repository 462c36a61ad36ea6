#include "diagnosis/check_results.hpp"

#include <algorithm>

#include "diagnosis/checks.hpp"
#include "diagnosis/health_checks.hpp"
#include "diagnosis/stack_checks.hpp"

namespace gpuinfo {
namespace {

/// One row for several checks. It passes only if every applicable check passes.
Result doctor_row(CheckName row, const std::vector<Check>& checks,
                  const std::vector<CheckName>& names, const std::string& seen) {
  Result result{.test = "doctor." + name_of(row),
                .key = "doctor." + name_of(row),
                .details = {{"remark", seen}}};
  constexpr std::array kWorstFirst = {
      std::pair{CheckState::fail, Status::fail}, std::pair{CheckState::warn, Status::warn},
      std::pair{CheckState::unknown, Status::skipped}, std::pair{CheckState::pass, Status::pass},
      std::pair{CheckState::not_applicable, Status::skipped}};
  for (const auto& [state, status] : kWorstFirst) {
    for (const Check& check : checks) {
      if (check.state != state || std::ranges::count(names, enum_named<CheckName>(check.name)) == 0)
        continue;
      // A device that is hidden on purpose says nothing about this row.
      if (check.name == name_of(CheckName::reachable) && status != Status::fail &&
          status != Status::warn)
        continue;
      result.status = status;
      if (status != Status::pass) result.reason = check.detail;
      if (result.reason == seen) result.details["remark"] = "";
      return result;
    }
  }
  result.status = Status::skipped;
  result.reason = "there is no GPU to check";
  return result;
}

}  // namespace

Result passive_result(const Snapshot& snapshot, const PhysicalDevice& known,
                      const std::vector<Check>& checks, const std::vector<Finding>& faults) {
  const int gpu = known.device.parent.value_or(known.device.index);
  Result result{.test = "check.passive",
                .key = "check.passive",
                .device = known.index(),
                .metrics = known.sensors.metrics()};
  const Finding* worst = nullptr;
  for (const Finding& fault : faults) {
    const bool about_it = fault.device == gpu || fault.device == result.device;
    if (about_it && check_of(fault) != CheckName::tests && check_of(fault) != CheckName::speed &&
        check_of(fault) != CheckName::peers &&
        fault.severity > (worst ? worst->severity : Severity::info))
      worst = &fault;
  }
  if (worst) {
    result.status = worst->severity == Severity::error ? Status::fail : Status::warn;
    result.reason = worst->summary;
  } else if (snapshot.incomplete) {
    result.status = Status::skipped;
    result.reason = snapshot.incomplete;
  } else if (!known.usable() && known.hidden_by != HiddenBy::mig) {
    result.status = Status::skipped;
    result.reason = known.why_unusable();
  } else {
    const std::string counters = describe_health(snapshot, checks, gpu);
    result.details["remark"] =
        counters.empty() ? "a driver lists it, and it has no health counters" : counters;
  }
  return result;
}

std::vector<Result> doctor_results(const Snapshot& snapshot, const std::vector<Check>& checks) {
  using enum CheckName;
  std::vector<CheckName> of_health = health_check_names();
  of_health.push_back(peers);
  std::vector<Result> results;
  for (const Check& observed : stack_checks(snapshot)) {
    const CheckName row = enum_named<CheckName>(observed.name).value();
    if (row == kernel_log)
      results.push_back(
          doctor_row(health, checks, of_health, describe_health(snapshot, checks, std::nullopt)));
    results.push_back(
        doctor_row(row, checks, {row, row == initialisation ? reachable : row}, observed.detail));
  }
  return results;
}

}  // namespace gpuinfo
