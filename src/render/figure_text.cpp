// Charts in block characters.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/units.hpp"
#include "render/bars.hpp"
#include "render/page.hpp"

namespace gpuinfo {
namespace {

/// Rounds `position` down into the range 0 to `last`, even if it is NaN or infinite.
size_t cell_at(double position, size_t last) {
  return position > 0 ? static_cast<size_t>(std::min(position, static_cast<double>(last))) : 0;
}

Row trace_row(const LineChart& chart, const LineChart::Panel& panel, size_t trace, size_t cells) {
  const auto& points = panel.traces.at(trace);
  const double low = std::ranges::min(points, {}, &LineChart::Point::low).low,
               high = std::ranges::max(points, {}, &LineChart::Point::high).high;
  std::vector<std::optional<double>> extremes(cells);
  for (const LineChart::Point& point : points) {
    auto& value =
        extremes[cell_at(point.seconds / chart.seconds * static_cast<double>(cells), cells - 1)];
    value = panel.follows_lows ? std::min(value.value_or(high), point.low)
                               : std::max(value.value_or(low), point.high);
  }
  std::string line;
  // A reading that hardly moves must look flat.
  const double bottom = std::min(low, high * 0.7);
  for (const auto& value : extremes)
    line += value ? level_block((*value - bottom) / (high - bottom)) : " ";
  return {panel.title, chart.labels.size() > 1 ? chart.labels[trace] : "", line,
          format_quantity(panel.unit, low), format_quantity(panel.unit, high)};
}

void draw_chart(const std::string& title, const LineChart& chart, Page& page) {
  size_t cells = 1;
  for (const LineChart::Panel& panel : chart.panels) {
    for (const auto& points : panel.traces) cells = std::max(cells, points.size());
  }
  std::vector<Row> rows;
  for (const LineChart::Panel& panel : chart.panels) {
    for (size_t i = 0; i < panel.traces.size(); ++i) {
      if (!panel.traces[i].empty())
        rows.push_back(trace_row(chart, panel, i, std::min<size_t>(cells, 40)));
    }
  }
  Strings phases;
  for (const LineChart::Phase& phase : chart.phases)
    phases.push_back(phase.name + " " + format_seconds(phase.start_seconds));
  page.paragraph(title, 2);
  page.table({{},
              {},
              {"0 to " + format_seconds(chart.seconds)},
              {"Lowest", Column::Fit::right},
              {"Highest", Column::Fit::right}},
             rows, 4);
  if (!phases.empty()) page.paragraph(join(phases, ", "), 4, "Phases start at:");
}

Row timeline_lane(const Timeline& chart, size_t step, size_t cells) {
  constexpr std::array kShades = {"·", "░", "▒", "▓", "█"};
  const double cell_seconds = chart.seconds / static_cast<double>(cells);
  std::string lane;
  int queue = 0;
  for (size_t cell = 0; cell < cells; ++cell) {
    const double from = static_cast<double>(cell) * cell_seconds;
    double busy = 0;
    for (const Timeline::Bar& bar : chart.bars) {
      if (bar.step != step) continue;
      queue = bar.queue;
      busy += std::max(
          0.0, std::min(bar.end_seconds, from + cell_seconds) - std::max(bar.start_seconds, from));
    }
    lane += kShades.at(cell_at(std::ceil(busy / cell_seconds * 4 - 0.02), 4));
  }
  return {fmt::format("queue {}", queue), chart.steps[step], lane};
}

void draw_chart(const std::string& title, const Timeline& chart, Page& page) {
  page.paragraph(fmt::format("{}. The chart shows one run, from 0 to {}. Fuller blocks are busier.",
                             title, format_seconds(chart.seconds)),
                 2);
  std::vector<Row> lanes;
  for (size_t step = 0; step < chart.steps.size(); ++step)
    lanes.push_back(timeline_lane(chart, step, std::min<size_t>(page.view().width, 140) - 23));
  page.table({{}, {}, {}}, lanes, 4);
}

void draw_chart(const std::string& title, const Histogram& chart, Page& page) {
  const double fullest = std::ranges::max(chart.bins, {}, &Histogram::Bin::count).count;
  std::string bars;
  for (const Histogram::Bin& bin : chart.bins)
    bars += bin.count > 0 ? level_block(bin.count / fullest) : "·";
  page.paragraph(title, 2);
  page.verbatim(fmt::format("{} {} {}", format_quantity(chart.unit, chart.bins.front().low), bars,
                            format_quantity(chart.unit, chart.bins.back().high)),
                4);
  std::vector<Row> rows = {{"typical", format_quantity(chart.unit, chart.median)}};
  for (const Histogram::Outlier& outlier : chart.outliers)
    rows.push_back({outlier.name, chart.describe(outlier.value)});
  if (chart.unnamed_outliers > 0)
    rows.push_back({fmt::format("and {} more", chart.unnamed_outliers)});
  page.table({{"", Column::Fit::wrap}, {}}, rows, 4);
}

}  // namespace

std::string Histogram::describe(double value) const {
  return format_quantity(unit, value) +
         (median > 0 ? fmt::format(" ({:+.0f}%)", (value / median - 1) * 100) : "");
}

void draw_as_text(const Figure& figure, Page& page) {
  std::visit([&](const auto& chart) { draw_chart(figure.title, chart, page); }, figure.chart);
}

}  // namespace gpuinfo
