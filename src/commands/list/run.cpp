#include "commands/list/run.hpp"

#include <algorithm>

#include "commands/doctor/run.hpp"
#include "diagnosis/listing.hpp"
#include "inventory/collect.hpp"

namespace gpuinfo {

Report list(const RunOptions& request) {
  const Snapshot snapshot = take_snapshot(request.supervision, {});
  Report report = list_devices(snapshot, request.selection);
  Scope listed;
  for (const Device& device : report.devices) {
    const PhysicalDevice& gpu = snapshot.whole(snapshot.devices.at(device.index));
    if (!listed.judges(gpu)) listed.judged.push_back(&gpu);
  }
  add_health_warnings(snapshot, listed, report);
  // A driver that hung has its finding already, and would hang again.
  if (!snapshot.devices.empty() || snapshot.incomplete ||
      std::ranges::count(report.findings, FindingId::driver_hung, &Finding::id) > 0)
    return report;
  if (const auto cause = likely_cause(request))
    report.notes = {{"Likely cause: " + *cause},
                    {"For the evidence and the fix, run: gpuinfo doctor"}};
  return report;
}

}  // namespace gpuinfo
