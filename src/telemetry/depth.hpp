#pragma once

namespace gpuinfo {

/// How much of a GPU's sensors is read. Each includes those before it.
enum class Depth {
  listing,   ///< How busy, full and hot it is.
  watching,  ///< What a load changes, cheap enough for ten times a second.
  counters,  ///< Everything that a load could have changed.
  everything
};

}  // namespace gpuinfo
