#include "process/full_screen.hpp"

#include <termios.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "host/files.hpp"
#include "process/interrupt.hpp"

namespace gpuinfo {
namespace {

// These switch the alternate screen, the cursor, and the wrapping of long lines.
constexpr std::string_view kEnterScreen = "\033[?1049h\033[?25l\033[?7l\033[H\033[2J",
                           kLeaveScreen = "\033[0m\033[?7h\033[?25h\033[?1049l";

// A signal handler reads these.
volatile std::sig_atomic_t screen_taken = 0, keyboard_taken = 0;
termios modes_before;

void restore_terminal() {
  if (screen_taken == 0) return;
  screen_taken = 0;
  write_all(STDOUT_FILENO, kLeaveScreen);
  if (keyboard_taken != 0) tcsetattr(STDIN_FILENO, TCSANOW, &modes_before);
}

}  // namespace

FullScreen::FullScreen() { call_before_stopping(restore_terminal); }

FullScreen::~FullScreen() {
  const StopsDeferred deferred;
  restore_terminal();
  call_before_stopping(nullptr);
}

bool FullScreen::take() {
  if (screen_taken != 0) return false;
  const StopsDeferred deferred;
  // After `bg`, the terminal belongs to the shell.
  if (const pid_t foreground = tcgetpgrp(STDOUT_FILENO); foreground > 0 && foreground != getpgrp())
    return false;
  keyboard_taken = tcgetattr(STDIN_FILENO, &modes_before) == 0 ? 1 : 0;
  termios modes = modes_before;
  modes.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO);
  modes.c_cc[VMIN] = modes.c_cc[VTIME] = 0;
  modes.c_cc[VQUIT] = _POSIX_VDISABLE;  // SIGQUIT would leave the terminal like this.
  if (keyboard_taken != 0) tcsetattr(STDIN_FILENO, TCSANOW, &modes);
  screen_taken = 1;
  write_all(STDOUT_FILENO, kEnterScreen);
  return true;
}

bool FullScreen::draw(std::string_view text) {
  const StopsDeferred deferred;
  return screen_taken == 0 || write_all(STDOUT_FILENO, text);
}

std::string FullScreen::keys() {
  const StopsDeferred deferred;
  if (screen_taken == 0 || keyboard_taken == 0) return "";
  std::array<char, 256> typed;
  const ssize_t count = read(STDIN_FILENO, typed.data(), typed.size());
  return {typed.data(), count > 0 ? static_cast<size_t>(count) : 0};
}

}  // namespace gpuinfo
