#pragma once

#include <cstddef>

namespace gpuinfo {

struct Terminal {
  bool interactive = false;  ///< Whether it takes colours and cursor movements.
  size_t width = 80, height = 24;
};

/// What is behind a descriptor. COLUMNS sets the width of a pipe or a file.
Terminal terminal_at(int fd);

}  // namespace gpuinfo
