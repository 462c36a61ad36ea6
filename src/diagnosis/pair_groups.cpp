#include "diagnosis/pair_groups.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/sort.hpp"
#include "report/peer_tests.hpp"

namespace gpuinfo {
namespace {

using PairResults = std::vector<const Result*>;

std::map<int, std::set<int>> partners_in(const PairResults& results) {
  std::map<int, std::set<int>> partners;
  for (const Result* result : results) {
    partners[result->device.value()].insert(result->peer.value());
    partners[result->peer.value()].insert(result->device.value());
  }
  return partners;
}

/// Moves the results that involve any of these devices out of `results`.
PairResults take_results_of(const std::set<int>& devices, PairResults& results) {
  const auto rest =
      std::stable_partition(results.begin(), results.end(), [&devices](const Result* result) {
        return devices.contains(*result->device) || devices.contains(*result->peer);
      });
  PairResults taken(results.begin(), rest);
  results.erase(results.begin(), rest);
  return taken;
}

/// Devices that fail with every partner, while most others do not.
std::vector<int> outright_failures(const PairResults& faulty, const PairResults& tried) {
  const auto partners = partners_in(tried);
  const auto failures = partners_in(faulty);
  const auto fails_with_all = [&](int device) {
    return failures.at(device).size() > 1 && failures.at(device) == partners.at(device);
  };
  std::vector<int> devices;
  for (const auto& entry : failures) {
    // A device that was paired only with faulty devices is not known to be faulty itself.
    const auto is_worse = [&](int other) {
      return fails_with_all(other) && failures.at(other).size() > entry.second.size();
    };
    if (fails_with_all(entry.first) && !std::ranges::all_of(entry.second, is_worse))
      devices.push_back(entry.first);
  }
  return 2 * devices.size() <= partners.size() ? devices : std::vector<int>{};
}

/// The group for results whose pairs are connected through shared devices.
PairGroup group_of_linked(const PairResults& results) {
  PairGroup group{results};
  const auto partners = partners_in(results);
  if (partners.size() == 2) return {results, results.front()->device, results.front()->peer};
  for (const auto& [device, others] : partners) {
    if (others.size() == group.pairs().size()) group.device = device;
  }
  return group;
}

}  // namespace

std::set<std::pair<int, int>> PairGroup::pairs() const {
  std::set<std::pair<int, int>> all;
  for (const Result* result : results) all.insert(result->pair());
  return all;
}

std::string PairGroup::place() const {
  const bool unconfirmed = results.front()->details.get<TransferDetails>().unconfirmed;
  if (!device)
    return fmt::format("in {}{} of devices", unconfirmed ? "at least one of " : "",
                       count_of(pairs().size(), "pair"));
  const auto all_have = [this](std::optional<int> Result::*end) {
    return std::ranges::all_of(results, [&](const Result* result) {
      return result->*end == device && !result->details.get<TransferDetails>().either_way;
    });
  };
  const std::string others =
      peer ? fmt::format("device {}", *peer) : fmt::format("{} others", pairs().size());
  if (all_have(&Result::device)) return fmt::format("from device {} to {}", *device, others);
  if (all_have(&Result::peer)) return fmt::format("to device {} from {}", *device, others);
  return fmt::format("between device {} and {}", *device, others);
}

std::vector<PairGroup> group_by_cause(PairResults faulty, const PairResults& tried) {
  sort_by(faulty, [](const Result* result) { return std::tie(result->device, result->peer); });
  std::vector<PairGroup> groups;
  for (const int device : outright_failures(faulty, tried)) {
    // The pair of two such devices counts against both.
    PairResults all = faulty;
    groups.push_back({take_results_of({device}, all), device});
  }
  for (const PairGroup& group : groups) take_results_of({*group.device}, faulty);
  while (!faulty.empty()) {
    const auto partners = partners_in(faulty);
    std::set<int> linked = {*faulty.front()->device};
    for (size_t known = 0; std::exchange(known, linked.size()) < linked.size();) {
      for (const int device : std::set(linked))
        linked.insert(partners.at(device).begin(), partners.at(device).end());
    }
    groups.push_back(group_of_linked(take_results_of(linked, faulty)));
  }
  return groups;
}

}  // namespace gpuinfo
