#include "render/sample_reports.hpp"
#include "support/catch.hpp"
#include "support/random_text.hpp"

namespace gpuinfo::test {
namespace {

std::string line_of_finding(FindingId id, const std::string& summary, int copies = 2) {
  Report report;
  report.findings.assign(copies, {id, Severity::error, 3, summary});
  return shown_as(Format::line, report);
}

}  // namespace

TEST_CASE("a finding's host is in every format, also where its summary lacks it") {
  Report report = sample_fleet_report(0);
  report.findings.push_back(
      {.id = FindingId::node_failed, .summary = "It failed", .host = "node17"});
  for (const Format format : all_values<Format>()) {
    INFO(name_of(format));
    CHECK(contains(shown_as(format, report), "node17"));
  }
  const Strings csv = split(shown_as(Format::csv, report), "\n");
  CHECK(csv.front() == "device,api,key,status,reason,metric,value,host");
  CHECK(csv.back() == ",,node-failed,error,It failed,,,node17");
  CHECK(contains(shown_as(Format::junit, report), R"(classname="node17" name="node-failed")"));
  CHECK(contains(shown_as(Format::prometheus, report), R"(device="",host="node17"} 1)"));
  CHECK_FALSE(contains(shown_as(Format::prometheus, sample_node_report()), "host="));
}

TEST_CASE("a line that must be shortened keeps the fact") {
  CHECK(line_of_finding(FindingId::over_temperature,
                        "The load was stopped because the device got too hot") ==
        "FAIL: over-temperature on device 3: load was stopped because device got too hot\n");
  CHECK(line_of_finding(FindingId::inforom_corrupt,
                        "The GPU's InfoROM is corrupt, so its record of bad memory may be lost") ==
        "FAIL: inforom-corrupt on device 3: The GPU's InfoROM is corrupt\n");
  CHECK(line_of_finding(FindingId::expectation_failed,
                        "Expected stress.memory.bytes_per_second of at least 3000 GB/s") ==
        "FAIL: expectation-failed on device 3: stress.memory.bytes/s >= 3000 GB/s\n");
  CHECK(line_of_finding(FindingId::slow_device,
                        "The GPU is slow under every kind of load, at 45% of what others of its "
                        "kind reach in arithmetic") ==
        "FAIL: slow-device on device 3: slow under every kind of load, at 45% of what...\n");
  CHECK(line_of_finding(FindingId::peer_copy_broken,
                        "Direct copies from device 3 to the host lose or change data") ==
        "FAIL: peer-copy-broken: Direct copies from 3 to the host lose or change data\n");
  CHECK(line_of_finding(FindingId::icd_library_missing,
                        "/opt/a/very/long/path/to/the/vendors/folder/x.icd names no library")
            .ends_with(": x.icd names no library\n"));
  Report report;
  report.findings = {{FindingId::throttling, Severity::warning, 0, "The GPU slows its clocks"}};
  report.caveat = "no GPU was tested, because CUDA_VISIBLE_DEVICES hides every one";
  CHECK(shown_as(Format::line, report).ends_with("clocks; no GPU was tested\n"));
}

TEST_CASE("a shortened line is the start of its sentence, and never suggests the opposite") {
  using enum FindingId;
  const auto [id, summary, shown] = GENERATE(table<FindingId, std::string, std::string>(
      {{gpu_init_failed,
        "The kernel driver could not initialise the GPU: it does not respond on the PCI bus",
        "it does not respond on the PCI bus"},
       {wrong_result, "stress.memory: the device did not check all of the memory that it was given",
        "stress.memory: device did not check all of..."},
       {expectation_failed,
        "Not idle: 7.45 GiB of its memory is in use, but no visible process holds it",
        "Not idle: 7.45 GiB of its memory is in..."},
       {expectation_failed, "Not idle: it is used by 4000001 (in another container, 100 MiB)",
        "Not idle: it is used by 4000001..."},
       {expectation_failed, "Expected 95% of free memory, but 100 MiB is free",
        "Expected 95% of free memory, but 100..."},
       {gpu_lost, "Direct copies between these two identical GPUs do not work",
        "Direct copies between these two identical GPUs..."},
       {gpu_lost, "Programs that run in this new container here cannot use it",
        "Programs that run in this new container here..."}}));
  const std::string line = line_of_finding(id, summary);
  CHECK(line.substr(line.find("3: ") + 3) == shown + "\n");
}

TEST_CASE("a line that is cut still says that nothing was tested") {
  Report report;
  report.findings = {{FindingId::throttling, Severity::warning, 0,
                      "The GPU slows its clocks because its power supply asks it to"}};
  report.caveat = "no GPU was tested, because CUDA_VISIBLE_DEVICES hides every one";
  CHECK(shown_as(Format::line, report) ==
        "WARN: throttling on device 0: slows its clocks because...; no GPU was tested\n");
}

TEST_CASE("a line is one line of at most 80 bytes, whatever the summary") {
  std::mt19937 random(22);
  for (int round = 0; round < 1000; ++round) {
    const std::string line =
        line_of_finding(FindingId::gpu_lost, random_text(random, "ab  1;:,/\n漢", 400));
    INFO(line);
    REQUIRE((line.size() <= 80 && line.find('\n') == line.size() - 1 && valid_utf8(line) == line));
    REQUIRE(line.starts_with("FAIL: gpu-lost on device 3"));
  }
}

}  // namespace gpuinfo::test
