// The charts that results carry in their details. A saved report may have anything there, so what
// cannot be drawn is left out.
#include <fmt/format.h>

#include <algorithm>

#include "base/sort.hpp"
#include "render/sections.hpp"
#include "report/stress_series.hpp"
#include "report/test_descriptors.hpp"

namespace gpuinfo {
namespace {

template <typename T>
std::optional<T> detail_as(const Result& result, const char* name) {
  try {
    if (result.details.contains(name)) return result.details.at(name).get<T>();
  } catch (const Json::exception&) {
    return std::nullopt;
  }
  return std::nullopt;
}

using DeviceSeries = std::pair<int, StressSeries>;

std::vector<LineChart::Point> points_of(const StressSeries& series, const SensorTrack& track) {
  std::vector<LineChart::Point> points;
  for (size_t i = 0; i < std::min(track.min.size(), track.max.size()); ++i) {
    if (track.min[i] && track.max[i])
      points.push_back(
          {(static_cast<double>(i) + 0.5) * series.interval_seconds, *track.min[i], *track.max[i]});
  }
  return points;
}

LineChart chart_of(const std::vector<DeviceSeries>& devices) {
  LineChart chart;
  for (const auto& [device, series] : devices) {
    chart.labels.push_back(fmt::format("device {}", device));
    chart.seconds = std::max(chart.seconds, series.end_seconds);
  }
  for (const PhaseStart& phase : devices.front().second.phases)
    chart.phases.push_back({phase.key.substr(phase.key.find('.') + 1), phase.start_seconds});
  const auto add = [&](LineChart::Panel panel, SensorTrack StressSeries::*track) {
    for (const auto& entry : devices) {
      panel.traces.push_back(points_of(entry.second, entry.second.*track));
      panel.limit = std::max(panel.limit, (entry.second.*track).limit);
    }
    if (std::ranges::any_of(panel.traces, [](const auto& points) { return points.size() > 1; }))
      chart.panels.push_back(std::move(panel));
  };
  add({"Temperature", MetricUnit::celsius}, &StressSeries::temperature_celsius);
  add({"Power", MetricUnit::watts}, &StressSeries::power_watts);
  add({"Clock", MetricUnit::hertz, /*follows_lows=*/true}, &StressSeries::clock_hertz);
  return chart;
}

struct SpreadBin {
  double low = 0, high = 0, count = 0;
  GPUINFO_JSON(SpreadBin, low, high, count)
};
struct SpreadOutlier {
  std::string host;
  std::optional<std::string> gpu;
  double value = 0;
  GPUINFO_JSON(SpreadOutlier, host, gpu, value)
};
struct SavedSpread {
  std::string metric;
  double median = 0;
  std::vector<SpreadBin> bins;
  std::vector<SpreadOutlier> outliers;
  GPUINFO_JSON(SavedSpread, metric, median, bins, outliers)
};

Figure spread_figure(const Result& result, const SavedSpread& spread) {
  const std::string key = result.key.substr(result.key.find('.') + 1);
  Histogram chart{describe_metric(key, spread.metric).unit, spread.median};
  double devices = 0;
  for (const SpreadBin& bin : spread.bins) {
    chart.bins.push_back({bin.low, bin.high, bin.count});
    devices += bin.count;
  }
  for (const SpreadOutlier& one : spread.outliers)
    chart.outliers.push_back({one.host + (one.gpu ? " " + *one.gpu : ""), one.value});
  chart.unnamed_outliers = static_cast<size_t>(
      std::clamp(result.metric("outliers").value_or(0) - static_cast<double>(chart.outliers.size()),
                 0.0, 1e9));
  const Json name =
      result.parameters.contains("name") ? result.parameters.at("name") : Json("devices");
  return {
      fmt::format("{}, across {:.0f} {}", key, result.metric("devices_compared").value_or(devices),
                  readable_value("", name)),
      chart};
}

}  // namespace

void draw_stress_series(const Report& report, Page& page) {
  constexpr size_t kMostInOneChart = 8;
  // Identical devices that went through the same phases did so in step.
  std::vector<std::pair<std::string, std::vector<DeviceSeries>>> groups;
  for (const Result& result : report.results) {
    const auto series = detail_as<StressSeries>(result, "series");
    const Device* device = report.find_device(result.device);
    if (!series || !device || series->end_seconds <= 0) continue;
    const auto alike = std::ranges::find_if(groups, [&](const auto& group) {
      return group.first == device->name && group.second.size() < kMostInOneChart &&
             std::ranges::count(group.second, device->index, &DeviceSeries::first) == 0 &&
             std::ranges::equal(group.second.front().second.phases, series->phases, {},
                                &PhaseStart::key, &PhaseStart::key);
    });
    (alike == groups.end() ? groups.emplace_back(device->name, std::vector<DeviceSeries>{})
                           : *alike)
        .second.emplace_back(device->index, *series);
  }
  for (const auto& [name, devices] : groups) {
    LineChart chart = chart_of(devices);
    if (chart.panels.empty()) continue;
    page.figure({(devices.size() > 1 ? fmt::format("{} × {}", devices.size(), name)
                                     : device_title(report, devices.front().first)) +
                     " under load",
                 std::move(chart)});
  }
}

void draw_spreads(const Report& report, Page& page) {
  constexpr size_t kMostUnfolded = 6;
  std::vector<std::pair<double, Figure>> figures;
  for (const Result& result : report.results) {
    const auto spread = detail_as<SavedSpread>(result, "spread");
    if (!spread || spread->bins.empty()) continue;
    const double worst = spread->outliers.empty() || spread->median <= 0
                             ? 0
                             : std::abs(spread->outliers.front().value / spread->median - 1);
    figures.emplace_back(worst, spread_figure(result, *spread));
  }
  if (figures.empty()) return;
  sort_by(
      figures, [](const auto& one) { return one.first; }, std::greater());
  page.section("Spread");
  for (size_t i = 0; i < figures.size(); ++i) {
    if (i == kMostUnfolded)
      page.heading(count_of(figures.size() - i, "more measurement"), /*folded=*/true);
    page.figure(std::move(figures[i].second));
  }
}

}  // namespace gpuinfo
