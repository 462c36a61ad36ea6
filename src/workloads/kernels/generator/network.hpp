// Builds min/max networks that give the medians of a tile of neighbouring windows at once.
#pragma once

#include <vector>

namespace gpuinfo::network {

struct Tile {
  int width, height;
};

struct Node {
  enum class Kind { input, min, max };

  Kind kind;
  int a, b;  ///< The operands; for an input, its row and column in the tile's patch.
};

struct Network {
  int window;
  Tile tile;
  std::vector<Node> nodes;   ///< Only those in use, each after its operands.
  std::vector<int> outputs;  ///< Row by row.

  int operations() const;
};

/// Larger tiles share more work, but their code outgrows the instruction cache and their values
/// the registers.
constexpr Tile tile_for(int window) { return window <= 13 ? Tile{4, 2} : Tile{2, 2}; }

/// How many tiles to each side a tile's windows reach into.
constexpr int halo_for(int window) { return (window / 2 - 1) / tile_for(window).width + 1; }

/// Takes the tile's own columns, as tall as its patch, and gives them back with the rows that all
/// its windows share in order. Neighbouring tiles need the same columns, so each is sorted only
/// once.
Network column_sorts(int window, Tile tile);

/// Takes a patch of such columns. It is the smallest network over all orders of halving the tile,
/// whose sides are powers of two.
Network median_network(int window, Tile tile);

}  // namespace gpuinfo::network
