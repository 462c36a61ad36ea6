#pragma once

#include <functional>

#include "render/formats.hpp"

namespace gpuinfo {

/// Stdout and the files of --output, for a command that makes reports as it goes.
struct Stream {
  Format format = Format::table;
  bool interactive = false;    ///< Whether stdout supports colours and cursor movements.
  std::function<View()> view;  ///< With the terminal's present size.
  /// Erases any progress first. False once the reader has gone.
  std::function<bool(std::string_view)> print;
  std::function<void(const Report&)> save;
  bool used = false;  ///< Set by a command whose last report must not be printed again.
};

}  // namespace gpuinfo
