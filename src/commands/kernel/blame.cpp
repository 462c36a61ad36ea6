#include "commands/kernel/blame.hpp"

#include <fmt/format.h>

#include "base/units.hpp"
#include "snapshot/error_codes.hpp"

namespace gpuinfo {
namespace {

/// No API reports a watchdog's limit. The shortest that is common is that of Windows and WSL.
constexpr double kShortestWatchdogSeconds = 2;
constexpr const char* kShorterLaunches =
    "Split the work into shorter launches, or compute on a GPU that drives no display.";

std::string kernel_of(const Result& run) { return run.parameters.value("name", ""); }

std::string find_the_access(const Result& run) {
  return "The usual cause is a read or write far outside a buffer. Find its line with:\n" +
         run.details.value("checker_command", "");
}

}  // namespace

Finding kernel_death(const Result& run, const WorkerOutcome& outcome, const Finding& usual) {
  const bool hung = usual.id == FindingId::driver_hung;
  Finding finding{.id = hung ? FindingId::kernel_hung : FindingId::kernel_crashed,
                  .device = usual.device,
                  .summary = kernel_of(run) + (hung ? " did not end" : " crashed"),
                  .evidence = usual.evidence,
                  .fix = hung ? "Look for a loop that never ends, or a barrier that not every "
                                "work-item reaches. If it is only slow, raise --timeout."
                              : find_the_access(run)};
  if (outcome.stuck_pid) {
    finding.action = usual.action;
    finding.fix = usual.fix;
  }
  return finding;
}

std::optional<Finding> kernel_failure(const Result& run, const CallFailure& failure, double seconds,
                                      bool has_watchdog) {
  constexpr std::array kHardwareErrors = {214, 220};  // Uncorrectable, in memory or on an NVLink.
  const bool through_cuda = failure.api == Api::cuda;
  if (through_cuda && std::ranges::count(kHardwareErrors, failure.code) > 0) return std::nullopt;
  Finding finding{.id = FindingId::kernel_crashed,
                  .summary = kernel_of(run) + " crashed",
                  .evidence = {fmt::format("{}, {} after the launch", failure.describe(),
                                           format_seconds(seconds))},
                  .fix = find_the_access(run)};
  // OpenCL has one code for both, so there only the time can tell them apart.
  if (through_cuda ? failure.code == cuda::kLaunchTimeout
                   : has_watchdog && seconds >= kShortestWatchdogSeconds) {
    finding.summary = fmt::format("{} was {}ended by the display's watchdog", kernel_of(run),
                                  through_cuda ? "" : "probably ");
    finding.fix = kShorterLaunches;
  } else if (!through_cuda) {
    finding.evidence.emplace_back(has_watchdog ? "that is too soon for the watchdog"
                                               : "the device reports no watchdog");
  }
  return finding;
}

std::optional<Finding> near_watchdog(const std::string& kernel, double seconds) {
  if (seconds < kShortestWatchdogSeconds / 2) return std::nullopt;
  Finding finding{.id = FindingId::watchdog,
                  .summary = fmt::format("{} takes {}, which is near a watchdog's limit", kernel,
                                         format_seconds(seconds)),
                  .evidence = {"this GPU's driver ends long kernels, usually after 2 to 10 s"},
                  .fix = kShorterLaunches};
  finding.severity = Severity::warning;
  finding.action = Action::fix_software;
  return finding;
}

}  // namespace gpuinfo
