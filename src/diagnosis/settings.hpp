// Settings that are below a GPU's defaults. An administrator may have chosen them, so they are
// reported as info unless stock settings are expected.
#pragma once

#include "snapshot/selection.hpp"

namespace gpuinfo {

/// The power limit as a share of the default, if it has been lowered.
std::optional<double> lowered_power_ratio(const Sensors& sensors);
/// As clauses; nothing if the setting is at its default or unknown.
std::optional<std::string> describe_lowered_power(const Sensors& sensors);
std::optional<std::string> describe_lowered_clocks(const Sensors& sensors);

/// Lines of a fix. Empty for a vendor without such a command.
std::string restore_power_command(const PhysicalDevice& gpu);
std::string restore_clocks_command(const PhysicalDevice& gpu);

/// `settings-reduced` and `ecc-disabled`, for each whole GPU of the scope.
std::vector<Finding> settings_findings(const Scope& scope, bool expect_stock);
Check settings_check(const PhysicalDevice& gpu);

}  // namespace gpuinfo
