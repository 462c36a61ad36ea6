#include "cli/delivery.hpp"

#include <unistd.h>

#include "cli/terminal.hpp"
#include "commands/views.hpp"
#include "host/files.hpp"
#include "host/output_file.hpp"
#include "process/interrupt.hpp"

namespace gpuinfo {
namespace {

/// The views expect the details that gpuinfo writes, so they can throw on an edited report.
std::string render_for(const Report& report, Format format, const View& view,
                       const CommandLine& command_line) {
  try {
    return render(report, format, view_of(report.command), view);
  } catch (const std::bad_alloc&) {
    throw UsageError("cannot write the report as " + name_of(format) + ": out of memory");
  } catch (const std::exception& error) {
    const auto& path = command_line.invocation.saved_report;
    if (!path) throw;
    throw UsageError("cannot show '" + *path +
                     "': a field is missing or has the wrong type: " + error.what());
  }
}

}  // namespace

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

bool print_to_stdout(std::string_view text) {
  if (write_all(STDOUT_FILENO, text)) return true;
  if (errno == EPIPE || (errno == EINTR && interrupting_signal() != 0)) return false;
  throw UsageError("cannot write to stdout: " + describe_write_error(errno));
}

void save_report(const Report& report, const std::string& path, const CommandLine& command_line) {
  View view = command_line.invocation.view;
  view.identity |= format_of_file(path) == Format::table;
  save_file(path, render_for(report, format_of_file(path).value_or(command_line.delivery.format),
                             view, command_line));
}

void deliver(const Report& report, const CommandLine& command_line) {
  const Delivery& delivery = command_line.delivery;
  const Invocation& invocation = command_line.invocation;
  if (delivery.deadline) end_waits_at(*delivery.deadline);
  Strings errors;
  const auto attempt = [&](const auto& write) {
    try {
      write();
    } catch (const UsageError& error) {
      if (std::ranges::count(errors, error.what()) == 0) errors.emplace_back(error.what());
    }
  };
  for (const std::string& path : delivery.files) {
    attempt([&] { save_report(report, path, command_line); });
  }
  for (const Attachment& attachment : invocation.attachments) {
    attempt([&] { save_file(attachment.path, attachment.render(report)); });
  }
  attempt([&] {
    if (invocation.stream.used) return;
    print_to_stdout(
        render_for(report, delivery.format, view_for(STDOUT_FILENO, command_line), command_line));
  });
  if (delivery.format == Format::csv ||
      (delivery.format == Format::table &&
       (!invocation.view.header || view_of(report.command).remarks_apart))) {
    write_all(STDERR_FILENO, render_remarks(report, view_for(STDERR_FILENO, command_line)));
  }
  if (!errors.empty()) throw UsageError(join(errors, "; "));
}

}  // namespace gpuinfo
