#include "commands/kernel/source/layout.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstring>

#include "base/kernel_parameter.hpp"

namespace gpuinfo {
namespace {

// GPUINFO_CODE gives a type's kind, its lanes << 8 and the bytes of a lane << 16, or 0.
constexpr std::string_view kOpenclPrelude = R"(
#define GPUINFO_IS(A, B) __builtin_types_compatible_p(A, B)
#define GPUINFO_LANES(A, B) (GPUINFO_IS(A, B) + 2 * GPUINFO_IS(A, B##2) + 3 * GPUINFO_IS(A, B##3) \
  + 4 * GPUINFO_IS(A, B##4) + 8 * GPUINFO_IS(A, B##8) + 16 * GPUINFO_IS(A, B##16))
#define GPUINFO_AS(lanes, kind, bytes) ((lanes) ? kind + 256 * (lanes) + 65536 * bytes : 0)
#define GPUINFO_NUMBER(A, B, kind) GPUINFO_AS(GPUINFO_LANES(A, B), kind, sizeof(B))
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define GPUINFO_DOUBLE(A) GPUINFO_NUMBER(A, double, 'f')
#else
#define GPUINFO_DOUBLE(A) 0
#endif
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define GPUINFO_HALF(A) GPUINFO_NUMBER(A, half, 'f')
#else
#define GPUINFO_HALF(A) GPUINFO_AS(GPUINFO_IS(A, half), 'f', 2)
#endif
#define GPUINFO_CODE(A) (GPUINFO_NUMBER(A, char, 'i') + GPUINFO_NUMBER(A, uchar, 'u') \
  + GPUINFO_NUMBER(A, short, 'i') + GPUINFO_NUMBER(A, ushort, 'u') + GPUINFO_NUMBER(A, int, 'i') \
  + GPUINFO_NUMBER(A, uint, 'u') + GPUINFO_NUMBER(A, long, 'i') + GPUINFO_NUMBER(A, ulong, 'u') \
  + GPUINFO_NUMBER(A, float, 'f') + GPUINFO_DOUBLE(A) + GPUINFO_HALF(A) \
  + GPUINFO_AS(GPUINFO_IS(A, signed char), 'i', 1) + GPUINFO_AS(GPUINFO_IS(A, bool), 'b', sizeof(A)))
#define GPUINFO_MEMBER(path) ((global gpuinfo_type*)0)->path
#define GPUINFO_CODE_OF(path) (GPUINFO_CODE(__typeof__(GPUINFO_MEMBER(path))) + GPUINFO_AS( \
  __builtin_classify_type(GPUINFO_MEMBER(path)) == 5, 'P', sizeof(GPUINFO_MEMBER(path))))
#define GPUINFO_OFFSET(path) __builtin_offsetof(gpuinfo_type, path)
)";

constexpr std::string_view kCudaPrelude = R"(
template <class T, bool is_enum> struct gpuinfo_other { enum { value = 0 }; };
template <class T> struct gpuinfo_code : gpuinfo_other<T, __is_enum(T)> {};
template <class T> struct gpuinfo_other<T, true> : gpuinfo_code<__underlying_type(T)> {};
template <class T> struct gpuinfo_code<T&> : gpuinfo_code<T> {};
template <class T> struct gpuinfo_code<const T> : gpuinfo_code<T> {};
template <class T> struct gpuinfo_code<volatile T> : gpuinfo_code<T> {};
template <class T> struct gpuinfo_code<const volatile T> : gpuinfo_code<T> {};
template <class T> struct gpuinfo_code<T*> { enum { value = 'P' + 256 + 65536 * sizeof(T*) }; };
template <class T> struct gpuinfo_code<T* __restrict__> : gpuinfo_code<T*> {};
#define GPUINFO_AS(T, kind, lanes, bytes) \
  template <> struct gpuinfo_code<T> { enum { value = kind + 256 * lanes + 65536 * bytes }; };
#define GPUINFO_NUMBER(T, V, kind) GPUINFO_AS(T, kind, 1, sizeof(T)) \
  GPUINFO_AS(V##1, kind, 1, sizeof(T)) GPUINFO_AS(V##2, kind, 2, sizeof(T)) \
  GPUINFO_AS(V##3, kind, 3, sizeof(T)) GPUINFO_AS(V##4, kind, 4, sizeof(T))
GPUINFO_NUMBER(signed char, char, 'i') GPUINFO_NUMBER(unsigned char, uchar, 'u')
GPUINFO_NUMBER(short, short, 'i') GPUINFO_NUMBER(unsigned short, ushort, 'u')
GPUINFO_NUMBER(int, int, 'i') GPUINFO_NUMBER(unsigned, uint, 'u')
GPUINFO_NUMBER(long, long, 'i') GPUINFO_NUMBER(unsigned long, ulong, 'u')
GPUINFO_NUMBER(long long, longlong, 'i') GPUINFO_NUMBER(unsigned long long, ulonglong, 'u')
GPUINFO_NUMBER(float, float, 'f') GPUINFO_NUMBER(double, double, 'f')
GPUINFO_AS(char, ((char)-1 < 0 ? 'i' : 'u'), 1, 1) GPUINFO_AS(bool, 'b', 1, 1)
#ifdef __CUDA_FP16_TYPES_EXIST__
GPUINFO_AS(__half, 'f', 1, 2) GPUINFO_AS(__half2, 'f', 2, 2)
#endif
template <class T> struct gpuinfo_target { typedef T type; };
template <class T> struct gpuinfo_target<T*> { typedef T type; };
template <> struct gpuinfo_target<void*> { typedef char type; };
template <> struct gpuinfo_target<const void*> { typedef char type; };
template <int N, class F> struct gpuinfo_parameter;
template <class A, class... B> struct gpuinfo_parameter<0, void(A, B...)> { typedef A type; };
template <int N, class A, class... B>
struct gpuinfo_parameter<N, void(A, B...)> : gpuinfo_parameter<N - 1, void(B...)> {};
#define GPUINFO_CODE(A) gpuinfo_code<A>::value
#define GPUINFO_MEMBER(path) ((gpuinfo_type*)0)->path
#define GPUINFO_CODE_OF(path) gpuinfo_code<decltype(GPUINFO_MEMBER(path))>::value
#define GPUINFO_OFFSET(path) __INTADDR__(&GPUINFO_MEMBER(path))
)";

Probe numbers_probe(const std::string& definitions, const Strings& numbers, bool cpp) {
  Probe probe{std::string(cpp ? kCudaPrelude : kOpenclPrelude) + definitions};
  probe.begin_array("unsigned long");
  probe.text += "{" + join(numbers, ",\n") + "};\n";
  return probe;
}

std::vector<uint64_t> numbers_in(std::string_view bytes) {
  std::vector<uint64_t> numbers(bytes.size() / sizeof(uint64_t));
  if (!numbers.empty())
    std::memcpy(numbers.data(), bytes.data(), numbers.size() * sizeof(uint64_t));
  return numbers;
}

DataType decode_type(uint64_t code, uint64_t bytes) {
  if (code == 0) return {'V', bytes};
  return {static_cast<char>(code % 256), code >> 16, static_cast<unsigned>(code / 256 % 256)};
}

/// A field's numbers. The sizes are its own, then a row's, and so on down to an element's.
enum { kFieldOffset, kFieldCode, kFieldSizes };

}  // namespace

LayoutProbe::LayoutProbe(const Declarations& declarations, const std::string& typed, bool cpp,
                         bool with_members)
    : numbers_{"sizeof(gpuinfo_type)", "__alignof__(gpuinfo_type)"} {
  const auto [record, rank] = declarations.resolve(typed);
  if (with_members && record && rank == 0) {
    members_ = add_members(declarations, *record, "", 0);
    complete_ = record->complete;
  }
  probe_ = numbers_probe(
      "typedef " + declarations.spelling(typed, cpp) + " gpuinfo_type;\n" + undefinitions_,
      numbers_, cpp);
}

std::vector<LayoutProbe::Field> LayoutProbe::add_members(const Declarations& declarations,
                                                         const Declarations::Record& record,
                                                         const std::string& prefix, int depth) {
  constexpr size_t kEnoughNumbers = 4096;
  constexpr int kDeepestMember = 16;
  std::vector<Field> fields;
  for (const Declarations::Member& member : record.members) {
    const auto [inner, rank] = declarations.resolve(member.type);
    Field field{without_pocl_prefix(member.name), numbers_.size(), std::min(rank, kDeepestMember)};
    std::string path = prefix + member.name;
    // Its name may have become a macro since.
    undefinitions_ += "#undef " + member.name + "\n";
    numbers_.insert(numbers_.end(),
                    {"GPUINFO_OFFSET(" + path + ")", "",
                     member.flexible ? "0" : "sizeof(GPUINFO_MEMBER(" + path + "))"});
    for (int axis = 0; axis < field.rank; ++axis)
      numbers_.push_back("sizeof(GPUINFO_MEMBER(" + (path += "[0]") + "))");
    numbers_[field.first_number + kFieldCode] = "GPUINFO_CODE_OF(" + path + ")";
    // Otherwise it is plain bytes to NumPy.
    if (inner && inner->complete && depth < kDeepestMember && numbers_.size() < kEnoughNumbers)
      field.members = add_members(declarations, *inner, path + ".", depth + 1);
    fields.push_back(field);
  }
  return fields;
}

std::string LayoutProbe::dtype_of(const std::vector<Field>& fields,
                                  std::span<const uint64_t> numbers, uint64_t origin,
                                  uint64_t size) {
  Strings names, formats;
  std::vector<uint64_t> offsets;
  for (const Field& field : fields) {
    const auto own = numbers.subspan(field.first_number),
               sizes = own.subspan(kFieldSizes, field.rank + 1);
    const DataType type = decode_type(own[kFieldCode], sizes.back());
    std::vector<uint64_t> shape;
    for (int axis = 0; axis < field.rank; ++axis)
      shape.push_back(sizes[axis] / std::max<uint64_t>(sizes[axis + 1], 1));
    // OpenCL's vectors of three take the room of four.
    if (type.lanes > 1) shape.push_back(field.rank > 0 ? sizes.back() / type.bytes : type.lanes);
    const std::string format =
        !field.members.empty()
            ? dtype_of(field.members, numbers, own[kFieldOffset], sizes.back())
            : fmt::format(
                  "'{}{}{}'", type.kind == 'V' || type.bytes == 1 ? "" : "<",
                  type.kind == 'P' || (type.kind == 'b' && type.bytes > 1) ? 'u' : type.kind,
                  type.bytes);
    names.push_back("'" + field.name + "'");
    formats.push_back(shape.empty() ? format
                                    : fmt::format("({}, ({}{}))", format, fmt::join(shape, ", "),
                                                  shape.size() == 1 ? "," : ""));
    offsets.push_back(own[kFieldOffset] - origin);
  }
  return fmt::format(
      "np.dtype({{'names': [{}], 'formats': [{}], 'offsets': [{}], 'itemsize': {}}})",
      join(names, ", "), join(formats, ", "), fmt::join(offsets, ", "), size);
}

void LayoutProbe::interpret(std::string_view bytes, Result& result) const {
  std::vector<uint64_t> numbers = numbers_in(bytes);
  numbers.resize(numbers_.size());
  const auto number = [&numbers](const Field& field, int which) {
    return numbers[field.first_number + which];
  };
  std::vector<Field> in_order = members_;
  std::ranges::stable_sort(in_order, {},
                           [&](const Field& field) { return number(field, kFieldOffset); });
  Json members = Json::array();
  uint64_t end = 0, gaps = 0;
  for (const Field& field : in_order) {
    const uint64_t offset = number(field, kFieldOffset), size = number(field, kFieldSizes),
                   gap = offset - std::min(offset, end);
    members.push_back({{"name", field.name},
                       {"offset_bytes", offset},
                       {"size_bytes", size},
                       {"padding_before_bytes", complete_ || gap == 0 ? Json(gap) : Json()}});
    gaps += gap;
    end = std::max(end, offset + size);
  }
  gaps += numbers[0] - std::min(numbers[0], end);
  result.metrics = {{"size_bytes", numbers[0]},
                    {"alignment_bytes", numbers[1]},
                    {"padding_bytes", complete_ ? Json(gaps) : Json()}};
  result.details = {{"members", members}, {"all_members_known", complete_}};
  if (!members_.empty()) result.details["numpy_dtype"] = dtype_of(members_, numbers, 0, numbers[0]);
}

Probe types_probe(const Strings& types, bool cpp) {
  std::string definitions;
  Strings numbers;
  for (size_t i = 0; i < types.size(); ++i) {
    definitions += fmt::format("typedef {} gpuinfo_type{};\n", types[i], i);
    numbers.push_back(fmt::format("GPUINFO_CODE(gpuinfo_type{0}), sizeof(gpuinfo_type{0})", i));
  }
  return numbers_probe(definitions, numbers, cpp);
}

std::vector<MeasuredType> measured_types(std::string_view bytes) {
  const std::vector<uint64_t> numbers = numbers_in(bytes);
  std::vector<MeasuredType> types;
  for (size_t i = 0; i + 1 < numbers.size(); i += 2)
    types.push_back({decode_type(numbers[i], numbers[i + 1]), numbers[i + 1]});
  return types;
}

}  // namespace gpuinfo
