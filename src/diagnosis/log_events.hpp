// What one event of the kernel log means, on this machine or in a saved log.
#pragma once

#include <span>

#include "report/report.hpp"
#include "snapshot/log_event.hpp"

namespace gpuinfo {

/// The finding for an event among all of a log's, with its line as evidence and without a device.
Finding explain_event(const LogEvent& event, std::span<const LogEvent> log,
                      const std::string& when);

/// Puts the cause from the log or the bus into the finding about a GPU that does not work. Returns
/// false if neither shows a cause.
bool add_refusal(Finding& finding, std::span<const LogEvent> log, const PciGpu& gpu);

}  // namespace gpuinfo
