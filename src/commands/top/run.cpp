#include "commands/top/run.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "commands/top/live_view.hpp"
#include "commands/views.hpp"
#include "diagnosis/usage.hpp"
#include "host/identity.hpp"
#include "inventory/usage_monitor.hpp"

namespace gpuinfo {
namespace {

bool names_compute_api(const Selection& selection) {
  return selection.api == ApiChoice::cuda || selection.api == ApiChoice::opencl ||
         std::ranges::any_of(selection.selectors,
                             [](const Selector& selector) { return selector.api().has_value(); });
}

/// One report after another.
class TopFrames {
 public:
  TopFrames(const RunOptions& request, double interval_seconds, bool activity, bool live = false)
      : selection_(request.selection),
        monitor_(request.supervision,
                 {interval_seconds, activity, names_compute_api(selection_),
                  live && selection_.selectors.empty() && !names_compute_api(selection_)}) {}

  /// As UsageMonitor::wait().
  bool advance(const std::function<bool()>& go_on = [] { return true; }) {
    if (!monitor_.wait(go_on)) return false;
    frame = usage_report(monitor_.sample(), selection_);
    frame.command = "top";
    frame.host = describe_host();
    frame.started_at = utc_now();
    frame.duration_seconds = seconds_since(start_);
    history.add(frame, frame.duration_seconds);
    return true;
  }

  bool awaits_second_sample() const { return monitor_.awaits_second_sample(); }

  Report frame;
  UsageHistory history;

 private:
  Clock::time_point start_ = Clock::now();
  Selection selection_;
  UsageMonitor monitor_;
};

Report one_frame(const RunOptions& request, bool with_activity) {
  constexpr double kSampleSeconds = 0.15;
  TopFrames frames(request, kSampleSeconds, with_activity);
  bool going = frames.advance() && with_activity && !frames.frame.untested_reason;
  const auto earliest_end = after(kSampleSeconds);
  while (going && (Clock::now() < earliest_end || frames.awaits_second_sample()))
    going = frames.advance();
  return frames.frame;
}

void show_live(TopFrames& frames, Stream& stream) {
  stream.print("");
  LiveView live;
  const auto update = [&](bool is_new) {
    return live.update(frames.frame, frames.history, stream.view(), is_new);
  };
  do {
    stream.save(frames.frame);
  } while (update(true) && frames.advance([&update] { return update(false); }));
}

void print_frames(TopFrames& frames, std::optional<uint64_t> count, Stream& stream) {
  for (uint64_t number = 1;; ++number) {
    View view = stream.view();
    view.quiet |= stream.format == Format::json;
    view.header = number == 1 || stream.format != Format::csv;
    const std::string heading = stream.format != Format::table
                                    ? ""
                                    : (number == 1 ? "" : "\n") + frames.frame.started_at + "\n";
    stream.save(frames.frame);
    if (!stream.print(heading + render(frames.frame, stream.format, top_view(), view)) ||
        number == count || !frames.advance())
      return;
  }
}

}  // namespace

Report top(const RunOptions& request, const TopOptions& options, Stream& stream) {
  const bool live = stream.interactive && stream.format == Format::table && !options.count;
  if (options.once || (!live && !options.interval_seconds && !options.count))
    return one_frame(request, stream.view().verbose);
  if (stream.format == Format::junit || stream.format == Format::prometheus ||
      stream.format == Format::html || stream.format == Format::markdown)
    throw UsageError(name_of(stream.format) +
                     " holds only one update; add --once, or use -o FILE instead of --format to "
                     "keep a file up to date");
  TopFrames frames(request, options.interval_seconds.value_or(1), /*activity=*/true, live);
  if (!frames.advance() || frames.frame.untested_reason) return frames.frame;
  stream.used = true;
  live ? show_live(frames, stream) : print_frames(frames, options.count, stream);
  return frames.frame;
}

}  // namespace gpuinfo
