#include "snapshot/worker_outcome.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace gpuinfo {

Finding driver_death(const WorkerOutcome& outcome, const std::string& driver,
                     std::optional<int> slot) {
  const bool hung_earlier = slot && std::ranges::count(outcome.hung_before_crash, *slot) > 0;
  const bool hung = hung_earlier || outcome.kind == WorkerOutcome::Kind::hung;
  const auto blamed = slot ? outcome.blamed.find(*slot) : outcome.blamed.begin();
  const std::string stage = blamed == outcome.blamed.end() ? "start" : blamed->second;
  Finding finding{.id = hung ? FindingId::driver_hung : FindingId::driver_crashed,
                  .summary = fmt::format("{} {} in {}", driver, hung ? "hung" : "crashed", stage),
                  .evidence = {hung_earlier ? "it did not respond within --timeout"
                                            : "the process that called it " + outcome.cause},
                  .fix = hung ? "If it is only slow, raise --timeout. Otherwise look for the cause "
                                "with: sudo dmesg | tail -50"
                              : "Reinstall or remove that driver, and look for the cause with: "
                                "sudo dmesg | tail -50"};
  if (!hung) finding.action = Action::fix_software;
  const Strings lines = split(outcome.output, "\r\n");
  for (size_t i = lines.size() - std::min<size_t>(lines.size(), 3); i < lines.size(); ++i) {
    finding.evidence.push_back("it printed: " + valid_utf8(lines[i].substr(0, 300)));
  }
  if (outcome.stuck_pid) {
    finding.evidence.push_back(
        fmt::format("process {} is stuck in the kernel and survived SIGKILL", *outcome.stuck_pid));
    finding.action = Action::reboot;
    finding.fix =
        "Only a reboot ends that process. First save the kernel log, which may show the cause: "
        "sudo dmesg | tail -50";
  }
  return finding;
}

}  // namespace gpuinfo
