#pragma once

#include "base/text.hpp"

namespace gpuinfo {

/// What turns a screen that shows `before` into one that shows `now`. It writes over the lines that
/// differ and never blanks one first, so nothing flickers.
std::string repaint(const Strings& before, const Strings& now, size_t width);

}  // namespace gpuinfo
