#pragma once

#include <cstddef>

namespace gpuinfo {

struct Terminal {
  bool interactive = false;  ///< Whether it supports colours and cursor movements.
  bool has_width = false;    ///< The width is from the terminal or COLUMNS, and not the default.
  size_t width = 80, height = 24;
};

/// What is behind a descriptor. COLUMNS sets the width of a pipe or a file.
Terminal terminal_at(int fd);

}  // namespace gpuinfo
