// NumPy's .npy files, versions 1 to 3.
#pragma once

#include <span>

#include "base/data_type.hpp"
#include "base/raw_text.hpp"
#include "host/binary_file.hpp"

namespace gpuinfo {

struct NpyFile {
  RawText path;
  DataType type;
  bool big_endian = false;  ///< Of its numbers, or of any field of its items.
  bool fortran_order = false;
  std::vector<uint64_t> shape;
  uint64_t data_offset = 0, data_bytes = 0;
  GPUINFO_JSON(NpyFile, path, type, big_endian, fortran_order, shape, data_offset, data_bytes)

  /// Throws UsageError unless the file holds exactly what its header says.
  static NpyFile open(const std::string& path);
  /// The same for a file that is open. The error has only the cause.
  static NpyFile parse(const BinaryFile& file);

  /// What comes before the data of an array of these numbers and this shape, in C order.
  std::string header_in_c_order() const;
};

/// Reads the data of a .npy file, from any thread.
class NpyReader {
 public:
  /// Both throw UsageError.
  explicit NpyReader(const NpyFile& file);
  void read(uint64_t offset, std::span<std::byte> to) const;

 private:
  const NpyFile& file_;
  Descriptor descriptor_;
};

}  // namespace gpuinfo
