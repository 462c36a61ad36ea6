#include "workloads/median.hpp"

#include <fmt/format.h>

#include <atomic>
#include <bit>
#include <numeric>

#include "workloads/kernels/generator/network.hpp"
#include "workloads/patterns.hpp"
#include "workloads/source.hpp"

namespace gpuinfo {
namespace {

constexpr unsigned kMostGroups = 65535;  // In CUDA's second and third dimension.

unsigned groups_for(uint64_t items, uint64_t each) {
  return static_cast<unsigned>(divide_up(items, each));
}

/// Hopper and later GPUs compare two 16-bit values in one instruction, given a driver for CUDA 12.
bool can_pack(const DeviceContext& device, PixelType type, int window) {
  return type != PixelType::f32 && window <= 9 && ptx_target(device.capabilities(), {90}) > 0;
}

Macros pixel_macros(const Volume& like) {
  Macros macros = {{"PIXEL_BYTES", like.pixel_bytes()}};
  if (like.as_keys) macros["KEYS"] = 1;
  return macros;
}

/// The largest group whose sorted columns fit in local memory. The PTX is built for 128, which fits
/// on every NVIDIA GPU.
unsigned largest_filter_group(const Capabilities& caps, int window) {
  const network::Tile tile = network::tile_for(window);
  const uint64_t item_bytes = sizeof(uint32_t) * tile.width * (tile.height + window - 1);
  return std::bit_floor(std::clamp<uint64_t>(caps.local_bytes / item_bytes, 1, 128));
}

Source filter_source(const DeviceContext& device, const Volume& like, int window, Storage storage,
                     bool packed) {
  Macros macros = with_ptx(device.capabilities(), pixel_macros(like));
  macros["WINDOW"] = window;
  macros["GROUP_SIZE"] = largest_filter_group(device.capabilities(), window);
  if (packed) macros["PACKED"] = 1;
  if (storage == Storage::image) macros["IMAGES"] = 1;
  Source source = embedded_source(
      fmt::format("median{}_{}{}", window, like.pixel_bytes(), packed ? "_packed" : ""),
      {fmt::format("network{}.h", window), "median.cl"}, macros);
  // The kernel only moves and compares its floats, so this saves embedding each network again.
  if (like.as_keys) source.ptx = replace_all(replace_all(source.ptx, ".f32", ".u32"), " 0f", " 0x");
  return source;
}

Source check_source(const Volume& like) {
  return embedded_source(
      like.as_keys ? "median_check_keys" : fmt::format("median_check{}", like.pixel_bytes()),
      {"median_check.cl"}, pixel_macros(like));
}

std::string pixel_at(const Volume& volume, uint64_t position) {
  const uint64_t row = position / volume.pitch();
  return fmt::format("pixel x {}, y {} of slice {}", position % volume.pitch(), row % volume.height,
                     row / volume.height);
}

uint32_t median_on_host(const Volume& volume, const PixelSource& input, int window, int64_t x,
                        uint64_t row) {
  const auto y = static_cast<int64_t>(row % volume.height);
  std::vector<uint32_t> values;
  for (int i = 0; i < window * window; ++i) {
    const int64_t near_y = std::clamp<int64_t>(y + i / window - window / 2, 0, volume.height - 1);
    const int64_t near_x = std::clamp<int64_t>(x + i % window - window / 2, 0, volume.width - 1);
    values.push_back(input(row - y + near_y, near_x));
  }
  const auto middle = values.begin() + window * window / 2;
  std::nth_element(values.begin(), middle, values.end(), [&](uint32_t a, uint32_t b) {
    return volume.holds_floats() ? std::bit_cast<float>(a) < std::bit_cast<float>(b) : a < b;
  });
  return *middle;
}

}  // namespace

PixelSource RandomContent::pixels(const Volume& volume) const {
  return [*this, volume](uint64_t row, uint64_t x) {
    return random_pixel((first_slice * volume.height + row) * volume.pitch() + x, key,
                        volume.pixel_bytes());
  };
}

uint32_t checksum_of(std::span<std::byte> part, uint64_t offset) {
  const auto words = view_as<const uint32_t>(part);
  std::atomic<uint32_t> total = 0;
  in_parallel(words.size(), [&](uint64_t first, uint64_t end) {
    uint32_t sum = 0;
    for (uint64_t i = first; i < end; ++i) sum += random_word(offset / sizeof sum + i, words[i]);
    total += sum;
  });
  return total;
}

MedianFilter::MedianFilter(DeviceContext& device, const Volume& like, int window, Storage storage)
    : device_(device),
      window_(window),
      packed_(storage == Storage::buffer && can_pack(device, like.type, window)),
      checks_(check_source(like)),
      filter_(device.kernel(filter_source(device, like, window, storage, packed_), "median")),
      randomize_(device.kernel(checks_, "randomize")),
      check_(device.kernel(checks_, "check_ranks")),
      tally_(device) {}

void MedianFilter::launch_bands(Queue& queue, const Kernel& kernel, const Volume& volume,
                                const BandShape& shape_of, const std::vector<Argument>& before,
                                const std::vector<Argument>& after) {
  constexpr uint64_t kRowStep = 4;  // Bands end between tiles, and between groups of pixels.
  const Capabilities& caps = device_.capabilities();
  // A band keeps even a small GPU busy for well under a second, far from any watchdog.
  const uint64_t band_rows = uint64_t{caps.units} * (caps.is_cpu ? 10'000'000 : 100'000'000) /
                             (window_ * window_) / volume.pitch();
  const uint64_t rows =
      std::clamp<uint64_t>(band_rows, kRowStep, kMostGroups) / kRowStep * kRowStep;
  const uint64_t slices = std::clamp<uint64_t>(band_rows / volume.height, 1, kMostGroups);
  int launches = 0;
  for (uint64_t slice = 0; slice < volume.depth; slice += slices) {
    for (uint64_t row = 0; row < volume.height; row += rows) {
      if (++launches % 8 == 0) {
        queue.finish();
        device_.check_in();
      }
      std::vector<Argument> arguments = before;
      arguments.insert(arguments.end(), {volume.width, volume.height, volume.pitch(),
                                         static_cast<uint32_t>(slice), static_cast<uint32_t>(row)});
      arguments.insert(arguments.end(), after.begin(), after.end());
      LaunchShape shape = shape_of(std::min(rows, volume.height - row));
      shape.groups[2] = std::min(slices, volume.depth - slice);
      queue.launch(kernel, shape, arguments);
    }
  }
}

MedianFilter::BandShape MedianFilter::item_for_each_pixel(const Kernel& kernel,
                                                          const Volume& volume) const {
  const unsigned size = std::min(128U, group_size_for(device_.capabilities(), kernel)),
                 across = std::min(32U, size), down = size / across;
  return [=](uint64_t rows) {
    return LaunchShape{{groups_for(volume.pitch(), across), groups_for(rows, down), 1},
                       {across, down, 1}};
  };
}

void MedianFilter::randomize(const Buffer& buffer, const Volume& volume, RandomContent content) {
  launch_bands(device_.queue(), randomize_, volume, item_for_each_pixel(randomize_, volume),
               {&buffer}, {content.first_slice * volume.height * volume.pitch(), content.key});
}

void MedianFilter::enqueue(Queue& queue, const Buffer& input, const Buffer& output,
                           const Volume& volume) {
  const network::Tile tile = network::tile_for(window_);
  const Capabilities& caps = device_.capabilities();
  const unsigned size =
      std::min(largest_filter_group(caps, window_), group_size_for(caps, filter_));
  const unsigned halo = 2 * network::halo_for(window_);
  if (size <= halo) throw Unsupported{"the device's work-groups or its local memory are too small"};
  const auto shape_of = [&](uint64_t rows) {
    const uint64_t tiles =
        volume.pitch() / tile.width * divide_up(rows, tile.height * (packed_ ? 2UL : 1UL));
    return LaunchShape{{groups_for(tiles, size - halo), 1, 1}, {size, 1, 1}};
  };
  launch_bands(queue, filter_, volume, shape_of, {&input, &output}, {1U, ~0U});
}

void MedianFilter::verify(const Buffer& input, const Buffer& output, const Volume& volume) {
  tally_.expect(volume.pixels());
  launch_bands(device_.queue(), check_, volume, item_for_each_pixel(check_, volume),
               {&input, &output}, {static_cast<uint32_t>(window_), tally_.buffer()});
  const Tally::Count count = tally_.count();
  if (count.unproven == 0) return;
  throw WrongResult{
      .errors = count.unproven,
      .summary = fmt::format("{} of {} pixels could not be verified as the median of their window",
                             count.unproven, volume.pixels()),
      .evidence = {count.first ? fmt::format("{} is {:#x}", pixel_at(volume, count.first->position),
                                             count.first->actual)
                               : "the device did not run the check over every pixel"}};
}

uint64_t MedianFilter::verify_sample(const Buffer& output, const Volume& volume,
                                     const PixelSource& input) {
  const uint64_t all_rows = volume.rows(), step = divide_up(volume.width, 1024);
  std::vector<std::byte> bytes(volume.row_bytes());
  uint64_t checked = 0;
  for (const uint64_t row :
       std::set<uint64_t>{0, all_rows - 1, fresh_seed() % all_rows, fresh_seed() % all_rows}) {
    device_.queue().read(output, row * bytes.size(), bytes);
    device_.queue().finish();
    for (uint64_t x = 0; x < volume.width; x += step, ++checked) {
      const uint32_t actual = volume.pixel_in(bytes, 0, x);
      const uint32_t expected =
          median_on_host(volume, input, window_, static_cast<int64_t>(x), row);
      if (actual == expected) continue;
      throw WrongResult{
          .summary = "a pixel differs from the host's median",
          .evidence = {fmt::format("{}: expected {:#x}, got {:#x}",
                                   pixel_at(volume, row * volume.pitch() + x), expected, actual)}};
    }
  }
  return checked;
}

uint32_t MedianFilter::checksum(const Buffer& buffer, const Volume& volume) {
  const Kernel& kernel = device_.kernel(checks_, "checksum");
  const unsigned size = group_size_for(device_.capabilities(), kernel);
  const uint64_t words = volume.bytes() / sizeof(uint32_t);
  std::array<uint32_t, kTallyCounters> sums{};
  const auto counters = device_.context().allocate(sizeof sums);
  Queue& queue = device_.queue();
  queue.fill(*counters, sizeof sums, 0);
  queue.launch(kernel, {{groups_for(words, size * 32), 1, 1}, {size, 1, 1}},
               {&buffer, words, counters.get()});
  queue.read(*counters, 0, std::as_writable_bytes(std::span(sums)));
  queue.finish();
  return std::accumulate(sums.begin(), sums.end(), uint32_t{0});
}

}  // namespace gpuinfo
