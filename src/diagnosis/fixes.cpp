#include "diagnosis/fixes.hpp"

#include <algorithm>

namespace gpuinfo {
namespace {

struct PackageManager {
  const char* distribution;
  const char* command;
  std::array<const char*, 6> packages;  ///< In the order of Package.
};

constexpr PackageManager kManagers[] = {
    {"ubuntu",
     "apt-get install",
     {"ocl-icd-libopencl1", "pocl-opencl-icd",
      "ubuntu-drivers-common && sudo ubuntu-drivers install",
      "\"libnvidia-compute-$(cut -d. -f1 /sys/module/nvidia/version)\"", "mesa-opencl-icd",
      "intel-opencl-icd"}},
    {"debian",
     "apt-get install",
     {"ocl-icd-libopencl1", "pocl-opencl-icd",
      "nvidia-driver libcuda1 \"linux-headers-$(uname -r)\"", "nvidia-opencl-icd",
      "mesa-opencl-icd", "intel-opencl-icd"}},
    {"fedora",
     "dnf install",
     {"ocl-icd", "pocl", "akmod-nvidia xorg-x11-drv-nvidia-cuda", "xorg-x11-drv-nvidia-cuda",
      "rocm-opencl", "intel-opencl"}},
    {"arch",
     "pacman -S",
     {"ocl-icd", "pocl", "nvidia-open nvidia-utils", "opencl-nvidia", "rocm-opencl-runtime",
      "intel-compute-runtime"}},
    {"suse",
     "zypper install",
     {"libOpenCL1", "pocl", "nvidia-open-driver-G06-signed-kmp-default nvidia-compute-G06",
      "nvidia-compute-G06", "Mesa-libRusticlOpenCL", "intel-opencl"}}};

}  // namespace

std::string look_at_speed_settings(int device) {
  return "Look at its clocks, power and link:\ngpuinfo show -d " + std::to_string(device) +
         " --prop clock --prop power --prop pcie";
}

std::string nvidia_smi(const Device& gpu, const std::string& options) {
  if (!gpu.find_api(Api::nvml)) return "";
  return "\nsudo nvidia-smi " + options + " -i " + shell_quote(gpu.pci_address.value_or("0"));
}

std::string as_root(const System& system, const std::string& command) {
  return "\n" + (system.root                    ? replace_all(command, "sudo ", "")
                 : contains(command, "| sudo ") ? command
                                                : "sudo " + command);
}

std::string install(const System& system, Package package) {
  if (system.variable("CONDA_PREFIX") && package <= Package::pocl) {
    return std::string("\nconda install -c conda-forge ") +
           (package == Package::loader ? "ocl-icd ocl-icd-system" : "pocl");
  }
  const auto index = static_cast<size_t>(package);
  const auto* manager = std::ranges::find_if(kManagers, [&](const PackageManager& one) {
    return contains(system.distribution, one.distribution);
  });
  if (manager == std::end(kManagers))
    return std::string("\n# Install your distribution's equivalent of Debian's ") +
           kManagers[1].packages.at(index);
  return as_root(system, std::string(manager->command) + " " + manager->packages.at(index));
}

std::string rebuild_initramfs(const System& system) {
  if (contains(system.distribution, "debian") || contains(system.distribution, "ubuntu"))
    return as_root(system, "update-initramfs -u");
  return as_root(system,
                 contains(system.distribution, "arch") ? "mkinitcpio -P" : "dracut --force");
}

std::string write_icd_file(const System& system, const std::string& path,
                           const std::string& library, bool writable) {
  const std::string echo = "echo " + shell_quote(library);
  return writable ? "\n" + echo + " > " + shell_quote(path)
                  : as_root(system, echo + " | sudo tee " + shell_quote(path));
}

std::string disable_icd(const System& system, const IcdFacts& icd) {
  const std::string& origin = icd.entry.origin;
  if (origin.starts_with("OCL_ICD_")) return drop_from_variable(system, origin, icd.entry.library);
  const std::string command = "mv " + shell_quote(origin) + " " + shell_quote(origin + ".disabled");
  return icd.writable ? "\n" + command : as_root(system, command);
}

std::string drop_from_library_path(const System& system, const std::string& library) {
  return drop_from_variable(system, "LD_LIBRARY_PATH", parent_folder(library));
}

std::string drop_from_variable(const System& system, const std::string& name,
                               const std::string& entry) {
  Strings entries = split(system.variable(name).value_or(""), name == "LD_PRELOAD" ? ": " : ":");
  std::erase_if(entries,
                [&entry](const std::string& one) { return one == entry || one == entry + "/"; });
  return entries.empty() ? "\nunset " + name
                         : "\nexport " + name + "=" + shell_quote(join(entries, ":"));
}

}  // namespace gpuinfo
