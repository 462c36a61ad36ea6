#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>

#include "host/descriptor.hpp"

namespace gpuinfo {

struct ByteRange {
  uint64_t offset = 0, size = 0;

  uint64_t end() const { return offset + size; }
};

/// The value at an offset of some bytes; zero if it is not wholly inside them.
template <typename T>
T value_at(std::string_view bytes, uint64_t offset) {
  T value{};
  if (offset <= bytes.size() && bytes.size() - offset >= sizeof value)
    std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

/// A file that may be huge, read piece by piece. A mapping would count against this process's
/// memory, and kill it if the file shrank.
class BinaryFile {
 public:
  /// Nothing, with errno set, unless it is a regular file that can be read.
  static std::optional<BinaryFile> open(const std::string& path);
  /// The bytes must outlive it.
  explicit BinaryFile(std::string_view bytes);

  uint64_t size() const { return static_cast<uint64_t>(status_.st_size); }
  const struct stat& status() const { return status_; }
  bool holds(ByteRange range) const {
    return range.offset <= size() && range.size <= size() - range.offset;
  }
  /// The part of the range that lies within the file.
  std::string read(ByteRange range) const;
  /// The text up to a NUL, or the first `limit` bytes of it.
  std::string text_at(uint64_t offset, size_t limit) const;

 private:
  Descriptor descriptor_;
  std::string_view bytes_;
  struct stat status_ {};
};

}  // namespace gpuinfo
