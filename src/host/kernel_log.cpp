#include "host/kernel_log.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <cstring>

#include "base/errors.hpp"
#include "host/descriptor.hpp"
#include "host/files.hpp"
#include "host/input_file.hpp"
#include "host/log_digest.hpp"

namespace gpuinfo {
namespace {

/// Cuts blocks of bytes into lines for a digest.
class LogStream {
 public:
  void feed(std::string_view block) {
    // Every line that matters is ASCII, so without its NULs UTF-16 reads like any other text. A
    // crash leaves NULs in syslog too.
    if (block.find('\0') != std::string_view::npos || block.find('\r') != std::string_view::npos) {
      cleaned_ = block;
      std::erase(cleaned_, '\0');
      std::ranges::replace(cleaned_, '\r', '\n');
      block = cleaned_;
    }
    for (size_t end = 0; (end = block.find('\n')) != std::string_view::npos;
         block.remove_prefix(end + 1)) {
      if (!rest_.empty()) hold(block.substr(0, end));
      add(rest_.empty() ? block.substr(0, end) : rest_);
      rest_.clear();
    }
    hold(block);
  }

  SavedLog finish(double uptime_seconds) {
    feed("\n");
    return digest_.finish(uptime_seconds);
  }

 private:
  /// The kernel's longest record is 1 KiB, and the journal's JSON adds about as much.
  static constexpr size_t kLongestLine = 8 * kKiB;

  void hold(std::string_view bytes) { rest_.append(bytes.substr(0, kLongestLine - rest_.size())); }

  void add(std::string_view line) {
    line = line.substr(0, kLongestLine);
    for (const std::string_view mark : {"\uFEFF", "\xFF\xFE", "\xFE\xFF"}) {
      if (line.starts_with(mark)) line.remove_prefix(mark.size());
    }
    // A log that was copied from a web page has non-breaking spaces.
    constexpr std::string_view kNoBreakSpace = "\u00A0";
    if (line.find('\x1b') == std::string_view::npos && !contains(line, kNoBreakSpace))
      return digest_.add_line(line);
    std::string plain;
    for (size_t i = 0; i < line.size(); ++i) {
      if (line[i] == '\x1b') {
        i = std::min(line.find_first_of("mK", i), line.size());
      } else {
        plain += line[i];
      }
    }
    digest_.add_line(replace_all(plain, kNoBreakSpace, " "));
  }

  LogDigest digest_;
  std::string rest_, cleaned_;
};

/// How to turn a file that starts with these bytes into text, if it is a known kind of binary.
std::optional<std::string> command_that_unpacks(std::string_view start) {
  constexpr std::pair<std::string_view, const char*> kFormats[] = {
      {"\x1F\x8B", "zcat"},
      {"\xFD"
       "7zXZ",
       "xzcat"},
      {"\x28\xB5\x2F\xFD", "zstdcat"},
      {"BZh", "bzcat"},
      {"PK\x03\x04", "unzip -p"},
      {"LPKSHHRH", "journalctl --file"}};
  for (const auto& [magic, command] : kFormats) {
    if (start.starts_with(magic)) return command;
  }
  return std::nullopt;
}

}  // namespace

double kernel_log_clock() { return Seconds(Clock::now().time_since_epoch()).count(); }

Reading<std::vector<LogEvent>> read_kernel_log(double uptime_seconds) {
  const Descriptor log(open(system_path("/dev/kmsg").c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (!log)
    return NoValue{Absence::not_permitted, std::string("/dev/kmsg: ") + std::strerror(errno)};
  LogStream stream;
  std::array<char, 8192> record;
  for (int reads = 0; reads < 1'000'000; ++reads) {
    const ssize_t got = read(log.get(), record.data(), record.size());
    if (got < 0 && errno == EPIPE) continue;  // Records were overwritten meanwhile.
    if (got <= 0) break;
    stream.feed({record.data(), static_cast<size_t>(got)});
  }
  const SavedLog read = stream.finish(uptime_seconds);
  // A kernel's log is never empty, but a sandbox's emulated /dev/kmsg is.
  if (struct stat file{};
      read.kernel_lines == 0 && (fstat(log.get(), &file) != 0 || !S_ISREG(file.st_mode)))
    return NoValue{Absence::not_permitted, "/dev/kmsg is empty"};
  if (read.overflowed) return NoValue{Absence::failed, "it has too many different errors"};
  return read.events;
}

SavedLog read_saved_log(const std::string& path, const std::function<bool()>& stop) {
  const std::string name = path == "-" ? "stdin" : "'" + path + "'";
  LogStream stream;
  bool empty = true;
  const auto problem = read_blocks(path, [&](std::string_view block) {
    if (const auto command =
            std::exchange(empty, false) ? command_that_unpacks(block) : std::nullopt)
      throw UsageError(name + " is compressed or binary; use: " + *command + " " +
                       (path == "-" ? "FILE" : shell_quote(path)) + " | gpuinfo doctor --log -");
    stream.feed(block);
    return !stop();
  });
  if (problem && !stop()) throw UsageError("cannot read " + name + ": " + *problem);
  SavedLog log = stream.finish(0);
  if (log.kernel_lines == 0 && !stop())
    throw UsageError(name + (empty ? " is empty" : " has no kernel lines") +
                     "; save them with: sudo dmesg > FILE, or journalctl -k > FILE");
  return log;
}

}  // namespace gpuinfo
