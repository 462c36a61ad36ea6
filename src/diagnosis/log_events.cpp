#include "diagnosis/log_events.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/pci_address.hpp"
#include "diagnosis/health.hpp"
#include "diagnosis/links.hpp"
#include "report/xid_catalog.hpp"

namespace gpuinfo {
namespace {

struct RefusalAdvice {
  std::string cause;  ///< A clause; empty if it is not known.
  std::string fix;
  Action action;
};

RefusalAdvice advise_on(Refusal refusal, int legacy_branch) {
  switch (refusal) {
    case Refusal::firmware:
      return {"its GSP firmware did not start",
              "Power the machine off and on. If the problem persists, reinstall the driver with "
              "its firmware. If that does not help either, suspect the GPU.",
              Action::reboot};
    case Refusal::legacy_gpu:
      return {"this driver no longer supports it",
              fmt::format("Replace the driver with NVIDIA's {}legacy branch, and reboot.",
                          legacy_branch > 0 ? std::to_string(legacy_branch) + " " : ""),
              Action::fix_software};
    case Refusal::needs_proprietary_module:
      return {"the open kernel module needs a GPU with a GSP",
              "Replace the open kernel module with NVIDIA's proprietary one, and reboot.",
              Action::fix_software};
    case Refusal::needs_open_module:
      return {"it needs the open kernel module",
              "Replace the proprietary kernel module with NVIDIA's open one, and reboot.",
              Action::fix_software};
    case Refusal::needs_newer_driver:
      return {"this driver does not recognise it",
              "Install a driver that supports this GPU, usually a newer one, and reboot.",
              Action::fix_software};
    case Refusal::bar_unassigned:
      return {"its memory region (BAR) was not assigned an address",
              "Enable Above 4G Decoding in the firmware, or boot with pci=realloc. A virtual "
              "machine needs a larger 64-bit MMIO window.",
              Action::fix_software};
    case Refusal::no_answer:
      return {"it does not respond on the PCI bus", kCheckPower, Action::reboot};
    case Refusal::no_power:
      return {"a power cable is not connected", "Connect all of the card's power cables.",
              Action::inspect};
    case Refusal::unknown: break;
  }
  return {"", kCheckPower, Action::inspect};
}

void take_advice(Finding& finding, Refusal refusal, int legacy_branch) {
  const RefusalAdvice advice = advise_on(refusal, legacy_branch);
  if (!advice.cause.empty()) finding.summary += ": " + advice.cause;
  finding.fix = advice.fix;
  finding.action = advice.action;
}

Finding explain_xid(const LogEvent& event) {
  if (!event.recovery) return xid_finding(event.number, event.fatal);
  Finding finding = recovery_finding(*event.recovery);
  finding.id = FindingId::xid_error;
  finding.summary = contains(event.line, "uvm encountered")
                        ? finding.summary + " after a fatal error in UVM"
                        : fmt::format("Xid {}: t{}", event.number, finding.summary.substr(1));
  return finding;
}

Finding explain_kind(const LogEvent& event) {
  using Kind = LogEvent::Kind;
  using enum FindingId;
  const auto says = [](FindingId id, Severity severity, Action action, const std::string& summary,
                       const std::string& fix) {
    return Finding{
        .id = id, .severity = severity, .summary = summary, .fix = fix, .action = action};
  };
  switch (event.kind) {
    case Kind::xid: return explain_xid(event);
    case Kind::sxid: {
      const XidMeaning sxid = sxid_meaning(event.number, event.fatal.value_or(false));
      return says(sxid_error, sxid.severity, sxid.action,
                  fmt::format("SXid {}: {}", event.number, sxid.meaning), sxid.advice);
    }
    case Kind::kfd_skipped:
      return says(gpu_init_failed, Severity::warning, Action::fix_software,
                  "AMD's compute driver (KFD) skipped a GPU",
                  "ROCm cannot use it. With ROCm, older cards need a slot that supports PCIe "
                  "atomics. Mesa's Rusticl works without them.");
    case Kind::nvlink_failed:
      return says(nvlink_down, Severity::error, Action::reset,
                  "The driver could not bring an NVLink up", kFixNvlink);
    case Kind::pcie_corrected:
      return says(pcie_errors, Severity::info, Action::none, "A PCIe link corrected an error",
                  "A few corrected errors are normal.");
    case Kind::pcie_burst:
      return says(pcie_errors, Severity::warning, Action::inspect,
                  fmt::format("A PCIe link corrected more than {} errors in a minute",
                              kCorrectedErrorsPerMinute),
                  kReseatCard);
    case Kind::pcie_uncorrected:
      return says(pcie_errors, Severity::warning, Action::inspect,
                  "A PCIe link had an error that it could not correct", kReseatCard);
    case Kind::pcie_fatal:
      return says(pcie_errors, Severity::error, Action::reboot, "A PCIe link had a fatal error",
                  kCheckPower);
    case Kind::hang:
      return says(gpu_hang, Severity::warning, Action::restart_application,
                  "Work on the GPU hung, or the driver had to reset it",
                  "Restart the programs that used it. A very long kernel can cause this, so "
                  "suspect the GPU only if gpuinfo stress fails too.");
    case Kind::reset_failed:
      return says(gpu_hang, Severity::error, Action::reboot,
                  "The GPU hung, and the driver could not reset it", kCheckPower);
    case Kind::off_bus:
      return says(gpu_lost, Severity::error, Action::reboot, "The GPU fell off the bus",
                  kCheckPower);
    case Kind::ras_error:
      return says(
          ecc_errors, Severity::error, Action::reboot,
          "The driver logged an uncorrectable hardware error",
          "Reboot when the GPU is idle, and have the GPU replaced if the error comes back.");
    case Kind::bad_pages:
      return says(retired_pages, Severity::error, Action::replace,
                  "The GPU has more bad pages of memory than its driver allows",
                  "Have the GPU replaced.");
    case Kind::overheated:
      return says(over_temperature, Severity::error, Action::inspect,
                  "The GPU reached its critical temperature", kCheckCooling);
    case Kind::throttled:
      return says(throttling, Severity::warning, Action::inspect,
                  "The driver logged thermal throttling", kCheckCooling);
    case Kind::page_fault:
      return says(gpu_hang, Severity::info, Action::none,
                  "A kernel accessed an address that is not mapped",
                  "That is usually the application's fault. Suspect the GPU only if gpuinfo stress "
                  "fails too.");
    case Kind::iommu_fault:
      return says(peer_path_risk, Severity::info, Action::none,
                  "The IOMMU refused a GPU's access to memory",
                  "With several GPUs, this can mean that a direct copy between them was lost. Test "
                  "the copies with:\ngpuinfo bench peer");
    default: break;
  }
  Finding finding{.id = gpu_init_failed,
                  .summary = "The kernel driver could not initialise the GPU"};
  take_advice(finding, event.refusal, event.number);
  return finding;
}

/// A broken link or GPU makes correct programs fault.
bool follows_hardware_fault(const LogEvent& event, std::span<const LogEvent> log) {
  constexpr double kNearSeconds = 60;
  return std::ranges::any_of(log, [&event](const LogEvent& other) {
    const bool of_link = other.is_pcie_error() && other.kind != LogEvent::Kind::pcie_corrected;
    return event.pci_address && other.pci_address &&
           first_function(*other.pci_address) == event.pci_address &&
           std::abs(other.age_seconds - event.age_seconds) <= kNearSeconds &&
           (of_link || other.is_failure());
  });
}

}  // namespace

Finding explain_event(const LogEvent& event, std::span<const LogEvent> log,
                      const std::string& when) {
  Finding finding = explain_kind(event);
  finding.evidence = {(when.empty() ? "" : when + ": ") + event.line};
  if (event.count > 1)
    finding.evidence.push_back(fmt::format("the log has {} such lines", event.count));
  const bool of_application =
      event.kind == LogEvent::Kind::page_fault ||
      (event.kind == LogEvent::Kind::xid && xid_meaning(event.number).of_application);
  if (of_application && follows_hardware_fault(event, log))
    finding.fix =
        "The GPU or its link had a fault at about the same time. Fix that before you suspect the "
        "application.";
  // An NVSwitch is not a GPU, so its address stays in the evidence.
  if (event.kind != LogEvent::Kind::sxid) finding.pci_address = event.pci_address;
  return finding;
}

bool add_refusal(Finding& finding, std::span<const LogEvent> log, const PciGpu& gpu) {
  const LogEvent* best = nullptr;
  const auto rank = [](const LogEvent& event) {
    return std::pair(event.refusal != Refusal::unknown, -event.age_seconds);
  };
  for (const LogEvent& event : log) {
    // The message about a legacy GPU gives no address, and that GPU stays unbound.
    const bool about_it = event.pci_address ? event.pci_address == gpu.address
                                            : event.vendor == gpu.vendor && !gpu.driver;
    if (event.kind == LogEvent::Kind::init_failed && about_it &&
        (!best || rank(event) >= rank(*best)))
      best = &event;
  }
  if (best) finding.evidence.push_back("the kernel log says: " + best->line);
  if (best && best->refusal != Refusal::unknown) {
    take_advice(finding, best->refusal, best->number);
  } else if (gpu.bar_unassigned) {
    take_advice(finding, Refusal::bar_unassigned, 0);
  } else if (best) {
    take_advice(finding, Refusal::unknown, 0);
  }
  return best || gpu.bar_unassigned;
}

}  // namespace gpuinfo
