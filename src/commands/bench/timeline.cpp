#include "commands/bench/timeline.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/units.hpp"
#include "render/markup.hpp"
#include "render/sections.hpp"

namespace gpuinfo {
namespace {

constexpr std::array<const char*, 3> kSteps = {"upload", "filter", "download"};

struct Activity {
  std::string step;
  int queue = 0;
  double start_seconds = 0, end_seconds = 0;
  GPUINFO_JSON(Activity, step, queue, start_seconds, end_seconds)
};

std::vector<Activity> activities_of(const Result& result) {
  return result.details.value("timeline", Json::array());
}

std::string arrangement_title(const Result& result) {
  const Json& parameters = result.parameters;
  return fmt::format("{} memory, {}{}: {}", parameters.value("host_memory", ""),
                     count_of(parameters.value("queues", 0), "queue"),
                     parameters.value("storage", "") == "image" ? ", images" : "",
                     format_seconds(result.metric("wall_seconds").value_or(0)));
}

/// Arrangements that differ only in their queues share a scale, so that a gain shows as length.
double scale_seconds(const Result& result, const std::vector<const Result*>& all) {
  const auto family = [](const Result& one) {
    return std::tuple(one.device, one.api, one.parameters.value("host_memory", ""),
                      one.parameters.value("storage", ""));
  };
  double longest = 1e-9;
  for (const Result* other : all) {
    if (family(*other) != family(result)) continue;
    for (const Activity& activity : activities_of(*other))
      longest = std::max(longest, activity.end_seconds);
  }
  return longest;
}

Timeline timeline_of(const std::vector<Activity>& activities, double seconds) {
  Timeline timeline{seconds, {kSteps.begin(), kSteps.end()}};
  for (const Activity& activity : activities)
    timeline.bars.push_back(
        {std::clamp(activity.queue, 1, Timeline::kMostQueues),
         static_cast<size_t>(std::ranges::find(kSteps, activity.step) - kSteps.begin()),
         activity.start_seconds, activity.end_seconds});
  return timeline;
}

std::vector<const Result*> results_with_timelines(const Report& report) {
  std::vector<const Result*> results;
  for (const Result& result : report.results) {
    if (!activities_of(result).empty()) results.push_back(&result);
  }
  return results;
}

constexpr int kSvgWidth = 900, kSvgLeft = 90, kSvgPlot = 790, kSvgLane = 18;
constexpr std::array<const char*, 3> kStepColors = {"#2b7bba", "#e8832a", "#3a9e5f"};

std::string svg_text(double x, int y, std::string_view text, std::string_view attributes = "") {
  return fmt::format("<text x=\"{:.0f}\" y=\"{}\" {}>{}</text>\n", x, y, attributes,
                     xml_escaped(text));
}

/// Draws one arrangement at `y`, and moves `y` below it.
std::string svg_panel(const Result& result, double scale, int& y) {
  std::string svg = svg_text(20, y + 14, arrangement_title(result));
  y += 22;
  const int queues = result.parameters.value("queues", 1);
  for (int queue = 0; queue < queues; ++queue) {
    svg += svg_text(32, y + queue * kSvgLane + 12, fmt::format("queue {}", queue + 1),
                    "font-size=\"11\" fill=\"#555\"");
    svg += fmt::format("<rect x=\"{}\" y=\"{}\" width=\"{}\" height=\"15\" fill=\"#f1f1f1\"/>\n",
                       kSvgLeft, y + queue * kSvgLane, kSvgPlot);
  }
  for (const Activity& activity : activities_of(result)) {
    const auto step =
        static_cast<size_t>(std::ranges::find(kSteps, activity.step) - kSteps.begin());
    svg += fmt::format(
        "<rect x=\"{:.1f}\" y=\"{}\" width=\"{:.1f}\" height=\"15\" fill=\"{}\"/>\n",
        kSvgLeft + activity.start_seconds / scale * kSvgPlot, y + (activity.queue - 1) * kSvgLane,
        std::max(0.7, (activity.end_seconds - activity.start_seconds) / scale * kSvgPlot - 0.5),
        kStepColors.at(step));
  }
  y += queues * kSvgLane;
  for (int tick = 0; queues == 3 && tick <= 4; ++tick) {
    svg += svg_text(
        kSvgLeft + kSvgPlot * tick / 4.0, y + 11, format_seconds(scale * tick / 4),
        fmt::format(R"(font-size="11" fill="#555" text-anchor="{}")", tick == 0   ? "start"
                                                                      : tick == 4 ? "end"
                                                                                  : "middle"));
  }
  y += queues == 3 ? 30 : 4;
  return svg;
}

}  // namespace

void draw_timelines(const std::vector<const Result*>& results, Page& page) {
  for (const Result* result : results) {
    const std::vector<Activity> activities = activities_of(*result);
    const bool informative = result->key == "overlap.pageable.2" ||
                             result->key == "overlap.pinned.2" ||
                             result->key.starts_with("overlap.pinned.3");
    if (activities.empty() || page.view().quiet || (!informative && !page.view().verbose)) continue;
    page.figure(
        {arrangement_title(*result), timeline_of(activities, scale_seconds(*result, results))});
  }
}

std::string render_timeline_svg(const Report& report) {
  const auto results = results_with_timelines(report);
  std::string body, heading;
  for (size_t i = 0; i < kSteps.size(); ++i) {
    const double x = 640 + 80.0 * static_cast<double>(i);
    body += fmt::format("<rect x=\"{}\" y=\"16\" width=\"12\" height=\"12\" fill=\"{}\"/>\n", x,
                        kStepColors.at(i)) +
            svg_text(x + 17, 27, kSteps.at(i));
  }
  int y = 10;
  for (const Result* result : results) {
    if (const std::string title = device_title(report, result->device, result->api);
        title != heading) {
      body += svg_text(20, y + 17, heading = title, R"(font-size="15" font-weight="bold")");
      y += 30;
    }
    body += svg_panel(*result, scale_seconds(*result, results), y);
  }
  if (results.empty()) body += svg_text(20, y += 17, "No timeline was recorded.");
  return fmt::format(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{0}\" height=\"{1}\" viewBox=\"0 0 {0} "
      "{1}\" font-family=\"sans-serif\" font-size=\"13\">\n"
      "<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{2}</svg>\n",
      kSvgWidth, y + 10, body);
}

std::string render_timeline_trace(const Report& report) {
  Json events = Json::array();
  int process = 0;
  const auto name = [&](const char* what, int queue, const std::string& text) {
    events.push_back({{"ph", "M"},
                      {"name", what},
                      {"pid", process},
                      {"tid", process * 10 + queue},
                      {"args", {{"name", text}}}});
  };
  for (const Result* result : results_with_timelines(report)) {
    ++process;
    name("process_name", 0,
         device_title(report, result->device, result->api) + ", " + arrangement_title(*result));
    for (int queue = 1; queue <= result->parameters.value("queues", 1); ++queue)
      name("thread_name", queue, fmt::format("queue {}", queue));
    for (const Activity& activity : activities_of(*result)) {
      events.push_back({{"ph", "X"},
                        {"name", activity.step},
                        {"pid", process},
                        {"tid", process * 10 + activity.queue},
                        {"ts", activity.start_seconds * 1e6},
                        {"dur", (activity.end_seconds - activity.start_seconds) * 1e6}});
    }
  }
  return dump({{"traceEvents", events}, {"displayTimeUnit", "ms"}}) + "\n";
}

}  // namespace gpuinfo
