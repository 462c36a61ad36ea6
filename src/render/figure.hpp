// What a chart shows. Each format draws it in its own way.
#pragma once

#include <optional>
#include <variant>

#include "base/text.hpp"
#include "report/metrics.hpp"

namespace gpuinfo {

/// Readings over time, in a panel for each quantity.
struct LineChart {
  /// The lowest and highest reading of one interval.
  struct Point {
    double seconds = 0, low = 0, high = 0;
  };
  struct Panel {
    std::string title;
    MetricUnit unit = MetricUnit::count;
    bool follows_lows = false;  ///< Its dips matter, and not its peaks.
    std::optional<double> limit;
    std::vector<std::vector<Point>> traces;  ///< One for each label.
  };
  struct Phase {
    std::string name;
    double start_seconds = 0;
  };

  double seconds = 0;
  Strings labels;
  std::vector<Phase> phases;
  std::vector<Panel> panels;
};

/// When each queue was busy with each step.
struct Timeline {
  static constexpr int kMostQueues = 16;
  struct Bar {
    int queue = 1;
    size_t step = 0;
    double start_seconds = 0, end_seconds = 0;
  };

  double seconds = 0;
  Strings steps;
  std::vector<Bar> bars;
};

/// How one measurement is spread over many devices.
struct Histogram {
  struct Bin {
    double low = 0, high = 0, count = 0;
  };
  struct Outlier {
    std::string name;
    double value = 0;
  };

  MetricUnit unit = MetricUnit::count;
  double median = 0;
  std::vector<Bin> bins;
  std::vector<Outlier> outliers;  ///< The worst first.
  size_t unnamed_outliers = 0;

  /// "41.2 TFLOP/s (-37%)".
  std::string describe(double value) const;
};

struct Figure {
  std::string title;
  std::variant<LineChart, Timeline, Histogram> chart;
};

class Page;

/// In block characters, for a terminal and for Markdown.
void draw_as_text(const Figure& figure, Page& page);
/// A <figure> of inline SVG, for the style sheet in html_style.hpp.
std::string figure_html(const Figure& figure);

}  // namespace gpuinfo
