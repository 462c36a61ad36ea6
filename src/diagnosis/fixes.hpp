// Commands for fixes, suited to the machine. Each starts a new line of the fix.
#pragma once

#include "snapshot/opencl_setup.hpp"

namespace gpuinfo {

enum class Package { loader, pocl, nvidia_driver, nvidia_opencl, amd_opencl, intel_opencl };

inline constexpr const char* kRunDoctor = "Find the cause with:\ngpuinfo doctor";

/// A whole fix, for a device that is slow without a known cause.
std::string look_at_speed_settings(int device);
/// Runs nvidia-smi on this GPU. Empty for a GPU that NVML does not list.
std::string nvidia_smi(const Device& gpu, const std::string& options);
std::string as_root(const System& system, const std::string& command);
/// Through conda if an environment is active and has the package, else through the distribution.
std::string install(const System& system, Package package);
std::string rebuild_initramfs(const System& system);
std::string write_icd_file(const System& system, const std::string& path,
                           const std::string& library, bool writable);
std::string disable_icd(const System& system, const IcdFacts& icd);
/// Takes the folder that holds `library` off LD_LIBRARY_PATH.
std::string drop_from_library_path(const System& system, const std::string& library);
/// A colon-separated variable without one of its entries.
std::string drop_from_variable(const System& system, const std::string& name,
                               const std::string& entry);

}  // namespace gpuinfo
