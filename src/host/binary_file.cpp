#include "host/binary_file.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>

namespace gpuinfo {

std::optional<BinaryFile> BinaryFile::open(const std::string& path) {
  BinaryFile file({});
  // Opening a device can have effects, so the file's type is checked first.
  if (stat(path.c_str(), &file.status_) != 0) return std::nullopt;
  if (!S_ISREG(file.status_.st_mode)) {
    errno = S_ISDIR(file.status_.st_mode) ? EISDIR : EINVAL;
    return std::nullopt;
  }
  file.descriptor_ = Descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file.descriptor_) return std::nullopt;
  return file;
}

BinaryFile::BinaryFile(std::string_view bytes) : bytes_(bytes) {
  status_.st_size = std::ssize(bytes);
}

std::string BinaryFile::read(ByteRange range) const {
  if (range.offset >= size()) return {};
  if (!descriptor_) return std::string(bytes_.substr(range.offset, range.size));
  std::string bytes(std::min(range.size, size() - range.offset), '\0');
  size_t filled = 0;
  while (filled < bytes.size()) {
    const ssize_t got = pread(descriptor_.get(), bytes.data() + filled, bytes.size() - filled,
                              static_cast<off_t>(range.offset + filled));
    if (got <= 0) break;
    filled += static_cast<size_t>(got);
  }
  bytes.resize(filled);
  return bytes;
}

std::string BinaryFile::text_at(uint64_t offset, size_t limit) const {
  std::string text = read({offset, std::min<size_t>(limit, 256)});
  if (text.find('\0') == std::string::npos) text = read({offset, limit});
  return text.substr(0, text.find('\0'));
}

}  // namespace gpuinfo
