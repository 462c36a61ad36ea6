#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace gpuinfo {

/// A line of a log, without what dmesg, journalctl or syslog put before the kernel's words.
struct LogLine {
  std::string_view message, stamp, host;
  /// The node, task or file that pdsh, srun or grep named. Cloned nodes differ only in this.
  std::string source;
  uint32_t repeats = 1;  ///< How many of the kernel's lines it stands for.
  std::optional<double> uptime_seconds;
  /// Since 1970 in the log's own time zone, or roughly since 1 January where it gives no year.
  std::optional<double> calendar_seconds;
  bool of_kernel = false;  ///< If not, only the message itself can show that it is the kernel's.
};

constexpr double kDaySeconds = 86400, kCalendarYearSeconds = 12 * 31 * kDaySeconds;

LogLine split_log_line(std::string_view text);

/// Whether a line that is not the kernel's still belongs to a log, as another program's does.
bool is_part_of_log(std::string_view text);

/// Follows the headings that `tail`, `clush -b` and `dshbak` put above each file or node.
class LogHeadings {
 public:
  /// Takes each line that is not the kernel's.
  void add_line(std::string_view text);
  /// What the latest heading named. It is empty before the first.
  const std::string& source() const { return source_; }

 private:
  std::string source_, below_rule_;
  bool after_rule_ = false;
};

}  // namespace gpuinfo
