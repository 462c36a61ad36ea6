#pragma once

#include "commands/top/history.hpp"
#include "process/full_screen.hpp"
#include "render/view.hpp"

namespace gpuinfo {

/// `top` on a terminal.
class LiveView {
 public:
  /// Takes the keys, and draws again if they, the terminal's size or `is_new` call for it. False
  /// once the user has quit, or the terminal has gone.
  bool update(const Report& frame, const UsageHistory& history, const View& view, bool is_new);

 private:
  FullScreen screen_;
  Strings shown_;
  size_t width_ = 0, height_ = 0;
  ptrdiff_t scrolled_ = 0;
};

}  // namespace gpuinfo
