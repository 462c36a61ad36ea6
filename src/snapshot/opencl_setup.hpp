#pragma once

#include "base/paths.hpp"
#include "snapshot/driver_probe.hpp"
#include "snapshot/library_copy.hpp"
#include "snapshot/system.hpp"

namespace gpuinfo {

/// How an OpenCL loader finds its drivers. The defaults are those of Khronos's loader.
struct LoaderRules {
  bool is_ocl_icd = false;
  bool honours_filenames = true;     ///< OCL_ICD_FILENAMES
  bool honours_vendor_path = false;  ///< OPENCL_VENDOR_PATH
  GPUINFO_JSON(LoaderRules, is_ocl_icd, honours_filenames, honours_vendor_path)
};

/// One driver that the loader is told to load.
struct IcdEntry {
  std::string origin;                   ///< The .icd file, or the variable that names the library.
  std::optional<std::string> contents;  ///< Of the file; nothing for a variable or if unreadable.
  std::string library;                  ///< Exactly what the loader hands to dlopen.
  GPUINFO_JSON(IcdEntry, origin, contents, library)
};

/// One OpenCL driver, registered or not.
struct IcdFacts {
  IcdEntry entry;
  bool writable = false;  ///< Whether this user may change the .icd file.
  std::vector<LibraryCopy> copies;
  std::string intended_library;  ///< What the file names once stray bytes are taken out.
  bool is_loader = false;
  std::optional<std::string> elsewhere;  ///< Where a library that was not found seems to be.
  Strings overridden_dependencies;       ///< Those that LD_LIBRARY_PATH supplies.
  DriverProbe probe;                     ///< Of this library alone.
  std::string file;                      ///< The library's path, with links resolved.
  GPUINFO_JSON(IcdFacts, entry, writable, copies, intended_library, is_loader, elsewhere,
               overridden_dependencies, probe, file)

  /// Whose own compute driver it is. Nothing for PoCL and Mesa.
  std::optional<Vendor> vendor() const {
    const std::string& name = intended_library.empty() ? entry.library : intended_library;
    if (contains(base_name(name), "nvidia")) return Vendor::nvidia;
    if (contains(base_name(name), "amdocl")) return Vendor::amd;
    return contains(base_name(name), "igdrcl") ? std::optional(Vendor::intel) : std::nullopt;
  }
  bool is_nvidia() const { return vendor() == Vendor::nvidia; }
};

/// The OpenCL loaders that are installed, and the drivers that they are or could be told about.
struct OpenclSetup {
  std::vector<LibraryCopy> loaders;
  LoaderRules rules;
  std::string folder;  ///< Of the .icd files.
  bool folder_exists = false, folder_writable = false;
  std::vector<IcdFacts> icds;
  /// Drivers that are installed, or named in a variable, and that the loader does not load.
  std::vector<IcdFacts> unregistered;
  std::optional<DriverProbe> system_loader;  ///< Probed if another loader takes precedence.
  GPUINFO_JSON(OpenclSetup, loaders, rules, folder, folder_exists, folder_writable, icds,
               unregistered, system_loader)
};

}  // namespace gpuinfo
