#include "host/input_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <cstring>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "host/descriptor.hpp"

namespace gpuinfo {
namespace {

/// Invalid text is left unchanged, and is later refused as binary.
std::string from_wide(const std::string& bytes, size_t width, bool big_endian) {
  return utf8_from_wide(bytes, width, big_endian).value_or(bytes);
}

std::string to_utf8(std::string bytes) {
  using namespace std::string_view_literals;
  if (bytes.starts_with("\xFF\xFE\0\0"sv) || bytes.starts_with("\0\0\xFE\xFF"sv))
    return from_wide(bytes, 4, bytes[0] == '\0');
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF"))
    return from_wide(bytes, 2, bytes[0] == '\xFE');
  // Without a byte order mark, UTF-16 still shows in the ASCII that all of these files start with.
  const bool alternates = bytes.size() >= 4 && (bytes[0] == '\0') == (bytes[2] == '\0') &&
                          (bytes[1] == '\0') == (bytes[3] == '\0') &&
                          (bytes[0] == '\0') != (bytes[1] == '\0');
  return alternates ? from_wide(bytes, 2, bytes[0] == '\0') : bytes;
}

[[noreturn]] void cannot_read(const std::string& path, const std::string& why) {
  throw UsageError("cannot read " + (path == "-" ? "stdin" : "'" + path + "'") + ": " + why);
}

}  // namespace

std::string decode_text(std::string bytes) {
  std::string text = to_utf8(std::move(bytes));
  if (text.starts_with("\uFEFF")) text.erase(0, 3);
  return contains(text, "\r") ? replace_all(replace_all(text, "\r\n", "\n"), "\r", "\n") : text;
}

std::optional<std::string> read_blocks(const std::string& path,
                                       const std::function<bool(std::string_view)>& take) {
  const Descriptor file(path == "-" ? dup(STDIN_FILENO)
                                    : open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY));
  if (!file) return std::strerror(errno);
  std::array<char, 65536> block;
  while (const ssize_t got = read(file.get(), block.data(), block.size())) {
    if (got < 0) return std::strerror(errno);
    if (!take({block.data(), static_cast<size_t>(got)})) break;
  }
  return std::nullopt;
}

std::string read_input(const std::string& path, size_t limit) {
  std::string bytes;
  const auto refuse_above_limit = [&](uint64_t size) {
    if (size > limit)
      cannot_read(path, "it is larger than " + format_bytes(static_cast<double>(limit)));
  };
  if (struct stat status{}; path != "-" && stat(path.c_str(), &status) == 0)
    refuse_above_limit(static_cast<uint64_t>(status.st_size));
  const auto problem = read_blocks(path, [&](std::string_view block) {
    refuse_above_limit(bytes.append(block).size());
    return true;
  });
  if (problem) cannot_read(path, *problem);
  std::string text = decode_text(std::move(bytes));
  if (text.find('\0') != std::string::npos) cannot_read(path, "it is binary, not text");
  if (trim(text).empty()) cannot_read(path, "it is empty");
  return text;
}

}  // namespace gpuinfo
