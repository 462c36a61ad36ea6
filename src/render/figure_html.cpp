// Charts in SVG. Across, every position is a percentage, so a chart fills any width while its text
// keeps its size.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/units.hpp"
#include "render/markup.hpp"
#include "render/page.hpp"

namespace gpuinfo {
namespace {

constexpr size_t kChartColors = 8;

struct Axis {
  double low = 0, high = 1;

  /// From 0 to 100, whatever the numbers are.
  double percent(double value) const {
    const double share = (value - low) / (high - low);
    return share > 0 ? std::min(share, 1.0) * 100 : 0;
  }
};

/// 1, 2 or 5 times a power of ten, and at least `least`.
double round_step(double least) {
  const double power = std::pow(10, std::floor(std::log10(least)));
  return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

std::string svg_element(std::string_view kind, double height, std::string_view description,
                        const std::string& body) {
  return fmt::format(R"(<svg class="{}" height="{}" role="img" aria-label="{}">{}</svg>)"
                     "\n",
                     kind, height, xml_escaped(description), body);
}

/// For paths, whose coordinates are percentages in both directions.
std::string stretched(double height, const std::string& body) {
  return fmt::format(
      R"(<svg height="{}" viewBox="0 0 100 100" preserveAspectRatio="none">{}</svg>)", height,
      body);
}

std::string chart_label(double percent, double y, std::string_view kind, std::string_view text,
                        int shift = 0) {
  return fmt::format(R"(<text x="{:.1f}%" y="{:.0f}" dx="{}" class="{}">{}</text>)", percent, y,
                     shift, kind, xml_escaped(text));
}

const char* anchor_at(double percent) {
  return percent < 8 ? "start" : percent > 92 ? "end" : "middle";
}

std::string chart_legend(const Strings& labels) {
  std::string html = R"(<p class="legend">)";
  for (size_t i = 0; i < labels.size(); ++i)
    html += fmt::format(R"(<span><i class="c{}"></i>{}</span> )", i % kChartColors,
                        xml_escaped(labels[i]));
  return html + "</p>\n";
}

std::string time_ticks(double seconds, double y) {
  const auto [unit, name] = seconds > 3 * 3600 ? std::pair(3600.0, "h")
                            : seconds > 300    ? std::pair(60.0, "min")
                            : seconds >= 1     ? std::pair(1.0, "s")
                                               : std::pair(1e-3, "ms");
  const double step = round_step(seconds / unit / 6);
  std::string svg;
  for (int tick = 0; tick <= 6 && tick * step * unit <= seconds; ++tick) {
    const double x = Axis{0, seconds}.percent(tick * step * unit);
    svg += fmt::format(R"(<line x1="{0:.1f}%" x2="{0:.1f}%" y1="{1}" y2="{2}" class="tick"/>)", x,
                       y, y + 4) +
           chart_label(x, y + 16, anchor_at(x), fmt::format("{:g} {}", tick * step, name));
  }
  return svg;
}

/// Where a phase starts and ends.
std::pair<double, double> phase_percents(const LineChart& chart, size_t phase) {
  const Axis time{0, chart.seconds};
  const double start = time.percent(chart.phases[phase].start_seconds);
  return {start, phase + 1 == chart.phases.size()
                     ? 100
                     : std::max(start, time.percent(chart.phases[phase + 1].start_seconds))};
}

std::string phase_names(const LineChart& chart) {
  // The least distance between two names, on a phone and on a wide screen.
  constexpr double kNarrowPercent = 4.2, kWidePercent = 1.7;
  constexpr double kHeight = 70;
  std::string svg;
  double last_narrow = -100, last_wide = -100;
  for (size_t i = 0; i < chart.phases.size(); ++i) {
    const auto [start, end] = phase_percents(chart, i);
    const double x = (start + end) / 2;
    if (x - last_wide < kWidePercent || end - start < kWidePercent / 2) continue;
    last_wide = x;
    const bool always = x - last_narrow >= kNarrowPercent && end - start >= kNarrowPercent * 0.7;
    if (always) last_narrow = x;
    svg += fmt::format(
        R"svg(<svg x="{:.1f}%" y="{}"{}><text transform="rotate(-60)" dy="4" class="end">{}</text></svg>)svg",
        x, 4, always ? "" : R"( class="roomy")", xml_escaped(chart.phases[i].name));
  }
  return svg.empty() ? "" : svg_element("plot", kHeight, "Phases", svg);
}

std::string trace_paths(const std::vector<LineChart::Point>& points, bool follows_lows,
                        const Axis& time, const Axis& scale, size_t color) {
  std::string lows, highs, back;
  for (const LineChart::Point& point : points) {
    const auto at = [&](double value) {
      return fmt::format(" {:.1f},{:.1f}", time.percent(point.seconds), 100 - scale.percent(value));
    };
    lows += at(point.low);
    highs += at(point.high);
    back.insert(0, at(point.low));
  }
  return fmt::format(
      R"(<polygon class="range c{0}" points="{1}{2}"/><polyline class="c{0}" points="{3}"/>)",
      color % kChartColors, highs, back, follows_lows ? lows : highs);
}

std::string panel_html(const LineChart& chart, const LineChart::Panel& panel) {
  constexpr double kHeight = 110;
  double low = HUGE_VAL, high = -HUGE_VAL;
  for (const auto& points : panel.traces) {
    for (const LineChart::Point& point : points) {
      low = std::min(low, point.low);
      high = std::max(high, point.high);
    }
  }
  const double top = std::max(high, panel.limit.value_or(high));
  // A reading that hardly moves must look flat.
  const double bottom = std::min(low, top * 0.7),
               step = round_step(std::max(top - bottom, 1.0) / 4);
  const Axis scale{std::floor(bottom / step) * step, top + std::max(top - bottom, 1.0) * 0.08};
  const auto y_of = [&scale](double value) { return kHeight * (1 - scale.percent(value) / 100); };
  std::string svg, paths;
  for (size_t i = 0; i < chart.phases.size(); ++i) {
    const auto [start, end] = phase_percents(chart, i);
    svg += fmt::format(
        R"(<rect x="{:.2f}%" width="{:.2f}%" height="{}" class="{}"><title>{}</title></rect>)",
        start, end - start, kHeight, i % 2 == 0 ? "band" : "clear",
        xml_escaped(chart.phases[i].name));
  }
  const auto rule = [&](double value, const char* kind) {
    svg += fmt::format(R"(<line x2="100%" y1="{0:.1f}" y2="{0:.1f}" class="{1}"/>)", y_of(value),
                       kind);
  };
  for (int tick = 0; tick <= 6 && scale.low + tick * step <= scale.high; ++tick) {
    const double value = scale.low + tick * step;
    rule(value, "grid");
    svg += chart_label(0, y_of(value) + 4, "end", format_quantity(panel.unit, value), -6);
  }
  if (panel.limit) rule(*panel.limit, "limit");
  for (size_t i = 0; i < panel.traces.size(); ++i)
    paths += trace_paths(panel.traces[i], panel.follows_lows, {0, chart.seconds}, scale, i);
  svg += stretched(kHeight, paths);
  const bool last = &panel == &chart.panels.back();
  if (last) svg += time_ticks(chart.seconds, kHeight);
  const std::string range = fmt::format(
      "{} to {}{}", format_quantity(panel.unit, low), format_quantity(panel.unit, high),
      panel.limit ? "; the dashed limit is " + format_quantity(panel.unit, *panel.limit) : "");
  return fmt::format(R"(<p class="panel"><b>{}</b> {}</p>)", xml_escaped(panel.title), range) +
         svg_element("plot", kHeight + (last ? 20 : 0), panel.title + ": " + range, svg);
}

std::string chart_html(const LineChart& chart) {
  std::string html = chart.labels.size() > 1 ? chart_legend(chart.labels) : "";
  for (const LineChart::Panel& panel : chart.panels) html += panel_html(chart, panel);
  return html + phase_names(chart);
}

std::string chart_html(const Timeline& chart) {
  constexpr double kLaneHeight = 22;
  const int queues = std::ranges::max(chart.bars, {}, &Timeline::Bar::queue).queue;
  const Axis time{0, chart.seconds};
  std::string svg, paths;
  for (int queue = 0; queue < queues; ++queue)
    svg += fmt::format(R"(<rect y="{}" width="100%" height="{}" class="band"/>)",
                       queue * kLaneHeight, kLaneHeight * 0.8) +
           chart_label(0, queue * kLaneHeight + 13, "end", fmt::format("queue {}", queue + 1), -6);
  for (size_t step = 0; step < chart.steps.size(); ++step) {
    std::string path;
    for (const Timeline::Bar& bar : chart.bars) {
      if (bar.step != step) continue;
      const double start = time.percent(bar.start_seconds);
      path += fmt::format(
          "M{:.2f} {:.1f}h{:.2f}v{:.1f}H{:.2f}z", start, (bar.queue - 1) * 100.0 / queues,
          std::max(0.12, time.percent(bar.end_seconds) - start - 0.08), 80.0 / queues, start);
    }
    paths += fmt::format(R"(<path class="c{}" d="{}"/>)", step % kChartColors, path);
  }
  const double height = queues * kLaneHeight;
  return chart_legend(chart.steps) +
         svg_element("plot", height + 18, "When each queue was busy",
                     svg + stretched(height, paths) + time_ticks(chart.seconds, height - 4));
}

std::string chart_html(const Histogram& chart) {
  constexpr double kTop = 18, kBase = 88, kRowHeight = 30;
  constexpr size_t kMostMarked = 4;
  Axis axis{std::min(chart.median, chart.bins.front().low),
            std::max(chart.median, chart.bins.back().high)};
  for (const Histogram::Outlier& outlier : chart.outliers)
    axis = {std::min(axis.low, outlier.value), std::max(axis.high, outlier.value)};
  // A fleet that agrees must look narrow.
  const double margin = std::max((axis.high - axis.low) * 0.03, chart.median * 0.02);
  axis = {std::max(axis.low - margin, std::min(axis.low, 0.0)), axis.high + margin};
  const double fullest = std::ranges::max(chart.bins, {}, &Histogram::Bin::count).count;
  std::string svg;
  for (const Histogram::Bin& bin : chart.bins) {
    if (bin.count <= 0) continue;
    const double height = std::max(3.0, bin.count / fullest * (kBase - kTop - 4)),
                 start = axis.percent(bin.low);
    svg += fmt::format(
        R"(<rect x="{:.2f}%" width="{:.2f}%" y="{:.1f}" height="{:.1f}" class="c0"><title>{:.0f}</title></rect>)",
        start, std::max(0.6, axis.percent(bin.high) - start - 0.25), kBase - height, height,
        bin.count);
  }
  const double median = axis.percent(chart.median);
  svg += fmt::format(R"(<line x2="100%" y1="{0}" y2="{0}" class="tick"/>)"
                     R"(<line x1="{1:.1f}%" x2="{1:.1f}%" y1="{2}" y2="{0}" class="median"/>)",
                     kBase, median, kTop) +
         chart_label(median, kTop - 5,
                     median < 25   ? "start"
                     : median > 75 ? "end"
                                   : "middle",
                     "typical " + format_quantity(chart.unit, chart.median)) +
         chart_label(0, kBase + 24, "start", format_quantity(chart.unit, axis.low)) +
         chart_label(100, kBase + 24, "end", format_quantity(chart.unit, axis.high));
  double y = kBase + 14;
  Strings others;
  for (size_t i = 0; i < chart.outliers.size(); ++i) {
    const Histogram::Outlier& outlier = chart.outliers[i];
    const double x = axis.percent(outlier.value);
    const auto dot = [&](double at) {
      svg += fmt::format(R"(<circle cx="{:.1f}%" cy="{}" r="3.5" class="outlier"/>)", x, at);
    };
    dot(kBase + 7);
    if (i >= kMostMarked) {
      others.push_back(outlier.name + " at " + chart.describe(outlier.value));
      continue;
    }
    dot(y += kRowHeight);
    const char* side = x < 50 ? "start" : "end";
    svg += chart_label(x, y + 4, std::string("name ") + side, shorten(printable(outlier.name), 36),
                       x < 50 ? 8 : -8) +
           chart_label(x, y + 17, side, chart.describe(outlier.value), x < 50 ? 8 : -8);
  }
  if (chart.unnamed_outliers > 0) others.push_back(fmt::format("{} more", chart.unnamed_outliers));
  return svg_element("spread", y + 22, "How many devices had each value", svg) +
         (others.empty() ? ""
                         : R"(<p class="dim">Also )" + xml_escaped(join(others, "; ")) + ".</p>\n");
}

}  // namespace

std::string figure_html(const Figure& figure) {
  return fmt::format("<figure{}><figcaption>{}</figcaption>\n{}</figure>\n",
                     std::holds_alternative<Histogram>(figure.chart) ? R"( class="half")" : "",
                     xml_escaped(figure.title),
                     std::visit([](const auto& chart) { return chart_html(chart); }, figure.chart));
}

}  // namespace gpuinfo
