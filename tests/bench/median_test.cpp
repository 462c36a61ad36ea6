#include "host/files.hpp"
#include "support/machine.hpp"

namespace gpuinfo::test {
namespace {

void check_median(const Machine& machine, const std::string& arguments, double pixels) {
  INFO(arguments);
  const Result median = result(machine.report("bench median --timeout 5m " + arguments), "median");
  CHECK(median.status == Status::pass);
  CHECK(median.metric("pixels_checked") == pixels);
  CHECK(median.metric("pixels_checked_on_host") > 0);
}

std::string window_and_type(int window, const std::string& type) {
  return "--window " + std::to_string(window) + " --type " + type;
}

}  // namespace

TEST_CASE("the median is right for each window and type on a size that fits no tile") {
  // The larger windows take PoCL long to compile; the [gpu] suite has every pairing.
  const auto [window, type] = GENERATE(table<int, std::string>({{3, "f32"},
                                                                {3, "u16"},
                                                                {3, "u8"},
                                                                {5, "f32"},
                                                                {5, "u16"},
                                                                {7, "f32"},
                                                                {7, "u8"},
                                                                {9, "u16"},
                                                                {11, "u8"},
                                                                {13, "u16"},
                                                                {15, "f32"}}));
  Machine machine;
  machine.add_pocl();
  machine.environment["POCL_WORK_GROUP_METHOD"] = "loops";  // Compiles several times faster.
  check_median(machine, "--size 37x19x2 " + window_and_type(window, type), 37 * 19 * 2);
}

TEST_CASE("the median is right for images smaller than the window, and in several launches") {
  Machine machine;
  machine.add_pocl();
  for (const auto& [size, pixels] : std::map<std::string, double>{
           {"1x1", 1}, {"2x3", 6}, {"1x9x3", 27}, {"6x1", 6}, {"1500x700", 1050000}}) {
    check_median(machine, "--size " + size, pixels);
  }
}

TEST_CASE("the median fits small work-groups, and is skipped where no item could have neighbours") {
  Machine small, smallest;
  small.add_wrapped_pocl("group=4");
  check_median(small, "--size 37x19x2 --window 5", 37 * 19 * 2);
  smallest.add_wrapped_pocl("group=2");
  const Result median =
      result(smallest.report("bench median --size 37x19 --window 5", 3), "median");
  CHECK(median.status == Status::skipped);
  CHECK(contains(median.reason.value_or(""), "too small"));
}

TEST_CASE("Oclgrind sees no bad access or race in the median kernels") {
  const std::string library = "/usr/lib/oclgrind/liboclgrind-rt-icd.so";
  SKIP_UNLESS(path_exists(library), "Oclgrind is not installed");
  Machine machine;
  machine.register_icd("oclgrind", library);
  machine.environment["OCLGRIND_LOG"] = machine.path("log");
  machine.environment["OCLGRIND_DATA_RACES"] = "1";
  check_median(machine,
               GENERATE("--size 9x5 --window 7", "--size 9x5 --window 3 --type u8",
                        "--size 5x9 --window 15 --type u16"),
               45);
  CHECK(path_exists(machine.path("log")));
  CHECK(machine.read("log").empty());
}

TEST_CASE("a default size shrinks with a note, and one that was asked for is refused") {
  Machine machine;
  machine.add_pocl();
  CHECK(contains(words_of(machine.gpuinfo("bench median")), "reduced to"));
  CHECK(contains(machine.report("bench median --size 4096x4096x4096", 3).untested_reason.value(),
                 "takes 256 GiB"));
  for (const char* bad : {"--size 0x4", "--size 5", "--size 4x4x", "--size 70000x70000",
                          "--window 4", "--window 17", "--type f64"}) {
    CHECK(machine.gpuinfo(std::string("bench median ") + bad).code == 2);
  }
}

TEST_CASE("a timer that disagrees with the host is not used") {
  Machine machine;
  machine.add_wrapped_pocl(GENERATE("timer=0", "timer=1000", "at=stamp after=2"));
  const Result median = result(machine.report("bench median --size 256x256"), "median");
  CHECK(median.details["timer"] == "host");
  CHECK(median.metric("kernel_seconds") > 0);
}

TEST_CASE("an error from a timer fails the benchmark") {
  Machine machine;
  machine.add_wrapped_pocl("at=clGetEventProfilingInfo do=fail once=1 after=3");
  CHECK(finding_ids(machine.report("bench median --size 64x64", 1)) == Strings{"context-failed"});
}

TEST_CASE("the median is right on a real GPU for each window and type", "[gpu]") {
  Machine machine;
  SKIP_UNLESS(machine.use_real_gpu(), "no NVIDIA GPU");
  for (const int window : {3, 5, 7, 9, 11, 13, 15}) {
    for (const char* type : {"f32", "u16", "u8"})
      check_median(machine, "-d 0 --size 333x77x3 " + window_and_type(window, type), 333 * 77 * 3);
  }
  check_median(machine, "-d 0 --size 1x1 --type u8", 1);
  check_median(machine, "-d 0 --size 333x77 --type u16 --api opencl", 333 * 77);
}

TEST_CASE("rusticl, whose stamps are constants and whose clFinish may not wait, is timed truly") {
  Machine machine;
  machine.register_icd("rusticl", "libRusticlOpenCL.so.1");
  machine.environment["RUSTICL_ENABLE"] = "llvmpipe";
  SKIP_UNLESS(machine.gpuinfo("list").code == 0, "rusticl is not installed");
  const Result median =
      result(machine.report("bench median --window 3 --size 1024x1024"), "median");
  // No CPU filters 20 billion pixels a second.
  CHECK(median.metric("pixels_per_second").value() < 2e10);
}

}  // namespace gpuinfo::test
