// Helpers for the host's side of a workload.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "base/seed.hpp"
#include "base/volume.hpp"

namespace gpuinfo {

// The host shares parts of these kernel headers.
#include "workloads/kernels/checked_classes.h"
#include "workloads/kernels/rounds.h"
#include "workloads/kernels/tally.h"

/// Outputs are filled with this before a test, so that work that did not run is detected.
constexpr unsigned char kPoison = 0xff;

/// The words of random_word(), one after another.
class RandomWords {
 public:
  explicit RandomWords(uint32_t key) : key_(key) {}
  uint32_t operator()() { return random_word(position_++, key_); }
  int between(int lowest, int highest) {
    return lowest + static_cast<int>((*this)() % (highest - lowest + 1));
  }
  bool one_in(uint32_t count) { return (*this)() % count == 0; }

 private:
  uint32_t key_;
  uint64_t position_ = 0;
};

template <typename T>
std::span<T> view_as(std::span<std::byte> bytes) {
  return {reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T)};
}

/// Calls `part(first, end)` for pieces of 0..count, in a few threads if `count` is large.
/// Throws what one of them threw.
void in_parallel(uint64_t count, const std::function<void(uint64_t, uint64_t)>& part);

}  // namespace gpuinfo
