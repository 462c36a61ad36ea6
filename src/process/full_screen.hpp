#pragma once

#include <string>
#include <string_view>

namespace gpuinfo {

/// Switches the terminal on stdout to its alternate screen, with no cursor and no echo. The
/// terminal is restored at the end, and while gpuinfo is stopped. Only one instance may exist.
class FullScreen {
 public:
  FullScreen();
  FullScreen(const FullScreen&) = delete;
  ~FullScreen();

  /// Takes the terminal if it is free, as at first and after `fg`. True if the screen is now blank.
  bool take();
  /// Does nothing unless the terminal is taken. Returns false if the terminal has gone away.
  bool draw(std::string_view text);
  /// What was typed since the last call. Does not wait.
  std::string keys();
};

}  // namespace gpuinfo
