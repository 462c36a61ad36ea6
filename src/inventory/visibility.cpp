#include "inventory/visibility.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/sort.hpp"
#include "report/xid_catalog.hpp"
#include "snapshot/visible_devices.hpp"

namespace gpuinfo {
namespace {

/// What keeps a GPU from this process on purpose. Nothing means that it is missing.
using Hiding = std::optional<HiddenBy>;

void set_visibility(PhysicalDevice& known, Hiding hiding,
                    Visibility otherwise = Visibility::missing) {
  known.visibility = hiding ? Visibility::hidden : otherwise;
  known.hidden_by = hiding.value_or(HiddenBy::nothing);
}

/// Whether CUDA has as many GPUs as CUDA_VISIBLE_DEVICES names.
bool cuda_has_all(const Snapshot& snapshot, const VisibleDevices& visible) {
  const auto reached =
      std::ranges::count(snapshot.cuda().devices, false,
                         [](const ApiDevice& seen) { return seen.failure.has_value(); });
  return reached >= std::ssize(visible.entries);
}

bool variable_hides(const Snapshot& snapshot, const PhysicalDevice& known) {
  const auto visible = read_visible_devices(snapshot);
  const ApiRoute* nvml = known.find(Api::nvml);
  if (!visible || !nvml || known.find(Api::cuda)) return false;
  const bool named = std::ranges::any_of(visible->entries, [&](const std::string& entry) {
    return names_device(entry, nvml->seen, snapshot.nvml());
  });
  if (is_unambiguous(*visible, snapshot)) {
    // A whole GPU that is named by its index may have been taken for another, which CUDA shows.
    if (!named || known.device.parent || known.has_mig_enabled()) return !named;
  }
  return cuda_has_all(snapshot, *visible);
}

bool mig_hides(const Snapshot& snapshot, const PhysicalDevice& known) {
  constexpr int kFirstToShowWholeGpus = 570;
  const bool cuda_has_instance = std::ranges::any_of(
      snapshot.devices,
      [](const PhysicalDevice& other) { return other.device.parent && other.find(Api::cuda); });
  const std::string version = known.device.driver_version().value_or("");
  return cuda_has_instance &&
         (known.device.parent ||
          parse_integer<int>(version.substr(0, version.find('.'))).value_or(0) <
              kFirstToShowWholeGpus);
}

void place_listed(const Snapshot& snapshot, PhysicalDevice& known) {
  if (known.has_mig_enabled()) {
    const auto meant_for_us = [&](const PhysicalDevice& other) {
      return &snapshot.whole(other) == &known && !variable_hides(snapshot, other);
    };
    const bool hidden = !known.lost() && std::ranges::none_of(snapshot.devices, meant_for_us);
    set_visibility(known, hidden ? Hiding(HiddenBy::variable) : std::nullopt,
                   Visibility::partitioned);
  } else if (known.usable()) {
    // OpenCL may list a GPU that the variable keeps from CUDA.
    known.visibility = Visibility::usable;
    if (variable_hides(snapshot, known))
      known.hidden_by = HiddenBy::variable;
    else if (!known.find(Api::cuda) && known.has_nvidia_driver() && mig_hides(snapshot, known))
      known.hidden_by = HiddenBy::mig;
  } else if (!known.lost() && variable_hides(snapshot, known)) {
    set_visibility(known, HiddenBy::variable);
  } else {
    set_visibility(
        known, !known.lost() && mig_hides(snapshot, known) ? Hiding(HiddenBy::mig) : std::nullopt);
  }
}

const DeviceNode* find_node(const Snapshot& snapshot, const std::string& path) {
  const auto node = std::ranges::find(snapshot.nodes, path, &DeviceNode::path);
  return node == snapshot.nodes.end() ? nullptr : &*node;
}

bool is_offered(const Snapshot& snapshot, const DeviceNode* node, bool gpu_failed = false) {
  if (!node || node->refused() || node->error == ENOENT) return false;
  // A container may have been given a device file that has no GPU.
  return !snapshot.system.container || gpu_failed ||
         (node->error != ENODEV && node->error != ENXIO);
}

/// Most faults end with a reset, so an old fault does not explain why a GPU is absent now.
bool has_logged_failure(const Snapshot& snapshot, const PciGpu& gpu) {
  constexpr double kRecentSeconds = 3600;
  const LogEvent* failure = snapshot.latest_failure(gpu.address);
  return failure && (failure->kind == LogEvent::Kind::init_failed ||
                     failure->kind == LogEvent::Kind::off_bus || failure->number == kXidOffTheBus ||
                     failure->age_seconds <= kRecentSeconds);
}

/// For the GPUs that NVIDIA's module holds and no API lists. Those whose device files this process
/// may open are missing. The others belong to somebody else.
void place_nvidia(const Snapshot& snapshot, std::vector<PhysicalDevice*> gpus) {
  const auto visible = read_visible_devices(snapshot);
  const bool only_cuda_lists = snapshot.nvml().devices.empty();
  const bool nothing_listed = only_cuda_lists && snapshot.cuda().devices.empty();
  ptrdiff_t spare_files = 0;
  bool any_refused = false;
  const bool any_failed = std::ranges::any_of(gpus, [&snapshot](const PhysicalDevice* gpu) {
    return !gpu->bus->minor && has_logged_failure(snapshot, *gpu->bus);
  });
  for (const DeviceNode& node : snapshot.nodes) {
    if (!node.path.starts_with("/dev/nvidia") || !node.of_one_gpu()) continue;
    spare_files += is_offered(snapshot, &node, any_failed) ? 1 : 0;
    any_refused |= node.error == EPERM;
  }
  spare_files -= std::ranges::count_if(snapshot.devices, [](const PhysicalDevice& known) {
    return known.has_nvidia_driver() && known.bus && !known.device.parent;
  });

  // Where the files cannot be told apart, the GPUs with logged failures are the most likely to be
  // missing.
  sort_by(gpus, [&](const PhysicalDevice* gpu) {
    return std::pair(!gpu->bus->minor, !has_logged_failure(snapshot, *gpu->bus));
  });
  for (PhysicalDevice* known : gpus) {
    const PciGpu& gpu = *known->bus;
    const bool offered =
        gpu.minor
            ? is_offered(snapshot, find_node(snapshot, "/dev/nvidia" + std::to_string(*gpu.minor)),
                         snapshot.latest_failure(gpu.address) != nullptr)
            : spare_files > 0;
    spare_files -= offered ? 1 : 0;
    // Without a container or a cgroup, nothing but a fault explains these.
    const bool unexplained = !snapshot.system.container &&
                             (any_refused ? nothing_listed && !snapshot.has_usable_gpu()
                                          : nothing_listed || has_logged_failure(snapshot, gpu));
    if (visible && only_cuda_lists && !visible->absent && cuda_has_all(snapshot, *visible)) {
      set_visibility(*known, HiddenBy::variable);
    } else {
      set_visibility(*known, gpu.excluded || (!offered && !unexplained)
                                 ? Hiding(HiddenBy::isolation)
                                 : std::nullopt);
    }
  }
  for (PhysicalDevice* known : gpus) {
    if (known->visibility != Visibility::missing || known->bus->minor ||
        has_logged_failure(snapshot, *known->bus))
      continue;
    for (const PhysicalDevice* other : gpus) {
      if (other->hidden_by == HiddenBy::isolation && !other->bus->minor)
        known->other_addresses.push_back(other->bus->address);
    }
  }
}

bool twin_is_listed(const Snapshot& snapshot, const PciGpu& gpu) {
  return std::ranges::any_of(snapshot.devices, [&gpu](const PhysicalDevice& known) {
    return known.bus && known.bus->vendor == gpu.vendor && known.bus->model == gpu.model;
  });
}

/// Whether a GPU that no API lists is only there for a display, because others do the computing.
bool only_drives_display(const Snapshot& snapshot, const PciGpu& gpu) {
  if (twin_is_listed(snapshot, gpu)) return false;
  bool vendor_lists_one = false, discrete_listed = false;
  for (const PhysicalDevice& known : snapshot.devices) {
    if (!known.device.is_gpu()) continue;
    vendor_lists_one |= known.vendor == gpu.vendor;
    discrete_listed |= !known.bus || !known.bus->is_part_of_cpu();
  }
  if (gpu.is_part_of_cpu()) return snapshot.lists_gpu();
  const bool has_compute_driver = std::ranges::any_of(
      snapshot.setup.icds, [&gpu](const IcdFacts& icd) { return icd.vendor() == gpu.vendor; });
  const bool refused = gpu.vendor == Vendor::amd &&
                       std::ranges::any_of(snapshot.events(), [&gpu](const LogEvent& event) {
                         return event.kind == LogEvent::Kind::kfd_skipped &&
                                contains(event.line, fmt::format("1002:{:x}", gpu.model));
                       });
  // ROCm leaves out most of the cards from before Navi, so their absence means nothing.
  constexpr int kFirstNavi = 0x7310;
  const bool supported = gpu.vendor != Vendor::amd || gpu.model >= kFirstNavi;
  return !gpu.accelerator && (discrete_listed || vendor_lists_one) &&
         !(has_compute_driver && (supported || refused));
}

/// For a GPU that AMD's or Intel's module holds and no API lists.
Hiding hiding_of_other(const Snapshot& snapshot, const PciGpu& gpu) {
  size_t listed = 0;
  for (const PhysicalDevice& known : snapshot.devices)
    listed += known.device.is_gpu() && known.vendor == gpu.vendor ? 1 : 0;
  for (const std::string& name : gpu.vendor == Vendor::amd
                                     ? Strings{"ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"}
                                     : Strings{"ZE_AFFINITY_MASK"}) {
    const auto value = snapshot.system.variable(name);
    if (value && (*value == "-1" || listed >= split(*value, ",").size())) return HiddenBy::variable;
  }
  const auto withheld = [&](const std::string& path) {
    const DeviceNode* node = find_node(snapshot, path);
    // On bare metal, a file that the user may not open is a fault, unless the user was given other
    // GPUs.
    return node && !is_offered(snapshot, node) &&
           (snapshot.system.container || listed > 0 || node->error != EACCES);
  };
  if (gpu.render_nodes.empty() ? snapshot.system.container && !twin_is_listed(snapshot, gpu) &&
                                     !is_offered(snapshot, find_node(snapshot, "/dev/kfd"))
                               : std::ranges::all_of(gpu.render_nodes, withheld) &&
                                     (snapshot.system.container || snapshot.has_usable_gpu()))
    return HiddenBy::isolation;

  return only_drives_display(snapshot, gpu) ? Hiding(HiddenBy::display) : std::nullopt;
}

PhysicalDevice unlisted_gpu(const std::string& address, Vendor vendor) {
  return {.device = {.index = -1,
                     .name = name_of(vendor) + " GPU",
                     .vendor = name_of(vendor),
                     .type = DeviceType::gpu,
                     .pci_address = address},
          .vendor = vendor};
}

/// Some OpenCL drivers give no PCI address, or a wrong one. This is how many of a vendor's GPUs are
/// listed that way, not counting those that a second driver lists again.
ptrdiff_t listed_without_address(const Snapshot& snapshot, Vendor vendor) {
  std::map<std::pair<Api, int>, ptrdiff_t> by_driver;
  ptrdiff_t placed = 0, most = 0;
  for (const PhysicalDevice& known : snapshot.devices) {
    if (!known.device.is_gpu() || known.device.parent || known.vendor != vendor) continue;
    placed += known.bus ? 1 : 0;
    for (const ApiRoute& route : known.routes) {
      if (known.usable()) most = std::max(most, ++by_driver[{route.seen.api, route.seen.platform}]);
    }
  }
  // Such a driver lists the vendor's display chips too.
  return most - placed -
         std::ranges::count_if(snapshot.unlisted, [vendor](const PhysicalDevice& known) {
           return known.vendor == vendor && known.hidden_by == HiddenBy::display &&
                  known.bus->driver;
         });
}

/// Removes from the missing GPUs those that an API does list, but without their address.
void match_listed_gpus(Snapshot& snapshot, Vendor vendor) {
  const auto candidate = [vendor](const PhysicalDevice& known) {
    return known.vendor == vendor && known.visibility == Visibility::missing && known.bus->driver;
  };
  const auto missing = std::ranges::count_if(snapshot.unlisted, candidate);
  // NVML counts a GPU that it has lost, in the order of the bus, and tells nothing more of it.
  std::vector<PhysicalDevice*> lost;
  for (PhysicalDevice& known : snapshot.devices) {
    if (known.vendor == vendor && known.lost() && !known.device.pci_address) lost.push_back(&known);
  }
  const bool traced = std::ranges::all_of(
      snapshot.unlisted, [](const PhysicalDevice& known) { return known.other_addresses.empty(); });
  if (traced && std::ssize(lost) == missing) {
    auto next = lost.begin();
    for (const PhysicalDevice& known : snapshot.unlisted) {
      if (!candidate(known)) continue;

      (*next)->bus = known.bus;
      (*next++)->device.pci_address = known.bus->address;
    }
  } else if (listed_without_address(snapshot, vendor) < missing) {
    return;
  }
  std::erase_if(snapshot.unlisted, candidate);
}

void add_bus_gpus(Snapshot& snapshot) {
  std::vector<PhysicalDevice> gpus;
  for (const PciGpu& gpu : snapshot.system.gpus) {
    if (snapshot.find_at(gpu.address)) continue;
    gpus.push_back(unlisted_gpu(gpu.address, gpu.vendor));
    gpus.back().bus = gpu;
  }
  sort_by(gpus, [](const PhysicalDevice& known) { return known.bus->address; });
  std::vector<PhysicalDevice*> nvidia;
  for (PhysicalDevice& known : gpus) {
    const PciGpu& gpu = *known.bus;
    // NVIDIA's integrated GPUs are there to compute.
    if (gpu.integrated || (gpu.is_part_of_cpu() && gpu.vendor != Vendor::nvidia &&
                           only_drives_display(snapshot, gpu))) {
      set_visibility(known, HiddenBy::display);
    } else if (!gpu.has_compute_module()) {
      // A container sees the whole bus, including GPUs that it was not given.
      set_visibility(known, snapshot.system.container ? Hiding(HiddenBy::isolation) : std::nullopt);
    } else if (gpu.vendor == Vendor::nvidia) {
      nvidia.push_back(&known);
    } else {
      set_visibility(known, hiding_of_other(snapshot, gpu));
    }
  }
  place_nvidia(snapshot, nvidia);
  snapshot.unlisted = std::move(gpus);
  for (const Vendor vendor : all_values<Vendor>()) match_listed_gpus(snapshot, vendor);
}

/// A GPU that the log names and the bus lacks has left the bus, whoever it was meant for.
void add_logged_gpus(Snapshot& snapshot) {
  const bool bus_is_shown =
      snapshot.system.pci_readable &&
      std::ranges::all_of(snapshot.devices, [](const PhysicalDevice& known) {
        return known.bus || !known.device.pci_address || !known.has_nvidia_driver();
      });
  std::map<std::string, Vendor> addresses;
  for (const LogEvent& event : snapshot.events()) {
    if (event.kind != LogEvent::Kind::xid && !event.is_failure()) continue;
    const auto on_bus =
        std::ranges::count(snapshot.system.gpus, event.pci_address, &PciGpu::address) > 0;
    if (event.pci_address && !on_bus && !snapshot.find_at(*event.pci_address))
      addresses[*event.pci_address] = event.vendor.value_or(Vendor::nvidia);
  }
  for (const auto& [address, vendor] : addresses) {
    set_visibility(
        snapshot.unlisted.emplace_back(unlisted_gpu(address, vendor)),
        snapshot.system.container && !bus_is_shown ? Hiding(HiddenBy::isolation) : std::nullopt);
  }
}

}  // namespace

void work_out_visibility(Snapshot& snapshot) {
  snapshot.unlisted.clear();
  for (PhysicalDevice& known : snapshot.devices) place_listed(snapshot, known);
  add_bus_gpus(snapshot);
  add_logged_gpus(snapshot);
}

}  // namespace gpuinfo
