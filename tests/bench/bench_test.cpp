#include "base/units.hpp"
#include "commands/bench/job/overlap_verdict.hpp"
#include "report/test_descriptors.hpp"
#include "support/machine.hpp"

namespace gpuinfo::test {
namespace {

void check_all_fail(const Report& report) {
  CHECK(finding(report, "wrong-result").severity == Severity::error);
  REQUIRE_FALSE(report.results.empty());
  for (const Result& one : report.results) CHECK(one.status == Status::fail);
}

}  // namespace

TEST_CASE("bare bench runs every benchmark on the CPU, and says so") {
  Machine machine;
  machine.add_pocl();
  machine.limit_available_memory(64 * kMiB);
  const Run run = machine.gpuinfo("bench --timeout 5m -o report.json");
  REQUIRE(run.code == 0);
  CHECK(contains(run.out, "There is no GPU"));
  const Report report = Run{.out = machine.read("report.json")}.report();
  for (const char* key : {"median", "overlap.pinned.3", "bandwidth.two_way.pageable",
                          "bandwidth.device_copy", "compute.int32", "latency.compile_cold"}) {
    CHECK(result(report, key).metric("samples") >= 3);
  }
  const Result both = result(report, "bandwidth.two_way.pinned");
  const auto rate = [&both](const std::string& way) {
    return format_metric(both.test, "bytes_per_second",
                         both.metric(way + "_bytes_per_second").value());
  };
  CHECK(contains(words_of(run), "two_way.pinned: " + rate("host_to_device") + " up and " +
                                    rate("device_to_host") + " down"));
  CHECK(contains(run.out, "host_to_device.pageable "));
}

TEST_CASE("a driver that corrupts data or drops launches fails each benchmark") {
  const std::string benchmark =
      GENERATE("median --size 64x64", "overlap --size 64x64x4", "bandwidth", "compute", "latency");
  Machine machine;
  machine.limit_available_memory(64 * kMiB);
  machine.add_wrapped_pocl(GENERATE("at=read do=flip", "at=launch do=drop"));
  check_all_fail(machine.report("bench " + benchmark, 1));
}

TEST_CASE("launches that are dropped only after the warm-up are still caught") {
  Machine machine;
  machine.add_wrapped_pocl("at=median do=drop after=3");
  CHECK(finding_ids(machine.report("bench median --size 64x64", 1)) == Strings{"wrong-result"});
  machine.add_wrapped_pocl("at=median do=drop after=30");
  CHECK(finding_ids(machine.report("bench overlap --size 64x64x4", 1)) == Strings{"wrong-result"});
}

TEST_CASE("one dropped upload among the copies that give the floor is caught") {
  // Two chunks or one are uploaded before the first sample, and in each of at least four samples.
  const auto [size, uploads] = GENERATE(
      table<std::string, std::string>({{"64x64x2", "2"}, {"64x64x2", "7"}, {"64x64", "3"}}));
  Machine machine;
  machine.add_wrapped_pocl("at=upload do=drop once=1 after=" + uploads);
  CHECK(finding_ids(machine.report("bench overlap --size " + size, 1)) == Strings{"wrong-result"});
}

TEST_CASE("overlap runs through images, and saves a picture and a trace") {
  Machine machine;
  machine.add_pocl();
  const Report report = machine.report(
      "bench overlap --size 61x33x5 --window 3 --storage image --timeline a.svg --timeline a.json");
  CHECK(report.results.size() == 12);
  CHECK(result(report, "overlap.pinned.3.image").details["timeline"].size() == 15);
  CHECK(contains(machine.read("a.svg"), "pinned memory, 3 queues, images"));
  CHECK(Json::parse(machine.read("a.json"))["traceEvents"].back()["name"] == "download");
  CHECK(machine.gpuinfo("bench overlap --timeline a.png").code == 2);
}

TEST_CASE("the overlap verdict follows the measurements") {
  const OverlapTimes pageable{{0.135, 0.134, 0.132}, 0.131, 0.001};
  const auto verdict = [&](const OverlapTimes& pinned) {
    return join(overlap_verdict(pageable, pinned, 32), " ");
  };
  CHECK(contains(verdict({{0.022, 0.022, 0.013}, 0.0128, 0.001}),
                 "overlaps copies and kernels. Use pinned memory and 3 queues"));
  CHECK(contains(verdict({{0.022, 0.013, 0.013}, 0.0128, 0.001}), "and 2 queues"));
  CHECK(contains(verdict({{0.022, 0.022, 0.022}, 0.012, 0.010}), "The cause is the driver"));
  CHECK(contains(verdict(pageable), "little to overlap"));
}

TEST_CASE("every benchmark passes on a real GPU, within what the hardware can do", "[gpu]") {
  Machine machine;
  SKIP_UNLESS(machine.use_real_gpu(), "no NVIDIA GPU");
  const Report report = machine.report("bench -d 0 --strict");
  for (const Result& one : report.results) {
    INFO(one.key << ": " << dump(one.metrics) << dump(one.details.value("timer", Json())));
    if (const auto ratio = one.metric("of_peak_ratio")) CHECK(*ratio <= 1);
  }
  for (const char* key : {"compute.fp32", "bandwidth.device_read"})
    CHECK(result(report, key).metric("of_peak_ratio").value() > 0);
  CHECK(machine.report("bench overlap -d 0 --storage image --size 500x500x40").results.size() ==
        12);
}

TEST_CASE("a card above its stated clock has a higher peak, and one below it looks slow", "[gpu]") {
  const auto [percent, least, most] =
      GENERATE(table<std::string, double, double>({{"50", 0.8, 1}, {"200", 0.3, 0.7}}));
  Machine machine;
  SKIP_UNLESS(machine.use_wrapped_cuda("clock_percent=" + percent), "no NVIDIA GPU");
  const Result fp32 = result(machine.report("bench compute -d 0"), "compute.fp32");
  CHECK(fp32.metric("of_peak_ratio").value() > least);
  CHECK(fp32.metric("of_peak_ratio").value() <= most);
}

TEST_CASE("a wrapped CUDA that corrupts data or drops launches fails every benchmark", "[gpu]") {
  Machine machine;
  SKIP_UNLESS(
      machine.use_wrapped_cuda(GENERATE("at=cuMemcpyDtoHAsync_v2", "at=cuLaunchKernel do=drop")),
      "no NVIDIA GPU");
  check_all_fail(machine.report("bench -d 0", 1));
}

TEST_CASE("the cold compilations of bench latency stay in no cache") {
  Machine machine;
  machine.add_pocl();
  machine.environment["POCL_CACHE_DIR"] = machine.environment["TMPDIR"] = machine.path("cache");
  machine.shell("mkdir cache");
  CHECK(result(machine.report("bench latency"), "latency.compile_cold").status == Status::pass);
  CHECK(machine.shell("find cache -type f -size +0").out.empty());
}

}  // namespace gpuinfo::test
