#pragma once

#include <string>
#include <string_view>

namespace gpuinfo {

/// UTF-8 with LF line ends, from what editors and shells write: a BOM, CR LF, UTF-16 or UTF-32.
std::string decode_text(std::string bytes);

/// The decoded text of a file that a user named; "-" is stdin. Throws UsageError if it cannot be
/// read, or is empty, binary or larger than `limit`.
std::string read_input(const std::string& path, size_t limit);

}  // namespace gpuinfo
