#pragma once

#include "snapshot/system.hpp"

namespace gpuinfo {

/// Everything but the GPUs.
System read_system();
/// Adds what the PCI bus shows.
void read_pci_bus(System& system);

}  // namespace gpuinfo
