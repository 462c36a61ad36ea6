#include "diagnosis/fleet/speed_groups.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/sort.hpp"
#include "base/statistics.hpp"
#include "report/test_descriptors.hpp"

namespace gpuinfo {
namespace {

constexpr size_t kFewestCompared = 3;

/// One group's scores, from the best to the worst.
class RankedScores {
 public:
  RankedScores(const FleetRecords& records, const ScoreGroup& group)
      : records_(records),
        group_(group),
        lower_is_better_(describe_metric(group.score.test, group.score.metric).better ==
                         Better::lower) {
    std::ranges::copy_if(group.samples, std::back_inserter(samples_),
                         [this](const Sample& one) { return !device_of(one).node->stale; });
    sort_by(samples_,
            [this](const Sample& one) { return lower_is_better_ ? one.value : -one.value; });
  }

  size_t size() const { return samples_.size(); }

  Result judge(double tolerance, SlowDevices& slow) const {
    const Reference reference = find_reference(tolerance);
    const double typical = reference.typical, deviation = reference.deviation;
    Json named = Json::array();
    int outliers = 0;
    for (size_t rank = size(); rank-- > 0;) {
      const Sample& one = samples_[rank];
      const double worse = shortfall(one.value, typical);
      if (worse <= std::max(tolerance + one.noise, 5 * deviation)) continue;
      const DeviceRecord& device = device_of(one);
      keep_if_among_worst(slow[&device], {&group_, one.value, typical, worse});
      if (constexpr int kMostNamed = 20; ++outliers <= kMostNamed)
        named.push_back({{"host", device.node->name}, {"gpu", device.place}, {"value", one.value}});
    }
    const std::string& metric = group_.score.metric;
    return {
        .test = "compare.group",
        .key = "compare." + group_.key,
        .status = outliers > 0 ? Status::warn : Status::pass,
        .parameters = {{"name", group_.name}, {"conditions", group_.score.conditions}},
        .metrics = {{"devices_compared", size()},
                    {"typical_" + metric, typical},
                    {"deviation_ratio", deviation},
                    {"outliers", outliers}},
        .details = {
            {"remark",
             fmt::format("{} ±{} over {} {}{}", group_.score.format(typical),
                         format_quantity(MetricUnit::ratio, deviation), size(), group_.name,
                         outliers ? fmt::format("; {} slow", outliers) : "")},
            {"spread",
             {{"metric", metric}, {"median", typical}, {"bins", bins()}, {"outliers", named}}}}};
  }

 private:
  using Sample = ScoreGroup::Sample;
  struct Reference {
    double typical, deviation;
  };

  static void keep_if_among_worst(std::vector<SlowScore>& scores, const SlowScore& score) {
    constexpr size_t kMostKept = 4;
    if (scores.size() == kMostKept && score.shortfall <= scores.back().shortfall) return;
    if (scores.size() == kMostKept) scores.pop_back();
    scores.insert(
        std::ranges::upper_bound(scores, score.shortfall, std::greater(), &SlowScore::shortfall),
        score);
  }

  const DeviceRecord& device_of(const Sample& sample) const {
    return records_.devices[sample.device];
  }

  double shortfall(double value, double typical) const {
    return lower_is_better_ ? value / typical - 1 : 1 - value / typical;
  }

  /// How many are no further than this share below a value.
  size_t count_down_to(double value, double share) const {
    const auto within = [&](const Sample& one) { return shortfall(one.value, value) <= share; };
    return std::ranges::partition_point(samples_, within) - samples_.begin();
  }

  double median_between(size_t first, size_t end) const {
    return (samples_[(first + end - 1) / 2].value + samples_[(first + end) / 2].value) / 2;
  }

  /// Stops counting at `enough`.
  size_t count_nodes(size_t first, size_t end, size_t enough) const {
    std::set<std::string_view> names;
    for (size_t i = first; i < end && names.size() < enough; ++i)
      names.insert(device_of(samples_[i]).node->name);
    return names.size();
  }

  /// The median of the best cluster of similar scores that enough nodes share, however many scores
  /// are worse.
  std::optional<double> best_large_group(double reach) const {
    // Three nodes, or a quarter of a small fleet.
    const size_t enough = (count_nodes(0, size(), 12) + 3) / 4;
    for (size_t first = 0; first < size(); ++first) {
      const size_t end = count_down_to(samples_[first].value, reach);
      if (end - first < kFewestCompared || count_nodes(first, end, enough) < enough) continue;
      // If these are only the top of one wide spread, the window slides down to its middle.
      double middle = median_between(first, end);
      for (int step = 0; step < 100; ++step) {
        const size_t from = count_down_to(middle, -reach), to = count_down_to(middle, reach);
        if (from == to) break;
        middle = median_between(from, to);
      }
      return middle;
    }
    return std::nullopt;
  }

  /// The median and its deviation are not swayed by the outliers that they are to find.
  Reference find_reference(double tolerance) const {
    std::vector<double> values;
    for (const Sample& one : samples_) values.push_back(one.noise);
    const double reach = std::max(tolerance, kUsualTolerance) + median_of(values);
    // Where the host limits the speed, a few better hosts do not make the others faulty.
    const auto best = group_.depends_on_host ? std::nullopt : best_large_group(reach);
    const double typical = best.value_or(median_between(0, size()));
    values.resize(best ? count_down_to(typical, reach) : size());
    for (size_t i = 0; i < values.size(); ++i)
      values[i] = std::abs(samples_[i].value / typical - 1);
    return {typical, 1.4826 * median_of(values)};
  }

  Json bins() const {
    constexpr size_t kMostBins = 40;
    const double low = std::min(samples_.front().value, samples_.back().value),
                 high = std::max(samples_.front().value, samples_.back().value);
    std::vector<int> counts(high > low ? std::min(kMostBins, size()) : 1);
    const double width = (high - low) / static_cast<double>(counts.size());
    for (const Sample& one : samples_)
      ++counts[width > 0
                   ? std::min(static_cast<size_t>((one.value - low) / width), counts.size() - 1)
                   : 0];
    const auto edge = [&](size_t i) {
      return i == counts.size() ? high : low + width * static_cast<double>(i);
    };
    Json all = Json::array();
    for (size_t i = 0; i < counts.size(); ++i)
      all.push_back({{"low", edge(i)}, {"high", edge(i + 1)}, {"count", counts[i]}});
    return all;
  }

  const FleetRecords& records_;
  const ScoreGroup& group_;
  bool lower_is_better_;
  std::vector<Sample> samples_;
};

}  // namespace

FleetSpeeds compare_speeds(const FleetRecords& records, double tolerance) {
  FleetSpeeds speeds;
  std::map<std::string, int> variants;
  for (const auto& entry : records.groups) {
    const RankedScores scores(records, entry.second);
    if (scores.size() < kFewestCompared) continue;
    Result& result = speeds.results.emplace_back(scores.judge(tolerance, speeds.slow));
    if (const int variant = ++variants[result.key]; variant > 1)
      result.key += fmt::format(".{}", variant);
  }
  return speeds;
}

}  // namespace gpuinfo
