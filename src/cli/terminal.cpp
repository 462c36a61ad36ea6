#include "cli/terminal.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>

#include "host/files.hpp"

namespace gpuinfo {

Terminal terminal_at(int fd) {
  Terminal terminal{.interactive = isatty(fd) != 0 && environment_variable("TERM") != "dumb"};
  if (winsize size{}; ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col > 0) {
    terminal.width = size.ws_col;
    terminal.has_width = true;
    if (size.ws_row > 0) terminal.height = size.ws_row;
  } else if (const auto columns =
                 parse_integer<size_t>(environment_variable("COLUMNS").value_or(""))) {
    terminal.width = *columns;
    terminal.has_width = true;
  }
  terminal.width = std::clamp<size_t>(terminal.width, 40, 1000);
  return terminal;
}

}  // namespace gpuinfo
