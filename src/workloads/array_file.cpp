#include "workloads/array_file.hpp"

#include <fcntl.h>

#include "base/units.hpp"
#include "host/output_file.hpp"
#include "workloads/host_data.hpp"

namespace gpuinfo {

/// A bijection, so each median is one of the inputs, bit for bit. Floats come in the order of
/// numpy.sort, with NaNs of either sign last, and with -0 below +0.
template <typename Key>
struct KeyCodec {
  explicit KeyCodec(const NpyFile& file)
      : swapped(file.big_endian), sign(file.type.kind == 'u' ? 0 : kTop) {}

  Key key_of(Key stored) const {
    const Key bits = in_other_order(stored);
    if constexpr (sizeof(Key) == 4) return ((bits & kTop) != 0 ? ~bits : bits | kTop) - kLowNans;
    return bits ^ sign;
  }
  Key stored_as(Key key) const {
    if constexpr (sizeof(Key) == 4) {
      key += kLowNans;
      return in_other_order((key & kTop) != 0 ? key ^ kTop : ~key);
    }
    return in_other_order(key ^ sign);
  }
  Key in_other_order(Key bits) const {
    if constexpr (sizeof(Key) == 4) return swapped ? __builtin_bswap32(bits) : bits;
    return swapped ? __builtin_bswap16(bits) : bits;
  }

  static constexpr Key kTop = Key{1} << (8 * sizeof(Key) - 1);
  static constexpr uint32_t kLowNans = 0x007fffff;  // How many would lie below -infinity.
  bool swapped;
  Key sign;
};

namespace {

/// The size of one read or write. A block stays in a core's cache while it is converted.
constexpr uint64_t kFileBlockBytes = 512 * kKiB;

template <typename Work>
void with_keys(const Volume& volume, std::span<std::byte> bytes, const Work& work) {
  switch (volume.type) {
    case PixelType::f32: return work(view_as<uint32_t>(bytes));
    case PixelType::u16: return work(view_as<uint16_t>(bytes));
    case PixelType::u8: return work(view_as<uint8_t>(bytes));
  }
}

/// Calls `work(row, block)` in a few threads, with room for the unpadded rows from `row` on.
template <typename Key, typename Work>
void in_row_blocks(const Volume& volume, std::span<Key> rows, const Work& work) {
  const uint64_t step = divide_up(kFileBlockBytes, volume.row_bytes());
  in_parallel(rows.size(), [&](uint64_t first, uint64_t end) {
    std::vector<Key> block(step * volume.width);
    for (uint64_t row = first / volume.pitch(); row < end / volume.pitch(); row += step)
      work(row, std::span(block).first(std::min(step, end / volume.pitch() - row) * volume.width));
  });
}

}  // namespace

void ArrayReader::read(uint64_t first_row, std::span<std::byte> to) const {
  with_keys(volume_, to, [&](auto keys) {
    file_.fortran_order ? read_columns(first_row, keys) : read_rows(first_row, keys);
  });
}

template <typename Key>
void ArrayReader::read_rows(uint64_t first_row, std::span<Key> to) const {
  const uint64_t width = volume_.width, pitch = volume_.pitch();
  in_row_blocks(volume_, to, [&](uint64_t row, std::span<Key> block) {
    const KeyCodec<Key> codec(file_);
    reader_.read((first_row + row) * width * sizeof(Key), std::as_writable_bytes(block));
    for (uint64_t i = 0; i < block.size() / width; ++i)
      std::ranges::transform(block.subspan(i * width, width), &to[(row + i) * pitch],
                             [codec](Key stored) { return codec.key_of(stored); });
  });
}

/// In Fortran order, the pixels of all slices at one x and y are neighbours, and then y varies.
template <typename Key>
void ArrayReader::read_columns(uint64_t first_row, std::span<Key> to) const {
  constexpr uint64_t kAcross = 64 / sizeof(Key), kWorthSkipping = 8 * kKiB;
  const uint64_t pitch = volume_.pitch(), depth = volume_.depth, rows = to.size() / pitch,
                 height = std::min<uint64_t>(rows, volume_.height), slices = rows / height;
  const uint64_t down = (depth - slices) * sizeof(Key) >= kWorthSkipping
                            ? 1
                            : divide_up(kFileBlockBytes / kAcross, depth * sizeof(Key));
  const uint64_t start = first_row % volume_.height * depth + first_row / volume_.height;
  in_parallel(to.size(), [&](uint64_t first, uint64_t end) {
    const KeyCodec<Key> codec(file_);
    const uint64_t stride = (down - 1) * depth + slices,
                   last_x = std::min<uint64_t>(end / rows, volume_.width);
    std::vector<Key> block(kAcross * stride);
    for (uint64_t x = first / rows; x < last_x; x += kAcross) {
      const uint64_t across = std::min(kAcross, last_x - x);
      for (uint64_t y = 0; y < height; y += down) {
        const uint64_t count = std::min(down, height - y);
        for (uint64_t i = 0; i < across; ++i)
          reader_.read((start + ((x + i) * volume_.height + y) * depth) * sizeof(Key),
                       std::as_writable_bytes(
                           std::span(block).subspan(i * stride, (count - 1) * depth + slices)));
        for (uint64_t row = 0; row < count; ++row) {
          for (uint64_t slice = 0; slice < slices; ++slice) {
            for (uint64_t i = 0; i < across; ++i)
              to[(slice * height + y + row) * pitch + x + i] =
                  codec.key_of(block[i * stride + row * depth + slice]);
          }
        }
      }
    }
  });
}

ArrayWriter::ArrayWriter(const NpyFile& like, const Volume& volume, const std::string& path,
                         std::string name)
    : like_(like),
      volume_(volume),
      name_(std::move(name)),
      header_(like.header_in_c_order()),
      file_(open(path.c_str(), O_WRONLY | O_CLOEXEC)) {
  if (!file_) cannot_write(name_, errno);
  write_at(0, std::as_bytes(std::span(header_)));
}

void ArrayWriter::write(uint64_t first_row, std::span<std::byte> from) const {
  const uint64_t width = volume_.width, pitch = volume_.pitch();
  with_keys(volume_, from, [&]<typename Key>(std::span<Key> keys) {
    in_row_blocks(volume_, keys, [&](uint64_t row, std::span<Key> block) {
      const KeyCodec<Key> codec(like_);
      for (uint64_t i = 0; i < block.size() / width; ++i)
        std::ranges::transform(keys.subspan((row + i) * pitch, width), &block[i * width],
                               [codec](Key key) { return codec.stored_as(key); });
      write_at(header_.size() + (first_row + row) * width * sizeof(Key), std::as_bytes(block));
    });
  });
  // The disk starts on these rows now, so that the fsync at the end has little left.
  sync_file_range(file_.get(), 0, 0, SYNC_FILE_RANGE_WRITE);
}

void ArrayWriter::write_at(uint64_t offset, std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t put = pwrite(file_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (put <= 0) cannot_write(name_, errno);
    bytes = bytes.subspan(put);
    offset += put;
  }
}

}  // namespace gpuinfo
