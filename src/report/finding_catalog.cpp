#include "report/finding_catalog.hpp"

#include <algorithm>

namespace gpuinfo {
namespace {

constexpr FindingKind kFindingKinds[] = {
    {FindingId::gpu_without_driver, "gpu-without-driver", Severity::error, Action::fix_software,
     CheckName::module,
     "A GPU on the PCI bus has no kernel driver, or is bound to nouveau or vfio-pci. The usual "
     "causes are Secure Boot, and a kernel update after which the module was not rebuilt."},
    {FindingId::gpu_init_failed, "gpu-init-failed", Severity::error, Action::inspect,
     CheckName::reachable,
     "The kernel driver could not initialise a GPU. The finding quotes the cause if the kernel log "
     "gives one: firmware, power, an unassigned memory region (BAR), or the wrong driver."},
    {FindingId::device_permission, "device-permission", Severity::error, Action::fix_software,
     CheckName::nodes,
     "This user may not open a GPU's device file, because of the file's group or a cgroup."},
    {FindingId::cuda_stub_library, "cuda-stub-library", Severity::error, Action::fix_software,
     CheckName::libraries,
     "The CUDA toolkit's stub of libcuda, which is only for linking, is loaded instead of the real "
     "driver."},
    {FindingId::driver_version_mismatch, "driver-version-mismatch", Severity::error,
     Action::fix_software, CheckName::libraries,
     "NVIDIA's libraries and kernel module have different versions. Usually the driver was updated "
     "without a reboot, or a container has its own copy of the libraries."},
    {FindingId::cuda_library_missing, "cuda-library-missing", Severity::error, Action::fix_software,
     CheckName::libraries,
     "The GPU has a kernel driver, but libcuda is missing. Usually NVIDIA_DRIVER_CAPABILITIES of a "
     "container lacks compute, the driver is only partly installed, or another library hides "
     "WSL's."},
    {FindingId::opencl_loader_missing, "opencl-loader-missing", Severity::error,
     Action::fix_software, CheckName::loader,
     "The OpenCL loader, libOpenCL.so.1, is not installed. This is reported as info if CUDA "
     "works."},
    {FindingId::opencl_loader_shadowed, "opencl-loader-shadowed", Severity::warning,
     Action::fix_software, CheckName::loader,
     "The OpenCL loader of a toolkit or of conda is loaded instead of the system's. This is "
     "reported as info, unless that loader crashes or misses a device."},
    {FindingId::opencl_no_drivers, "opencl-no-drivers", Severity::error, Action::fix_software,
     CheckName::icd, "No OpenCL driver is registered with the loader."},
    {FindingId::icd_not_registered, "icd-not-registered", Severity::error, Action::fix_software,
     CheckName::icd,
     "A working OpenCL driver is installed, but no .icd file names it. This is common in "
     "containers."},
    {FindingId::icd_malformed, "icd-malformed", Severity::error, Action::fix_software,
     CheckName::icd,
     "An .icd file is empty or unreadable, or has stray bytes (such as CR LF, a space or a BOM) "
     "that the loader reads as part of the library's name."},
    {FindingId::icd_library_missing, "icd-library-missing", Severity::error, Action::fix_software,
     CheckName::icd,
     "An .icd file names a library that does not exist or is not on the search path."},
    {FindingId::icd_dependency_missing, "icd-dependency-missing", Severity::error,
     Action::fix_software, CheckName::icd,
     "An OpenCL driver needs another library that is missing."},
    {FindingId::icd_dependency_mismatch, "icd-dependency-mismatch", Severity::error,
     Action::fix_software, CheckName::icd,
     "A library that an OpenCL driver needs lacks a symbol or a version. It is often conda's "
     "libstdc++."},
    {FindingId::icd_wrong_architecture, "icd-wrong-architecture", Severity::error,
     Action::fix_software, CheckName::icd,
     "An OpenCL driver is 32-bit, or was built for another CPU architecture."},
    {FindingId::icd_invalid, "icd-invalid", Severity::error, Action::fix_software, CheckName::icd,
     "A registered library is not an OpenCL driver, or is itself a loader."},
    {FindingId::icd_duplicate, "icd-duplicate", Severity::warning, Action::fix_software,
     CheckName::icd, "Two .icd files name the same library."},
    {FindingId::icd_conflict, "icd-conflict", Severity::error, Action::fix_software, CheckName::icd,
     "Each OpenCL driver works alone, but together they crash or hang."},
    {FindingId::opencl_env_ignored, "opencl-env-ignored", Severity::error, Action::fix_software,
     CheckName::environment,
     "The loader in use ignores or cannot use OCL_ICD_FILENAMES, OCL_ICD_VENDORS or "
     "OPENCL_VENDOR_PATH."},
    {FindingId::visible_devices, "visible-devices", Severity::error, Action::fix_software,
     CheckName::environment,
     "CUDA_VISIBLE_DEVICES is empty, repeats a GPU or has an invalid entry, HIP_VISIBLE_DEVICES "
     "names a GPU that does not exist, or the name of such a variable is misspelt. A valid subset "
     "of the GPUs is reported as info."},
    {FindingId::gfx_target, "gfx-target", Severity::warning, Action::fix_software,
     CheckName::environment,
     "HSA_OVERRIDE_GFX_VERSION names a different generation from that of the AMD GPU. A GPU for "
     "which rocBLAS has no kernels is reported as info."},
    {FindingId::debug_variables, "debug-variables", Severity::info, Action::none,
     CheckName::environment,
     "A variable such as CUDA_LAUNCH_BLOCKING or CUDA_INJECTION64_PATH changes how CUDA runs."},
    {FindingId::address_space_limit, "address-space-limit", Severity::error, Action::fix_software,
     CheckName::environment,
     "A driver cannot reserve the address space that it needs, because of ulimit -v, ulimit -d or "
     "strict overcommit."},
    {FindingId::device_order, "device-order", Severity::info, Action::none, CheckName::environment,
     "CUDA and NVML number the GPUs differently."},
    {FindingId::uvm_unavailable, "uvm-unavailable", Severity::error, Action::fix_software,
     CheckName::initialisation,
     "CUDA fails while NVML works, because the nvidia_uvm module is not loaded, has no device "
     "file, or stopped working after a suspend."},
    {FindingId::fabric_manager, "fabric-manager", Severity::error, Action::fix_software,
     CheckName::initialisation,
     "The machine has an NVSwitch, but NVIDIA's fabric manager is not running or does not match "
     "the driver's version."},
    {FindingId::mig_no_instances, "mig-no-instances", Severity::error, Action::fix_software,
     CheckName::initialisation, "MIG is enabled, but no instance is configured."},
    {FindingId::compute_mode, "compute-mode", Severity::error, Action::fix_software,
     CheckName::initialisation,
     "The GPU's compute mode is prohibited, or it is exclusive and another process is using the "
     "GPU."},
    {FindingId::platform_no_devices, "platform-no-devices", Severity::error, Action::fix_software,
     CheckName::initialisation,
     "An OpenCL platform has no devices. This is reported as info if another platform has some."},
    {FindingId::driver_failed, "driver-failed", Severity::error, Action::fix_software,
     CheckName::initialisation,
     "A driver returned an error during initialisation, and no other finding explains it."},
    {FindingId::driver_crashed, "driver-crashed", Severity::error, Action::fix_software,
     CheckName::initialisation, "A driver crashed the process that called it, or made it exit."},
    {FindingId::driver_hung, "driver-hung", Severity::error, Action::reset,
     CheckName::initialisation,
     "A driver did not respond within --timeout, or keeps programs from exiting."},
    {FindingId::program_library_missing, "program-library-missing", Severity::error,
     Action::fix_software, CheckName::program,
     "The dynamic loader will not find a library that the program needs."},
    {FindingId::program_symbol_missing, "program-symbol-missing", Severity::error,
     Action::fix_software, CheckName::program,
     "The copy of a library that the loader chooses lacks a symbol or version that the program "
     "needs."},
    {FindingId::program_no_gpu_code, "program-no-gpu-code", Severity::error, Action::fix_software,
     CheckName::program,
     "The program has neither machine code for a GPU nor PTX that the driver can compile for it."},
    {FindingId::program_too_new, "program-too-new", Severity::error, Action::fix_software,
     CheckName::program, "The program's CUDA runtime or PTX is newer than the driver."},
    {FindingId::program_cpu_only, "program-cpu-only", Severity::error, Action::fix_software,
     CheckName::program, "A Python package was built without GPU support."},
    {FindingId::program_library_hidden, "program-library-hidden", Severity::warning,
     Action::fix_software, CheckName::program,
     "A different release of a CUDA library is loaded instead of the one that came with a Python "
     "wheel."},
    {FindingId::program_mixed_builds, "program-mixed-builds", Severity::warning,
     Action::fix_software, CheckName::program,
     "A Python environment has wheels that were built for different CUDA versions, or that "
     "overwrite each other's files."},
    {FindingId::program_damaged, "program-damaged", Severity::error, Action::fix_software,
     CheckName::program, "A program's file, or the GPU code in it, is truncated or corrupt."},
    {FindingId::health_unreadable, "health-unreadable", Severity::error, Action::reset,
     CheckName::health,
     "Reading a GPU's health counters failed or timed out, so the GPU is not known to be healthy. "
     "It is not a fault if the GPU lacks a counter, or if this user may not read it."},
    {FindingId::gpu_lost, "gpu-lost", Severity::error, Action::reboot, CheckName::reachable,
     "The GPU has fallen off the bus, or does not respond until it is reset."},
    {FindingId::ecc_errors, "ecc-errors", Severity::error, Action::reset, CheckName::ecc,
     "The GPU's memory had errors that ECC could not correct, or is beyond repair. Corrected "
     "errors are reported as info."},
    {FindingId::row_remap, "row-remap", Severity::error, Action::reset, CheckName::row_remap,
     "The remapping of a bad memory row to a spare one is pending, or has failed."},
    {FindingId::retired_pages, "retired-pages", Severity::error, Action::reset,
     CheckName::retired_pages,
     "The retirement of a bad memory page is pending or has failed, or too many pages have been "
     "retired."},
    {FindingId::reset_required, "reset-required", Severity::error, Action::reset,
     CheckName::recovery,
     "NVIDIA's driver asks for a reset or a reboot, or a pending hardware repair needs a reset to "
     "take effect."},
    {FindingId::inforom_corrupt, "inforom-corrupt", Severity::warning, Action::inspect,
     CheckName::inforom,
     "The InfoROM, the flash memory that holds the GPU's error records, fails its checksum."},
    {FindingId::fabric_unhealthy, "fabric-unhealthy", Severity::error, Action::reset,
     CheckName::fabric,
     "The GPU has not joined its NVSwitch fabric, or the fabric is degraded or misconfigured."},
    {FindingId::nvlink_down, "nvlink-down", Severity::error, Action::reset, CheckName::nvlink,
     "The GPU has fewer NVLinks up than identical GPUs have, or than it had before the load or in "
     "the baseline."},
    {FindingId::nvlink_errors, "nvlink-errors", Severity::warning, Action::inspect,
     CheckName::nvlink, "NVLink error counters rose, or a link's bit error ratio is too high."},
    {FindingId::pcie_errors, "pcie-errors", Severity::warning, Action::inspect, CheckName::pcie,
     "A PCIe link between the GPU and its root port logged errors, or its error counters rose. "
     "Counters that are not rising are reported as info."},
    {FindingId::throttling, "throttling", Severity::warning, Action::inspect, CheckName::throttling,
     "The GPU is throttled because of heat or the power supply's brake signal. Running at the "
     "power cap is normal, and is not reported."},
    {FindingId::watchdog, "watchdog", Severity::info, Action::none, CheckName::health,
     "The GPU drives a display, so a watchdog ends kernels that run for long."},
    {FindingId::xid_error, "xid-error", Severity::error, Action::reset, CheckName::kernel_log,
     "NVIDIA's driver logged an Xid error. Xids that applications cause, and Xids older than "
     "--since, are reported as info."},
    {FindingId::sxid_error, "sxid-error", Severity::error, Action::reset, CheckName::kernel_log,
     "An NVSwitch logged an SXid error. Most non-fatal SXids are reported as info."},
    {FindingId::gpu_hang, "gpu-hang", Severity::warning, Action::restart_application,
     CheckName::kernel_log,
     "AMD's or Intel's driver logged a hang or a reset. It is an error if the reset failed."},
    {FindingId::compiler_broken, "compiler-broken", Severity::error, Action::fix_software,
     CheckName::tests,
     "Devices are listed, but a valid kernel does not build. In a container, the cause is often "
     "that libnvidia-nvvm is missing."},
    {FindingId::context_failed, "context-failed", Severity::error, Action::reset, CheckName::tests,
     "A context or queue could not be created, or became invalid, or an idle GPU refused to "
     "allocate memory that is free."},
    {FindingId::wrong_result, "wrong-result", Severity::error, Action::inspect, CheckName::tests,
     "A device computed a wrong result, or skipped its work without reporting an error."},
    {FindingId::memory_error, "memory-error", Severity::error, Action::inspect, CheckName::tests,
     "Data read back from device memory differed from what was written."},
    {FindingId::peer_copy_broken, "peer-copy-broken", Severity::error, Action::fix_software,
     CheckName::peers,
     "Data that one GPU copies directly to another is corrupted or never arrives. Over PCIe, the "
     "usual cause is IOMMU translation or ACS. Failures that have a GPU in common are reported as "
     "one finding about that GPU."},
    {FindingId::peer_path_risk, "peer-path-risk", Severity::info, Action::fix_software,
     CheckName::peers,
     "Direct copies between GPUs pass through a translating IOMMU or a PCIe bridge with ACS "
     "redirection, which can lose or stall them. This is a warning if the kernel log or a test "
     "shows a failure, and otherwise info."},
    {FindingId::over_temperature, "over-temperature", Severity::error, Action::inspect,
     CheckName::temperature,
     "A temperature sensor is at or above its limit, or a load was stopped near that limit or at "
     "--max-temperature."},
    {FindingId::pcie_degraded, "pcie-degraded", Severity::warning, Action::inspect, CheckName::pcie,
     "Under load, a PCIe link runs slower than both of its ends allow, or it has fewer lanes than "
     "the links of identical GPUs. A slot that is slower than the card is reported as info."},
    {FindingId::slow_device, "slow-device", Severity::warning, Action::inspect, CheckName::speed,
     "A device is slower than its hardware allows, than identical devices, or than its baseline. "
     "Less than half of the normal speed is an error."},
    {FindingId::settings_reduced, "settings-reduced", Severity::info, Action::fix_software,
     CheckName::settings,
     "The power limit or the clocks are set below their defaults. This is an error with "
     "--expect-stock."},
    {FindingId::ecc_disabled, "ecc-disabled", Severity::info, Action::fix_software,
     CheckName::settings,
     "ECC is off on a GPU that has it on by default. This is an error with --expect-stock."},
    {FindingId::resource_leak, "resource-leak", Severity::warning, Action::fix_software,
     CheckName::tests,
     "The driver leaks memory, threads or file descriptors each time a context is destroyed."},
    {FindingId::allocation_limit, "allocation-limit", Severity::warning, Action::fix_software,
     std::nullopt, "The largest usable buffer is much smaller than the driver claims."},
    {FindingId::fork_failed, "fork-failed", Severity::warning, Action::fix_software, std::nullopt,
     "A process cannot fork or spawn, because of the overcommit mode or a limit."},
    {FindingId::device_skipped, "device-skipped", Severity::warning, Action::none, CheckName::tests,
     "No test ran on a device, although other devices were tested."},
    {FindingId::test_skipped, "test-skipped", Severity::warning, Action::none, CheckName::tests,
     "A test did not fit in memory, the sensors could not be watched, or part of a baseline or "
     "an expectation was not checked."},
    {FindingId::build_failed, "build-failed", Severity::error, Action::fix_software, std::nullopt,
     "The user's kernel does not build on a device."},
    {FindingId::launch_invalid, "launch-invalid", Severity::error, Action::fix_software,
     std::nullopt,
     "The user's kernel, or its launch size, breaks one of the device's limits or rules."},
    {FindingId::layout_differs, "layout-differs", Severity::warning, Action::fix_software,
     std::nullopt, "The user's struct has a different layout on different devices."},
    {FindingId::kernel_overrun, "kernel-overrun", Severity::error, Action::fix_software,
     std::nullopt, "The user's kernel wrote just before or after one of its buffers."},
    {FindingId::kernel_crashed, "kernel-crashed", Severity::error, Action::fix_software,
     std::nullopt, "The user's kernel crashed, or the driver ended it."},
    {FindingId::kernel_hung, "kernel-hung", Severity::error, Action::fix_software, std::nullopt,
     "The user's kernel did not end within --timeout."},
    {FindingId::outputs_differ, "outputs-differ", Severity::info, Action::none, std::nullopt,
     "The user's kernel gave different outputs on two devices."},
    {FindingId::gpu_unusable, "gpu-unusable", Severity::error, Action::inspect,
     CheckName::reachable,
     "A GPU is present and is not hidden on purpose, but neither CUDA nor OpenCL can use it."},
    {FindingId::no_gpu, "no-gpu", Severity::error, Action::inspect, CheckName::pci,
     "The machine has no GPU at all. This is reported only with --fail-on no-gpu. Without that "
     "option, check exits with 3."},
    {FindingId::expectation_failed, "expectation-failed", Severity::error, Action::inspect,
     CheckName::expectations,
     "The machine does not meet an expectation that check was given, such as --expect-gpus, --min "
     "or --baseline."},
    {FindingId::device_missing, "device-missing", Severity::error, Action::inspect, std::nullopt,
     "A device in the earlier report is missing from the later one."},
    {FindingId::node_failed, "node-failed", Severity::error, Action::inspect, std::nullopt,
     "A node's report says that the node failed, or that nothing was tested. The finding takes its "
     "action and its fix from the cause in that report."},
    {FindingId::node_unreadable, "node-unreadable", Severity::error, Action::fix_software,
     std::nullopt,
     "A node's report is truncated or compressed, is not a gpuinfo report, or has a newer schema."},
    {FindingId::node_missing, "node-missing", Severity::error, Action::inspect, std::nullopt,
     "An expected node sent no report."},
    {FindingId::odd_driver, "odd-driver", Severity::warning, Action::fix_software, std::nullopt,
     "A node's driver version differs from that of most similar nodes."},
    {FindingId::odd_gpu_count, "odd-gpu-count", Severity::error, Action::inspect, std::nullopt,
     "A node has fewer GPUs than similar nodes."},
    {FindingId::node_warning, "node-warning", Severity::warning, Action::inspect, std::nullopt,
     "A node's own report has a warning. The finding takes its action and its fix from that "
     "warning."},
    {FindingId::node_stale, "node-stale", Severity::error, Action::inspect, std::nullopt,
     "A node's report is too old to show the node's current state."},
    {FindingId::odd_setting, "odd-setting", Severity::info, Action::inspect, std::nullopt,
     "A GPU's power limit, VBIOS, ECC mode, link width or temperature differs from that of most "
     "identical GPUs. This is a warning for a link that few other GPUs have and for a high "
     "temperature under load, and otherwise info."},
    {FindingId::device_swapped, "device-swapped", Severity::warning, Action::inspect, std::nullopt,
     "A different card is in the place of a card in the earlier report."},
    {FindingId::unknown, "unknown", Severity::error, Action::inspect, std::nullopt, ""}};

static_assert(std::ranges::is_sorted(kFindingKinds, {}, &FindingKind::id) &&
              std::size(kFindingKinds) == static_cast<size_t>(FindingId::unknown) + 1);

}  // namespace

std::span<const FindingKind> finding_kinds() {
  return {kFindingKinds, std::size(kFindingKinds) - 1};
}

const FindingKind& finding_kind(FindingId id) { return kFindingKinds[static_cast<size_t>(id)]; }

std::optional<FindingId> finding_named(std::string_view name) {
  for (const FindingKind& kind : finding_kinds()) {
    if (kind.name == name) return kind.id;
  }
  return std::nullopt;
}

}  // namespace gpuinfo
