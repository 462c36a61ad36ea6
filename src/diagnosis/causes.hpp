#pragma once

#include "snapshot/snapshot.hpp"

namespace gpuinfo {

/// A part of the software stack.
struct Part {
  enum class Kind {
    cuda,  ///< Includes NVIDIA's OpenCL, which is built on it.
    nvml,
    opencl_loader,
    registration,  ///< The .icd files and variables that name drivers.
    icd,           ///< An OpenCL driver, by its library.
    icd_devices,   ///< The devices of an OpenCL driver.
    gpu,           ///< By its PCI address.
    contexts       ///< The contexts on a device, by its index.
  };

  Kind kind;
  std::string name;

  bool operator==(const Part&) const = default;
};
using Parts = std::vector<Part>;

inline const Part kCuda{Part::Kind::cuda}, kNvml{Part::Kind::nvml},
    kOpenclLoader{Part::Kind::opencl_loader}, kRegistration{Part::Kind::registration};
inline Part icd_part(const IcdFacts& icd) { return {Part::Kind::icd, icd.entry.library}; }
inline Part devices_part(const IcdFacts& icd) {
  return {Part::Kind::icd_devices, icd.entry.library};
}
inline Part gpu_part(const std::string& pci_address) { return {Part::Kind::gpu, pci_address}; }
inline Part contexts_part(int device) { return {Part::Kind::contexts, std::to_string(device)}; }

/// A software fault, and the parts of the stack that it explains. A later cause that is `about`
/// such a part becomes its symptom. Hardware faults are never causes, so nothing can hide them.
struct Cause {
  Finding finding;
  std::optional<Part> about;
  Parts covers;
  /// The finding is info, but becomes an error if a GPU needs the part.
  bool harmless_unless_needed = false;
  std::vector<Finding> symptoms;

  bool concerns(const Parts& parts) const;
};
using Causes = std::vector<Cause>;

/// Whether a test's finding is one that find_causes() takes over, as the software may explain it.
inline bool is_context_failure(const Finding& finding) {
  return finding.device &&
         (finding.id == FindingId::compiler_broken || finding.id == FindingId::context_failed);
}

/// The root causes, deepest first. An incomplete snapshot gives only the causes that it proves.
Causes find_causes(const Snapshot& snapshot, const TestResults& tests);

namespace rules {

// machine.cpp
Causes gpu_without_driver(const Snapshot& snapshot);
Causes device_permission(const Snapshot& snapshot);
Causes address_space_limit(const Snapshot& snapshot);

// nvidia.cpp
Causes cuda_stub_library(const Snapshot& snapshot);
Causes driver_version_mismatch(const Snapshot& snapshot);
Causes cuda_library_missing(const Snapshot& snapshot);
Causes fabric_manager(const Snapshot& snapshot);
Causes uvm_unavailable(const Snapshot& snapshot);

// gpu_settings.cpp
Causes mig_no_instances(const Snapshot& snapshot);
Causes visible_devices(const Snapshot& snapshot);
Causes compute_mode(const Snapshot& snapshot);
Causes device_order(const Snapshot& snapshot);
Causes jit_disabled(const Snapshot& snapshot, const TestResults& tests);

// variables.cpp
Causes misspelt_variables(const Snapshot& snapshot);
Causes debug_variables(const Snapshot& snapshot);
Causes hip_visible_devices(const Snapshot& snapshot);
Causes gfx_target(const Snapshot& snapshot);

// loader.cpp
Causes loader_missing(const Snapshot& snapshot);
Causes loader_shadowed(const Snapshot& snapshot);
Causes environment_ignored(const Snapshot& snapshot);
Causes icd_not_registered(const Snapshot& snapshot);
Causes no_drivers(const Snapshot& snapshot);

// icd.cpp
Causes icd_broken(const Snapshot& snapshot);
Causes icd_duplicate(const Snapshot& snapshot);

// runtime.cpp
Causes driver_deaths(const Snapshot& snapshot);
Causes icd_conflict(const Snapshot& snapshot);
Causes failed_starts(const Snapshot& snapshot);
Causes platform_no_devices(const Snapshot& snapshot);
Causes failed_contexts(const Snapshot& snapshot, const TestResults& tests);

}  // namespace rules
}  // namespace gpuinfo
