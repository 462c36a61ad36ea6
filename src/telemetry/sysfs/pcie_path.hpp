#pragma once

#include "snapshot/pcie.hpp"
#include "snapshot/reading.hpp"

namespace gpuinfo::sysfs {

/// One end of a link, as it is ("current") or at its best ("max"). Empty if the kernel does not
/// report it, or if the link carries no copies.
std::optional<PcieLink> read_link_end(const std::string& address, const std::string& which);

/// Asking for a link's state wakes a sleeping GPU, so without `links` only the errors are read.
Reading<PciePath> read_pcie_path(const std::string& pci_address, bool links);

}  // namespace gpuinfo::sysfs
