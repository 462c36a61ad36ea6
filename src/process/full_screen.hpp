#pragma once

#include <string>
#include <string_view>

namespace gpuinfo {

/// Borrows the terminal on stdout: its other screen, with no cursor and no echo. It is given back
/// at the end and while gpuinfo is stopped. There can be only one.
class FullScreen {
 public:
  FullScreen();
  FullScreen(const FullScreen&) = delete;
  ~FullScreen();

  /// Takes the terminal if it is free, as at first and after `fg`. True if the screen is now blank.
  bool take();
  /// Does nothing unless the terminal is taken. False if it has gone.
  bool draw(std::string_view text);
  /// What was typed since the last call. Does not wait.
  std::string keys();
};

}  // namespace gpuinfo
