#include "host/files.hpp"
#include "support/machine.hpp"

namespace gpuinfo::test {

TEST_CASE("the kernels run on OpenCL 1.1, and in the small groups that a kernel may ask for") {
  const std::string command = GENERATE(
      "stress -d cpu --phase int,local,alu,special,warp,sram,memory --memory 1M --duration 0.05",
      "bench median --size 33x9 --window 3");
  Machine machine;
  machine.environment["POCL_WORK_GROUP_METHOD"] = "loops";  // Compiles several times faster.
  machine.add_wrapped_pocl("opencl11=1 group=24");
  const Report report = machine.report(command);
  CHECK(std::ranges::count(report.results, Status::pass, &Result::status) ==
        (command.starts_with("stress") ? 7 : 1));
}

TEST_CASE("the portable phases pass on Mesa's rusticl and under Oclgrind's eye") {
  const auto [library, variable] = GENERATE(table<std::string, std::string>(
      {{"libRusticlOpenCL.so.1", "RUSTICL_ENABLE=llvmpipe"},
       {"/usr/lib/oclgrind/liboclgrind-rt-icd.so", "OCLGRIND_DATA_RACES=1"}}));
  SKIP_UNLESS(
      !kSanitized && (path_exists(library) || path_exists("/etc/OpenCL/vendors/rusticl.icd")),
      library + " is not installed");
  Machine machine;
  machine.register_icd("other", library);
  const Run run = machine.shell(variable +
                                " OCLGRIND_LOG=oclgrind.log gpuinfo stress -d 0 --phase "
                                "alu,special,warp,sram --duration 0.01 --timeout 5m --json");
  INFO(library << run.err);
  CHECK(std::ranges::count(run.report().results, Status::pass, &Result::status) == 4);
  CHECK(machine.read("oclgrind.log").empty());
}

TEST_CASE("a device without 64-bit integers skips the kernels that need them") {
  Machine machine;
  machine.add_wrapped_pocl("bus=0x10 embedded=1");
  const Report report = machine.report("stress --phase memory,contexts --duration 0.05");
  CHECK(contains(result(report, "stress.memory").reason.value(), "64-bit integers"));
  CHECK(result(report, "stress.contexts").status == Status::pass);
}

}  // namespace gpuinfo::test
