#include "diagnosis/regressions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/sort.hpp"
#include "diagnosis/fixes.hpp"

namespace gpuinfo {
namespace {

using SlowSubject = std::pair<int, std::optional<int>>;

/// `regressions` has the worst first.
Finding finding_of_regressions(const SlowSubject& subject,
                               const std::vector<Regression>& regressions) {
  constexpr size_t kMostLines = 6;
  const size_t count = regressions.size();
  // The speed of a pair is never more than a warning.
  const bool only_pairs =
      std::ranges::all_of(regressions, [](const Regression& one) { return one.peer.has_value(); });
  Finding finding{
      .id = FindingId::slow_device,
      .severity = only_pairs ? Severity::warning : Severity::error,
      .device = subject.first,
      .summary = regressions.front().key +
                 (count == 1 ? " got worse"
                             : " and " + count_of(count - 1, "other measurement") + " got worse"),
      .fix = look_at_speed_settings(subject.first),
      .peer = subject.second};
  for (const Regression& one : regressions) {
    if (finding.evidence.size() < kMostLines)
      finding.evidence.push_back(fmt::format(
          "{}{}: {}", one.key,
          one.peer ? fmt::format(" from device {} to {}", one.device, *one.peer) : "", one.change));
  }
  if (count > kMostLines)
    finding.evidence.push_back(fmt::format("and {} more", count - kMostLines));
  return finding;
}

}  // namespace

std::vector<Finding> regression_findings(std::vector<Regression> regressions, const Report& later) {
  sort_by(regressions, &Regression::shortfall, std::greater());
  std::set<int> slower_alone;
  std::map<int, std::set<int>> slow_peers;
  for (const Regression& one : regressions) {
    if (!one.peer) slower_alone.insert(one.device);
    if (!one.peer) continue;
    slow_peers[one.device].insert(*one.peer);
    slow_peers[*one.peer].insert(one.device);
  }
  const auto blame = [&](int device) {
    return std::pair(slower_alone.contains(device), slow_peers[device].size());
  };
  std::map<SlowSubject, std::vector<Regression>> by_subject;
  for (const Regression& one : regressions) {
    const int other = one.peer.value_or(one.device);
    SlowSubject subject{blame(other) > blame(one.device) ? other : one.device, std::nullopt};
    if (one.peer && !slower_alone.contains(subject.first) && blame(other) == blame(one.device))
      subject = {std::min(one.device, other), std::max(one.device, other)};
    by_subject[subject].push_back(one);
  }
  std::vector<Finding> findings;
  for (const auto& [subject, own] : by_subject) {
    Finding& finding = findings.emplace_back(finding_of_regressions(subject, own));
    if (const Device* device = later.find_device(subject.first))
      finding.pci_address = device->pci_address;
  }
  return findings;
}

}  // namespace gpuinfo
