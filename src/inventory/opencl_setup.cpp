#include "inventory/opencl_setup.hpp"

#include <unistd.h>

#include <algorithm>

#include "host/files.hpp"
#include "host/icd_registry.hpp"
#include "host/input_file.hpp"
#include "host/library_search.hpp"

namespace gpuinfo {
namespace {

bool may_write(const std::string& path) { return access(path.c_str(), W_OK) == 0; }

std::optional<std::string> look_elsewhere(const std::string& library) {
  const std::string name = base_name(library);
  if (const auto copies = find_library(name); !copies.empty()) return copies.front().path;
  const std::string multiarch = "/usr/lib/" + multiarch_name();
  Strings folders = {"/usr/local/nvidia/lib64/", multiarch + "/nvidia/current/",
                     multiarch + "/intel-opencl/", "/usr/lib64/intel-opencl/", "/usr/local/lib/"};
  for (const std::string& package : list_folder(system_path("/opt"))) {
    if (!package.starts_with("rocm")) continue;
    for (const char* inner : {"/lib/", "/opencl/lib/", "/opencl/lib/x86_64/"})
      folders.push_back("/opt/" + package + inner);
  }
  for (const std::string& folder : folders) {
    if (!name.empty() && path_exists(system_path(folder + name))) return system_path(folder + name);
  }
  return std::nullopt;
}

/// The library that the author of a file had in mind.
std::string intended_library(const std::string& contents) {
  std::string text = decode_text(contents);
  for (const char* invisible : {"\u00A0", "\u200B", "\"", "'", "\x1A"})
    text = replace_all(text, invisible, " ");
  for (const std::string& line : split(text, std::string("\n\0", 2))) {
    const std::string_view name = trim(std::string_view(line).substr(0, line.find('#')));
    if (!name.empty()) return std::string(name);
  }
  return "";
}

IcdFacts examine_icd(const IcdEntry& entry) {
  IcdFacts icd{entry, may_write(entry.origin) && may_write(parent_folder(entry.origin)),
               find_library(entry.library), intended_library(entry.contents.value_or(""))};
  icd.probe.vendor = entry.library;
  icd.file = icd.copies.empty() ? entry.library : icd.copies.front().real_path;
  if (icd.copies.empty()) {
    icd.elsewhere = look_elsewhere(entry.library);
    return icd;
  }
  const LibraryCopy& copy = icd.copies.front();
  icd.is_loader = contains(read_file(copy.path, kMiB).value_or(""), "OCL_ICD_VENDORS");
  for (const std::string& name : copy.elf ? copy.elf->needed : Strings{}) {
    const auto found = find_library(name);
    if (!found.empty() && found.front().from_library_path)
      icd.overridden_dependencies.push_back(found.front().path);
  }
  return icd;
}

}  // namespace

OpenclSetup read_opencl_setup(const Snapshot& snapshot) {
  OpenclSetup setup{.loaders = find_library("libOpenCL.so.1")};
  setup.rules = read_loader_rules(snapshot.loader().path.value_or(""));
  setup.folder = icd_folder(setup.rules);
  setup.folder_exists = is_folder(setup.folder);
  setup.folder_writable =
      may_write(setup.folder_exists ? setup.folder : parent_folder(setup.folder));
  for (const IcdEntry& entry : registered_icds(setup.rules)) {
    IcdFacts& icd = setup.icds.emplace_back(examine_icd(entry));
    if (const DriverProbe* probe = snapshot.probes.find_vendor(entry.library)) icd.probe = *probe;
    if (icd.probe.path) icd.file = real_path(*icd.probe.path);
  }
  std::vector<IcdEntry> candidates;
  for (const std::string& library :
       split(snapshot.system.variable("OCL_ICD_FILENAMES").value_or(""), ":"))
    candidates.push_back({"OCL_ICD_FILENAMES", std::nullopt, library});
  for (const char* library : {"libnvidia-opencl.so.1", "libamdocl64.so", "libigdrcl.so"}) {
    candidates.push_back(
        {"", std::nullopt,
         find_library(library).empty() ? look_elsewhere(library).value_or("") : library});
  }
  for (const IcdEntry& entry : candidates) {
    const IcdFacts icd = examine_icd(entry);
    const auto same = [&icd](const IcdFacts& other) {
      return other.file == icd.file || other.entry.library == icd.entry.library;
    };
    if (!entry.library.empty() && std::ranges::none_of(setup.icds, same) &&
        std::ranges::none_of(setup.unregistered, same))
      setup.unregistered.push_back(icd);
  }
  return setup;
}

}  // namespace gpuinfo
