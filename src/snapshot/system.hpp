// What the kernel and the environment say, before and apart from any driver library.
#pragma once

#include <cerrno>
#include <map>

#include "base/named_enum.hpp"
#include "base/text.hpp"

namespace gpuinfo {

enum class Vendor { nvidia, amd, intel };
GPUINFO_ENUM_NAMES(Vendor, "NVIDIA", "AMD", "Intel")

/// A GPU or accelerator on the PCI bus that could compute. Management VGA chips are left out.
struct PciGpu {
  std::string address;
  Vendor vendor = Vendor::nvidia;
  int model = 0;
  bool integrated = false;
  bool accelerator = false;           ///< Of a PCI class that is not meant for a display.
  std::optional<std::string> driver;  ///< The kernel module that holds it.
  Strings render_nodes;
  std::optional<int> minor;     ///< The N of its /dev/nvidiaN.
  bool excluded = false;        ///< NVIDIA's module was told to leave it alone.
  bool vga = false;             ///< A desktop card, which has no ECC to speak of.
  Strings bridges;              ///< Above it, up to the root port.
  bool bar_unassigned = false;  ///< One of its memory regions has no address.
  GPUINFO_JSON(PciGpu, address, vendor, model, integrated, accelerator, driver, render_nodes, minor,
               excluded, vga, bridges, bar_unassigned)

  bool is_part_of_cpu() const {
    constexpr int kJetsonThor = 0x2b00, kGb10 = 0x2e12;
    if (vendor == Vendor::nvidia && (model == kJetsonThor || model == kGb10)) return true;
    // Every discrete AMD GPU that can compute has a device id from 0x6000 to 0x7fff.
    return integrated ||
           (vendor == Vendor::amd && !accelerator && (model < 0x6000 || model > 0x7fff));
  }
  /// False for NVIDIA's superchips and integrated GPUs. Their copies do not cross the PCIe link
  /// that they report, so its speed and width mean nothing.
  bool copies_over_pcie() const;
  bool has_compute_module() const {
    return driver && driver != "nouveau" && driver != "vfio-pci" && driver != "pci-stub";
  }
};

/// An AMD GPU, or a partition of one, as the kernel's compute driver shows it to this process.
struct KfdNode {
  std::string address;     ///< A partition's number stands in place of the PCI function.
  std::string gfx_target;  ///< "gfx90a"; empty on kernels that do not say.
  GPUINFO_JSON(KfdNode, address, gfx_target)
};

/// "gfx90a" for 9, 0 and 10.
std::string gfx_target_name(uint64_t major, uint64_t minor, uint64_t stepping);

/// The machine as it is before any driver library has had the chance to load a module.
struct System {
  std::vector<PciGpu> gpus;
  std::vector<KfdNode> kfd_nodes;  ///< In the order in which ROCm numbers them.
  Strings rocblas_targets;         ///< Those that the installed rocBLAS has kernels for.
  bool pci_readable = false, has_nvswitch = false;
  std::optional<std::string> nvidia_module;  ///< Its version, if it is loaded.
  bool uvm_loaded = false, secure_boot = false;
  std::string distribution;  ///< ID and ID_LIKE of os-release.
  bool container = false, wsl = false, root = false, under_sudo = false;
  std::map<std::string, std::string> environment;  ///< Only the variables that the rules read.
  /// The names of variables that are nearly one of those, each with the one that was meant.
  std::map<std::string, std::string> misspelt_variables;
  GPUINFO_JSON(System, gpus, kfd_nodes, rocblas_targets, pci_readable, has_nvswitch, nvidia_module,
               uvm_loaded, secure_boot, distribution, container, wsl, root, under_sudo, environment,
               misspelt_variables)

  std::optional<std::string> variable(const std::string& name) const;
  /// Whether a variable is set to a number other than 0.
  bool is_switched_on(const std::string& name) const;
  /// The variable that keeps NVIDIA's driver from compiling PTX, if one is set.
  std::optional<std::string> jit_disabled_by() const;
  bool has(Vendor vendor) const;
  /// Whether NVIDIA's module is loaded for a GPU that is not on the PCI bus, as on a Jetson. A
  /// container sees its host's module even if it was given no GPU, so there this is false.
  bool has_nvidia_soc_gpu() const;
  /// The nodes of the GPU at this address: one for each partition.
  std::vector<KfdNode> kfd_nodes_at(const std::string& address) const;
  /// How many GPUs NVIDIA's kernel module holds.
  ptrdiff_t bound_nvidia_gpus() const;
};

inline constexpr const char* kJitVariables[] = {"CUDA_DISABLE_PTX_JIT", "CUDA_DISABLE_JIT"};
/// Those that DCGM warns of, and the one that makes every launch wait.
inline constexpr const char* kDebugVariables[] = {"NSIGHT_CUDA_DEBUGGER",
                                                  "CUDA_INJECTION32_PATH",
                                                  "CUDA_INJECTION64_PATH",
                                                  "CUDA_AUTO_BOOST",
                                                  "CUDA_ENABLE_COREDUMP_ON_EXCEPTION",
                                                  "CUDA_COREDUMP_FILE",
                                                  "CUDA_DEVICE_WAITS_ON_EXCEPTION",
                                                  "CUDA_PROFILE",
                                                  "COMPUTE_PROFILE",
                                                  "OPENCL_PROFILE",
                                                  "CUDA_LAUNCH_BLOCKING"};

/// What decides whether a process may have more memory.
struct MemoryLimits {
  std::optional<uint64_t>
      available_bytes;  ///< Within the machine's memory and every cgroup's limit.
  std::optional<uint64_t> address_space_bytes, data_bytes;  ///< `ulimit -v` and `ulimit -d`.
  int overcommit_mode = 0;
  uint64_t commit_limit_bytes = 0, committed_bytes = 0, memory_and_swap_bytes = 0;
  GPUINFO_JSON(MemoryLimits, available_bytes, address_space_bytes, data_bytes, overcommit_mode,
               commit_limit_bytes, committed_bytes, memory_and_swap_bytes)
};

/// What came of opening a device file.
struct DeviceNode {
  std::string path;
  int error = 0;
  std::string group;
  bool group_may_use = false;
  GPUINFO_JSON(DeviceNode, path, error, group, group_may_use)

  bool of_one_gpu() const { return path.find_last_not_of("0123456789") + 1 < path.size(); }
  bool refused() const { return error == EACCES || error == EPERM; }
};

}  // namespace gpuinfo
