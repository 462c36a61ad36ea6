#include "diagnosis/saved_log.hpp"

#include <algorithm>

#include "base/pci_address.hpp"
#include "diagnosis/log_events.hpp"

namespace gpuinfo {
namespace {

/// Whether the log shows a GPU's driver on the device of a PCIe error or an IOMMU fault.
bool is_on_gpu(const LogEvent& error, const SavedLog& log) {
  return std::ranges::any_of(log.events, [&error](const LogEvent& other) {
    return other.vendor && other.pci_address && error.pci_address &&
           first_function(*other.pci_address) == first_function(*error.pci_address);
  });
}

/// The kernel writes a line that gives the cause, and then one that gives none.
bool has_better_refusal(const LogEvent& event, const SavedLog& log) {
  return event.kind == LogEvent::Kind::init_failed && event.refusal == Refusal::unknown &&
         std::ranges::any_of(log.events, [&event](const LogEvent& other) {
           return other.refusal != Refusal::unknown && other.pci_address == event.pci_address &&
                  other.ended_by == event.ended_by;
         });
}

}  // namespace

Report judge_saved_log(const SavedLog& log) {
  Report report;
  for (const LogEvent& event : log.events) {
    if (has_better_refusal(event, log)) continue;
    Finding finding = explain_event(event, log.events, event.stamp);
    const bool of_iommu = event.kind == LogEvent::Kind::iommu_fault;
    if ((event.is_pcie_error() || of_iommu) && !is_on_gpu(event, log)) {
      if (event.kind == LogEvent::Kind::pcie_corrected || of_iommu) continue;
      finding.make_info();
      finding.pci_address.reset();
      finding.evidence.emplace_back("the log does not show whether a GPU is behind this link");
    } else if (event.ended_by) {
      // Nothing here shows that the GPU works now, so a past error is still a warning.
      finding.severity = finding.severity == Severity::error ? Severity::warning : Severity::info;
      if (finding.action != Action::replace) finding.action = Action::none;
      finding.evidence.push_back("no longer current: " + *event.ended_by);
    }
    report.findings.push_back(finding);
  }
  const std::string read = count_of(log.kernel_lines, "kernel line") + " read";
  Check check{name_of(CheckName::kernel_log), std::nullopt, CheckState::pass, read};
  Result result{
      .test = "doctor.kernel_log", .key = "doctor.kernel_log", .details = {{"remark", read}}};
  if (const Finding* worst = report.leading_finding()) {
    const bool error = worst->severity == Severity::error;
    check.state = error ? CheckState::fail : CheckState::warn;
    result.status = error ? Status::fail : Status::warn;
    result.reason = check.detail = worst->summary;
  }
  if (log.overflowed)
    report.untested_reason = "the log has too many different errors to keep them all";
  report.checks = {check};
  report.results = {result};
  report.coverage = read + ", and none shows a GPU fault";
  return report;
}

}  // namespace gpuinfo
