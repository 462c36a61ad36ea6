// Stable sorts by a key. All share one copy of std::stable_sort, which is slow to compile.
#pragma once

#include <functional>
#include <vector>

namespace gpuinfo {

/// The positions from 0 to `count` - 1, stably sorted by `before`.
std::vector<size_t> sorted_positions(size_t count,
                                     const std::function<bool(size_t, size_t)>& before);

/// Pointers into `items` do not survive.
template <typename T, typename Key, typename Order = std::less<>>
void sort_by(std::vector<T>& items, Key key, Order order = {}) {
  const auto before = [&](size_t one, size_t other) {
    return order(std::invoke(key, items[one]), std::invoke(key, items[other]));
  };
  std::vector<T> sorted;
  sorted.reserve(items.size());
  for (const size_t position : sorted_positions(items.size(), before))
    sorted.push_back(std::move(items[position]));
  items = std::move(sorted);
}

}  // namespace gpuinfo
