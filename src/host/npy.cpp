#include "host/npy.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/errors.hpp"
#include "host/files.hpp"

namespace gpuinfo {
namespace {

constexpr std::string_view kNpyMagic = "\x93NUMPY";

[[noreturn]] void refuse_npy(const std::string& path, const std::string& why) {
  throw UsageError("cannot read '" + path + "': " + why);
}

[[noreturn]] void damaged_header() { throw UsageError("its header is damaged"); }

/// The header is a Python literal, which differs from JSON only in its spelling.
Json parse_python_literal(std::string_view text) {
  std::string json, closers;
  for (size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '\'' || letter == '"') {
      const size_t start = at + 1;
      while (++at < text.size() && text[at] != letter) at += text[at] == '\\' ? 1 : 0;
      json += dump(text.substr(start, at - start));
    } else if (letter == '(' || letter == '[' || letter == '{') {
      closers += letter == '(' ? ')' : letter == '[' ? ']' : '}';
      if (std::ssize(closers) > kDeepestNesting) damaged_header();
      json += letter == '{' ? '{' : '[';
    } else if (letter == ')' || letter == ']' || letter == '}') {
      if (!closers.ends_with(letter)) damaged_header();
      closers.pop_back();
      json.erase(json.find_last_not_of(' ') + 1);
      if (json.ends_with(',')) json.pop_back();
      json += letter == '}' ? '}' : ']';
    } else {  // Python 2 wrote 512L.
      json += letter == 'T' ? 't' : letter == 'F' ? 'f' : letter == 'L' ? ' ' : letter;
    }
  }
  return Json::parse(json);
}

uint64_t bytes_of_items(uint64_t item_bytes, const Json& shape) {
  if (!shape.is_array()) damaged_header();
  for (const Json& side : shape) {
    if (!side.is_number_unsigned()) damaged_header();
    if (__builtin_mul_overflow(item_bytes, side.get<uint64_t>(), &item_bytes))
      throw UsageError("its header describes more data than any file holds");
  }
  return item_bytes;
}

/// From a text such as "<f4", or a list of fields.
DataType read_dtype(const Json& descr, bool& big_endian) {
  DataType type;
  if (descr.is_array()) {
    for (const Json& field : descr)
      type.bytes += bytes_of_items(read_dtype(field.at(1), big_endian).bytes,
                                   field.size() > 2 ? field[2] : Json::array());
    return type;
  }
  const std::string text = descr;
  if (text.size() < 2 || !contains("<>|=", text.substr(0, 1))) damaged_header();
  if (text[1] == 'O') throw UsageError("it holds pickled Python objects, not numbers");
  const auto size = parse_integer<uint32_t>(text.substr(2, text.find('[') - 2));
  if (!size) damaged_header();
  if (contains("fiubc", text.substr(1, 1))) type.kind = text[1];
  if (type.is_number() && *size == 0) damaged_header();
  type.bytes = uint64_t{*size} * (text[1] == 'U' ? 4 : 1);
  big_endian |= text[0] == '>' && type.bytes > 1;
  return type;
}

void require_magic(std::string_view start) {
  if (start.starts_with(kNpyMagic)) return;
  throw UsageError(start.empty()                  ? "it is empty"
                   : kNpyMagic.starts_with(start) ? "it is truncated within its header"
                   : start.starts_with("PK") ? "it is a zip archive, such as numpy.savez writes; "
                                               "extract one .npy file from it with unzip"
                   : start.starts_with("\x1f\x8b")
                       ? "it is compressed; unpack it with gunzip"
                       : "it is not a .npy file; write the array with numpy.save");
}

}  // namespace

NpyFile NpyFile::parse(const BinaryFile& file) {
  constexpr uint64_t kLongestHeader = kMiB;
  const std::string start = file.read({0, 12});
  require_magic(start);
  if (start.size() < 12) throw UsageError("it is truncated within its header");
  const int version = value_at<uint8_t>(start, 6), minor_version = value_at<uint8_t>(start, 7);
  if (version < 1 || version > 3 || minor_version != 0)
    throw UsageError(
        fmt::format("its .npy format version is {}.{}, and gpuinfo reads only 1.0, 2.0 and 3.0",
                    version, minor_version));
  const ByteRange text = version == 1 ? ByteRange{10, value_at<uint16_t>(start, 8)}
                                      : ByteRange{12, value_at<uint32_t>(start, 8)};
  if (!file.holds(text)) throw UsageError("it is truncated within its header");
  if (text.size > kLongestHeader) throw UsageError("its header is longer than 1 MiB");
  NpyFile npy{.data_offset = text.end()};
  try {
    const Json header = parse_python_literal(file.read(text));
    npy.type = read_dtype(header.at("descr"), npy.big_endian);
    npy.data_bytes = bytes_of_items(npy.type.bytes, header.at("shape"));
    header.at("shape").get_to(npy.shape);
    npy.fortran_order =
        header.at("fortran_order").get<bool>() &&
        std::ranges::count_if(npy.shape, [](uint64_t side) { return side > 1; }) > 1;
  } catch (const Json::exception&) {
    damaged_header();
  }
  const uint64_t held = file.size() - npy.data_offset;
  if (held != npy.data_bytes) {
    throw UsageError(fmt::format(
        "{}: its header claims {} bytes of data, and it holds {}",
        held < npy.data_bytes ? "it is truncated" : "it is damaged, or holds several arrays",
        npy.data_bytes, held));
  }
  return npy;
}

NpyFile NpyFile::open(const std::string& path) {
  const auto file = BinaryFile::open(path);
  if (!file) {
    const int error = errno;
    const bool irregular = path == "-" || access(path.c_str(), R_OK) == 0;
    refuse_npy(path, irregular ? "it is not a regular file" : std::strerror(error));
  }
  try {
    NpyFile npy = parse(*file);
    npy.path = {path};
    return npy;
  } catch (const UsageError& error) {
    refuse_npy(path, error.what());
  }
}

std::string NpyFile::header_in_c_order() const {
  constexpr size_t kPreamble = 10, kAlignment = 64;
  std::string text = fmt::format("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': ({},), }}",
                                 type.bytes == 1 ? '|'
                                 : big_endian    ? '>'
                                                 : '<',
                                 type.kind, type.bytes, fmt::join(shape, ", "));
  text.append(kAlignment - 1 - (kPreamble + text.size()) % kAlignment, ' ').append("\n");
  return std::string(kNpyMagic) + '\1' + '\0' + static_cast<char>(text.size() % 256) +
         static_cast<char>(text.size() / 256) + text;
}

NpyReader::NpyReader(const NpyFile& file)
    : file_(file), descriptor_(::open(file.path.bytes.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (!descriptor_) refuse_npy(file.path.bytes, std::strerror(errno));
}

void NpyReader::read(uint64_t offset, std::span<std::byte> to) const {
  while (!to.empty()) {
    const ssize_t got = pread(descriptor_.get(), to.data(), to.size(),
                              static_cast<off_t>(file_.data_offset + offset));
    if (got <= 0)
      refuse_npy(file_.path.bytes, got < 0 ? std::strerror(errno) : "it shrank while it was read");
    to = to.subspan(got);
    offset += got;
  }
}

}  // namespace gpuinfo
