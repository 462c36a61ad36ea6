#include "host/icd_registry.hpp"

#include "host/files.hpp"

namespace gpuinfo {
namespace {

std::string variable_or_empty(const char* name) { return environment_variable(name).value_or(""); }

IcdEntry read_icd_file(const std::string& path, const LoaderRules& rules) {
  const auto contents = read_file(path, 4 * kKiB);
  return {path, contents, library_in_icd_file(contents.value_or(""), rules)};
}

}  // namespace

LoaderRules read_loader_rules(const std::string& loader_path) {
  const auto binary = read_file(loader_path);
  if (!binary) return {};
  return {.is_ocl_icd = contains(*binary, "OCL_ICD_PLATFORM_SORT"),
          .honours_filenames = contains(*binary, "OCL_ICD_FILENAMES"),
          .honours_vendor_path = contains(*binary, "OPENCL_VENDOR_PATH")};
}

std::string icd_folder(const LoaderRules& rules) {
  std::string vendors = variable_or_empty("OCL_ICD_VENDORS");
  if (!vendors.empty() && (!rules.is_ocl_icd || is_folder(vendors))) return vendors;
  std::string vendor_path = variable_or_empty("OPENCL_VENDOR_PATH");
  if (rules.honours_vendor_path && !vendor_path.empty()) return vendor_path;
  return system_path("/etc/OpenCL/vendors");
}

std::string library_in_icd_file(const std::string& contents, const LoaderRules& rules) {
  std::string name = rules.is_ocl_icd ? contents.substr(0, contents.find('\n')) : contents;
  if (name.ends_with('\n')) name.pop_back();
  return name.substr(0, name.find('\0'));
}

std::vector<IcdEntry> registered_icds(const LoaderRules& rules) {
  const std::string folder = icd_folder(rules);
  const std::string vendors = variable_or_empty("OCL_ICD_VENDORS");
  if (rules.is_ocl_icd && !vendors.empty() && !is_folder(vendors)) {
    if (!vendors.ends_with(".icd")) return {{"OCL_ICD_VENDORS", std::nullopt, vendors}};
    const bool in_folder = !contains(vendors, "/") && path_exists(folder + "/" + vendors);
    return {read_icd_file(in_folder ? folder + "/" + vendors : vendors, rules)};
  }
  std::vector<IcdEntry> entries;
  if (rules.honours_filenames) {
    for (const std::string& library : split(variable_or_empty("OCL_ICD_FILENAMES"), ":")) {
      entries.push_back({"OCL_ICD_FILENAMES", std::nullopt, library});
    }
  }
  for (const std::string& name : list_folder(folder)) {
    if (name.ends_with(".icd")) entries.push_back(read_icd_file(folder + "/" + name, rules));
  }
  return entries;
}

}  // namespace gpuinfo
