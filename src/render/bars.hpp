// Levels and bars in block characters.
#pragma once

#include <algorithm>
#include <array>
#include <string>

namespace gpuinfo {

/// One character whose height shows a share from 0 to 1.
inline const char* level_block(double share) {
  constexpr std::array kLevels = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  return kLevels.at(share > 0 ? static_cast<size_t>(std::min(share * 7 + 0.5, 7.0)) : 0);
}

/// "███░░░░░": a share from 0 to 1, in this many cells.
inline std::string share_bar(double share, size_t cells) {
  std::string bar;
  for (size_t cell = 0; cell < cells; ++cell)
    bar += static_cast<double>(cell) + 0.5 <= share * static_cast<double>(cells) ? "█" : "░";
  return bar;
}

}  // namespace gpuinfo
