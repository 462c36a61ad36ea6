#include "telemetry/sysfs/pcie_path.hpp"

#include <algorithm>

#include "host/files.hpp"
#include "host/pci.hpp"
#include "snapshot/system.hpp"

namespace gpuinfo::sysfs {
namespace {

bool link_carries_copies(const std::string& address) {
  const std::string folder = pci_folder(address);
  if (read_system_number(folder + "/vendor") != 0x10de) return true;
  const auto model = static_cast<int>(read_system_number(folder + "/device").value_or(0));
  return PciGpu{address, Vendor::nvidia, model}.copies_over_pcie();
}

/// The path alternates between the lower and the upper end of a link. The two ports of a switch
/// have no link between them.
void read_links(const Strings& hops, PciePath& path) {
  const bool intel = read_system_number(pci_folder(hops.front()) + "/vendor") == 0x8086;
  for (size_t lower = 0; lower < hops.size(); lower += 2) {
    const auto best = read_link_end(hops[lower], "max"),
               now = read_link_end(hops[lower], "current");
    // The link inside an Arc card always reports PCIe 1.0 x1, whatever its real speed.
    if (!best || (intel && lower == 0 && !best->exceeds({1, 1}))) continue;
    if (!path.card) path.card = best;
    PathLink& link = path.links.emplace_back(PathLink{"", now.value_or(PcieLink{}), *best});
    const auto port =
        lower + 1 < hops.size() ? read_link_end(hops[lower + 1], "max") : std::nullopt;
    // A hypervisor's bridges report arbitrary speeds. A link that is faster than its port shows
    // that.
    if (!port || link.now.exceeds(*port)) return;
    link.port = hops[lower + 1];
    link.best = best->limited_by(*port);
  }
}

void add_aer_counts(const std::string& address, PciePath& path) {
  auto corrected = read_system_counters(pci_folder(address) + "/aer_dev_correctable"),
       nonfatal = read_system_counters(pci_folder(address) + "/aer_dev_nonfatal"),
       fatal = read_system_counters(pci_folder(address) + "/aer_dev_fatal");
  if (corrected.empty() && nonfatal.empty() && fatal.empty()) return;
  // Software that probes for devices causes unsupported requests and advisory errors.
  const auto without = [](uint64_t total, uint64_t part) { return total - std::min(total, part); };
  AerCounts& counts = path.errors ? *path.errors : path.errors.emplace();
  counts.corrected += without(corrected["TOTAL_ERR_COR"], corrected["NonFatalErr"]);
  counts.uncorrected +=
      without(nonfatal["TOTAL_ERR_NONFATAL"], nonfatal["UnsupReq"]) + fatal["TOTAL_ERR_FATAL"];
}

}  // namespace

std::optional<PcieLink> read_link_end(const std::string& address, const std::string& which) {
  if (!link_carries_copies(address)) return std::nullopt;
  const std::string stem = pci_folder(address) + "/" + which;
  const std::string speed = read_system_text(stem + "_link_speed").value_or("");
  std::string_view rest = speed;
  const auto* generation = std::ranges::find(kPcieGigatransfers, take_number(rest).value_or(0));
  const auto width = read_system_number(stem + "_link_width").value_or(0);
  if (generation == kPcieGigatransfers.end() || width < 1 || width > 32) return std::nullopt;
  return PcieLink{static_cast<int>(generation - kPcieGigatransfers.begin()) + 1,
                  static_cast<int>(width)};
}

Reading<PciePath> read_pcie_path(const std::string& pci_address, bool links) {
  Strings hops = bridges_above(pci_address);
  hops.insert(hops.begin(), pci_address);
  PciePath path;
  if (links) read_links(hops, path);
  for (const std::string& hop : hops) add_aer_counts(hop, path);
  return path.links.empty() && !path.errors ? Reading<PciePath>() : Reading(path);
}

}  // namespace gpuinfo::sysfs
