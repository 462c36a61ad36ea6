#include "host/log_digest.hpp"

#include <algorithm>
#include <cmath>

#include "base/pci_address.hpp"
#include "base/sort.hpp"

namespace gpuinfo {
namespace {

constexpr size_t kMostEvents = 2000, kLongestQuote = 400;

/// One line, without the names of the programs that ran, which are private and stay out of reports.
std::string quotation(std::string text) {
  for (const char* line_break : {"\\x0a", "#012", "\\n"})
    text = replace_all(text, std::string(line_break) + "NVRM:", " ");
  if (const size_t name = text.find(", name="); name != std::string::npos)
    text.erase(name, text.find(',', name + 1) - name);
  for (const char* mark : {", in ", " for process ", " in process "})
    text = text.substr(0, text.find(mark));
  if (contains(text, "Timedout job:")) text = text.substr(0, text.find(" in "));
  text = join(split(text, " "), " ");
  constexpr size_t kLongestLine = 220;
  return valid_utf8(text.size() <= kLongestLine ? text : text.substr(0, kLongestLine) + "...");
}

bool has_year(double calendar_seconds) { return calendar_seconds >= kCalendarYearSeconds; }

/// Negative if `later` is in fact earlier. Without a year, the shorter distance around the calendar
/// is used.
double seconds_between(double earlier, double later) {
  return has_year(earlier) && has_year(later)
             ? later - earlier
             : std::remainder(later - earlier, kCalendarYearSeconds);
}

std::optional<std::string> how_it_ends(const LogEvent& event, const LogEvent& end) {
  using Kind = LogEvent::Kind;
  if (end.kind == Kind::booted) return "the machine has been restarted since";
  // The other refusals are logged just before the driver says that it has loaded.
  const bool refused_later =
      event.kind == Kind::init_failed && event.vendor == Vendor::nvidia &&
      (event.refusal == Refusal::unknown || event.refusal == Refusal::firmware ||
       event.refusal == Refusal::needs_open_module);
  if (end.kind == Kind::driver_loaded && (event.kind == Kind::xid || event.kind == Kind::sxid ||
                                          event.kind == Kind::nvlink_failed || refused_later))
    return "the driver has been reloaded since";
  if (end.kind != Kind::reset_done || end.pci_address != event.pci_address) return std::nullopt;
  if (event.kind == Kind::reset_failed) return "a later reset succeeded";
  const bool was_reset =
      end.recovery != Recovery::drain_peers && end.recovery != Recovery::recover_imex;
  if (event.kind == Kind::xid && (was_reset || event.recovery == end.recovery))
    return "the driver has since said that no recovery is needed";
  return std::nullopt;
}

}  // namespace

void LogDigest::add_line(std::string_view text) {
  LogLine line = split_log_line(text);
  auto event = parser_.parse(line.message);
  // A bug report ends with /proc/version, which reads like the first line of a boot.
  if (event && event->kind == LogEvent::Kind::booted && !line.of_kernel) return;
  if (!line.of_kernel && !parser_.recognised() && !event) return add_other_line(text);
  if (line.of_kernel || parser_.recognised()) ++kernel_lines_;
  if (line.of_kernel || event) {
    follow_origin(line);
    follow_order(line);
  }
  Entry* entry = event ? keep(*event, line) : nullptr;
  const auto time = line.uptime_seconds ? line.uptime_seconds : line.calendar_seconds;
  if (!entry || !time || event->kind != LogEvent::Kind::pcie_corrected) return;
  if (std::abs(*time - entry->minute_start) >= 60) {
    entry->minute_start = *time;
    entry->in_this_minute = 0;
  }
  event->kind = LogEvent::Kind::pcie_burst;
  if (++entry->in_this_minute > kCorrectedErrorsPerMinute) keep(*event, line);
}

void LogDigest::add_other_line(std::string_view text) {
  headings_.add_line(text);
  // Scripts head each node's lines in their own way, so any other text may be a heading.
  if (in_unnamed_log_ && !is_part_of_log(text)) {
    ++part_;
    in_unnamed_log_ = false;
  }
}

void LogDigest::follow_origin(LogLine& line) {
  if (const std::string& heading = headings_.source(); !heading.empty())
    line.source = line.source.empty() ? heading : heading + " " + line.source;
  if (line.source != latest_source_) {
    several_sources_ |= latest_source_.has_value();
    latest_source_ = line.source;
    latest_time_.reset();
  }
  if (!line.host.empty() && line.host != latest_host_) {
    several_hosts_ |= !latest_host_.empty();
    latest_host_ = line.host;
    latest_time_.reset();
  }
  if (line.of_kernel) in_unnamed_log_ = line.source.empty() && line.host.empty();
}

void LogDigest::follow_order(LogLine& line) {
  // dmesg -H gives the time only when the minute changes.
  if (line.stamp.starts_with('+')) line.calendar_seconds = latest_calendar_seconds_;
  latest_calendar_seconds_ = line.calendar_seconds;
  const auto time = line.calendar_seconds ? line.calendar_seconds : line.uptime_seconds;
  if (time && latest_time_) {
    const double step =
        line.calendar_seconds ? seconds_between(*latest_time_, *time) : *time - *latest_time_;
    // Without a year, a long step back may as well be one forward.
    if (step != 0 && (!line.calendar_seconds || step > -30 * kDaySeconds))
      steps_forward_ += step > 0 ? 1 : -1;
    // An uptime that falls, but not to 0, may be another machine's. CPUs log slightly out of order.
    if (!line.calendar_seconds && step < -1 && *time >= 1) ++part_;
  }
  latest_time_ = time;
}

LogDigest::Entry* LogDigest::keep(const LogEvent& event, const LogLine& line) {
  auto key = std::tuple(line.source, std::string(line.host), event.key());
  auto found = entries_.find(key);
  if (found != entries_.end()) {
    found->second.event.count += line.repeats;
    if (event.vendor) found->second.event.vendor = event.vendor;
  } else if (entries_.size() < kMostEvents) {
    Entry first{.event = event,
                .source = line.source,
                .host = std::string(line.host),
                .first_position = kernel_lines_,
                .first_part = part_};
    first.event.count = line.repeats;
    found = entries_.emplace(std::move(key), std::move(first)).first;
  } else {
    overflowed_ = true;
    return nullptr;
  }
  Entry& entry = found->second;
  entry.last_position = kernel_lines_;
  entry.last_part = part_;
  if (entry.calendar_seconds && line.calendar_seconds &&
      seconds_between(*entry.calendar_seconds, *line.calendar_seconds) < 0)
    return &entry;
  entry.event.line = parser_.text().substr(0, kLongestQuote);
  entry.event.stamp = line.stamp;
  entry.uptime_seconds = line.uptime_seconds;
  entry.calendar_seconds = line.calendar_seconds;
  return &entry;
}

bool LogDigest::of_same_machine(const Entry& entry, const Entry& later) const {
  if (entry.source != later.source) return false;
  if (entry.source.empty() && entry.host.empty() && later.host.empty())
    return entry.first_part == entry.last_part && later.last_part == entry.last_part;
  // A boot begins before the machine has its name.
  const auto name = [](const Entry& one) -> const std::string& {
    return one.host.empty() ? one.source : one.host;
  };
  return !several_hosts_ || name(entry) == name(later);
}

/// Neither the order nor the clock is enough: files are joined in any order, and a boot may start
/// in the wrong time zone.
bool LogDigest::comes_after(const Entry& entry, const Entry& later) const {
  const bool backwards = steps_forward_ < 0;
  const bool in_order = backwards ? later.first_position < entry.first_position
                                  : later.last_position > entry.last_position;
  if (!entry.calendar_seconds && !later.calendar_seconds) {
    // Uptimes also fall from one boot to the next, so they cannot show that a log is reversed.
    return in_order && !backwards &&
           (later.event.kind == LogEvent::Kind::booted ||
            later.uptime_seconds >= entry.uptime_seconds);
  }
  if (!entry.calendar_seconds || !later.calendar_seconds) return false;
  if (has_year(*entry.calendar_seconds) != has_year(*later.calendar_seconds)) return false;
  const double seconds = seconds_between(*entry.calendar_seconds, *later.calendar_seconds);
  return (in_order && seconds >= 0) || (seconds > kDaySeconds && has_year(*entry.calendar_seconds));
}

SavedLog LogDigest::finish(double uptime_seconds) const {
  std::vector<const Entry*> kept, endings;

  for (const auto& item : entries_) {
    (item.second.event.kind < LogEvent::Kind::reset_done ? kept : endings).push_back(&item.second);
  }
  sort_by(kept, &Entry::last_position);
  SavedLog log{.kernel_lines = kernel_lines_, .overflowed = overflowed_};
  for (const Entry* entry : kept) {
    LogEvent event = entry->event;
    event.pci_address = parse_pci_address(event.pci_address.value_or(""));
    event.age_seconds = uptime_seconds - entry->calendar_seconds.value_or(
                                             entry->uptime_seconds.value_or(uptime_seconds));
    event.line = quotation(event.line);
    const bool by_source = several_sources_ && !entry->source.empty(),
               by_host = several_hosts_ && !entry->host.empty();
    if (by_host) event.stamp += " on " + entry->host;
    if (by_source && !(by_host && entry->source == entry->host))
      event.stamp += (by_host ? " from " : " on ") + entry->source;
    event.stamp = valid_utf8(std::string(trim(event.stamp)));
    for (const Entry* ending : endings) {
      if (!event.ended_by && of_same_machine(*entry, *ending) && comes_after(*entry, *ending))
        event.ended_by = how_it_ends(entry->event, ending->event);
    }
    // A bug report has a line twice: in the journal, with the host's name, and in dmesg without.
    const auto twin = several_sources_ || several_hosts_
                          ? log.events.end()
                          : std::ranges::find(log.events, event.key(), &LogEvent::key);
    if (twin == log.events.end()) {
      log.events.push_back(event);
    } else if (twin->ended_by) {
      *twin = event;
    }
  }
  return log;
}

}  // namespace gpuinfo
