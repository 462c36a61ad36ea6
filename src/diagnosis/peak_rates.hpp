// What a device's units, memory bus and link allow for the main rate of a result.
#pragma once

#include "report/report.hpp"
#include "snapshot/snapshot.hpp"

namespace gpuinfo {

/// Empty without CUDA, the only API that says enough.
Peaks peaks_of(const PhysicalDevice& known);

/// At the stated clock, and on the narrowest link at its best.
std::optional<double> stated_peak(const Result& result, const Snapshot& snapshot);

/// Gives each benchmark's result its peak, and its share of that.
void add_shares_of_peak(const Snapshot& snapshot, std::vector<Result>& results);

}  // namespace gpuinfo
