// The rounding of tensor cores is not specified, so the host can only check integer problems whose
// sums stay exact. The later tiles nearly cancel the earlier ones, which keeps every partial sum
// small while the operands are large. Operands of arbitrary size are checked by a vote among the
// multiprocessors.
#include <fmt/format.h>

#include <bit>

#include "workloads/float_format.hpp"
#include "workloads/loads.hpp"
#include "workloads/source.hpp"

namespace gpuinfo {
namespace {

constexpr int kWarp = 32;

/// Where kernels/tensor.cl keeps each number. A line is a row of a left-hand tile, or a column of a
/// right-hand one.
struct TensorLayout {
  TensorFormat format;
  std::optional<FloatFormat> left, right;  ///< None for integers.
  int element_bits;
  int largest_left, largest_right;  ///< Of the exact problems.
  int columns;
  bool volta = false;

  int per_word() const { return std::max(1, 32 / element_bits); }
  int line_words() const { return volta ? 4 : 8; }
  int depth() const { return line_words() * per_word(); }
  int left_lines() const { return 4 * kWarp / line_words(); }
  int right_lines() const { return columns * 8 / line_words(); }

  // The word of a tile that a lane holds in a register, counted along the lines.
  int left_word(int lane, int i) const {
    return volta ? lane * 4 + i : (lane / 4 + i % 2 * 8) * 8 + lane % 4 + i / 2 * 4;
  }
  int right_word(int lane, int i) const {
    return volta ? (i / 4 * kWarp + lane) * 4 + i % 4
                 : (i / 2 * 8 + lane / 4) * 8 + lane % 4 + i % 2 * 4;
  }
  /// The two lines whose product is a lane's sum number `i`.
  std::pair<int, int> lines_of_sum(int lane, int i) const {
    if (!volta) return {lane / 4 + i % 4 / 2 * 8, i / 4 * 8 + lane % 4 * 2 + i % 2};
    return {(lane & ~2) + (i & 2), i / 8 * kWarp + (lane & 14) + (i & 1) + (i & 4) * 4};
  }
};

TensorLayout layout_of(TensorFormat format) {
  // Partial sums stay below 2^22. Hopper and Ada add fp8's with 13 bits, so those stay below 2^12.
  switch (format) {
    case TensorFormat::bf16: return {format, kBf16, kBf16, 16, 127, 126};
    case TensorFormat::fp16: return {format, kFp16, kFp16, 16, 255, 126};
    case TensorFormat::tf32: return {format, kTf32, kTf32, 32, 511, 254};
    case TensorFormat::fp8: return {format, kE4m3, kE5m2, 8, 7, 3};
    case TensorFormat::int8: return {format, {}, {}, 8, 127, 126};
    case TensorFormat::fp64: break;
  }
  return {format, kFp64, kFp64, 64, (1 << 19) - 1, (1 << 28) - 1};
}

using Values = std::vector<int>;     ///< A tile, line after line.
using Bits = std::vector<uint64_t>;  ///< The same, in the format's bits.

void append_word(const TensorLayout& layout, const Bits& tile, int word,
                 std::vector<uint32_t>& pool) {
  uint64_t packed = 0;
  for (int i = 0; i < layout.per_word(); ++i)
    packed |= tile[word * layout.per_word() + i] << i * layout.element_bits;
  pool.push_back(static_cast<uint32_t>(packed));
  if (layout.element_bits == 64) pool.push_back(packed >> 32);
}

void append_left(const TensorLayout& layout, const Bits& tile, std::vector<uint32_t>& pool) {
  for (int i = 0; i < 4 * kWarp; ++i)
    append_word(layout, tile, layout.left_word(i / 4, i % 4), pool);
}

void append_right(const TensorLayout& layout, const Bits& tile, std::vector<uint32_t>& pool) {
  for (int i = 0; i < layout.columns * 8; ++i)
    append_word(layout, tile, layout.right_word(i % kWarp, i / kWarp), pool);
}

Values random_values(int count, int largest, RandomWords& random) {
  Values values(count);
  for (int& value : values) value = random.between(-largest, largest);
  return values;
}

Bits bits_of(const Values& values, const std::optional<FloatFormat>& format, int element_bits) {
  Bits bits;
  for (const int value : values)
    bits.push_back(format ? encode(*format, value) << (element_bits - format->bits())
                          : static_cast<uint8_t>(value));
  return bits;
}

/// What is left of a right-hand tile once the later one has cancelled it.
Values random_remainder(const TensorLayout& layout, RandomWords& random) {
  const int depth = layout.depth();
  if (layout.format != TensorFormat::fp8)
    return random_values(layout.right_lines() * depth, 1, random);
  Values sparse(static_cast<size_t>(layout.right_lines()) * depth);
  for (int line = 0; line < layout.right_lines(); ++line) {
    const int k = random.between(0, depth - 1);
    sparse[line * depth + k] = random.one_in(2) ? 1 : -1;
  }
  return sparse;
}

uint32_t lane_answer(const TensorLayout& layout, const std::array<Values, 2>& left,
                     const std::array<Values, 2>& remainders, int lane) {
  const int depth = layout.depth();
  uint32_t answer = 0;
  for (int i = 0; i < layout.columns / 2; ++i) {
    const auto [row, column] = layout.lines_of_sum(lane, i);
    int sum = 0;
    for (int tile = 0; tile < 2; ++tile) {
      for (int k = 0; k < depth; ++k)
        sum += left[tile][row * depth + k] * remainders[tile][column * depth + k];
    }
    sum *= kTensorCycles;
    if (layout.format == TensorFormat::fp64) {
      for (const uint32_t word : std::bit_cast<std::array<uint32_t, 2>>(static_cast<double>(sum)))
        answer = fold(answer, word);
    } else {
      answer = fold(answer, layout.left ? std::bit_cast<uint32_t>(static_cast<float>(sum)) : sum);
    }
  }
  return answer;
}

Exact make_exact_products(const TensorLayout& layout, RandomWords& random, uint32_t rounds,
                          std::vector<uint32_t>& pool) {
  std::array<Values, 2> right, remainders, left;
  for (Values& tile : right) {
    tile = random_values(layout.right_lines() * layout.depth(), layout.largest_right, random);
    append_right(layout, bits_of(tile, layout.right, layout.element_bits), pool);
  }
  for (int tile = 0; tile < 2; ++tile) {
    remainders[tile] = random_remainder(layout, random);
    std::ranges::transform(remainders[tile], right[tile], right[tile].begin(), std::minus());
    append_right(layout, bits_of(right[tile], layout.right, layout.element_bits), pool);
  }
  std::vector<uint32_t> answers;
  for (uint32_t entry = 0; entry < kTeamPool; ++entry) {
    for (Values& tile : left) {
      tile = random_values(layout.left_lines() * layout.depth(), layout.largest_left, random);
      append_left(layout, bits_of(tile, layout.left, layout.element_bits), pool);
    }
    for (int lane = 0; lane < kWarp; ++lane)
      answers.push_back(lane_answer(layout, left, remainders, lane));
  }
  return after_rounds(answers, kWarp, rounds);
}

/// Each line has numbers of about one size, so that none of its products is lost in the sum.
Bits full_range_tile(const TensorLayout& layout, const FloatFormat& format,
                     const std::vector<int>& exponents, RandomWords& random) {
  Bits tile;
  for (const int exponent : exponents) {
    for (int k = 0; k < layout.depth(); ++k)
      tile.push_back(random_float(format, exponent + random.between(-3, 3), random)
                     << (layout.element_bits - format.bits()));
  }
  return tile;
}

Voted make_full_range_products(const TensorLayout& layout, RandomWords& random,
                               std::vector<uint32_t>& pool) {
  const std::vector<int> columns =
      random_values(layout.right_lines(), layout.right->bias(), random);
  std::array<Bits, kTensorTiles> right;
  for (int tile = 0; tile < kTensorTiles; ++tile) {
    right[tile] = full_range_tile(layout, *layout.right, columns, random);
    // In every other column the later tiles nearly cancel, so that the products' last bits count.
    const uint64_t sign = uint64_t{1} << (layout.element_bits - 1);
    for (size_t i = 0; tile >= 2 && i < right[tile].size(); ++i) {
      if (i / layout.depth() % 2 == 0 && i % layout.depth() != 0)
        right[tile][i] = right[tile - 2][i] ^ sign;
    }
    append_right(layout, right[tile], pool);
  }
  for (uint32_t entry = 0; entry < kTeamPool; ++entry) {
    const std::vector<int> rows = random_values(layout.left_lines(), layout.left->bias(), random);
    for (int tile = 0; tile < 2; ++tile)
      append_left(layout, full_range_tile(layout, *layout.left, rows, random), pool);
  }
  return {size_t{kTeamPool} * kWarp};
}

int mma_target(const Capabilities& caps, TensorFormat format) {
  const auto one_of = [&caps](std::initializer_list<int> targets) {
    const int target = ptx_target(caps, targets);
    if (target == 0) throw Unsupported{why_no_target(caps, *targets.begin())};
    return target;
  };
  switch (format) {
    case TensorFormat::fp16: return one_of({70, 75, 80});
    case TensorFormat::fp8: return one_of({89});
    case TensorFormat::int8: return one_of({75, 80});
    case TensorFormat::fp64: return one_of({80, 90});
    case TensorFormat::bf16:
    case TensorFormat::tf32: break;
  }
  return one_of({80});
}

Load product_load(const DeviceContext& device, TensorFormat format, bool full_range) {
  const Capabilities& caps = device.capabilities();
  // NVIDIA's OpenCL takes inline PTX too, but has no target for Hopper's own instructions.
  const bool warpgroups = caps.compute_capability == 90 && ptx_target(caps, {90}) > 0 &&
                          device.api() == Api::cuda && format != TensorFormat::fp64;
  const int target = warpgroups ? 90 : mma_target(caps, format);
  TensorLayout layout = layout_of(format);
  layout.columns = warpgroups ? 256 : format == TensorFormat::fp64 ? 32 : 64;
  layout.volta = target == 70;
  const std::string name = name_of(format),
                    instruction = (warpgroups ? "wgmma " : "mma.sync ") + name;
  const Macros macros = {{"SM", target}, {"COLUMNS", layout.columns}, {"FORMAT_" + name, 1}};
  return {embedded_source(warpgroups ? "wgmma_" + name : fmt::format("mma_{}_{}", name, target),
                          {"tensor.cl"}, with_ptx(caps, macros)),
          1.0 * layout.depth() * layout.columns * +kTensorTiles * +kTensorCycles,
          [=](uint32_t key, uint32_t rounds) {
            RandomWords random(key);
            Problems problems{.classes = {{instruction}}};
            if (full_range) {
              problems.classes[0].results = make_full_range_products(layout, random, problems.pool);
            } else {
              problems.classes[0].results =
                  make_exact_products(layout, random, rounds, problems.pool);
            }
            return problems;
          },
          instruction};
}

}  // namespace

Load tensor_load(DeviceContext& device, TensorFormat format) {
  return product_load(device, format, false);
}

std::vector<Load> tensor_range_loads(DeviceContext& device) {
  // Every GPU with tensor cores has fp16, so its skip reason applies to all formats.
  std::vector<Load> loads = {product_load(device, TensorFormat::fp16, true)};
  for (const auto format :
       {TensorFormat::bf16, TensorFormat::tf32, TensorFormat::fp8, TensorFormat::fp64}) {
    try {
      loads.push_back(product_load(device, format, true));
    } catch (const Unsupported& unsupported) {
      loads.front().skipped_classes[name_of(format)] = unsupported.reason;
    }
  }
  // Short launches test more operands. At full speed, these loads in turn would also exceed the
  // power cap, which regulates the mean, and overheat the hotspot of a healthy GPU.
  for (Load& load : loads) load.launch_seconds = 0.001;
  return loads;
}

}  // namespace gpuinfo
