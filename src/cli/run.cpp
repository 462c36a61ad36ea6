#include "cli/run.hpp"

#include <poll.h>
#include <unistd.h>

#include "cli/delivery.hpp"
#include "cli/error_message.hpp"
#include "cli/terminal.hpp"
#include "host/files.hpp"
#include "host/identity.hpp"
#include "host/output_file.hpp"
#include "host/pocl_cache.hpp"
#include "process/interrupt.hpp"
#include "process/out_of_memory.hpp"
#include "process/spawn.hpp"
#include "render/progress_display.hpp"

namespace gpuinfo {
namespace {

Stream stream_for(const CommandLine& command_line,
                  const std::shared_ptr<ProgressDisplay>& display) {
  return {.format = command_line.delivery.format,
          .interactive = terminal_at(STDOUT_FILENO).interactive,
          .view = [&command_line] { return view_for(STDOUT_FILENO, command_line); },
          .print =
              [display](std::string_view text) {
                write_all(STDERR_FILENO, display->erase());
                return print_to_stdout(text);
              },
          .save =
              [&command_line](const Report& report) {
                for (const std::string& path : command_line.delivery.files)
                  save_report(report, path, command_line);
              }};
}

/// Whether a note added after the run would be lost. CSV already prints its notes on stderr.
/// The `line` format leaves them out, because hooks join stderr to that line.
bool needs_notes_on_stderr(const Stream& stream) {
  return stream.format != Format::csv &&
         (stream.used || stream.format == Format::junit || stream.format == Format::prometheus);
}

Report run_action(const Invocation& invocation) {
  if (invocation.untouched_environment) return invocation.action();
  const TemporaryPoclCache cache;
  Report report = invocation.action();
  if (cache.replaced() &&
      std::ranges::count(report.platforms, "Portable Computing Language", &Platform::name) > 0) {
    report.notes.push_back(
        {.text = "PoCL cannot write " + *cache.replaced() +
                 ", so this run used a temporary cache. Other programs will need "
                 "POCL_CACHE_DIR: see gpuinfo doctor."});
  }
  return report;
}

Report make_report(CommandLine& command_line) {
  Invocation& invocation = command_line.invocation;
  const auto display = std::make_shared<ProgressDisplay>(terminal_at(STDERR_FILENO).interactive);
  if (!invocation.view.quiet) {
    invocation.request.supervision.progress = [display](const Progress& rows) {
      // This runs in the supervisor's loop, which must not wait for a slow reader or for Ctrl-Q.
      if (pollfd output{STDERR_FILENO, POLLOUT, 0}; poll(&output, 1, 0) != 1) return;
      const Terminal terminal = terminal_at(STDERR_FILENO);
      write_all(STDERR_FILENO, display->update(rows, terminal.width, terminal.height));
    };
  }
  invocation.stream = stream_for(command_line, display);
  const auto left_behind = std::make_shared<std::vector<int>>();
  invocation.request.supervision.on_left_behind = [left_behind](int pid) {
    left_behind->push_back(pid);
  };
  Report report = run_action(invocation);
  write_all(STDERR_FILENO, display->erase());
  for (const int pid : *left_behind) {
    if (reap_worker(pid)) continue;
    report.notes.push_back({"Process " + std::to_string(pid) +
                            " was killed, but had not yet ended. If it does not go away, it is "
                            "stuck in the driver, and only a reboot will remove it."});
    if (needs_notes_on_stderr(invocation.stream))
      write_all(STDERR_FILENO, report.notes.back().text + "\n");
  }
  if (interrupting_signal() != 0) report.untested_reason = "interrupted";
  return report;
}

int exit_code(const Report& report, bool strict) {
  if (const auto code = exit_code_of_interrupt()) return *code;
  switch (report.verdict()) {
    case Verdict::pass: return 0;
    case Verdict::warn: return strict ? kExitFault : 0;
    case Verdict::fail: return kExitFault;
    case Verdict::untested: return kExitUntested;
  }
  return kExitBug;
}

/// Adds the command, host and times to a run, delivers its report, and returns the exit code.
class RunEnding {
 public:
  explicit RunEnding(const CommandLine& command_line) : command_line_(command_line) {}

  int with(Report report) const {
    report.command = command_line_.command_name();
    // The report of a saved snapshot is about its machine and its time.
    if (report.started_at.empty()) {
      report.host = describe_host();
      report.started_at = started_at_;
    }
    report.duration_seconds = seconds_since(start_);
    deliver(report, command_line_);
    return exit_code(report, command_line_.delivery.strict);
  }

 private:
  const CommandLine& command_line_;
  Clock::time_point start_ = Clock::now();
  std::string started_at_ = utc_now();
};

int show_saved_report(const CommandLine& command_line) {
  const Invocation& invocation = command_line.invocation;
  const OutOfMemoryExit last_resort([&invocation] {
    return print_error("cannot show '" + *invocation.saved_report + "': out of memory", kExitUsage);
  });
  try {
    deliver(invocation.action(), command_line);
  } catch (const std::bad_alloc&) {
    last_resort.take();
  }
  return exit_code_of_interrupt().value_or(0);
}

int run_and_deliver(CommandLine& command_line) {
  const RunEnding ending(command_line);
  const auto end_untested = [&] {
    command_line.invocation.attachments.clear();
    command_line.invocation.stream.used = false;
    return ending.with(
        {.untested_reason = "gpuinfo ran out of memory; see ulimit -v and ulimit -d"});
  };
  std::optional<Report> report;
  try {
    const OutOfMemoryExit last_resort([&end_untested] {
      try {
        return end_untested();
      } catch (const UsageError& error) {
        return print_error(error.what(), kExitUsage);
      }
    });
    report = make_report(command_line);
  } catch (const std::bad_alloc&) {
    return end_untested();
  }
  const OutOfMemoryExit last_resort(
      [] { return print_error("cannot write the report: out of memory", kExitUsage); });
  try {
    return ending.with(std::move(*report));
  } catch (const std::bad_alloc&) {
    last_resort.take();
  }
}

}  // namespace

int run_command(CommandLine& command_line) {
  catch_interrupts();
  if (command_line.invocation.text) {
    const std::string text = command_line.invocation.text();
    for (const std::string& path : command_line.delivery.files) save_file(path, text);
    print_to_stdout(text);
    return 0;
  }
  std::ranges::for_each(command_line.delivery.files, check_writable);
  std::ranges::for_each(command_line.invocation.attachments, check_writable, &Attachment::path);
  return command_line.invocation.saved_report ? show_saved_report(command_line)
                                              : run_and_deliver(command_line);
}

}  // namespace gpuinfo
