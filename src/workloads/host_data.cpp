#include "workloads/host_data.hpp"

#include <algorithm>
#include <future>
#include <thread>

namespace gpuinfo {

void in_parallel(uint64_t count, const std::function<void(uint64_t, uint64_t)>& part) {
  const uint64_t pieces = std::clamp<uint64_t>(
      std::min<uint64_t>(count >> 19, std::thread::hardware_concurrency()), 1, 8);
  std::vector<std::future<void>> others;
  for (uint64_t i = 1; i < pieces; ++i)
    others.push_back(
        std::async(std::launch::async, part, count * i / pieces, count * (i + 1) / pieces));
  part(0, count / pieces);
  for (auto& other : others) other.get();
}

}  // namespace gpuinfo
