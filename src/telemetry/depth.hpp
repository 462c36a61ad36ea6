#pragma once

namespace gpuinfo {

/// How many of a GPU's sensors are read. Each depth includes the ones before it.
enum class Depth {
  listing,   ///< How busy, full and hot it is.
  watching,  ///< What a load changes, cheap enough for ten times a second.
  counters,  ///< Everything that a load could have changed.
  everything
};

}  // namespace gpuinfo
