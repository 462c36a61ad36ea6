// Moves the rows of a user's .npy file to and from the form that the median's kernels take:
// padded, and as unsigned keys in the order of the values. Rows are counted through all slices.
#pragma once

#include "base/volume.hpp"
#include "host/npy.hpp"

namespace gpuinfo {

class ArrayReader {
 public:
  /// Both throw UsageError.
  ArrayReader(const NpyFile& file, const Volume& volume)
      : file_(file), volume_(volume), reader_(file) {}
  /// Fills `to`. Of a file in Fortran order, the rows must be whole slices or lie within one.
  void read(uint64_t first_row, std::span<std::byte> to) const;

 private:
  template <typename Key>
  void read_rows(uint64_t first_row, std::span<Key> to) const;
  template <typename Key>
  void read_columns(uint64_t first_row, std::span<Key> to) const;

  const NpyFile& file_;
  Volume volume_;
  NpyReader reader_;
};

/// Writes an array of the type and shape of `like`, in C order, into a file that exists.
class ArrayWriter {
 public:
  /// Both throw UsageError, which calls the file `name`.
  ArrayWriter(const NpyFile& like, const Volume& volume, const std::string& path, std::string name);
  void write(uint64_t first_row, std::span<std::byte> from) const;

 private:
  void write_at(uint64_t offset, std::span<const std::byte> bytes) const;

  const NpyFile& like_;
  Volume volume_;
  std::string name_, header_;
  Descriptor file_;
};

}  // namespace gpuinfo
