#include "workloads/loads.hpp"

#include <bit>
#include <cmath>

#include "workloads/patterns.hpp"
#include "workloads/source.hpp"

namespace gpuinfo {
namespace {

constexpr const char *kMultiplyAdd = "multiply-add", *kExchange = "store, load, atomic add";

template <typename T>
using Chains = std::array<T, kChains>;

template <typename T>
void advance(Chains<T>& x) {
  if constexpr (std::is_integral_v<T>) {
    for (int i = 0; i < kChains; ++i) x[i] += x[i ^ 4] * x[i ^ 4];
  } else {
    for (int i = 0; i < 2; ++i) x[4 + i] = std::fma(x[6 + i], T{0.7F}, x[4 + i]);
    for (int i = 0; i < 4; ++i) x[i] = std::fma(x[i], x[i], T{-1.9F});
    for (int i = 0; i < 2; ++i) x[6 + i] = std::fma(x[4 + i], T{-0.7F}, x[6 + i]);
  }
}

template <typename T>
Chains<T> starting_values(uint32_t key, uint32_t entry) {
  Chains<T> x{};
  for (int i = 0; i < kChains; ++i) {
    const uint32_t bits = random_word(entry * kChains + i, key);
    if constexpr (std::is_integral_v<T>) {
      x[i] = bits;
    } else {
      // The rotating pairs range over many binades, all far from denormals and overflow.
      const int binades = sizeof(T) == 4 ? 100 : 1600;
      const int exponent =
          i < 4 ? 0 : static_cast<int>(random_word(entry, ~key) % binades) - binades / 2;
      x[i] = std::ldexp(static_cast<T>(static_cast<int32_t>(bits | 1) / 1.3e9), exponent);
    }
  }
  return x;
}

template <typename T>
Problems make_chain_problems(uint32_t key, uint32_t rounds) {
  using Words = std::array<uint32_t, sizeof(Chains<T>) / 4>;
  Problems problems;
  std::vector<uint32_t> answers;
  for (uint32_t entry = 0; entry < kChainPool; ++entry) {
    Chains<T> x = starting_values<T>(key, entry);
    for (const uint32_t word : std::bit_cast<Words>(x)) problems.pool.push_back(word);
    for (int step = 0; step < kChainSteps; ++step) advance(x);
    uint32_t answer = 0;
    for (const uint32_t word : std::bit_cast<Words>(x)) answer = fold(answer, word);
    answers.push_back(answer);
  }
  problems.classes = {{kMultiplyAdd, after_rounds(answers, 1, rounds)}};
  return problems;
}

template <typename T>
Load chain_load(const DeviceContext& device) {
  const int bits = std::is_integral_v<T> ? 0 : 8 * sizeof(T);
  const Macros macros = {{"ELEMENT_BITS", bits}, {"UNROLL", device.capabilities().is_cpu ? 2 : 64}};
  return {embedded_source("chains" + std::to_string(bits), {"chains.cl"},
                          with_ptx(device.capabilities(), macros)),
          2.0 * +kChains * +kChainSteps, make_chain_problems<T>, kMultiplyAdd};
}

Problems make_exchange_problems(uint32_t key, uint32_t rounds, unsigned size) {
  Problems problems;
  std::vector<uint32_t> answers;
  for (uint32_t entry = 0; entry < kTeamPool; ++entry) {
    std::vector<uint32_t> values(size);
    for (uint32_t& value : values)
      problems.pool.push_back(value = random_word(problems.pool.size(), key));
    std::array<uint32_t, kLocalCounters> counters{};
    for (uint32_t move = 0; move < kLocalSteps; ++move) {
      const std::vector<uint32_t> board = values;
      for (uint32_t item = 0; item < size; ++item) {
        values[item] = fold(board[item], board[(item * 5 + move + 1) % size]);
        counters[(values[item] >> 16) % kLocalCounters] += values[item];
      }
    }
    for (uint32_t item = 0; item < size; ++item)
      answers.push_back(fold(values[item], counters[item % kLocalCounters]));
  }
  problems.classes = {{kExchange, after_rounds(answers, size, rounds)}};
  return problems;
}

}  // namespace

Load fp32_load(DeviceContext& device) { return chain_load<float>(device); }
Load int_load(DeviceContext& device) { return chain_load<uint32_t>(device); }

Load fp64_load(DeviceContext& device) {
  if (!device.capabilities().fp64) throw Unsupported{"the device has no double precision"};
  return chain_load<double>(device);
}

Load local_load(DeviceContext& device) {
  const Source source = embedded_source("local", {"local.cl"}, with_ptx(device.capabilities(), {}));
  const unsigned size = group_size_for(device.capabilities(), device.kernel(source, "solve"));
  if (size < kLocalCounters) throw Unsupported{"the device's work-groups are too small"};
  return {
      source, 3.0 * +kLocalSteps,
      [size](uint32_t key, uint32_t rounds) { return make_exchange_problems(key, rounds, size); },
      kExchange};
}

}  // namespace gpuinfo
