#include "workloads/answers.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <bitset>

#include "workloads/host_data.hpp"

namespace gpuinfo {
namespace {

std::optional<uint32_t> unit_in(uint32_t stamp) {
  const uint32_t unit = stamp & 0xffff;
  return stamp == unit_stamp(unit) ? std::optional(unit) : std::nullopt;
}

/// Calls `visit(item, place in its period)`.
template <typename Visit>
void for_each_item(size_t items, size_t period, Visit visit) {
  for (size_t start = 0; start < items; start += period) {
    for (size_t i = 0; i < std::min(period, items - start); ++i) visit(start + i, i);
  }
}

/// For each position in the period, the majority result if there is one (Boyer-Moore voting).
Exact majority_candidates(std::span<const ItemResult> results, size_t period) {
  Exact candidates(period);
  std::vector<int> leads(period);
  for_each_item(results.size(), period, [&](size_t item, size_t i) {
    if (leads[i] == 0) candidates[i] = results[item].digest;
    leads[i] += candidates[i] == results[item].digest ? 1 : -1;
  });
  return candidates;
}

bool have_majority(std::span<const ItemResult> results, const Exact& candidates) {
  std::vector<int> leads(candidates.size());
  for_each_item(results.size(), candidates.size(), [&](size_t item, size_t i) {
    leads[i] += candidates[i] == results[item].digest ? 1 : -1;
  });
  return std::ranges::min(leads) > 0;
}

class Checker {
 public:
  explicit Checker(bool knows_units) : knows_units_(knows_units) {}

  void check(std::span<const ItemResult> results, const Expectation& expected) {
    const uint64_t before = wrong_.errors;
    if (const auto* bounds = std::get_if<Bounded>(&expected.results)) {
      const auto within = [&](uint32_t digest, size_t i) {
        const auto value = std::bit_cast<float>(digest);
        return value >= (*bounds)[i].first && value <= (*bounds)[i].second;
      };
      check_each(results, bounds->size(), within, [&](uint32_t digest, size_t i) {
        return fmt::format("{} must be from {} to {}, got {}", expected.instruction,
                           (*bounds)[i].first, (*bounds)[i].second, std::bit_cast<float>(digest));
      });
    } else if (const auto* voted = std::get_if<Voted>(&expected.results)) {
      const Exact candidates = majority_candidates(results, voted->period);
      check_equal(results, candidates, "the other multiprocessors gave");
      // Without a majority, the faulty multiprocessors cannot be identified.
      undecided_ |= wrong_.errors > before && !have_majority(results, candidates);
    } else {
      check_equal(results, std::get<Exact>(expected.results), "expected");
    }
    checked_ += results.size();
    if (wrong_.errors > before && std::ranges::count(classes_, expected.instruction) == 0)
      classes_.push_back(expected.instruction);
  }

  std::set<uint32_t> finish() {
    std::set<uint32_t> units;
    for (uint32_t unit = 0; knows_units_ && unit < seen_.size(); ++unit) {
      if (seen_[unit]) units.insert(unit);
    }
    if (wrong_.errors == 0) return units;
    for (const uint32_t unit : units) {
      if (undecided_) blamed_.insert(unit / kSchedulers);
    }
    wrong_.summary = fmt::format("{} of {}", count_of(wrong_.errors, "wrong result"), checked_);
    if (unwritten_ == wrong_.errors) {
      wrong_.summary += ": the work did not run";
      throw wrong_;
    }
    wrong_.summary += " in " + classes_.front();
    if (classes_.size() > 1) {
      wrong_.summary += fmt::format(" and {} more", classes_.size() - 1);
      wrong_.evidence.push_back("in " + join(classes_, ", "));
    }
    if (blamed_.size() == 1)
      wrong_.summary += fmt::format(", from multiprocessor {}", *blamed_.begin());
    if (blamed_.size() > 1)
      wrong_.evidence.push_back(fmt::format("from multiprocessors {}", fmt::join(blamed_, ", ")));
    throw wrong_;
  }

 private:
  void check_equal(std::span<const ItemResult> results, const Exact& digests, const char* words) {
    check_each(
        results, digests.size(), [&](uint32_t digest, size_t i) { return digest == digests[i]; },
        [&](uint32_t digest, size_t i) {
          return fmt::format("{} {:#010x}, got {:#010x}", words, digests[i], digest);
        });
  }

  template <typename IsRight, typename Describe>
  void check_each(std::span<const ItemResult> results, size_t period, IsRight is_right,
                  Describe describe) {
    uint32_t last_stamp = ~results.front().stamp;
    std::optional<uint32_t> unit;
    for_each_item(results.size(), period, [&](size_t item, size_t i) {
      const auto [digest, stamp] = results[item];
      if (std::exchange(last_stamp, stamp) != stamp) {
        unit = unit_in(stamp);
        if (unit) seen_.set(*unit);
      }
      const bool right = is_right(digest, i);
      if (right && unit) return;
      unwritten_ += digest == ~0U && stamp == ~0U;
      if (unit && knows_units_) blamed_.insert(*unit / kSchedulers);
      if (++wrong_.errors > 3) return;
      wrong_.evidence.push_back(
          fmt::format("item {}, offset {:#x}: {}", item,
                      (checked_ + item) * sizeof(ItemResult) + (right ? 4 : 0),
                      right ? fmt::format("{:#010x} is not a valid multiprocessor id", stamp)
                            : describe(digest, i)));
    });
  }

  bool knows_units_, undecided_ = false;
  uint64_t checked_ = 0, unwritten_ = 0;
  std::bitset<1 << 16> seen_;
  std::set<uint32_t> blamed_;
  Strings classes_;
  WrongResult wrong_{.errors = 0};
};

}  // namespace

Exact after_rounds(const std::vector<uint32_t>& answers, size_t team_size, uint32_t rounds) {
  const size_t period = answers.size();
  std::vector<uint32_t> twice = answers;
  twice.insert(twice.end(), answers.begin(), answers.end());
  Exact digests(period);
  for (uint32_t round = 0; round < rounds; ++round) {
    const uint32_t* shifted = &twice[round * team_size % period];
    for (size_t i = 0; i < period; ++i) digests[i] = fold(digests[i], shifted[i]);
  }
  return digests;
}

std::set<uint32_t> check_results(std::span<const ItemResult> results,
                                 const std::vector<Expectation>& classes, bool knows_units) {
  const size_t items = results.size() / classes.size();
  Checker checker(knows_units);
  for (size_t i = 0; i < classes.size(); ++i)
    checker.check(results.subspan(i * items, items), classes[i]);
  return checker.finish();
}

}  // namespace gpuinfo
