#pragma once

#include <optional>
#include <string>
#include <vector>

namespace gpuinfo {

/// How an OpenCL loader finds its drivers. The defaults are those of Khronos's loader.
struct LoaderRules {
  bool is_ocl_icd = false;
  bool honours_filenames = true;     ///< OCL_ICD_FILENAMES
  bool honours_vendor_path = false;  ///< OPENCL_VENDOR_PATH
};

/// Read from the file, because asking a loader anything makes it load every driver.
LoaderRules read_loader_rules(const std::string& loader_path);

/// One driver that the loader is told to load.
struct IcdEntry {
  std::string origin;                   ///< The .icd file, or the variable that names the library.
  std::optional<std::string> contents;  ///< Of the file; nothing for a variable or if unreadable.
  std::string library;                  ///< Exactly what the loader hands to dlopen.
};

/// The folder of .icd files that this loader reads in this environment.
std::string icd_folder(const LoaderRules& rules);
std::string library_in_icd_file(const std::string& contents, const LoaderRules& rules);
std::vector<IcdEntry> registered_icds(const LoaderRules& rules);

}  // namespace gpuinfo
