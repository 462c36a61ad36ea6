#include "base/sort.hpp"

#include <algorithm>
#include <numeric>

namespace gpuinfo {

std::vector<size_t> sorted_positions(size_t count,
                                     const std::function<bool(size_t, size_t)>& before) {
  std::vector<size_t> positions(count);
  std::iota(positions.begin(), positions.end(), 0);
  std::ranges::stable_sort(positions, std::cref(before));
  return positions;
}

}  // namespace gpuinfo
