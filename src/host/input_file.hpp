#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace gpuinfo {

/// UTF-8 with LF line ends, from what editors and shells write: a BOM, CR LF, UTF-16 or UTF-32.
std::string decode_text(std::string bytes);

/// Hands `take` the bytes of a file that a user named, until the end or until it returns false;
/// "-" is stdin. Returns why the file could not be read, or nothing.
std::optional<std::string> read_blocks(const std::string& path,
                                       const std::function<bool(std::string_view)>& take);

/// The decoded text of such a file. Throws UsageError if it cannot be read, or is empty, binary or
/// larger than `limit`.
std::string read_input(const std::string& path, size_t limit);

}  // namespace gpuinfo
