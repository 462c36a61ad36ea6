#include "base/embedded.hpp"
#include "base/units.hpp"
#include "support/machine.hpp"

namespace gpuinfo::test {

TEST_CASE("an error from a call in a destructor fails the run") {
  Machine machine;
  // The first clFinish is the warm-up's own; its queue and its pinned memory make the next ones.
  machine.add_wrapped_pocl(std::string("once=1 do=fail ") + GENERATE("at=clFinish after=1",
                                                                     "at=clFinish after=2",
                                                                     "at=clReleaseMemObject"));
  const Report report = machine.report("stress -d cpu --phase int --duration 0.05", 1);
  CHECK(contains(finding(report, "context-failed").evidence.at(0), "-9999"));
}

TEST_CASE("a warm-up launch that is dropped fails its phase") {
  const std::string phase = GENERATE("int", "memory");
  Machine machine;
  machine.add_wrapped_pocl("at=launch do=drop once=1");
  const Report report = machine.report("stress -d cpu --duration 0.05 --phase " + phase, 1);
  CHECK(result(report, "stress." + phase).status == Status::fail);
}

TEST_CASE("a GPU in exclusive mode is given one context at a time") {
  const auto [command, key] = GENERATE(table<std::string, std::string>(
      {{"stress --phase int,contexts --isolation thread --duration 0.05", "stress.contexts"},
       {"doctor", "doctor.kernel"},
       {"bench latency", "latency.context"},
       {"limits --max-size 8M", "limits.contexts"}}));
  Machine machine;
  machine.add_wrapped_pocl("bus=0x10 exclusive=1");
  machine.install("fake_nvml", "libnvidia-ml.so.1", "compute_mode=3");
  const Report report = machine.gpuinfo(command + " --json -q").report();
  CHECK(result(report, key).status == Status::pass);
  for (const Result& one : report.results)
    CHECK_FALSE(contains(one.reason.value_or("") + dump(one.details), "clCreateContext"));
}

TEST_CASE("a GPU that a job takes or fills after the probe is skipped") {
  const auto [cuda, nvml, reason] = GENERATE(table<std::string, std::string, std::string>(
      {{"cuCtxCreate_v2=46", "compute_mode=3", "exclusively"},
       {"cuCtxCreate_v2=2", "", "too little free memory"}}));
  Machine machine;
  machine.add_nvidia("gpus=1", cuda, nvml);
  const Report report = machine.report("stress --duration 0.05", 3);
  CHECK(contains(result(report, "stress").reason.value(), reason));
  CHECK(result(report, "stress").out_of_memory == nvml.empty());
}

TEST_CASE("a GPU that is unavailable outside exclusive mode fails") {
  Machine machine;
  machine.add_nvidia("gpus=1", "cuCtxCreate_v2=46");
  CHECK(result(machine.report("stress --duration 0.05", 1), "stress").status == Status::fail);
}

TEST_CASE("OpenCL's refusal of a context is a skip only if the GPU is full by now") {
  const bool full = GENERATE(false, true);
  Machine machine;
  const std::string settings = machine.install("fake_nvml", "libnvidia-ml.so.1") + ".conf";
  machine.write("lib/libnvidia-ml.so.1.conf.next", full ? "used=0x3ff000000" : "");
  machine.add_wrapped_pocl("bus=0x10 clCreateContext=-5 swap=" + settings);
  CHECK(result(machine.report("stress --duration 0.05", full ? 3 : 1), "stress").out_of_memory ==
        full);
}

TEST_CASE("an integrated GPU is sized by the host's available memory, not by what counts as used") {
  Machine machine;
  machine.add_wrapped_pocl("bus=0x10");
  machine.install("fake_nvml", "libnvidia-ml.so.1", "used=0x3f000000");
  machine.limit_available_memory(32 * kMiB);
  const Report report = machine.report("stress --phase memory --memory 50% --duration 0.05");
  CHECK(result(report, "stress.memory").metric("covered_bytes").value() == 8 * kMiB);
}

TEST_CASE("when the fallback to OpenCL fails too, CUDA's error is the one reported") {
  SKIP_UNLESS(!embedded_file("count.ptx").empty(), "built without clang");
  const bool opencl_works = GENERATE(false, true);
  Machine machine;
  machine.add_wrapped_pocl(opencl_works ? "bus=0x10" : "bus=0x10 clCreateContext=223");
  machine.install(
      "wrapping_cuda", "libcuda.so.1",
      "cuCtxCreate_v2=0 cuCtxSetCurrent=0 cuCtxDestroy_v2=0 cuModuleLoadDataEx=223 real=" +
          machine.install("fake_cuda", "libfake.so"));
  const Report report = machine.report("stress --phase int --duration 0.05", opencl_works ? 0 : 1);
  if (opencl_works) {
    CHECK(result(report, "stress.int").api == Api::opencl);
    return;
  }
  CHECK(result(report, "stress").api == Api::cuda);
  CHECK(contains(result(report, "stress").reason.value(), "JIT_COMPILATION_DISABLED"));
  const Finding broken = finding(report, "compiler-broken");
  CHECK(contains(join(broken.evidence, " "), "clCreateContext returned error 223"));
  CHECK(contains(words_of(machine.shell(split(broken.fix.value(), "\n").back())),
                 "CUDA_DISABLE_PTX_JIT"));
}

TEST_CASE("a fix offers to explain only an error that has a name") {
  const auto [code, known] = GENERATE(table<std::string, bool>({{"223", false}, {"-33", true}}));
  Machine machine;
  machine.add_wrapped_pocl("clCreateContext=" + code);
  const Report report = machine.report("stress -d cpu --duration 0.05", 1);
  CHECK(contains(finding(report, "context-failed").fix.value(), "--explain") == known);
}

}  // namespace gpuinfo::test
