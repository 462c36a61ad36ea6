#include "cli/run.hpp"

#include <poll.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "cli/terminal.hpp"
#include "commands/views.hpp"
#include "host/files.hpp"
#include "host/identity.hpp"
#include "host/output_file.hpp"
#include "host/pocl_cache.hpp"
#include "process/interrupt.hpp"
#include "process/spawn.hpp"
#include "render/progress_display.hpp"

namespace gpuinfo {
namespace {

View view_for(int fd, const CommandLine& command_line) {
  const Terminal terminal = terminal_at(fd);
  const ColorChoice color = command_line.delivery.color;
  View view = command_line.invocation.view;
  view.width = terminal.width;
  view.height = terminal.height;
  view.color =
      color == ColorChoice::always || (color == ColorChoice::automatic && terminal.interactive &&
                                       environment_variable("NO_COLOR").value_or("").empty());
  return view;
}

/// A reader that has seen enough, as `head` has, is no error, and gives false.
bool print(std::string_view text) {
  if (write_all(STDOUT_FILENO, text)) return true;
  if (errno == EPIPE || errno == EINTR) return false;
  throw UsageError(std::string("cannot write to stdout: ") + std::strerror(errno));
}

void save_report(const Report& report, const std::string& path, const CommandLine& command_line) {
  save_file(path, render(report, format_of_file(path).value_or(command_line.delivery.format),
                         view_of(report.command), command_line.invocation.view));
}

Stream stream_for(const CommandLine& command_line,
                  const std::shared_ptr<ProgressDisplay>& display) {
  return {.format = command_line.delivery.format,
          .interactive = terminal_at(STDOUT_FILENO).interactive,
          .view = [&command_line] { return view_for(STDOUT_FILENO, command_line); },
          .print =
              [display](std::string_view text) {
                write_all(STDERR_FILENO, display->erase());
                return print(text);
              },
          .save =
              [&command_line](const Report& report) {
                for (const std::string& path : command_line.delivery.files)
                  save_report(report, path, command_line);
              }};
}

/// A stream's last frame is out before the run's own notes exist, but CSV has them on stderr.
/// A single `line` goes without them, because hooks join stderr to it.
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
  const auto start = Clock::now();
  const std::string started_at = utc_now();
  Report report = run_action(invocation);
  write_all(STDERR_FILENO, display->erase());
  for (const int pid : *left_behind) {
    if (reap_worker(pid)) continue;
    report.notes.push_back({"Process " + std::to_string(pid) +
                            " was killed, but had not yet ended. If it stays, it is stuck in the "
                            "driver, and only a reboot frees it."});
    if (needs_notes_on_stderr(invocation.stream))
      write_all(STDERR_FILENO, report.notes.back().text + "\n");
  }
  if (interrupting_signal() != 0) report.untested_reason = "interrupted";
  report.command = command_line.command_name();
  // The report of a saved snapshot is about its machine and its time.
  if (report.started_at.empty()) {
    report.host = describe_host();
    report.started_at = started_at;
  }
  report.duration_seconds = seconds_since(start);
  return report;
}

/// Tries every destination, so that one that fails does not cost the others.
void deliver(const Report& report, const CommandLine& command_line) {
  const Delivery& delivery = command_line.delivery;
  const View& plain = command_line.invocation.view;
  const CommandView command = view_of(report.command);
  Strings complaints;
  const auto attempt = [&](const auto& write) {
    try {
      write();
    } catch (const UsageError& error) {
      complaints.emplace_back(error.what());
    }
  };
  for (const std::string& path : delivery.files) {
    attempt([&] { save_report(report, path, command_line); });
  }
  for (const Attachment& attachment : command_line.invocation.attachments) {
    attempt([&] { save_file(attachment.path, attachment.render(report)); });
  }
  attempt([&] {
    if (command_line.invocation.stream.used) return;
    print(render(report, delivery.format, command, view_for(STDOUT_FILENO, command_line)));
  });
  if (delivery.format == Format::csv ||
      (delivery.format == Format::table && (!plain.header || command.remarks_apart))) {
    write_all(STDERR_FILENO, render_remarks(report, view_for(STDERR_FILENO, command_line)));
  }
  if (!complaints.empty()) throw UsageError(join(complaints, "; "));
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

}  // namespace

int run_command(CommandLine& command_line) {
  catch_interrupts();
  if (command_line.invocation.text) {
    const std::string text = command_line.invocation.text();
    for (const std::string& path : command_line.delivery.files) save_file(path, text);
    print(text);
    return 0;
  }
  std::ranges::for_each(command_line.delivery.files, check_writable);
  std::ranges::for_each(command_line.invocation.attachments, check_writable, &Attachment::path);
  const Report report = make_report(command_line);
  deliver(report, command_line);
  return exit_code(report, command_line.delivery.strict);
}

}  // namespace gpuinfo
