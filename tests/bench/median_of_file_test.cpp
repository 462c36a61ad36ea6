#include "base/embedded.hpp"
#include "support/arrays.hpp"
#include "support/machine.hpp"

namespace gpuinfo::test {
namespace {

bool has_numpy(const Machine& machine) {
  return machine.shell(kNumpy + std::string("pass")).code == 0;
}

/// Saves `array`, filters it, and has NumPy compare the result with a sort of every window.
Result filter_like_numpy(const Machine& machine, const std::string& array, int window,
                         const std::string& options = "") {
  INFO(array << ", window " << window);
  const std::string make = "r = np.random.default_rng(1); np.save('in.npy', " + array + ")";
  REQUIRE(machine.shell(kNumpy + shell_quote(make)).code == 0);
  const Report report =
      machine.report("bench median --timeout 5m --input in.npy --save out.npy --window " +
                     std::to_string(window) + " " + options);
  const Run compared = machine.shell(kNumpy + shell_quote("n = " + std::to_string(window) + R"(
a, b = np.load('in.npy'), np.load('out.npy')
assert a.dtype == b.dtype and a.shape == b.shape and b.flags.c_contiguous
padded = np.pad(a, [(0, 0)] * (a.ndim - 2) + [(n // 2, n // 2)] * 2, mode='edge')
height, width = a.shape[-2:]
below = sum((padded[..., y:y + height, x:x + width] < b).astype('u1') for y in range(n) for x in range(n))
above = sum((padded[..., y:y + height, x:x + width] > b).astype('u1') for y in range(n) for x in range(n))
assert (np.maximum(below, above) <= n * n // 2).all() and not np.isnan(b).any()
)"));
  INFO(compared.err);
  CHECK(compared.code == 0);
  return result(report, "median");
}

/// Each row of the array is one window's worth of values, three times over.
void check_special_floats(const Machine& machine, const std::string& options) {
  constexpr uint32_t kNan = 0x7fc00001, kNegativeNan = 0xffc00002, kInfinity = 0x7f800000,
                     kSign = 0x80000000, kOne = 0x3f800000;
  const std::vector<std::array<uint32_t, 4>> cases = {
      {kNan, kOne, kInfinity, kInfinity},
      {kNegativeNan, kOne, 0, kOne},
      {kNan, kOne, kNan, kNan},
      {kNegativeNan, kInfinity, kNegativeNan, kNegativeNan},
      {kSign | kInfinity, 0, kSign | kInfinity, kSign | kInfinity},
      {3, 1, 2, 2},
      {kSign | 1, 1, kSign | 2, kSign | 1},
      {kSign, 0, kSign | 1, kSign},
      {0, kSign, 1, 0}};
  std::vector<uint32_t> input;
  for (const auto& one : cases) input.insert(input.end(), one.begin(), one.end() - 1);
  machine.write("in.npy", npy_file("'<f4'", "(9, 1, 3)", bytes_of(input)));
  machine.report("bench median --window 3 --input in.npy --save out.npy " + options);
  const std::string saved = machine.read("out.npy"),
                    data = saved.substr(saved.size() - 4 * input.size());
  for (size_t i = 0; i < cases.size(); ++i) {
    INFO("slice " << i);
    CHECK(data.substr(12 * i + 4, 4) == bytes_of(std::vector{cases[i][3]}));
  }
}

}  // namespace

TEST_CASE("the median of a file is right for each type, byte order and axis order") {
  Machine machine;
  SKIP_UNLESS(has_numpy(machine), "NumPy is not installed");
  machine.add_pocl();
  const std::string array = GENERATE("r.normal(size=(3, 19, 37)).astype('<f4')",
                                     "r.normal(size=(3, 19, 37)).astype('>f4', order='F')",
                                     "r.integers(-32768, 32768, (21, 70)).astype('>i2', order='F')",
                                     "r.integers(0, 65536, (2, 5, 8)).astype('<u2')",
                                     "r.integers(0, 256, (70, 3, 130)).astype('u1', order='F')");
  CHECK(filter_like_numpy(machine, array, 3).metric("pixels_checked_on_host") > 0);
}

TEST_CASE("an array that the device cannot hold goes through in slices, or in bands of one") {
  Machine machine;
  SKIP_UNLESS(has_numpy(machine), "NumPy is not installed");
  machine.add_pocl();
  machine.limit_available_memory(1 << 20);
  const std::string shape = GENERATE("(9000, 7, 9)", "(2, 701, 303)"), order = GENERATE("C", "F");
  const Result median = filter_like_numpy(
      machine, "r.normal(size=" + shape + ").astype('f4', order='" + order + "')", 3);
  CHECK(median.details["chunks"] > 4);
}

TEST_CASE("NaNs sort last, -0 sorts below +0, and denormals and infinities are kept bit for bit") {
  Machine machine;
  if (GENERATE(false, true)) {
    SKIP_UNLESS(!embedded_file("count.ptx").empty(), "built without clang");
    machine.add_running_cuda(1);
  } else {
    machine.add_pocl();
  }
  check_special_floats(machine, "");
}

TEST_CASE("a wrong or lost result never replaces the saved array") {
  Machine machine;
  std::vector<uint8_t> pixels(64 * 64);
  for (size_t i = 0; i < pixels.size(); ++i) pixels[i] = static_cast<uint8_t>(i * i / 7);
  machine.write("in.npy", npy_file("'|u1'", "(64, 64)", bytes_of(pixels)));
  machine.write("out.npy", "earlier");
  const std::string command = "bench median --window 3 --input in.npy --save out.npy",
                    fault = GENERATE("at=launch do=drop after=2", "at=read do=flip",
                                     "at=launch do=crash after=3");
  machine.add_wrapped_pocl(fault);
  CHECK(contains(machine.report(command, 1).notes.back().text, "Nothing was saved"));
  CHECK(machine.read("out.npy") == "earlier");
  CHECK(machine.shell("ls -A | grep gpuinfo-").out.empty());

  machine.add_wrapped_pocl(fault, 2);
  CHECK(result(machine.report(command + " -d all", 1), "median", 1).details["saved_as"] ==
        "out.npy");
  CHECK(machine.read("out.npy").size() == 128 + pixels.size());
}

TEST_CASE("an array that is damaged on its way to or from the device is not saved") {
  Machine machine;
  machine.write("in.npy", npy_file("'|u1'", "(2, 6)", "abcdefghijkl"));
  const std::string way = GENERATE("to", "from");
  machine.add_wrapped_pocl(way == "to" ? "flip_writes_of=16" : "flip_reads_of=16");
  const Report report = machine.report("bench median --window 3 --input in.npy --save out.npy", 1);
  CHECK(contains(finding(report, "wrong-result").summary, "on its way " + way + " the device"));
  CHECK(machine.read("out.npy").empty());
}

TEST_CASE("overlap streams a file") {
  Machine machine;
  machine.add_pocl();
  std::vector<float> pixels(4 * 9 * 10);
  for (size_t i = 0; i < pixels.size(); ++i) pixels[i] = static_cast<float>(i * i % 31) - 15;
  machine.write("in.npy", npy_file("'<f4'", "(4, 9, 10)", bytes_of(pixels)));
  const Report report = machine.report("bench overlap --window 3 --input in.npy --storage image");
  CHECK(result(report, "overlap.pinned.3").metric("pixels_checked") == 360);
  CHECK(result(report, "overlap.pinned.3.image").parameters["input"] == "in.npy");
}

TEST_CASE("an array or an output that will not do is refused before any work") {
  const Machine machine;
  machine.write("doubles.npy", npy_file("'<f8'", "(1, 1)", "12345678"));
  machine.write("line.npy", npy_file("'|u1'", "(4,)", "1234"));
  machine.write("none.npy", npy_file("'|u1'", "(0, 4)", ""));
  machine.write("short.npy", npy_file("'|u1'", "(9000, 9000)", "1234"));
  machine.write("fine.npy", npy_file("'|u1'", "(2, 2)", "1234"));
  const std::map<std::string, std::string> causes = {
      {"--input doubles.npy", "holds float64"},
      {"--input line.npy", "1 dimension"},
      {"--input none.npy", "no pixels"},
      {"--input short.npy", "truncated"},
      {"--input .", "not a regular file"},
      {"--input fine.npy --size 4x4", "excludes"},
      {"--save out.npy", "requires"},
      {"--input fine.npy -o fine.npy", "--save"},
      {"--input fine.npy --save no/out.npy", "cannot write"},
      {"--input fine.npy --save /dev/null", "not a regular file"}};
  for (const auto& [arguments, cause] : causes) {
    const Run run = machine.gpuinfo("bench median " + arguments);
    INFO(arguments << ": " << run.err);
    CHECK((run.code == 2 && contains(words_of(run), cause)));
  }
}

TEST_CASE("the median of a file keeps special floats on a real GPU", "[gpu]") {
  Machine machine;
  SKIP_UNLESS(machine.use_real_gpu(), "no NVIDIA GPU");
  check_special_floats(machine, GENERATE("-d 0 --api cuda", "-d 0 --api opencl"));
}

}  // namespace gpuinfo::test
