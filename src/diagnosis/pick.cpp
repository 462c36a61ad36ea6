#include "diagnosis/pick.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/sort.hpp"
#include "diagnosis/health.hpp"
#include "diagnosis/leftovers.hpp"
#include "diagnosis/listing.hpp"
#include "diagnosis/logged_faults.hpp"
#include "diagnosis/policy.hpp"
#include "snapshot/connection.hpp"
#include "snapshot/error_codes.hpp"
#include "snapshot/occupancy.hpp"
#include "snapshot/visible_devices.hpp"

namespace gpuinfo {
namespace {

struct PickCandidate {
  const PhysicalDevice* known;
  Occupancy use;
  std::optional<Finding> fault;  ///< The worst.
};

/// Errors rule a GPU out, and so do the warnings for which the scheduler hooks drain a node.
bool rules_out(const Finding& fault) {
  return fault.severity == Severity::error || fault.action == Action::reset ||
         fault.action == Action::reboot || fault.action == Action::replace;
}

/// A fault that names no GPU, such as an NVSwitch's, may affect any of them.
bool is_machine_wide(const Snapshot& snapshot, const Finding& fault) {
  return !fault.device && !(fault.pci_address && snapshot.find_at(*fault.pci_address));
}

std::vector<Finding> faults_for_pick(const Snapshot& snapshot, Scope scope) {
  std::vector<Finding> faults = hardware_findings(snapshot, scope);
  // Another vendor's logged fault must not count against NVIDIA's GPUs for lack of an address.
  std::erase_if(scope.judged,
                [](const PhysicalDevice* known) { return known->vendor != Vendor::nvidia; });
  std::ranges::copy(logged_faults(snapshot, scope, Policy{}.since_seconds).current,
                    std::back_inserter(faults));
  for (const WorkerOutcome* outcome : {&snapshot.kernel_drivers, &snapshot.sysfs_outcome}) {
    if (outcome->failed()) faults.push_back(driver_death(*outcome, "The kernel driver"));
  }
  return faults;
}

std::optional<Finding> worst_fault_of(const Snapshot& snapshot, const PhysicalDevice& known,
                                      const std::vector<Finding>& faults) {
  std::optional<Finding> worst;
  for (const Finding& fault : faults) {
    if ((is_about(fault, known.device) || is_machine_wide(snapshot, fault)) &&
        fault.severity != Severity::info && (!worst || !rules_out(*worst)))
      worst = fault;
  }
  return worst;
}

/// Under MIG, CUDA shows one device, and so cannot tell which others the variable allows.
bool may_be_hidden(const Snapshot& snapshot, const PhysicalDevice& known) {
  const auto visible = read_visible_devices(snapshot);
  return known.hidden_by == HiddenBy::mig && visible && !is_unambiguous(*visible, snapshot);
}

/// The reasons that waiting cannot change.
std::optional<std::string> why_never_picked(const Snapshot& snapshot, const PhysicalDevice& known,
                                            const PickPolicy& policy) {
  if (known.hidden_by == HiddenBy::variable) return known.why_unusable();
  if (may_be_hidden(snapshot, known))
    return "the indices in CUDA_VISIBLE_DEVICES may not include it";
  if (known.device.parent && policy.count > 1)
    return "CUDA shows a process one MIG instance at a time";
  return std::nullopt;
}

std::optional<std::string> why_not_picked(const Snapshot& snapshot, const PickCandidate& gpu,
                                          const PickPolicy& policy) {
  const PhysicalDevice& known = *gpu.known;
  if (auto reason = why_never_picked(snapshot, known, policy)) return reason;
  if (gpu.fault && (rules_out(*gpu.fault) || policy.strict))
    return fmt::format("{} has the fault {}: {}",
                       is_machine_wide(snapshot, *gpu.fault) ? "the machine" : "it",
                       gpu.fault->name(), gpu.fault->summary);
  if (known.has_mig_enabled()) return "MIG is enabled, but it has no instances";
  if ((!known.find(Api::cuda) && known.hidden_by != HiddenBy::mig) || !known.device.uuid)
    return "CUDA cannot use it";
  const auto mode = known.sensors.compute_mode.value;
  if (mode == nvml::kProhibitedMode) return "its compute mode prohibits all work";
  if (gpu.use.state != UseState::idle && mode == nvml::kExclusiveMode)
    return "it is in exclusive mode, and " + gpu.use.reason;
  if (policy.min_free) return lack_of_room(known.sensors, *policy.min_free);
  return gpu.use.state == UseState::idle ? std::nullopt : std::optional(gpu.use.reason);
}

/// Less is better. Memory counts in whole GiB, so that equal GPUs go by their index.
auto pick_order(const PickCandidate& gpu) {
  const Sensors& sensors = gpu.known->sensors;
  return std::tuple(
      gpu.fault.has_value(), gpu.use.state,
      -static_cast<int64_t>(sensors.memory_free_bytes.value.value_or(0) / kGiB),
      gpu.use.state == UseState::idle ? 0 : sensors.utilization_ratio.value.value_or(1));
}

/// Less is better: any link between the GPUs themselves before PCIe, and more NVLinks before fewer.
double link_cost(const Connection& way) {
  return way.kind < LinkKind::pix ? 1.0 / way.count.value_or(1) : static_cast<double>(way.kind);
}

/// The best `count` of GPUs that are in pick_order(). Health and idleness come first, then the
/// worst link among them, then all their links. A set is grown from each GPU in turn.
std::vector<PickCandidate> best_connected(const Snapshot& snapshot,
                                          const std::vector<PickCandidate>& fit, size_t count) {
  std::vector<std::vector<double>> costs;
  for (const PickCandidate& one : fit) {
    costs.emplace_back();
    for (const PickCandidate& other : fit)
      costs.back().push_back(
          &one == &other ? 0 : link_cost(connection_between(snapshot, *one.known, *other.known)));
  }
  using Positions = std::vector<size_t>;
  const auto rank = [&](Positions set) {
    int faulty = 0, in_use = 0;
    double worst = 0, total = 0;
    std::ranges::sort(set);
    for (const size_t one : set) {
      faulty += fit[one].fault.has_value();
      in_use += static_cast<int>(fit[one].use.state);
      for (const size_t other : set) {
        worst = std::max(worst, costs[one][other]);
        total += costs[one][other];
      }
    }
    // Rounded, so that the order of a sum does not break a tie.
    return std::tuple(faulty, in_use, worst, std::lround(total * 1e3), set);
  };
  std::vector<Positions> sets;
  for (size_t first = 0; first < fit.size(); ++first) {
    Positions set = {first};
    while (set.size() < count) {
      std::vector<Positions> grown;
      for (size_t next = 0; next < fit.size(); ++next) {
        if (std::ranges::count(set, next) == 0) grown.emplace_back(set).push_back(next);
      }
      set = std::ranges::min(grown, {}, rank);
    }
    sets.push_back(set);
  }
  std::vector<PickCandidate> chosen;
  for (const size_t position : std::ranges::min(sets, {}, rank)) chosen.push_back(fit[position]);
  return chosen;
}

}  // namespace

bool could_be_met(const Snapshot& snapshot, const PickPolicy& policy) {
  const auto could_do = [&](const PhysicalDevice* known) {
    return known->has_nvidia_driver() && !why_never_picked(snapshot, *known, policy) &&
           known->device.memory_bytes >= policy.min_free.value_or(MemorySize{}).bytes;
  };
  return std::ranges::count_if(scope_of(snapshot, policy.selection).selected, could_do) >=
         policy.count;
}

Report pick_gpus(const Snapshot& snapshot, const PickPolicy& policy) {
  Report report;
  report.untested_reason = snapshot.incomplete;
  if (snapshot.incomplete) return report;
  const Scope scope = scope_of(snapshot, policy.selection);
  const std::vector<Finding> faults = faults_for_pick(snapshot, scope);
  std::vector<PickCandidate> fit;
  for (const PhysicalDevice* known : scope.selected) {
    if (!known->device.is_gpu()) continue;
    const PickCandidate gpu{known, occupancy_of(known->sensors),
                            worst_fault_of(snapshot, *known, faults)};
    if (const auto reason = why_not_picked(snapshot, gpu, policy)) {
      report.notes.push_back({fmt::format("GPU {}: {}.", known->device.index, *reason)});
    } else {
      fit.push_back(gpu);
    }
  }
  if (std::ssize(fit) < policy.count) {
    report.untested_reason = scope.problem.value_or(fmt::format(
        "{} wanted, and {} {} free", count_of(policy.count, "GPU"),
        fit.empty() ? "none" : std::to_string(fit.size()), fit.size() > 1 ? "are" : "is"));
    report.findings = driver_failures(snapshot);
    if (!snapshot.lists_gpu() || policy.selection.why_nothing_matches(snapshot))
      report.notes = {what_gpus_exist(snapshot)};
    return report;
  }
  report.notes.clear();
  sort_by(fit, pick_order);
  fit = best_connected(snapshot, fit, policy.count);
  sort_by(fit, [](const PickCandidate& gpu) { return gpu.known->index(); });
  for (const PickCandidate& gpu : fit) {
    report.devices.push_back(gpu.known->device);
    const auto said = [&gpu](const Finding& other) { return other.says_the_same(*gpu.fault); };
    if (gpu.fault && std::ranges::none_of(report.findings, said))
      report.findings.push_back(*gpu.fault);
  }
  report.coverage = count_of(fit.size(), "GPU") + " picked";
  return report;
}

}  // namespace gpuinfo
