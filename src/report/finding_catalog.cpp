#include "report/finding_catalog.hpp"

#include <algorithm>

namespace gpuinfo {
namespace {

constexpr FindingKind kFindingKinds[] = {
    {FindingId::gpu_without_driver, "gpu-without-driver", Severity::error, Action::fix_software,
     CheckName::module,
     "A GPU on the PCI bus is unbound, or held by nouveau or vfio-pci. Usual causes: Secure Boot, "
     "or a kernel update without a rebuilt module."},
    {FindingId::gpu_init_failed, "gpu-init-failed", Severity::error, Action::inspect,
     CheckName::reachable,
     "The kernel's driver could not start a GPU. The cause is the kernel log's, where it gives "
     "one: firmware, power, an address for the GPU's memory, or the wrong driver."},
    {FindingId::device_permission, "device-permission", Severity::error, Action::fix_software,
     CheckName::nodes, "A GPU's device file refuses this user, because of its group or a cgroup."},
    {FindingId::cuda_stub_library, "cuda-stub-library", Severity::error, Action::fix_software,
     CheckName::libraries, "The CUDA toolkit's link-time stub is found before the real driver."},
    {FindingId::driver_version_mismatch, "driver-version-mismatch", Severity::error,
     Action::fix_software, CheckName::libraries,
     "NVIDIA's libraries and kernel module differ, after an update without a reboot or through a "
     "container's own copy."},
    {FindingId::cuda_library_missing, "cuda-library-missing", Severity::error, Action::fix_software,
     CheckName::libraries,
     "The GPU has a driver but libcuda is absent: a container without the compute capability, a "
     "partial install, or WSL's copy hidden."},
    {FindingId::opencl_loader_missing, "opencl-loader-missing", Severity::error,
     Action::fix_software, CheckName::loader,
     "There is no libOpenCL.so.1. A warning if CUDA works."},
    {FindingId::opencl_loader_shadowed, "opencl-loader-shadowed", Severity::warning,
     Action::fix_software, CheckName::loader,
     "A toolkit's or conda's loader wins over the system's. Only information, unless that loses a "
     "device."},
    {FindingId::opencl_no_drivers, "opencl-no-drivers", Severity::error, Action::fix_software,
     CheckName::icd, "No OpenCL driver is registered with the loader."},
    {FindingId::icd_not_registered, "icd-not-registered", Severity::error, Action::fix_software,
     CheckName::icd,
     "A working OpenCL driver is installed, but no .icd file names it. Common in containers."},
    {FindingId::icd_malformed, "icd-malformed", Severity::error, Action::fix_software,
     CheckName::icd,
     "An .icd file is empty, unreadable, or has bytes such as CR LF, a space or a BOM that become "
     "part of the library's name."},
    {FindingId::icd_library_missing, "icd-library-missing", Severity::error, Action::fix_software,
     CheckName::icd, "An .icd file names a library that is gone or off the search path."},
    {FindingId::icd_dependency_missing, "icd-dependency-missing", Severity::error,
     Action::fix_software, CheckName::icd, "An OpenCL driver needs another library that is gone."},
    {FindingId::icd_dependency_mismatch, "icd-dependency-mismatch", Severity::error,
     Action::fix_software, CheckName::icd,
     "A library that an OpenCL driver needs lacks a symbol or version. Often conda's libstdc++."},
    {FindingId::icd_wrong_architecture, "icd-wrong-architecture", Severity::error,
     Action::fix_software, CheckName::icd, "An OpenCL driver is 32-bit, or for another processor."},
    {FindingId::icd_invalid, "icd-invalid", Severity::error, Action::fix_software, CheckName::icd,
     "A registered library is no OpenCL driver, or is itself a loader."},
    {FindingId::icd_duplicate, "icd-duplicate", Severity::warning, Action::fix_software,
     CheckName::icd, "Two .icd files name one library."},
    {FindingId::icd_conflict, "icd-conflict", Severity::error, Action::fix_software, CheckName::icd,
     "Each OpenCL driver works alone, but together they crash or hang."},
    {FindingId::opencl_env_ignored, "opencl-env-ignored", Severity::error, Action::fix_software,
     CheckName::environment,
     "The loader in use ignores or cannot use OCL_ICD_FILENAMES, OCL_ICD_VENDORS or "
     "OPENCL_VENDOR_PATH."},
    {FindingId::visible_devices, "visible-devices", Severity::error, Action::fix_software,
     CheckName::environment,
     "CUDA_VISIBLE_DEVICES is empty, repeats a GPU or is cut short by a bad entry; "
     "HIP_VISIBLE_DEVICES names no GPU; or the name of such a variable is misspelt. A deliberate "
     "subset is only information."},
    {FindingId::gfx_target, "gfx-target", Severity::warning, Action::fix_software,
     CheckName::environment,
     "HSA_OVERRIDE_GFX_VERSION names another generation than the AMD GPU's. A GPU for which "
     "rocBLAS has no kernels is only information."},
    {FindingId::debug_variables, "debug-variables", Severity::info, Action::none,
     CheckName::environment,
     "A variable such as CUDA_LAUNCH_BLOCKING or CUDA_INJECTION64_PATH changes how CUDA runs."},
    {FindingId::address_space_limit, "address-space-limit", Severity::error, Action::fix_software,
     CheckName::environment,
     "ulimit -v, ulimit -d or strict overcommit denies a driver the address space that it "
     "reserves."},
    {FindingId::device_order, "device-order", Severity::info, Action::none, CheckName::environment,
     "CUDA and NVML number the GPUs differently."},
    {FindingId::uvm_unavailable, "uvm-unavailable", Severity::error, Action::fix_software,
     CheckName::initialisation,
     "CUDA fails while NVML works: nvidia_uvm is not loaded, has no device file, or broke in a "
     "suspend."},
    {FindingId::fabric_manager, "fabric-manager", Severity::error, Action::fix_software,
     CheckName::initialisation,
     "A machine with NVSwitch runs no fabric manager of the driver's version."},
    {FindingId::mig_no_instances, "mig-no-instances", Severity::error, Action::fix_software,
     CheckName::initialisation, "MIG is on, and no instance is configured."},
    {FindingId::compute_mode, "compute-mode", Severity::error, Action::fix_software,
     CheckName::initialisation,
     "The GPU is in prohibited mode, or in exclusive mode with another owner."},
    {FindingId::platform_no_devices, "platform-no-devices", Severity::error, Action::fix_software,
     CheckName::initialisation,
     "An OpenCL platform has no devices. Only information if another has some."},
    {FindingId::driver_failed, "driver-failed", Severity::error, Action::fix_software,
     CheckName::initialisation,
     "A driver returned an error while it started, for a reason that no other finding names."},
    {FindingId::driver_crashed, "driver-crashed", Severity::error, Action::fix_software,
     CheckName::initialisation, "A driver killed or ended the process that called it."},
    {FindingId::driver_hung, "driver-hung", Severity::error, Action::reset,
     CheckName::initialisation,
     "A driver gave no answer within --timeout, or keeps programs from exiting."},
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
     "Another release of a CUDA library is loaded in place of the one that a wheel brought."},
    {FindingId::program_mixed_builds, "program-mixed-builds", Severity::warning,
     Action::fix_software, CheckName::program,
     "A Python environment has wheels that were built for different CUDA versions, or that "
     "overwrite each other's files."},
    {FindingId::program_damaged, "program-damaged", Severity::error, Action::fix_software,
     CheckName::program, "A program's file, or the GPU code in it, is truncated or corrupt."},
    {FindingId::health_unreadable, "health-unreadable", Severity::error, Action::reset,
     CheckName::health,
     "The health counters of a GPU failed or timed out, so nothing shows that it is sound. A "
     "counter that the GPU lacks, or that this user may not read, is no fault."},
    {FindingId::gpu_lost, "gpu-lost", Severity::error, Action::reboot, CheckName::reachable,
     "The GPU has fallen off the bus, or needs a reset."},
    {FindingId::ecc_errors, "ecc-errors", Severity::error, Action::reset, CheckName::ecc,
     "Memory had errors that ECC could not correct, or is beyond repair. Corrected errors are only "
     "information."},
    {FindingId::row_remap, "row-remap", Severity::error, Action::reset, CheckName::row_remap,
     "The replacement of a bad memory row is pending, or has failed."},
    {FindingId::retired_pages, "retired-pages", Severity::error, Action::reset,
     CheckName::retired_pages,
     "A bad page of memory waits to be retired or could not be, or too many have been."},
    {FindingId::reset_required, "reset-required", Severity::error, Action::reset,
     CheckName::recovery,
     "NVIDIA's driver asks for a reset or a reboot, or a repair of the chip waits for one."},
    {FindingId::inforom_corrupt, "inforom-corrupt", Severity::warning, Action::inspect,
     CheckName::inforom, "The flash memory that holds the GPU's error records fails its checksum."},
    {FindingId::fabric_unhealthy, "fabric-unhealthy", Severity::error, Action::reset,
     CheckName::fabric,
     "The GPU has not joined its NVSwitch fabric, or the fabric is degraded or misconfigured."},
    {FindingId::nvlink_down, "nvlink-down", Severity::error, Action::reset, CheckName::nvlink,
     "The GPU has fewer NVLinks up than identical GPUs, than before a load, or than in its "
     "baseline."},
    {FindingId::nvlink_errors, "nvlink-errors", Severity::warning, Action::inspect,
     CheckName::nvlink, "NVLink's error counters rose, or a link's bit error ratio is too high."},
    {FindingId::pcie_errors, "pcie-errors", Severity::warning, Action::inspect, CheckName::pcie,
     "A PCIe link between the GPU and its root port logs errors, or its counters rose. Counters "
     "that do not rise are only information."},
    {FindingId::throttling, "throttling", Severity::warning, Action::inspect, CheckName::throttling,
     "The GPU slows down for heat or the power supply's brake. The power cap is normal, and not "
     "reported."},
    {FindingId::watchdog, "watchdog", Severity::info, Action::none, CheckName::health,
     "A display's time limit ends long kernels."},
    {FindingId::xid_error, "xid-error", Severity::error, Action::reset, CheckName::kernel_log,
     "NVIDIA's driver reported an Xid. Those that applications cause, and those older than "
     "--since, are only information."},
    {FindingId::sxid_error, "sxid-error", Severity::error, Action::reset, CheckName::kernel_log,
     "An NVSwitch reported an SXid. Most that are not fatal are only information."},
    {FindingId::gpu_hang, "gpu-hang", Severity::warning, Action::restart_application,
     CheckName::kernel_log,
     "AMD's or Intel's driver logged a hang or a reset. It is an error if the reset failed."},
    {FindingId::compiler_broken, "compiler-broken", Severity::error, Action::fix_software,
     CheckName::tests,
     "Devices are listed, but a valid kernel does not build. In a container, often a missing "
     "libnvidia-nvvm."},
    {FindingId::context_failed, "context-failed", Severity::error, Action::reset, CheckName::tests,
     "A context or queue could not be made, or became invalid."},
    {FindingId::wrong_result, "wrong-result", Severity::error, Action::inspect, CheckName::tests,
     "A device gave something other than the exact answer, or silently did not run its work."},
    {FindingId::memory_error, "memory-error", Severity::error, Action::inspect, CheckName::tests,
     "Device memory did not hold what was written to it."},
    {FindingId::peer_copy_broken, "peer-copy-broken", Severity::error, Action::fix_software,
     CheckName::peers,
     "Data that one GPU sends straight to another is lost, changed or never arrives. Between PCIe "
     "peers the usual cause is a translating IOMMU or ACS. Failures that share a GPU are one "
     "finding about it."},
    {FindingId::peer_path_risk, "peer-path-risk", Severity::info, Action::fix_software,
     CheckName::peers,
     "PCIe peers sit behind a translating IOMMU or a bridge with ACS redirection, which can lose "
     "or stall direct copies. A warning if the kernel log or a test shows harm."},
    {FindingId::over_temperature, "over-temperature", Severity::error, Action::inspect,
     CheckName::temperature,
     "A sensor is at or above its limit, or a load was stopped near that limit or at "
     "--max-temperature."},
    {FindingId::pcie_degraded, "pcie-degraded", Severity::warning, Action::inspect, CheckName::pcie,
     "A PCIe link stays below what both of its ends allow under load, or has fewer lanes than "
     "those of identical GPUs. A slot that is slower than the card is only information."},
    {FindingId::slow_device, "slow-device", Severity::warning, Action::inspect, CheckName::speed,
     "A device is slower than its hardware allows, than those identical to it, or than its "
     "baseline. An error below half."},
    {FindingId::settings_reduced, "settings-reduced", Severity::info, Action::fix_software,
     CheckName::settings,
     "The power limit or the clocks are set below their defaults. An error with --expect-stock."},
    {FindingId::ecc_disabled, "ecc-disabled", Severity::info, Action::fix_software,
     CheckName::settings,
     "ECC is off on a GPU that comes with it on. An error with --expect-stock."},
    {FindingId::resource_leak, "resource-leak", Severity::warning, Action::fix_software,
     CheckName::tests,
     "Every context that is destroyed leaves memory, threads or descriptors behind."},
    {FindingId::allocation_limit, "allocation-limit", Severity::warning, Action::fix_software,
     std::nullopt, "The largest usable buffer is well below the driver's claim."},
    {FindingId::fork_failed, "fork-failed", Severity::warning, Action::fix_software, std::nullopt,
     "A process cannot fork or spawn, because of the overcommit mode or a limit."},
    {FindingId::device_skipped, "device-skipped", Severity::warning, Action::none, CheckName::tests,
     "Nothing was tested on a device, while others were."},
    {FindingId::test_skipped, "test-skipped", Severity::warning, Action::none, CheckName::tests,
     "A test did not fit in memory, the sensors could not be watched, or part of a baseline was "
     "not compared."},
    {FindingId::build_failed, "build-failed", Severity::error, Action::fix_software, std::nullopt,
     "The user's kernel does not build on a device."},
    {FindingId::launch_invalid, "launch-invalid", Severity::error, Action::fix_software,
     std::nullopt, "The user's kernel, or the launch shape, breaks one of a device's rules."},
    {FindingId::layout_differs, "layout-differs", Severity::warning, Action::fix_software,
     std::nullopt, "Devices lay the user's struct out differently."},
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
     "A GPU is present and not hidden on purpose, but neither CUDA nor OpenCL reaches it."},
    {FindingId::no_gpu, "no-gpu", Severity::error, Action::inspect, CheckName::pci,
     "The machine has no GPU at all. It is reported only with --fail-on no-gpu, since check "
     "otherwise exits 3."},
    {FindingId::expectation_failed, "expectation-failed", Severity::error, Action::inspect,
     CheckName::expectations, "The machine is not what check was told to expect."},
    {FindingId::device_missing, "device-missing", Severity::error, Action::inspect, std::nullopt,
     "A device of the earlier report is gone."},
    {FindingId::node_failed, "node-failed", Severity::error, Action::inspect, std::nullopt,
     "A node's report says that it failed, or tested nothing. It has the action and the fix of its "
     "cause."},
    {FindingId::node_unreadable, "node-unreadable", Severity::error, Action::fix_software,
     std::nullopt, "A node's report is truncated, compressed, foreign or of a newer schema."},
    {FindingId::node_missing, "node-missing", Severity::error, Action::inspect, std::nullopt,
     "An expected node sent no report."},
    {FindingId::odd_driver, "odd-driver", Severity::warning, Action::fix_software, std::nullopt,
     "A node's driver version differs from that of most like it."},
    {FindingId::odd_gpu_count, "odd-gpu-count", Severity::error, Action::inspect, std::nullopt,
     "A node has fewer GPUs than others like it."},
    {FindingId::node_warning, "node-warning", Severity::warning, Action::inspect, std::nullopt,
     "A node's own report has a warning. It has the action and the fix of its cause."},
    {FindingId::node_stale, "node-stale", Severity::error, Action::inspect, std::nullopt,
     "A node's report is too old to say how the node is now."},
    {FindingId::odd_setting, "odd-setting", Severity::info, Action::inspect, std::nullopt,
     "A GPU's power limit, VBIOS, ECC mode, link width or temperature differs from that of most "
     "like it. A warning for a link that few others share, and for heat under load."},
    {FindingId::device_swapped, "device-swapped", Severity::warning, Action::inspect, std::nullopt,
     "Another card sits where the earlier report had one."},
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
