// The commands through the CUDA back end, on the fake that runs the work.
#include "base/embedded.hpp"
#include "base/units.hpp"
#include "support/machine.hpp"

#define SKIP_WITHOUT_PTX() SKIP_UNLESS(!embedded_file("count.ptx").empty(), "built without clang")

namespace gpuinfo::test {
namespace {

/// The least that leaves every test its room. Most take time in proportion to it.
constexpr const char* kLittleMemory = "memory=8388608";

void check_passed_through_cuda(const Report& report, int gpus, const Strings& keys) {
  CHECK(finding_ids(report).empty());
  for (int device = 0; device < gpus; ++device) {
    for (const std::string& key : keys) {
      const Result one = result(report, key, device);
      INFO(key << " on " << device << ": " << one.reason.value_or(""));
      CHECK(one.status == Status::pass);
      CHECK(one.api == Api::cuda);
    }
  }
}

}  // namespace

TEST_CASE("check and doctor pass through CUDA") {
  SKIP_WITHOUT_PTX();
  const int gpus = GENERATE(1, 2, 8);
  Machine machine;
  machine.add_running_cuda(gpus, kLittleMemory);
  check_passed_through_cuda(machine.report("check"), gpus,
                            {"stress.fp32", "stress.memory", "stress.transfer"});
  check_passed_through_cuda(machine.report("doctor"), gpus, {"doctor.kernel"});
}

TEST_CASE("a sweep through CUDA runs the PTX of every phase that an old GPU has") {
  SKIP_WITHOUT_PTX();
  // The host works out the answers, which the sanitizers make slow.
  const int gpus = GENERATE(1, kSanitized ? 2 : 8);
  Machine machine;
  machine.add_running_cuda(gpus, kLittleMemory);
  check_passed_through_cuda(
      machine.report("check --level sweep"), gpus,
      {"stress.fp32", "stress.fp64", "stress.int", "stress.local", "stress.alu", "stress.special",
       "stress.warp", "stress.sram", "stress.memory", "stress.transfer"});
}

TEST_CASE("stress passes through CUDA in processes, in threads and in exclusive mode") {
  SKIP_WITHOUT_PTX();
  const auto [settings, options] = GENERATE(table<std::string, std::string>(
      {{"compute_mode=3", ""}, {"seed=2", "--isolation thread --contexts 2"}}));
  Machine machine;
  machine.add_running_cuda(2, settings);
  check_passed_through_cuda(machine.report("stress --duration 0.5 " + options), 2,
                            {"stress.fp32", "stress.memory", "stress.power", "stress.contexts"});
}

TEST_CASE("every benchmark passes through CUDA") {
  SKIP_WITHOUT_PTX();
  Machine machine;
  machine.add_running_cuda(1, kLittleMemory);
  check_passed_through_cuda(machine.report("bench"), 1,
                            {"median", "overlap.pinned.3", "bandwidth.two_way.pinned",
                             "bandwidth.device_copy", "compute.fp64", "latency.context"});
}

TEST_CASE("the median's PTX is right for each type of pixel") {
  SKIP_WITHOUT_PTX();
  Machine machine;
  machine.add_running_cuda(2);
  for (const std::string options : {"u8 --window 3", "u16 --window 9", "f32 --window 15"})
    check_passed_through_cuda(machine.report("bench median --size 67x45x2 --type " + options), 2,
                              {"median"});
}

TEST_CASE("the median runs on an H100 whose driver is too old for the packed instructions") {
  SKIP_WITHOUT_PTX();
  Machine machine;
  machine.add_running_cuda(1, "attribute75=9 cuda_version=11080");
  const Report report = machine.report("bench median --size 67x45x2 --type u8 --window 3");
  CHECK(result(report, "median").status == Status::pass);
}

TEST_CASE("limits finds the sizes of a CUDA GPU") {
  SKIP_WITHOUT_PTX();
  const int gpus = GENERATE(1, 8);
  Machine machine;
  machine.add_running_cuda(gpus, std::string(kLittleMemory) + " pinnable=3145728");
  const Report report = machine.report("limits");
  check_passed_through_cuda(report, gpus, {"limits.total", "limits.mapped", "limits.contexts"});
  CHECK(result(report, "limits.largest_buffer").metric("verified_bytes") > 7.9 * kMiB);
  CHECK(result(report, "limits.pinned").metric("verified_bytes") == 3 * kMiB);
}

TEST_CASE("each command names the one CUDA GPU that has a fault") {
  SKIP_WITHOUT_PTX();
  const auto [command, fault, id] = GENERATE(table<std::string, std::string, std::string>(
      {{"check", "at=cuLaunchKernel do=drop", "wrong-result"},
       {"stress --phase transfer --duration 0.2", "at=cuMemcpyHtoDAsync_v2 do=drop",
        "wrong-result"},
       {"stress --phase fp32 --duration 0.2", "at=cuLaunchKernel do=crash", "driver-crashed"},
       {"bench median --size 64x64x2", "at=cuLaunchKernel do=drop after=4", "wrong-result"},
       {"limits", "at=cuLaunchKernel do=drop", "memory-error"},
       {"doctor", "cuStreamSynchronize=719", "context-failed"}}));
  INFO(command << " " << fault);
  Machine machine;
  machine.add_running_cuda(2, std::string(kLittleMemory) + " only=1 " + fault);
  const Report report = machine.report(command, 1);
  CHECK(finding(report, id).device == 1);
  for (const Result& one : report.results) CHECK((one.device == 1 || one.status != Status::fail));
}

TEST_CASE("a stream that does not wait for another's event fails the overlap benchmark") {
  SKIP_WITHOUT_PTX();
  Machine machine;
  machine.add_running_cuda(1, "at=cuStreamWaitEvent do=drop");
  const Report report = machine.report("bench overlap --size 64x64x16 --window 3", 1);
  CHECK(result(report, "overlap.pageable.1").status == Status::pass);
  CHECK(result(report, "overlap.pageable.2").status == Status::fail);
}

TEST_CASE("one GPU that is shown as four gives each worker the GPU that it names") {
  SKIP_WITHOUT_PTX();
  Machine machine;
  const std::string real = machine.install("running_cuda", "real.so", "log=" + machine.path("log"));
  machine.install("wrapping_cuda", "libcuda.so.1", "gpus=4 real=" + real);
  machine.install("fake_nvml", "libnvidia-ml.so.1", "gpus=4");
  check_passed_through_cuda(machine.report("stress --phase fp32,memory --duration 0.2"), 4,
                            {"stress.fp32", "stress.memory"});
  CHECK(contains(machine.read("log"), "context 0 0"));
}

TEST_CASE("a real GPU passes check as four", "[gpu]") {
  Machine machine;
  SKIP_UNLESS(machine.use_split_gpu(4), "no NVIDIA GPU");
  check_passed_through_cuda(machine.report("check"), 4, {"stress.fp32", "stress.memory"});
}

}  // namespace gpuinfo::test

#undef SKIP_WITHOUT_PTX
