#include "diagnosis/peer_paths.hpp"

#include <fmt/format.h>

#include <set>

#include "base/pci_address.hpp"
#include "report/peer_tests.hpp"

namespace gpuinfo {
namespace {

template <typename T>
void keep_once(std::vector<T>& list, const T& entry) {
  if (std::ranges::count(list, entry) == 0) list.push_back(entry);
}

void add_hazards_of(const Snapshot& snapshot, const PhysicalDevice& gpu, double since_seconds,
                    PathHazards& hazards) {
  const std::string address = gpu.sysfs_address();
  if (const PciNode* node = snapshot.topology.find(address); node && node->is_translated())
    keep_once(hazards.translated, address);
  for (const LogEvent& event : snapshot.events()) {
    if (event.kind != LogEvent::Kind::iommu_fault || event.ended_by ||
        event.age_seconds > since_seconds)
      continue;
    const std::string source = first_function(event.pci_address.value_or(""));
    // Intel's IOMMU leaves out the domain.
    if (source == address ||
        (source == "0000:" + without_domain(address) && !snapshot.topology.find(source)))
      keep_once(hazards.faults, &event);
  }
}

bool could_be_peers(const PhysicalDevice& one, const PhysicalDevice& other) {
  const auto takes_part = [](const PhysicalDevice& gpu) {
    return !gpu.has_mig_enabled() && gpu.has_links();
  };
  return takes_part(one) && takes_part(other) && one.vendor && one.vendor == other.vendor &&
         has_peer_access(one, other) != false;
}

enum class PairProof { none, works, broken };

PairProof proof_for(const PhysicalDevice& one, const PhysicalDevice& other,
                    const std::vector<Result>& results) {
  int proven_ways = 0;
  for (const Result& result : results) {
    if (!result.peer || result.key == peer_tests::kStaged ||
        !std::ranges::is_permutation(std::array{result.device, result.peer},
                                     std::array{one.index(), other.index()}))
      continue;
    if (result.status == Status::fail) return PairProof::broken;
    // Only CUDA says which route a copy takes.
    proven_ways += result.key == peer_tests::kDirect && result.status == Status::pass &&
                   result.api == Api::cuda;
  }
  return proven_ways < 2 ? PairProof::none : PairProof::works;
}

}  // namespace

Strings PathHazards::evidence() const {
  constexpr size_t kMostLines = 2;
  Strings lines;
  if (!translated.empty())
    lines.push_back("the IOMMU translates the addresses of " + join(translated, ", "));
  if (!redirecting.empty())
    lines.push_back("ACS redirects peer-to-peer traffic through the CPU at " +
                    join(redirecting, ", "));
  if (acs_unread)
    lines.emplace_back("whether the PCIe switches use ACS is unknown, as only root may read that");
  for (size_t i = 0; i < std::min(faults.size(), kMostLines); ++i)
    lines.push_back("the kernel log says: " + faults[i]->line);
  return lines;
}

std::string PathHazards::fix(const Snapshot& snapshot) const {
  Strings sentences;
  if (snapshot.topology.virtual_machine) {
    sentences.emplace_back(
        "This is a virtual machine, so ask its provider to set up the host's IOMMU and PCIe "
        "switches for peer-to-peer traffic.");
  } else {
    if (!translated.empty() || !faults.empty() || !any())
      sentences.emplace_back(
          "Add iommu=pt to the kernel's command line and reboot, or disable the IOMMU in the "
          "firmware.");
    if (!redirecting.empty() || acs_unread || !any())
      sentences.emplace_back("Disable ACS in the firmware.");
  }
  sentences.emplace_back("Until then, NCCL_P2P_DISABLE=1 sends NCCL's data through the host.");
  return join(sentences, " ");
}

PathHazards hazards_between(const Snapshot& snapshot, const GpuPairs& pairs, double since_seconds) {
  PathHazards hazards;
  for (const auto& [one, other] : pairs) {
    const Connection connection = connection_between(snapshot, *one, *other);
    if (connection.kind < LinkKind::pix) continue;
    for (const PhysicalDevice* gpu : {one, other})
      add_hazards_of(snapshot, *gpu, since_seconds, hazards);
    // From a host bridge on, the traffic goes up to the CPU anyway.
    if (connection.kind > LinkKind::pxb) continue;
    for (const PciNode* bridge : connection.bridges) {
      if (bridge->acs_redirects == true) keep_once(hazards.redirecting, bridge->address);
      hazards.acs_unread |= !bridge->acs_redirects;
    }
  }
  return hazards;
}

std::optional<Finding> peer_path_risk(const Snapshot& snapshot, const Scope::Devices& devices,
                                      const std::vector<Result>& results, double since_seconds) {
  const Scope::Devices gpus = whole_gpus(snapshot, devices);
  std::map<PairProof, GpuPairs> by_proof;
  std::set<LinkKind> working;
  for (auto one = gpus.begin(); one != gpus.end(); ++one) {
    for (auto other = std::next(one); other != gpus.end(); ++other) {
      const PathHazards hazards = could_be_peers(**one, **other)
                                      ? hazards_between(snapshot, {{*one, *other}}, since_seconds)
                                      : PathHazards{};
      if (!hazards.any()) continue;
      const PairProof proof = proof_for(**one, **other, results);
      if (proof == PairProof::works)
        working.insert(connection_between(snapshot, **one, **other).kind);
      by_proof[hazards.faults.empty() ? proof : PairProof::none].emplace_back(*one, *other);
    }
  }
  // If similar pairs work despite the same hazards, the hazards do not explain these failures.
  GpuPairs at_risk = by_proof[PairProof::broken];
  std::erase_if(at_risk, [&](const auto& pair) {
    return working.contains(connection_between(snapshot, *pair.first, *pair.second).kind);
  });
  const bool broken = !at_risk.empty();
  std::ranges::copy(by_proof[PairProof::none], std::back_inserter(at_risk));
  if (at_risk.empty()) return std::nullopt;
  const PathHazards hazards = hazards_between(snapshot, at_risk, since_seconds);
  const bool harm = broken || !hazards.faults.empty();
  Finding finding{
      FindingId::peer_path_risk, harm ? Severity::warning : Severity::info, std::nullopt,
      fmt::format("Direct copies between {} of GPUs pass through {}, which can lose or stall them",
                  count_of(at_risk.size(), "pair"),
                  hazards.translated.empty() && hazards.faults.empty() ? "a PCIe switch with ACS"
                                                                       : "a translating IOMMU"),
      hazards.evidence()};
  finding.fix =
      broken ? hazards.fix(snapshot)
      : harm ? hazards.fix(snapshot) + " Test the copies with:\ngpuinfo bench peer"
             : "Many such machines work correctly. Test the copies with:\ngpuinfo bench peer";
  return finding;
}

}  // namespace gpuinfo
