#include "base/embedded.hpp"
#include "support/machine.hpp"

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

}  // namespace gpuinfo::test
