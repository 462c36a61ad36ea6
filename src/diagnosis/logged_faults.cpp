#include "diagnosis/logged_faults.hpp"

#include <algorithm>

#include "base/pci_address.hpp"
#include "base/units.hpp"
#include "diagnosis/health.hpp"
#include "diagnosis/log_events.hpp"
#include "report/xid_catalog.hpp"

namespace gpuinfo {
namespace {

std::string how_long_ago(const LogEvent& event) {
  return event.age_seconds < 0 ? "during this run" : format_seconds(event.age_seconds) + " ago";
}

bool is_about(const LogEvent& event, const PhysicalDevice& known) {
  if (!known.device.is_gpu() || known.device.parent) return false;
  if (!event.pci_address || event.kind == LogEvent::Kind::sxid) return known.vendor == event.vendor;
  if (!event.is_pcie_error()) return known.sysfs_address() == event.pci_address;
  return known.sysfs_address() == first_function(*event.pci_address) ||
         (known.bus && std::ranges::count(known.bus->bridges, event.pci_address) > 0);
}

/// Why NVML shows that the event is no longer current. A reset leaves no line in the log.
std::optional<std::string> ended_by_reset(const LogEvent& event, const Snapshot& snapshot,
                                          const Sensors& sensors) {
  // NVML is read before the log, and takes a moment to learn of a fault.
  constexpr double kSettledSeconds = 60, kSameFaultSeconds = 10;
  if (event.kind != LogEvent::Kind::xid || event.age_seconds < kSettledSeconds) return std::nullopt;
  const auto& pages = sensors.retired_pages.value;
  if (event.number == kXidRowRemapped &&
      (pages ? !pages->pending : sensors.remap_pending.value == false))
    return "no row remap or page retirement is pending now";
  const auto asked_for_it = [&event](const LogEvent& request) {
    return request.pci_address == event.pci_address && request.recovery &&
           request.age_seconds >= kSettledSeconds &&
           (&request == &event || (recovery_finding(*request.recovery).action >= Action::reset &&
                                   request.age_seconds <= event.age_seconds + kSameFaultSeconds));
  };
  if (sensors.recovery.value == Recovery::none &&
      std::ranges::any_of(snapshot.events(), asked_for_it))
    return "the driver no longer asks for a recovery";
  return std::nullopt;
}

/// One GPU for each card that an event may be about, and a judged partition of it if there is one.
Scope::Devices subjects_of(const LogEvent& event, const Snapshot& snapshot, const Scope& scope) {
  Scope::Devices subjects;
  for (const PhysicalDevice* known : snapshot.all_devices()) {
    if (!is_about(event, *known)) continue;
    const auto same =
        std::ranges::find(subjects, known->sysfs_address(), &PhysicalDevice::sysfs_address);
    if (same == subjects.end() || known->sysfs_address().empty()) {
      subjects.push_back(known);
    } else if (!scope.judges(**same)) {
      *same = known;
    }
  }
  return subjects;
}

void add_event(const LogEvent& event, const Snapshot& snapshot, const Scope& scope,
               double since_seconds, LoggedFaults& faults) {
  const auto add = [&](const PhysicalDevice* known, bool judged) {
    Finding finding = explain_event(event, snapshot.events(), how_long_ago(event));
    auto ended_by = event.ended_by;
    if (known) {
      finding.device = known->index();
      finding.pci_address = known->device.pci_address;
      if (!known->index() && !known->bus)
        finding.evidence.emplace_back("the GPU is no longer on the PCI bus");
      if (!ended_by) ended_by = ended_by_reset(event, snapshot, known->sensors);
    }
    if (ended_by) finding.evidence.push_back("no longer current: " + *ended_by);
    if (judged && !ended_by && event.age_seconds <= since_seconds) {
      faults.current.push_back(finding);
    } else {
      faults.set_aside.emplace_back(finding).make_info();
    }
  };
  // The log is the host's, and may be about other people's GPUs.
  const Scope::Devices subjects = subjects_of(event, snapshot, scope);
  const auto judged = [&scope](const PhysicalDevice* known) { return scope.judges(*known); };
  const bool names_gpu =
      event.kind != LogEvent::Kind::sxid && (event.pci_address || subjects.size() == 1);
  if (!names_gpu) return add(nullptr, std::ranges::any_of(subjects, judged));
  for (const PhysicalDevice* known : subjects) {
    if (judged(known) || !known->index()) add(known, judged(known));
  }
}

/// However long ago it failed, a GPU that is still gone is a fault now.
void add_vanished_gpus(const Snapshot& snapshot, const Scope& scope, LoggedFaults& faults) {
  for (const PhysicalDevice* known : scope.judged) {
    const auto& address = known->device.pci_address;
    const auto tells_of_it = [&address](const Finding& finding) {
      return finding.pci_address == address && finding.severity == Severity::error;
    };
    if (known->index() || known->bus || std::ranges::any_of(faults.current, tells_of_it)) continue;
    if (const LogEvent* failure = snapshot.latest_failure(address.value()))
      faults.current.push_back({.id = FindingId::gpu_lost,
                                .summary = "A GPU failed, and is no longer on the PCI bus",
                                .evidence = {how_long_ago(*failure) + ": " + failure->line},
                                .fix = kCheckPower,
                                .pci_address = address});
  }
}

}  // namespace

LoggedFaults logged_faults(const Snapshot& snapshot, const Scope& scope, double since_seconds) {
  LoggedFaults faults;
  if (snapshot.kernel_log.is_fault())
    faults.current.push_back({.id = FindingId::health_unreadable,
                              .summary = "Reading the kernel log failed",
                              .evidence = {snapshot.kernel_log.absence.detail}});
  for (const LogEvent& event : snapshot.events()) {
    // A refusal matters only while its GPU does not work, and is then the cause of that finding.
    // The IOMMU's faults are evidence against a path between GPUs.
    if (event.kind != LogEvent::Kind::init_failed && event.kind != LogEvent::Kind::kfd_skipped &&
        event.kind != LogEvent::Kind::iommu_fault)
      add_event(event, snapshot, scope, since_seconds, faults);
  }
  add_vanished_gpus(snapshot, scope, faults);
  return faults;
}

}  // namespace gpuinfo
