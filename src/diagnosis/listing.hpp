#pragma once

#include "snapshot/selection.hpp"

namespace gpuinfo {

/// A report with the platforms, and a note if their numbers are gpuinfo's own.
Report report_of_platforms(const Snapshot& snapshot);

/// A warning for each driver that failed while it was asked for its devices.
std::vector<Finding> driver_failures(const Snapshot& snapshot);

inline constexpr const char* kDoctorHint = "Find the cause with: gpuinfo doctor";

/// What to say after a selection has matched nothing.
Note what_exists(const Snapshot& snapshot);
/// The same for a command that has no use for a CPU: without a GPU, it points to `doctor`.
Note what_gpus_exist(const Snapshot& snapshot);

/// Notes on a surprising order of OpenCL platforms, and on running under sudo.
std::vector<Note> doctor_notes(const Snapshot& snapshot);

/// Adds the faults that the readings of these GPUs show, as warnings: a listing gives no verdict.
void add_health_warnings(const Snapshot& snapshot, const Scope& scope, Report& report);

/// The report of `list` and `show`. It is untested, and has no devices, if there are none or a
/// selector matches nothing.
Report list_devices(const Snapshot& snapshot, const Selection& selection);

}  // namespace gpuinfo
