#pragma once

#include <cstring>
#include <span>

#include "base/named_enum.hpp"

namespace gpuinfo {

constexpr uint64_t divide_up(uint64_t value, uint64_t divisor) {
  return (value + divisor - 1) / divisor;
}

constexpr uint32_t kLongestSide = 1 << 24;

enum class PixelType { f32, u16, u8 };
GPUINFO_ENUM_NAMES(PixelType, "f32", "u16", "u8")

/// Slices of rows, each row padded to a whole number of the kernels' vectors.
struct Volume {
  uint32_t width = 1, height = 1, depth = 1;
  PixelType type = PixelType::f32;
  /// Floats are stored as integers of the same order, which every device compares exactly.
  bool as_keys = false;
  GPUINFO_JSON(Volume, width, height, depth, type, as_keys)

  bool holds_floats() const { return type == PixelType::f32 && !as_keys; }

  uint32_t pixel_bytes() const {
    return type == PixelType::f32 ? 4 : type == PixelType::u16 ? 2 : 1;
  }
  uint32_t pitch() const { return static_cast<uint32_t>(divide_up(width, 4) * 4); }
  uint64_t rows() const { return uint64_t{height} * depth; }
  uint64_t pixels() const { return uint64_t{width} * height * depth; }
  uint64_t row_bytes() const { return uint64_t{pitch()} * pixel_bytes(); }
  uint64_t slice_bytes() const { return row_bytes() * height; }
  uint64_t bytes() const { return slice_bytes() * depth; }
  Volume with_depth(uint32_t slices) const { return {width, height, slices, type, as_keys}; }
  uint32_t pixel_in(std::span<const std::byte> bytes, uint64_t row, uint64_t x) const {
    uint32_t bits = 0;
    std::memcpy(&bits, &bytes[row * row_bytes() + x * pixel_bytes()], pixel_bytes());
    return bits;
  }
  /// One slice of this many rows.
  Volume band(uint32_t count) const { return {width, count, 1, type, as_keys}; }
};

enum class Storage { buffer, image };
GPUINFO_ENUM_NAMES(Storage, "buffer", "image")

}  // namespace gpuinfo
