#pragma once

#include "workloads/tally.hpp"

namespace gpuinfo {

/// A pixel of the input as the host knows it. Rows are counted through all slices.
using PixelSource = std::function<uint32_t(uint64_t row, uint64_t x)>;

/// The random content of a volume that may be part of a larger one.
struct RandomContent {
  uint32_t key = 0;
  uint64_t first_slice = 0;

  PixelSource pixels(const Volume& volume) const;
};

/// The checksum of a part of a buffer that starts at `offset`. The checksums of the parts add up to
/// that of the whole.
uint32_t checksum_of(std::span<std::byte> part, uint64_t offset);

/// The median filter for one window and pixel type, and the means to prove it right.
class MedianFilter {
 public:
  /// The filter accepts volumes of any size that have the pixel type of `like`.
  MedianFilter(DeviceContext& device, const Volume& like, int window,
               Storage storage = Storage::buffer);

  void randomize(const Buffer& buffer, const Volume& volume, RandomContent content);
  void enqueue(Queue& queue, const Buffer& input, const Buffer& output, const Volume& volume);
  /// Counts ranks around every pixel on the device. Throws WrongResult.
  void verify(const Buffer& input, const Buffer& output, const Volume& volume);
  /// Compares some rows of the output with std::nth_element, and returns how many pixels that was.
  uint64_t verify_sample(const Buffer& output, const Volume& volume, const PixelSource& input);
  /// The device's checksum_of() a whole buffer.
  uint32_t checksum(const Buffer& buffer, const Volume& volume);

 private:
  /// The launch for a number of rows of one slice.
  using BandShape = std::function<LaunchShape(uint64_t rows)>;

  void launch_bands(Queue& queue, const Kernel& kernel, const Volume& volume,
                    const BandShape& shape_of, const std::vector<Argument>& before,
                    const std::vector<Argument>& after);
  BandShape item_for_each_pixel(const Kernel& kernel, const Volume& volume) const;

  DeviceContext& device_;
  int window_;
  bool packed_;
  Source checks_;
  const Kernel& filter_;
  const Kernel& randomize_;
  const Kernel& check_;
  Tally tally_;
};

}  // namespace gpuinfo
