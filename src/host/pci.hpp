#pragma once

#include <optional>
#include <string>

#include "base/text.hpp"

namespace gpuinfo {

inline std::string pci_folder(const std::string& address) {
  return "/sys/bus/pci/devices/" + address;
}

/// The addresses of the bridges above a device, from the nearest to the root port.
Strings bridges_above(const std::string& pci_address);

/// The domain and bus of the host bridge that a device is behind: "0000:15".
std::optional<std::string> host_bridge_of(const std::string& pci_address);

/// Whether the device is suspended to save power. Reading most of its files would wake it.
bool is_asleep(const std::string& pci_address);

/// Whether one of a GPU's memory regions (BARs) has no address.
bool has_unassigned_bar(const std::string& pci_address);

/// Nothing if the machine names none.
std::optional<int> numa_node_of(const std::string& pci_address);
/// The NUMA node of the CPU that runs the calling thread.
int current_numa_node();

/// Makes the calling thread, and those it starts, run and allocate next to a device. Returns the
/// NUMA node, or nothing if the machine names none.
std::optional<int> bind_to_numa_node(const std::string& pci_address);

}  // namespace gpuinfo
