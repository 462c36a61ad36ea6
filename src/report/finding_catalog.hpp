#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "base/named_enum.hpp"

namespace gpuinfo {

enum class Severity { info, warning, error };
GPUINFO_ENUM_NAMES(Severity, "info", "warning", "error")

/// What it takes to fix a fault, from the least to the most serious.
enum class Action { none, fix_software, restart_application, reset, reboot, inspect, replace };
GPUINFO_ENUM_NAMES(Action, "none", "fix-software", "restart-application", "reset", "reboot",
                   "inspect", "replace")

/// What `doctor` and `check` look at: the software stack from the bus up, then each device.
enum class CheckName {
  pci,
  module,
  nodes,
  libraries,
  loader,
  icd,
  environment,
  initialisation,
  program,
  kernel_log,
  reachable,
  health,
  ecc,
  row_remap,
  retired_pages,
  recovery,
  inforom,
  throttling,
  temperature,
  pcie,
  nvlink,
  fabric,
  peers,
  settings,
  tests,
  speed,
  expectations
};
GPUINFO_ENUM_NAMES(CheckName, "pci", "module", "nodes", "libraries", "loader", "icd", "environment",
                   "initialisation", "program", "kernel_log", "reachable", "health", "ecc",
                   "row_remap", "retired_pages", "recovery", "inforom", "throttling", "temperature",
                   "pcie", "nvlink", "fabric", "peers", "settings", "tests", "speed",
                   "expectations")

enum class FindingId {
  gpu_without_driver,
  gpu_init_failed,
  device_permission,
  cuda_stub_library,
  driver_version_mismatch,
  cuda_library_missing,
  opencl_loader_missing,
  opencl_loader_shadowed,
  opencl_no_drivers,
  icd_not_registered,
  icd_malformed,
  icd_library_missing,
  icd_dependency_missing,
  icd_dependency_mismatch,
  icd_wrong_architecture,
  icd_invalid,
  icd_duplicate,
  icd_conflict,
  opencl_env_ignored,
  visible_devices,
  gfx_target,
  debug_variables,
  address_space_limit,
  device_order,
  uvm_unavailable,
  fabric_manager,
  mig_no_instances,
  compute_mode,
  platform_no_devices,
  driver_failed,
  driver_crashed,
  driver_hung,
  program_library_missing,
  program_symbol_missing,
  program_no_gpu_code,
  program_too_new,
  program_cpu_only,
  program_library_hidden,
  program_mixed_builds,
  program_damaged,
  health_unreadable,
  gpu_lost,
  ecc_errors,
  row_remap,
  retired_pages,
  reset_required,
  inforom_corrupt,
  fabric_unhealthy,
  nvlink_down,
  nvlink_errors,
  pcie_errors,
  throttling,
  watchdog,
  xid_error,
  sxid_error,
  gpu_hang,
  compiler_broken,
  context_failed,
  wrong_result,
  memory_error,
  peer_copy_broken,
  peer_path_risk,
  over_temperature,
  pcie_degraded,
  slow_device,
  settings_reduced,
  ecc_disabled,
  resource_leak,
  allocation_limit,
  fork_failed,
  device_skipped,
  test_skipped,
  build_failed,
  launch_invalid,
  layout_differs,
  kernel_overrun,
  kernel_crashed,
  kernel_hung,
  outputs_differ,
  gpu_unusable,
  no_gpu,
  expectation_failed,
  device_missing,
  node_failed,
  node_unreadable,
  node_missing,
  odd_driver,
  odd_gpu_count,
  node_warning,
  node_stale,
  odd_setting,
  device_swapped,
  unknown  ///< An id from a later release's report.
};

/// One kind of finding, from any command. A test compares docs/findings.md with these.
struct FindingKind {
  FindingId id;
  std::string_view name;
  Severity severity;               ///< The default, which a rule may override.
  Action action;                   ///< Likewise.
  std::optional<CheckName> check;  ///< The check that this finding fails.
  std::string_view meaning;
};

/// Every kind but `unknown`.
std::span<const FindingKind> finding_kinds();
const FindingKind& finding_kind(FindingId id);
std::optional<FindingId> finding_named(std::string_view name);

}  // namespace gpuinfo
