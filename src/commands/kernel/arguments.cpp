#include "commands/kernel/arguments.hpp"

#include <fmt/format.h>

#include <bit>
#include <cmath>

#include "base/errors.hpp"
#include "base/units.hpp"

namespace gpuinfo {
namespace {

using Passing = KernelParameter::Passing;

/// The name or position, which may be empty, and the value. A path may have an = of its own.
std::pair<std::string, std::string> split_argument(const std::string& text) {
  const size_t sign = text.find('=');
  if (sign == std::string::npos || text.find_first_of("/.") < sign) return {"", text};
  return {std::string(trim(text.substr(0, sign))), text.substr(sign + 1)};
}

bool names_array_file(const std::string& value) {
  return lowercase(value).ends_with(".npy") || lowercase(value).ends_with(".npz");
}

/// The size of the units whose bytes are swapped in a change of byte order.
uint64_t scalar_bytes(const DataType& type) { return type.bytes / (type.kind == 'c' ? 2 : 1); }

NpyFile open_argument_file(const std::string& path) {
  NpyFile file = NpyFile::open(path);
  const auto refuse = [&path](const char* why) { throw UsageError("'" + path + "' " + why); };
  if (file.fortran_order)
    refuse(
        "is in Fortran order, and only you know which order the kernel expects; save "
        "numpy.ascontiguousarray(a), or a.T for the same bytes");
  if (file.big_endian && !file.type.is_number())
    refuse("has big-endian fields; convert it with astype()");
  if (file.data_bytes == 0) refuse("holds an empty array");
  return file;
}

void check_file_type(const NpyFile& file, const KernelParameter& parameter) {
  const DataType &given = file.type, &wanted = parameter.type;
  const char kind = given.kind == 'c' ? 'f' : given.kind;
  const bool raw_bytes = wanted.is_integer() && parameter.item_bytes == 1;
  if (parameter.untyped || raw_bytes || parameter.item_bytes == 0) return;
  const auto refuse = [&file](const std::string& why) {
    throw UsageError("'" + file.path.bytes + "' holds " + why);
  };
  if (wanted.is_number() && given.is_number()) {
    if ((kind == 'f') != (wanted.kind == 'f') || scalar_bytes(given) != wanted.bytes)
      refuse(fmt::format("{}, not {}; convert it with astype()", given.name(), wanted.name()));
    if (wanted.lanes == 3 && parameter.item_bytes > 3 * wanted.bytes && !file.shape.empty() &&
        file.shape.back() == 3)
      refuse("rows of 3 numbers, but OpenCL's vectors of 3 take the space of 4; pad each row");
    return;
  }
  // Unsigned integers may stand for the bits of a type that NumPy lacks.
  const bool fits = given.bytes == parameter.item_bytes && (kind == 'V' || kind == 'u');
  if (!fits && given != DataType{'u', 1})
    refuse(fmt::format("{}, and the kernel takes items of {} bytes; --struct gives their dtype",
                       given.name(), parameter.item_bytes));
}

template <typename T>
void put_number(T number, std::byte* to, uint64_t bytes = sizeof(T)) {
  std::memcpy(to, &number, bytes);
}

bool encode_float(std::string text, uint64_t bytes, std::byte* to) {
  const std::string lower = lowercase(text);
  if (lower.ends_with('f') && !lower.ends_with("inf") && !contains(lower, "0x")) text.pop_back();
  char* end = nullptr;
  errno = 0;
  if (bytes == sizeof(float)) put_number(std::strtof(text.c_str(), &end), to);
  if (bytes == sizeof(double)) put_number(std::strtod(text.c_str(), &end), to);
  const bool overflows = errno == ERANGE && std::isinf(number_at({'f', bytes}, to).value_or(0));
  return !text.empty() && end == text.c_str() + text.size() && !overflows;
}

bool encode_integer(const std::string& text, const KernelParameter& parameter, std::byte* to) {
  const DataType& type = parameter.type;
  std::string digits = type.kind != 'b'  ? text
                       : text == "true"  ? "1"
                       : text == "false" ? "0"
                                         : text;
  const bool negative = digits.starts_with('-');
  if (negative || digits.starts_with('+')) digits.erase(0, 1);
  const bool hex = lowercase(digits).starts_with("0x");
  const auto size = parse_integer<uint64_t>(digits.substr(hex ? 2 : 0), hex ? 16 : 10);
  if (!size || type.bytes == 0 || type.bytes > sizeof *size) return false;
  const uint64_t all = type.kind == 'b' ? 1 : UINT64_MAX >> (64 - 8 * type.bytes);
  const bool is_signed = type.kind == 'i';
  put_number(negative ? 0 - *size : *size, to, type.bytes);
  if (negative) return *size <= (is_signed ? all / 2 + 1 : 0);
  return *size <= (is_signed && !hex && !parameter.untyped ? all / 2 : all);
}

std::vector<std::byte> encode_value(const std::string& text, const KernelParameter& parameter) {
  const DataType& type = parameter.type;
  if (!type.is_number() || (type.kind == 'f' && type.bytes == 2))
    throw UsageError(fmt::format("it takes a .npy file of {} bytes", parameter.item_bytes));
  const Strings lanes = split(text, ", ");
  std::vector<std::byte> value(std::max(parameter.item_bytes, type.lanes * type.bytes));
  bool valid = lanes.size() == type.lanes;
  for (size_t lane = 0; valid && lane < lanes.size(); ++lane) {
    std::byte* to = &value[lane * type.bytes];
    const bool is_float = type.kind == 'f' || (parameter.untyped && contains(lanes[lane], "."));
    valid = is_float ? encode_float(lanes[lane], type.bytes, to)
                     : encode_integer(lanes[lane], parameter, to);
  }
  if (valid) return value;
  throw UsageError(type.lanes == 1
                       ? fmt::format("'{}' is not a number of type {}", text, type.name())
                       : fmt::format("'{}' is not {} numbers of type {}, separated by commas", text,
                                     type.lanes, type.name()));
}

uint64_t buffer_size(const std::string& text, const KernelParameter& parameter) {
  uint64_t bytes = 0;
  try {
    bytes = parse_bytes(text);
  } catch (const UsageError&) {
    throw UsageError(fmt::format("'{}' is not a size in bytes, such as 4096 or 64M{}", text,
                                 parameter.passing == Passing::buffer ? ", nor a .npy file" : ""));
  }
  if (parameter.type.is_number() && bytes % parameter.type.bytes != 0)
    throw UsageError(fmt::format("{} bytes is not a whole number of {} values; sizes are in bytes",
                                 bytes, parameter.type.name()));
  return bytes;
}

BoundArgument bind_argument(KernelParameter parameter, const std::string& text) {
  const bool from_file = names_array_file(text);
  const bool has_unit = !text.empty() &&
                        contains("bkmg", lowercase(text.substr(text.size() - 1))) &&
                        !contains(lowercase(text), "0x");
  if (parameter.untyped && parameter.type == DataType{'i', 8} && (from_file || has_unit))
    parameter = {parameter.name, parameter.declaration, Passing::buffer};
  BoundArgument bound{parameter, text};
  if (from_file && parameter.passing != Passing::local_memory) {
    check_file_type(bound.file.emplace(open_argument_file(text)), parameter);
    bound.bytes = bound.file->data_bytes;
  }
  if (parameter.passing != Passing::value) {
    if (!bound.file) bound.bytes = buffer_size(text, parameter);
  } else if (!bound.file) {
    bound.value = encode_value(text, parameter);
  } else if (bound.bytes == parameter.item_bytes) {
    bound.value.resize(bound.bytes);
    read_argument_data(*bound.file, 0, bound.value);
  } else {
    throw UsageError(
        fmt::format("'{}' holds {} bytes, not {}", text, bound.bytes, parameter.item_bytes));
  }
  return bound;
}

std::vector<BoundArgument> bind_all(const std::vector<KernelParameter>& parameters,
                                    const std::vector<RawText>& arguments) {
  const auto title = [&parameters](size_t i) {
    return parameters[i].name.empty() ? std::to_string(i) : parameters[i].name;
  };
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i].passing == Passing::unsupported)
      throw UsageError("--run passes numbers, structs and buffers, and '" + title(i) +
                       "' is none of those");
  }
  std::vector<std::optional<std::string>> values(parameters.size());
  for (size_t i = 0; i < arguments.size(); ++i) {
    const auto [name, value] = split_argument(arguments[i].bytes);
    const size_t named =
        std::ranges::find(parameters, name, &KernelParameter::name) - parameters.begin();
    const size_t position = name.empty() ? i : parse_integer<size_t>(name).value_or(named);
    if (position >= parameters.size())
      throw UsageError("--arg " + arguments[i].bytes + ": the kernel has no such argument");
    if (std::exchange(values[position], value))
      throw UsageError("--arg " + title(position) + " is given twice");
  }
  Strings missing;
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (!values[i]) missing.push_back(title(i));
  }
  if (!missing.empty()) throw UsageError("--run needs an --arg for " + join(missing, ", "));
  std::vector<BoundArgument> bound;
  for (size_t i = 0; i < parameters.size(); ++i) {
    try {
      bound.push_back(bind_argument(parameters[i], *values[i]));
      bound.back().parameter.name = title(i);
    } catch (const UsageError& error) {
      throw UsageError("--arg " + title(i) + ": " + error.what());
    }
  }
  return bound;
}

}  // namespace

std::vector<BoundArgument> bind_arguments(const std::string& kernel,
                                          const std::vector<KernelParameter>& parameters,
                                          const std::vector<RawText>& arguments) {
  try {
    return bind_all(parameters, arguments);
  } catch (const UsageError& error) {
    Strings declarations;
    for (const KernelParameter& parameter : parameters)
      declarations.push_back(parameter.declaration);
    throw UsageError(
        fmt::format("{}. The kernel is {}({})", error.what(), kernel, join(declarations, ", ")));
  }
}

void check_argument_files(const std::vector<RawText>& arguments) {
  for (const RawText& argument : arguments) {
    if (names_array_file(argument.bytes)) open_argument_file(split_argument(argument.bytes).second);
  }
}

uint64_t parse_bytes(const std::string& text) {
  const MemorySize size = parse_size(text);
  if (size.share ||
      (contains(text, ".") && std::isdigit(static_cast<unsigned char>(text.back())) != 0))
    throw UsageError("'" + text + "' is not a size in bytes, such as 4096 or 48K");
  return size.bytes;
}

void read_argument_data(const NpyFile& file, uint64_t offset, std::span<std::byte> to) {
  NpyReader(file).read(offset, to);
  const uint64_t step = scalar_bytes(file.type);
  for (uint64_t at = 0; file.big_endian && step > 0 && at + step <= to.size(); at += step)
    std::ranges::reverse(to.subspan(at, step));
}

std::optional<double> number_at(const DataType& type, const std::byte* bytes) {
  if (!type.is_number() || type.bytes > sizeof(uint64_t)) return std::nullopt;
  uint64_t bits = 0;
  std::memcpy(&bits, bytes, type.bytes);
  const auto spare = 64 - 8 * type.bytes;
  if (type.kind == 'i') return static_cast<double>(static_cast<int64_t>(bits << spare) >> spare);
  if (type.kind != 'f') return static_cast<double>(bits);
  if (type.bytes == sizeof(float)) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  return type.bytes == sizeof(double) ? std::optional(std::bit_cast<double>(bits)) : std::nullopt;
}

std::string spell_number(const DataType& type, const std::byte* bytes) {
  const auto number = number_at(type, bytes);
  if (type.kind == 'f' && type.bytes == sizeof(float))
    return fmt::format("{}", static_cast<float>(*number));
  if (number && (type.kind == 'f' || std::abs(*number) < 0x1p53)) return fmt::format("{}", *number);
  uint64_t bits = 0;
  std::memcpy(&bits, bytes, std::min<uint64_t>(type.bytes, sizeof bits));
  return fmt::format("{:#x}", bits);
}

}  // namespace gpuinfo
