#include "base/embedded.hpp"
#include "drivers/cuda/ptx_text.hpp"
#include "support/machine.hpp"
#include "workloads/source.hpp"

namespace gpuinfo::test {

// A fence before each atomic costs a tenth of the read bandwidth, and depends on clang's version.
TEST_CASE("the PTX has its atomics inline and without fences") {
  const std::string name = GENERATE("memory", "local", "median_check4");
  const std::string ptx(embedded_file(name + ".ptx"));
  SKIP_UNLESS(!ptx.empty(), "built without clang");
  INFO(name);
  CHECK(contains(ptx, "atom."));
  CHECK_FALSE(contains(ptx, "membar"));
}

// Unrolled, it takes the driver 8 s to compile.
TEST_CASE("the PTX keeps the wgmma loop rolled") {
  const std::string ptx(embedded_file("wgmma_bf16.ptx"));
  SKIP_UNLESS(!ptx.empty(), "built without clang");
  CHECK(contains(ptx, ".pragma \"nounroll\";\nwgmma.fence"));
}

TEST_CASE("a GPU gets the latest module that both it and its driver take") {
  // The first CUDA with each PTX version, from the PTX manual's release notes.
  const std::map<std::string, int> first_driver = {
      {"6.0", 9000}, {"6.4", 10010}, {"7.0", 11000}, {"8.0", 12000}, {"8.4", 12040}};
  SKIP_UNLESS(!embedded_file("count.ptx").empty(), "built without clang");
  const std::map<int, std::string> modules = {{50, "alu_50"},  {53, "half_53"}, {70, "warp_70"},
                                              {75, "sram_75"}, {80, "alu_80"},  {89, "alu_89"},
                                              {90, "alu_90"}};
  for (const auto& [target, name] : modules) {
    const Strings head = split(embedded_file(name + ".ptx").substr(0, 60), " \n");
    INFO(name);
    CHECK(head.at(3) == "sm_" + std::to_string(target));
    const int driver = first_driver.at(head.at(1));
    CHECK(ptx_target({.compute_capability = target, .cuda_version = driver}, {target}) == target);
    CHECK(ptx_target({.compute_capability = target - 1, .cuda_version = 13000}, {target}) == 0);
    if (driver > 9000)
      CHECK(ptx_target({.compute_capability = 120, .cuda_version = driver - 10}, {target}) == 0);
  }
  CHECK(ptx_target({.compute_capability = 89, .cuda_version = 12020}, {50, 80, 89, 90}) == 80);
  CHECK(why_no_target({.compute_capability = 89, .cuda_version = 12020}, 89) ==
        "it needs a driver for CUDA 12.4 or later");
}

TEST_CASE("an array is read from PTX with its final zeros, unless its size is absurd") {
  CHECK(cuda::ptx_array(".global .b8 a[3] = {7};", "a") == std::string("\7\0\0", 3));
  CHECK_FALSE(cuda::ptx_array(".global .b8 a[2000000000] = {7};", "a"));
}

}  // namespace gpuinfo::test
