// Rules on the OpenCL loader, and on which drivers it is told about.
#include <fmt/format.h>

#include <algorithm>

#include "diagnosis/causes.hpp"
#include "diagnosis/fixes.hpp"

namespace gpuinfo::rules {
namespace {

/// Many machines compute through CUDA alone, and need no OpenCL.
Severity without_opencl(const Snapshot& snapshot) {
  const auto has_cuda = [](const PhysicalDevice& known) {
    return known.find(Api::cuda) || known.hidden_by == HiddenBy::variable;
  };
  // A Jetson has no OpenCL driver, so that is not why its GPU is missing.
  return std::ranges::any_of(snapshot.devices, has_cuda) || snapshot.cuda_misses_soc_gpu()
             ? Severity::info
             : Severity::error;
}

std::string register_library(const Snapshot& snapshot, const std::string& library) {
  const std::string name = base_name(library),
                    folder = "mkdir -p " + shell_quote(snapshot.setup.folder);
  const std::string make_folder = snapshot.setup.folder_exists ? ""
                                  : snapshot.setup.folder_writable
                                      ? "\n" + folder
                                      : as_root(snapshot.system, folder);
  return make_folder +
         write_icd_file(snapshot.system,
                        snapshot.setup.folder + "/" + name.substr(0, name.find('.')) + ".icd",
                        library, snapshot.setup.folder_writable);
}

std::string platform_names(const DriverProbe& probe) {
  Strings names;
  for (const ApiPlatform& platform : probe.platforms)
    names.push_back(platform.name.value_or("an unnamed platform"));
  return names.empty() ? "no platform" : join(names, ", ");
}

Causes ignored_filenames(const Snapshot& snapshot) {
  Cause cause{{FindingId::opencl_env_ignored,
               Severity::info,
               std::nullopt,
               "This OpenCL loader ignores OCL_ICD_FILENAMES",
               {snapshot.loader().library() + " reads only " + snapshot.setup.folder}},
              kOpenclLoader};
  for (const IcdFacts& icd : snapshot.setup.unregistered) {
    if (icd.entry.origin.empty() || icd.probe.devices.empty()) continue;
    cause.finding.raise_to(Severity::error);
    cause.finding.evidence.push_back(fmt::format("{} has {} that applications cannot see",
                                                 icd.entry.library,
                                                 count_of(icd.probe.devices.size(), "device")));
    cause.finding.fix = cause.finding.fix.value_or("Register the driver in an .icd file:") +
                        register_library(snapshot, icd.entry.library);
    cause.covers.insert(cause.covers.end(), {icd_part(icd), kRegistration});
  }
  return {cause};
}

}  // namespace

Causes loader_missing(const Snapshot& snapshot) {
  if (!snapshot.loader().load_error) return {};
  return {{{FindingId::opencl_loader_missing,
            without_opencl(snapshot),
            std::nullopt,
            "The OpenCL loader is missing, so no OpenCL program can start",
            {*snapshot.loader().load_error},
            "Install it:" + install(snapshot.system, Package::loader)},
           kOpenclLoader,
           {kOpenclLoader},
           true}};
}

Causes loader_shadowed(const Snapshot& snapshot) {
  if (snapshot.setup.loaders.empty() || !snapshot.setup.system_loader ||
      !snapshot.setup.system_loader->outcome.finished())
    return {};
  const DriverProbe &winner = snapshot.loader(), &system = *snapshot.setup.system_loader;
  Cause cause{{FindingId::opencl_loader_shadowed,
               Severity::info,
               std::nullopt,
               "Another OpenCL loader takes precedence over the system's",
               {winner.library() + " is used, and shows " + platform_names(winner),
                system.library() + " shows " + platform_names(system)}},
              kOpenclLoader};
  const auto lost = [&winner](const ApiDevice& device) {
    return std::ranges::count(winner.devices, device.name, &ApiDevice::name) == 0;
  };
  // A loader that crashes while it is loaded never says where it is.
  const std::string path = winner.path.value_or(snapshot.setup.loaders.front().path);
  // A driver that crashes alone would take any loader down.
  const bool crashes = winner.outcome.failed();
  if (crashes && std::ranges::any_of(snapshot.setup.icds, [](const IcdFacts& icd) {
        return icd.probe.outcome.failed();
      }))
    return {};
  if (!crashes && std::ranges::none_of(system.devices, lost)) return {cause};
  cause.finding.raise_to(crashes ? Severity::error : Severity::warning);
  cause.finding.summary += crashes ? ", and crashes" : ", and misses a device";
  if (crashes) cause.finding.evidence.front() = driver_death(winner.outcome, path).summary;
  cause.finding.fix =
      snapshot.setup.loaders.front().from_library_path
          ? "Remove its folder from the library path:" +
                drop_from_library_path(snapshot.system, path)
          : "Load the system's loader first:\nexport LD_PRELOAD=" + shell_quote(system.library());
  if (snapshot.system.variable("CONDA_PREFIX"))
    cause.finding.fix =
        "Let conda's loader see the system's drivers:\nconda install -c conda-forge ocl-icd-system";
  cause.covers = {kOpenclLoader};
  return {cause};
}

Causes environment_ignored(const Snapshot& snapshot) {
  const std::string vendors = snapshot.system.variable("OCL_ICD_VENDORS").value_or("");
  const bool names_one_driver = snapshot.setup.icds.size() == 1 &&
                                snapshot.setup.rules.is_ocl_icd &&
                                !snapshot.setup.icds.front().copies.empty();
  if (!vendors.empty() && (snapshot.setup.folder != vendors || !snapshot.setup.folder_exists) &&
      !names_one_driver) {
    const std::string takes =
        snapshot.setup.rules.is_ocl_icd ? "one folder, .icd file or library" : "one folder";
    return {{{FindingId::opencl_env_ignored,
              snapshot.loader().devices.empty() ? Severity::error : Severity::warning,
              std::nullopt,
              "The OpenCL loader cannot use OCL_ICD_VENDORS",
              {"OCL_ICD_VENDORS=" + shell_quote(vendors),
               "this loader accepts " + takes + " that exists, and does not accept a list"},
              "Go back to the default folder:\nunset OCL_ICD_VENDORS"},
             kOpenclLoader,
             {kOpenclLoader}}};
  }
  if (!snapshot.system.variable("OCL_ICD_FILENAMES").value_or("").empty() &&
      !snapshot.setup.rules.honours_filenames)
    return ignored_filenames(snapshot);
  if (!snapshot.system.variable("OPENCL_VENDOR_PATH") || snapshot.setup.rules.honours_vendor_path)
    return {};
  return {{{FindingId::opencl_env_ignored,
            Severity::warning,
            std::nullopt,
            "This OpenCL loader ignores OPENCL_VENDOR_PATH",
            {snapshot.loader().library() + " reads " + snapshot.setup.folder},
            "Use the variable that every loader supports:\nexport "
            "OCL_ICD_VENDORS=\"$OPENCL_VENDOR_PATH\"; unset OPENCL_VENDOR_PATH"},
           kOpenclLoader,
           {kRegistration}}};
}

Causes icd_not_registered(const Snapshot& snapshot) {
  Causes causes;
  for (const IcdFacts& icd : snapshot.setup.unregistered) {
    // A broken file that was meant to register it has a finding of its own.
    const auto meant = [&icd](const IcdFacts& other) {
      return contains(other.entry.contents.value_or(""), base_name(icd.entry.library));
    };
    if (!icd.entry.origin.empty() || icd.probe.devices.empty() || snapshot.system.wsl ||
        std::ranges::any_of(snapshot.setup.icds, meant))
      continue;
    causes.push_back({{FindingId::icd_not_registered,
                       without_opencl(snapshot),
                       std::nullopt,
                       "An OpenCL driver is installed, but is not registered with the loader",
                       {fmt::format("{} has {}", icd.probe.library(),
                                    count_of(icd.probe.devices.size(), "device")),
                        "no file in " + snapshot.setup.folder + " names it"},
                       (snapshot.system.container ? "Container runtimes mount the library but not "
                                                    "its .icd file. Add the file to the image:"
                                                  : "Register it:") +
                           register_library(snapshot, icd.entry.library)},
                      kOpenclLoader,
                      {kRegistration},
                      true});
  }
  return causes;
}

Causes no_drivers(const Snapshot& snapshot) {
  if (!snapshot.setup.icds.empty() || !snapshot.loader().path ||
      !snapshot.loader().platforms.empty())
    return {};
  const System& system = snapshot.system;
  std::string commands;
  // NVIDIA has no OpenCL driver for WSL or for a Jetson.
  if (snapshot.has_nvidia_gpu() && !system.wsl && !system.has_nvidia_soc_gpu())
    commands += install(system, Package::nvidia_opencl);
  if (system.has(Vendor::amd)) commands += install(system, Package::amd_opencl);
  if (system.has(Vendor::intel)) commands += install(system, Package::intel_opencl);
  const std::string fix = commands.empty()
                              ? "No GPU here has an OpenCL driver. PoCL runs OpenCL on the CPU:" +
                                    install(system, Package::pocl)
                              : "Install the driver for your GPU:" + commands;
  const OpenclSetup& setup = snapshot.setup;
  Strings evidence = {setup.folder +
                      (setup.folder_exists ? " has no .icd file" : " does not exist")};
  if (system.variable("OCL_ICD_VENDORS") == setup.folder)
    evidence.emplace_back("the loader reads only that folder, because OCL_ICD_VENDORS names it");
  return {{{FindingId::opencl_no_drivers, without_opencl(snapshot), std::nullopt,
            "No OpenCL driver is registered with the loader", evidence,

            fix},
           kRegistration,
           {},
           true}};
}

}  // namespace gpuinfo::rules
