// Writes and checks patterns in `count` cells of 16 bytes, from cell `first` of a buffer on.
// `base` is the position of the buffer among all that are being tested.
#include "formulas.h"
#include "tally.h"

#define PARAMETERS global uint4 *cells, ulong first, uint count, ulong base, uint pattern, uint key
#define FIRST_OF_ITEM \
  ((uint)get_group_id(0) * (uint)get_local_size(0) * kCellsPerItem + (uint)get_local_id(0))
#define CELL(i) (FIRST_OF_ITEM + (i) * (uint)get_local_size(0))
#define FOR_EACH_CELL _Pragma("unroll") for (uint i = 0; i < kCellsPerItem; ++i)

static inline uint4 pattern_cell(ulong cell, uint pattern, uint key) {
  return (uint4)(pattern_word(cell, 0, pattern, key), pattern_word(cell, 1, pattern, key),
                 pattern_word(cell, 2, pattern, key), pattern_word(cell, 3, pattern, key));
}

kernel void write_pattern(PARAMETERS) {
  FOR_EACH_CELL {
    if (CELL(i) < count)
      cells[first + CELL(i)] = pattern_cell(base + first + CELL(i), pattern, key);
  }
}

/// With `invert`, each cell gets the complement of its pattern once it has been read.
kernel void check_pattern(PARAMETERS, uint invert, global uint* tally) {
  uint4 found[kCellsPerItem];
  FOR_EACH_CELL found[i] = CELL(i) < count ? cells[first + CELL(i)] : (uint4)(0);
  uint matched = 0;
  FOR_EACH_CELL {
    if (CELL(i) >= count) continue;
    const ulong cell = base + first + CELL(i);
    const uint4 expected = pattern_cell(cell, pattern, key), wrong = found[i] ^ expected;
    if (invert) cells[first + CELL(i)] = ~expected;
    if ((wrong.x | wrong.y | wrong.z | wrong.w) == 0) {
      ++matched;
    } else {
      const uint word = wrong.x ? 0 : wrong.y ? 1 : wrong.z ? 2 : 3;
      const uint flipped = wrong.x ? wrong.x : wrong.y ? wrong.y : wrong.z ? wrong.z : wrong.w;
      record_mismatch(tally, cell * 4 + word, pattern_word(cell, word, pattern, key) ^ flipped);
    }
  }
  ADD_TO_TALLY(tally, matched);
}
