#include "snapshot/snapshot.hpp"

#include <algorithm>

namespace gpuinfo {

const DriverProbe* Probes::find_vendor(const std::string& library) const {
  const auto found = std::ranges::find(vendors, std::optional(library), &DriverProbe::vendor);
  return found == vendors.end() ? nullptr : &*found;
}

std::vector<const PhysicalDevice*> Snapshot::all_devices() const {
  std::vector<const PhysicalDevice*> all;
  for (const auto* list : {&devices, &unlisted}) {
    for (const PhysicalDevice& known : *list) all.push_back(&known);
  }
  return all;
}

const PhysicalDevice* Snapshot::find_at(const std::string& pci_address) const {
  for (const PhysicalDevice* known : all_devices()) {
    if (known->device.pci_address == pci_address ||
        (known->bus && known->bus->address == pci_address))
      return known;
  }
  return nullptr;
}

const PhysicalDevice& Snapshot::whole(const PhysicalDevice& device) const {
  return device.device.parent ? devices.at(*device.device.parent) : device;
}

bool Snapshot::lists_gpu() const {
  return std::ranges::any_of(devices,
                             [](const PhysicalDevice& known) { return known.device.is_gpu(); });
}

bool Snapshot::has_usable_gpu() const {
  return std::ranges::any_of(
      devices, [](const PhysicalDevice& known) { return known.device.is_gpu() && known.usable(); });
}

bool Snapshot::cuda_misses_soc_gpu() const {
  const auto of_nvidia = [](const PhysicalDevice& known) { return known.vendor == Vendor::nvidia; };
  return system.has_nvidia_soc_gpu() && cuda().failure && !cuda().found_no_gpu() &&
         std::ranges::none_of(devices, of_nvidia);
}

std::span<const LogEvent> Snapshot::events() const {
  return kernel_log.value ? *kernel_log.value : std::span<const LogEvent>();
}

const LogEvent* Snapshot::latest_failure(const std::string& pci_address) const {
  const LogEvent* latest = nullptr;
  for (const LogEvent& event : events()) {
    if (event.pci_address == pci_address && event.is_failure() &&
        (!latest || event.age_seconds < latest->age_seconds))
      latest = &event;
  }
  return latest;
}

bool TestResults::has_pairs() const {
  return std::ranges::any_of(results, [](const Result& result) { return result.peer.has_value(); });
}

void TestResults::append(const TestResults& more) {
  results.insert(results.end(), more.results.begin(), more.results.end());
  notes.insert(notes.end(), more.notes.begin(), more.notes.end());
  for (const Finding& finding : more.findings) add_once(finding);
  if (!incomplete) incomplete = more.incomplete;
}

void TestResults::add_once(const Finding& finding) {
  if (std::ranges::none_of(
          findings, [&finding](const Finding& earlier) { return earlier.says_the_same(finding); }))
    findings.push_back(finding);
}

}  // namespace gpuinfo
