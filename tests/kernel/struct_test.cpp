#include <fmt/format.h>

#include "commands/kernel/compiler_options.hpp"
#include "commands/kernel/source/declarations.hpp"
#include "commands/kernel/source/expansion.hpp"
#include "kernel/nvrtc.hpp"
#include "support/arrays.hpp"
#include "support/random_text.hpp"

namespace gpuinfo::test {
namespace {

/// "a@0+1 b@4+4 size 8 padding 3".
std::string layout_of(const Report& report, const std::string& name, int device = 0) {
  const Result layout = result(report, "kernel.struct." + name, device);
  std::string text;
  for (const Json& member : layout.details.value("members", Json::array()))
    text += fmt::format("{}@{}+{} ", member.value("name", ""), dump(member["offset_bytes"]),
                        dump(member["size_bytes"]));
  return text + fmt::format("size {} padding {}", dump(layout.metrics["size_bytes"]),
                            dump(layout.metrics["padding_bytes"]));
}

std::string member_names(const std::string& source) {
  const Declarations declarations(source);
  const Declarations::Record* record = declarations.resolve("T").record;
  if (!record) return "none";
  std::string names;
  for (const auto& member : record->members)
    names += member.name + std::string(declarations.resolve(member.type).rank, '[') + " ";
  return names + (record->complete ? "." : "?");
}

void write_opencl_structs(const Machine& machine) {
  machine.write("inc/fields.def", "FIELD(char, tag)\nFIELD(int, count)\n");
  machine.write("inc/types.h",
                "#pragma once\n#include \"types.h\"\ntypedef float Matrix[2][3];\n"
                "struct Inner { short s; float3 v; };\n");
  machine.write("a.cl", R"(#include <types.h>
#include "inc/types.h"
#define ALIGN(n) __attribute__((aligned(n)))
#define PAIR(name) float name##_low, name##_high
#define DECLARE(name) typedef struct { char a; long b; } name##Made;
DECLARE(Macro)
#define def_struct(name) typedef struct name name; struct name
def_struct(Headed) { int a; char b; };
typedef struct {
#define FIELD(type, name) type name;
#include "fields.def"
#undef FIELD
  PAIR(range);
#if WIDE > 1 && defined(__OPENCL_VERSION__)
  long step;
#else
  char narrow; // it's not compiled
#endif
  char last ALIGN(16);
} Mixed;
typedef union { uchar bytes[5]; int word; } Either;
struct __attribute__((packed)) Tight { char a; int b; };
typedef struct Nest Nest;
struct Nest { Matrix m; struct Inner inner[2]; union { int i; float f; }; global float* p; };
typedef struct { long n; char c; short data[]; } Flexible;
typedef struct { int slots[256]; int used; } Node;
kernel void f(global int* x
#ifdef MORE
  , int y
#endif
) { for (int i = 0; i < 2; ++i) { x[i] = 1; } }
)");
}

const std::string kOpenclStructs =
    "kernel a.cl --options '-I inc -D WIDE=2' --struct "
    "MacroMade,Headed,Mixed,Either,Tight,Nest,Flexible,Node ";

void check_opencl_structs(const Report& report) {
  CHECK(layout_of(report, "MacroMade") == "a@0+1 b@8+8 size 16 padding 7");
  CHECK(layout_of(report, "Mixed") ==
        "tag@0+1 count@4+4 range_low@8+4 range_high@12+4 step@16+8 last@32+1 size 48 padding 26");
  CHECK(layout_of(report, "Headed") == "a@0+4 b@4+1 size 8 padding 3");
  CHECK(layout_of(report, "Either") == "bytes@0+5 word@0+4 size 8 padding 3");
  CHECK(layout_of(report, "Tight") == "a@0+1 b@1+4 size 5 padding 0");
  CHECK(layout_of(report, "Nest") ==
        "m@0+24 inner@32+64 i@96+4 f@96+4 p@104+8 size 112 padding 12");
  CHECK(layout_of(report, "Flexible") == "n@0+8 c@8+1 data@10+0 size 16 padding 7");
  CHECK(result(report, "kernel.struct.Nest").details["numpy_dtype"] ==
        "np.dtype({'names': ['m', 'inner', 'i', 'f', 'p'], 'formats': [('<f4', (2, 3)), "
        "(np.dtype({'names': ['s', 'v'], 'formats': ['<i2', ('<f4', (3,))], 'offsets': [0, 16], "
        "'itemsize': 32}), (2,)), '<i4', '<f4', '<u8'], 'offsets': [0, 32, 96, 96, 104], "
        "'itemsize': 112})");
}

void check_cuda_structs(const Machine& machine, const std::string& device) {
  machine.write("a.cu", R"(#include <cstdint>
#include <cmath>
#include <cfloat>
#include <climits>
#include <cstddef>
enum class Kind : uint8_t { last = 200 };
struct Params { int n; float* data; };
namespace sim {
struct Base { Kind kind; };
template <typename T, int N> struct Pack : Base { T v[N]; __device__ T first() const { return v[0]; } };
struct __align__(32) Body { float3 at; alignas(16) double mass = 1; enum { kMost = 3 }; };
}
class Closed { int secret; public: char open; };
struct Bits { int low : 3; char after; };
extern "C" __global__ void f(Params p) {}
)");
  const Report report = machine.report(
      "kernel a.cu --struct Params,Body,Closed,Bits --struct 'sim::Pack<short, 3>' " + device);
  CHECK(layout_of(report, "Params") == "n@0+4 data@8+8 size 16 padding 4");
  CHECK(result(report, "kernel.struct.Params").details["numpy_dtype"] ==
        "np.dtype({'names': ['n', 'data'], 'formats': ['<i4', '<u8'], 'offsets': [0, 8], "
        "'itemsize': 16})");
  CHECK(layout_of(report, "Body") == "at@0+12 mass@16+8 size 32 padding 12");
  CHECK(layout_of(report, "sim::Pack<short, 3>") == "kind@0+1 v@2+6 size 8 padding 1");
  CHECK(contains(dump(result(report, "kernel.struct.sim::Pack<short, 3>").details),
                 "['u1', ('<i2', (3,))]"));
  CHECK(layout_of(report, "Closed") == "open@4+1 size 8 padding null");
  CHECK(layout_of(report, "Bits") == "after@1+1 size 4 padding null");
}

}  // namespace

TEST_CASE("members are found in every form of declaration, or the record is incomplete") {
  const std::map<std::string, std::string> names = {
      {"struct T { unsigned long long a, *b, c[2][3]; const float* const d; };", "a b c[[ d ."},
      {"struct T { float (*rows)[4]; void (*call)(int, int); enum { A, B } e; enum E { C }; };",
       "rows call e ."},
      {"typedef int Row[4]; using Grid = Row[2]; typedef struct { Grid g[3]; } U, T;", "g[[[ ."},
      {"struct T { struct { int a; union { int b; }; }; struct In { int c; }; struct In d; };",
       "a b d ."},
      {"struct T { T() : a{1}, b(2) {} ~T() {} int f() const { return 1; } int a, b; "
       "bool operator<(const T& o) const; Map<int, 2> m = {1, 2}; static int s; };",
       "a b m ."},
      {"struct T { [[deprecated]] int a = 1 < 2, b; decltype(a) c; static_assert(1, \"}\"); };",
       "a b c ."},
      {"struct T { int a; int : 3; };", "a ?"},
      {"struct T { int a; int (b); };", "a ?"},
      {"struct T { virtual void f(); int a; };", "a ?"},
      {"struct T : Unknown { int a; };", "a ?"},
      {"struct T { int a; gpuinfo_unread int b; };", "a b ?"},
      {"template <class X> struct T { int a; }; template <> struct T<int> { int a, b; };", "a ?"},
      {"namespace x { struct T { int a; }; } namespace y { struct T { int b; }; }", "none"},
      {"struct A { int a, p; }; struct T : A { int p; };", "a p ?"},
      {"struct B { int x; }; template <class B> struct T : B { int a; };", "a ?"},
      {"typedef int R; namespace v { typedef int R[2]; } namespace n { using v::R; struct T { R r; "
       "}; }",
       "r[ ."},
      {"inline namespace v1 { struct T { int a; }; }", "a ."},
      {"void f() { struct T { int a; }; }", "none"}};
  for (const auto& [source, expected] : names) {
    INFO(source);
    CHECK(member_names(source) == expected);
  }
}

TEST_CASE("damaged source gives only members that it has") {
  std::mt19937 random(3);
  for (int round = 0; round < 3000; ++round) {
    std::string source =
        "namespace n { typedef struct S : B<1> { int a, *b[2]; union { char c; }; void f() {} } T; "
        "}";
    source.replace(random() % source.size(), random() % 4,
                   random_text(random, "{}()[]<>;:,=#'\"/* \n", 4));
    const Strings names = split(member_names(source), " [.?");
    REQUIRE(std::ranges::all_of(
        names, [&](const std::string& name) { return name == "none" || contains(source, name); }));
  }
}

TEST_CASE("kernel --struct sees what the OpenCL compiler sees, and NumPy takes its dtypes") {
  Machine machine;
  machine.add_pocl();
  write_opencl_structs(machine);
  const Report report = machine.report(kOpenclStructs);
  check_opencl_structs(report);
  CHECK(contains(words_of(machine.gpuinfo(kOpenclStructs)), "Size 1028 B"));
  SKIP_UNLESS(machine.shell(kNumpy + std::string("pass")).code == 0, "NumPy is not installed");
  std::string program;
  for (const Result& one : report.results) {
    if (one.test == "kernel.struct")
      program += "assert " + one.details.value("numpy_dtype", "") +
                 ".itemsize == " + dump(one.metrics["size_bytes"]) + "\n";
  }
  CHECK(machine.shell(kNumpy + shell_quote(program)).code == 0);
}

TEST_CASE("a struct whose body a short probe leaves out is incomplete") {
  const auto probes = expansion_probes("def_struct(T) { int a; };", "a.cl", {});
  REQUIRE(probes.size() == 2);
  CHECK(contains(probes[1].text, "{gpuinfo_unread}"));
  CHECK(member_names("struct T {gpuinfo_unread};") == "?");
}

TEST_CASE("folders of includes are found however their option is spelled") {
  CHECK(include_folders_in("-I  a -DX=1 -I'b c' --include-path=d -I=e --include-path \"f\"") ==
        Strings{"a", "b c", "d", "e", "f"});
}

TEST_CASE("members that cannot be found are unknown, and never padding") {
  Machine machine;
  machine.add_pocl();
  machine.write("members.h", "int hidden;\n");
  machine.write(
      "a.cl",
      "#define FILE_NAME \"members.h\"\ntypedef struct { char a;\n#include FILE_NAME\n} P;\n"
      "typedef struct { char a; int b; } Q;\n");
  const Report report = machine.report("kernel a.cl --struct P,Q");
  CHECK(layout_of(report, "P").ends_with("size 8 padding null"));
  CHECK(layout_of(report, "Q").ends_with("size 8 padding null"));
  const std::string words = words_of(machine.gpuinfo("kernel a.cl --struct P"));
  CHECK(contains(words, "Padding unknown"));
  CHECK_FALSE(contains(words, "of padding"));
}

TEST_CASE("a member is found even if its name becomes a macro later") {
  Machine machine;
  machine.add_pocl();
  machine.write("a.cl", "typedef struct { char a; int b; } Q;\n#define b other\n");
  CHECK(layout_of(machine.report("kernel a.cl --struct Q"), "Q") == "a@0+1 b@4+4 size 8 padding 3");
}

TEST_CASE("kernel --struct sees what NVRTC sees") {
  Machine machine;
  SKIP_UNLESS(add_gpu_with_nvrtc(machine), "NVRTC is not installed");
  check_cuda_structs(machine, "");
}

TEST_CASE("kernel --struct sees what a real GPU's compilers see", "[gpu]") {
  Machine machine;
  SKIP_UNLESS(machine.use_real_gpu(), "no NVIDIA GPU");
  write_opencl_structs(machine);
  check_opencl_structs(machine.report(kOpenclStructs + "-d gpu"));
  check_cuda_structs(machine, "-d 0");
}

}  // namespace gpuinfo::test
