#include "host/system.hpp"

#include <unistd.h>

#include <filesystem>

#include "host/files.hpp"
#include "host/identity.hpp"
#include "host/kfd.hpp"
#include "host/pci.hpp"
#include "host/process_environment.hpp"

namespace gpuinfo {
namespace {

void add_pci_device(const std::string& address, System& system) {
  const std::string folder = pci_folder(address);
  const std::map<int64_t, Vendor> vendors = {
      {0x10de, Vendor::nvidia}, {0x1002, Vendor::amd}, {0x8086, Vendor::intel}};
  const auto vendor = vendors.find(read_system_number(folder + "/vendor").value_or(0));
  if (vendor == vendors.end()) return;
  const int64_t kind = read_system_number(folder + "/class").value_or(0) >> 8,
                model = read_system_number(folder + "/device").value_or(0);
  constexpr int64_t kDisplay = 0x03, kOtherDisplay = 0x0380, kAccelerator = 0x1200,
                    kOtherBridge = 0x0680, kAtiEs1000 = 0x515e, kAtiRageXl = 0x4752;
  system.has_nvswitch |= vendor->second == Vendor::nvidia && kind == kOtherBridge;
  const bool computes =
      kind >> 8 == kDisplay || (kind == kAccelerator && vendor->second == Vendor::amd);
  if (!computes || (vendor->second == Vendor::amd && (model == kAtiEs1000 || model == kAtiRageXl)))
    return;

  PciGpu gpu{address, vendor->second, static_cast<int>(model),
             vendor->second == Vendor::intel && address.starts_with("0000:00:02."),
             kind == kAccelerator};
  // Intel's data centre GPUs have this class, and so has an iGPU that is not the primary.
  gpu.accelerator |= kind == kOtherDisplay && gpu.vendor == Vendor::intel && !gpu.integrated;
  for (const std::string& line :
       split(read_system_text("/proc/driver/nvidia/gpus/" + address + "/information").value_or(""),
             "\n")) {
    const std::string_view value = trim(std::string_view(line).substr(line.find(':') + 1));
    if (line.starts_with("Device Minor:")) gpu.minor = parse_integer<int>(value);
    if (line.starts_with("GPU Excluded:")) gpu.excluded = value == "Yes";
  }
  std::error_code error;
  if (const auto link = std::filesystem::read_symlink(system_path(folder + "/driver"), error);
      !error)
    gpu.driver = link.filename();
  for (const std::string& name : list_folder(system_path(folder + "/drm"))) {
    if (name.starts_with("renderD")) gpu.render_nodes.push_back("/dev/dri/" + name);
  }
  gpu.vga = kind == kDisplay << 8;
  gpu.bridges = bridges_above(address);
  gpu.bar_unassigned = has_unassigned_bar(address);
  system.gpus.push_back(gpu);
}

std::string read_distribution() {
  std::string ids;
  for (const std::string& line : split(read_system_text("/etc/os-release").value_or(""), "\n")) {
    if (line.starts_with("ID=") || line.starts_with("ID_LIKE="))
      ids += " " + line.substr(line.find('=') + 1);
  }
  return ids;
}

}  // namespace

System read_system() {
  const auto exists = [](const char* path) { return path_exists(system_path(path)); };
  System system{
      .kfd_nodes = read_kfd_nodes(),
      .nvidia_module = nvidia_module_version(),
      .uvm_loaded = exists("/sys/module/nvidia_uvm") ||
                    contains(read_system_text("/proc/modules").value_or(""), "nvidia_uvm "),
      .secure_boot =
          read_system_text(
              "/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c")
              .value_or("")
              .ends_with('\1'),
      .distribution = read_distribution(),
      .container = exists("/.dockerenv") || exists("/run/.containerenv") ||
                   exists("/.singularity.d") || exists("/var/run/secrets/kubernetes.io"),
      .wsl = exists("/dev/dxg") ||
             contains_any_case(read_system_text("/proc/sys/kernel/osrelease").value_or(""),
                               "microsoft"),
      .root = geteuid() == 0,
      .under_sudo = environment_variable("SUDO_USER").has_value()};
  const ProcessEnvironment environment = ProcessEnvironment::own();
  system.environment = environment.gpu_variables();
  system.misspelt_variables = environment.misspelt_variables();
  return system;
}

void read_pci_bus(System& system) {
  system.pci_readable = path_exists(system_path("/sys/bus/pci/devices"));
  for (const std::string& address : list_folder(system_path("/sys/bus/pci/devices")))
    add_pci_device(address, system);
  if (!system.kfd_nodes.empty()) system.rocblas_targets = read_rocblas_targets();
}

}  // namespace gpuinfo
