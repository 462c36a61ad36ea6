#pragma once

#include "snapshot/snapshot.hpp"

namespace gpuinfo {

/// What was read of one whole GPU's health, and what could not be. Faults are marked later.
std::vector<Check> health_checks(const Snapshot& snapshot, const PhysicalDevice& known);

/// The names of the checks that health_checks() can return.
std::vector<CheckName> health_check_names();

/// "no ECC errors, no throttling; could not read row remaps", for one GPU or for all of them.
std::string describe_health(const Snapshot& snapshot, const std::vector<Check>& checks,
                            std::optional<int> gpu);

}  // namespace gpuinfo
