// NVRTC has no C library. These replacements define what kernels usually need from its headers.
#pragma once

#include <array>

namespace gpuinfo::cuda {

struct StandardHeader {
  const char *c_name, *cpp_name, *text;
};

// The integer types must match those that libcu++ declares under NVRTC.
constexpr std::array<StandardHeader, 8> kStandardHeaders = {{{"stdint.h", "cstdint", R"(
typedef signed char int8_t; typedef unsigned char uint8_t;
typedef short int16_t; typedef unsigned short uint16_t;
typedef int int32_t; typedef unsigned uint32_t;
typedef long long int64_t, intptr_t; typedef unsigned long long uint64_t, uintptr_t;
namespace std {
using ::int8_t; using ::uint8_t; using ::int16_t; using ::uint16_t; using ::int32_t;
using ::uint32_t; using ::int64_t; using ::uint64_t; using ::uintptr_t; using ::size_t;
}
#ifndef UINT32_MAX
#define UINT8_MAX 255
#define UINT16_MAX 65535
#define UINT32_MAX 4294967295U
#define UINT64_MAX 18446744073709551615ULL
#define INT32_MAX 2147483647
#define INT32_MIN (-INT32_MAX - 1)
#define INT64_MAX 9223372036854775807LL
#define INT64_MIN (-INT64_MAX - 1)
#endif
)"},
                                                             {"stddef.h", "cstddef", R"(
namespace std { using ::size_t; using ::ptrdiff_t; }
#ifndef offsetof
#define offsetof(type, member) ((size_t)__INTADDR__(&((type*)0)->member))
#endif
)"},
                                                             {"limits.h", "climits", R"(
#ifndef INT_MAX
#define INT_MAX 2147483647
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX 4294967295U
#endif
)"},
                                                             {"float.h", "cfloat", R"(
#ifndef FLT_MAX
#define FLT_MAX 3.40282347e+38F
#define FLT_MIN 1.17549435e-38F
#define FLT_EPSILON 1.19209290e-7F
#define DBL_MAX 1.7976931348623157e+308
#define DBL_MIN 2.2250738585072014e-308
#define DBL_EPSILON 2.2204460492503131e-16
#endif
)"},
                                                             {"math.h", "cmath", R"(
namespace std {
using ::abs; using ::fabs; using ::sqrt; using ::exp; using ::log; using ::pow; using ::sin;
using ::cos; using ::tan; using ::tanh; using ::atan2; using ::floor; using ::ceil; using ::round;
using ::fmin; using ::fmax; using ::fma; using ::fmod; using ::isnan; using ::isinf;
}
#define M_PI 3.14159265358979323846
#ifndef INFINITY
#define INFINITY __int_as_float(0x7f800000)
#define NAN __int_as_float(0x7fc00000)
#endif
)"},
                                                             {"stdio.h", "cstdio", ""},
                                                             {"stdlib.h", "cstdlib", ""},
                                                             {"assert.h", "cassert", ""}}};

}  // namespace gpuinfo::cuda
