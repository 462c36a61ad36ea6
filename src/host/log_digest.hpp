#pragma once

#include "host/log_line.hpp"
#include "host/log_message.hpp"

namespace gpuinfo {

/// Reduces a log of any length to the latest event of each kind on each device.
class LogDigest {
 public:
  void add_line(std::string_view text);
  /// The events in the order of the log, with their ages at this uptime.
  SavedLog finish(double uptime_seconds = 0) const;

 private:
  struct Entry {
    LogEvent event;
    std::string source, host;
    uint64_t first_position = 0, last_position = 0;
    uint64_t first_part = 0, last_part = 0;
    std::optional<double> uptime_seconds, calendar_seconds;
    double minute_start = 0;
    int in_this_minute = 0;
  };

  void add_other_line(std::string_view text);
  void follow_origin(LogLine& line);
  void follow_order(LogLine& line);
  Entry* keep(const LogEvent& event, const LogLine& line);
  bool of_same_machine(const Entry& entry, const Entry& later) const;
  bool comes_after(const Entry& entry, const Entry& later) const;

  LogMessageParser parser_;
  LogHeadings headings_;
  /// By source and host.
  std::map<std::tuple<std::string, std::string, decltype(LogEvent().key())>, Entry> entries_;
  uint64_t kernel_lines_ = 0;
  std::optional<double> latest_time_, latest_calendar_seconds_;
  int64_t steps_forward_ = 0;  ///< Below 0 for a log that is written backwards.
  /// Counts the places where another machine's log may begin, although nothing names it.
  uint64_t part_ = 0;
  bool in_unnamed_log_ = false;  ///< The latest kernel line had a time, but no source or host.
  std::optional<std::string> latest_source_;
  std::string latest_host_;
  bool several_sources_ = false, several_hosts_ = false, overflowed_ = false;
};

}  // namespace gpuinfo
