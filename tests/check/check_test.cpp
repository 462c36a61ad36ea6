#include "base/units.hpp"
#include "diagnosis/threshold_keys.hpp"
#include "host/files.hpp"
#include "support/machine.hpp"

namespace gpuinfo::test {

TEST_CASE("check never passes on the CPU unless told to, nor with a faulty device") {
  Machine machine;
  machine.add_pocl();
  machine.report("check", 3);
  CHECK(finding_ids(machine.report("check --expect-gpus 1", 1)) == Strings{"expectation-failed"});
  const double covered = result(machine.report("check -d cpu --strict"), "stress.memory")
                             .metric("covered_bytes")
                             .value();
  CHECK((covered >= 32 * kMiB && covered <= 128 * kMiB));
  machine.add_wrapped_pocl("at=read do=flip");
  CHECK(machine.gpuinfo("check -d cpu --format line --ignore wrong-result")
            .out.starts_with("FAIL: stress.fp32"));
}

TEST_CASE("a passive check creates no context, and a standard one measures bandwidth") {
  Machine machine;
  machine.add_wrapped_pocl("bus=0x10 at=clCreateContext do=crash");
  machine.report("check --level passive --strict");
  machine.add_wrapped_pocl("bus=0x10");
  machine.limit_available_memory(64 * kMiB);
  machine.environment["SLURMD_NODENAME"] = "node7";
  const Report report = machine.report(
      "check -d 0 --level standard --duration 1 --min "
      "bandwidth.host_to_device.bytes_per_second=1M");
  CHECK(result(report, "stress.power").status == Status::pass);
  CHECK(report.host.slurm_node == "node7");
}

TEST_CASE("an unusable GPU fails the check, and a broken driver that costs none only warns") {
  Machine machine;
  machine.add_wrapped_pocl("bus=0x10");
  machine.register_icd("gone", "libgone.so");
  CHECK(machine.report("check").verdict() == Verdict::warn);
  machine.add_pci_device("0000:20:00.0", "0x10de", "0x030200", "");
  CHECK(finding(machine.report("check", 1), "gpu-without-driver").severity == Severity::error);
  machine.report("check -d 0");
}

TEST_CASE("a GPU that others have filled or hold is skipped") {
  Machine machine;
  machine.add_wrapped_pocl("bus=0x10 clCreateContext=-5");
  const auto [sensors, reason] = GENERATE(
      table<std::string, std::string>({{"compute_mode=3 processes=1", "exclusively"},
                                       {"used=0x3f000000 processes=1", "too little free memory"}}));
  machine.install("fake_nvml", "libnvidia-ml.so.1", sensors);
  CHECK(contains(machine.report("check", 3).untested_reason.value(), reason));
}

TEST_CASE("the deadline gives a verdict in spite of a hung driver") {
  Machine machine;
  machine.add_wrapped_pocl(std::string("bus=0x10 do=hang at=") +
                           GENERATE("launch", "clCreateContext"));
  const Run run = machine.gpuinfo("check --deadline 3s --timeout 1h --json");
  CHECK(run.code == 3);
  CHECK(run.report().untested_reason == "the deadline passed");
  // The report's time leaves out the start of the process, which a busy host may delay.
  CHECK(run.report().duration_seconds <= 3);
  CHECK(run.seconds < 6);
}

TEST_CASE("each expectation can be met and can fail") {
  const auto [met, unmet] = GENERATE(table<std::string, std::string>(
      {{"--expect-gpus 2", "--expect-gpus 1"},
       {"--expect-name fake", "--expect-name H100"},
       {"--expect-api cuda", "--expect-api opencl"},
       {"--min-memory 16G", "--min-memory 17G"},
       {"--min-driver 550.9", "--min-driver 550.54.15"},
       {"--max check.passive.temperature_celsius=41", "--max check.passive.temperature_celsius=40"},
       {"--min check.passive.temperature_celsius=1", "--max stress.fp32.errors=5"}}));
  const Machine machine;
  machine.add_nvidia("gpus=2");
  machine.report("check --level passive " + met);
  CHECK(
      finding(machine.report("check --level passive " + unmet, 1), "expectation-failed").severity ==
      Severity::error);
  machine.report("check --level passive --ignore expectation-failed " + unmet);
}

TEST_CASE("a threshold on what was not measured names what was") {
  const Machine machine;
  machine.add_nvidia("gpus=1");
  const auto evidence = [&machine](const std::string& threshold) {
    const Report report = machine.report("check --level passive --max " + threshold, 1);
    return finding(report, "expectation-failed").evidence.at(0);
  };
  CHECK(evidence("stress.fp32.errors=0").ends_with("this run has only check.passive"));
  CHECK(contains(evidence("check.passive.junction_temperature_celsius=80"),
                 "has only corrected_errors"));
  machine.add_nvidia("gpus=1", "", "sensors=3");
  CHECK(evidence("check.passive.temperature_celsius=80").ends_with("does not report it"));
}

TEST_CASE("a mistyped threshold is refused before any work") {
  const Machine machine;
  machine.add_nvidia("gpus=1");
  for (const auto& [option, answer] : std::map<std::string, std::string>{
           {"--max check.passive.temperature=80", "did you mean temperature_celsius?"},
           {"--min stress.memroy.bytes_per_second=1G", "did you mean stress.memory?"},
           {"--min bandwidth.host_to_device.pined.bytes_per_second=1G", "device.pinned?"},
           {"--min stress.fp32.pinned.errors=0", "is not the key of a test"},
           {"--min stress.fp32=1G", "lacks a metric; it has operations_per_second"},
           {"--min stress.fp32.bytes_per_second=1G", "has no metric 'bytes_per_second'"},
           {"--min compute.fp32.operations_per_second=1G", "no level of check runs"},
           {"--min 'stress.memory.bytes_per_second>=1M'", "needs a plain ="},
           {"--expect-name ''", "any name would match"}}) {
    const Run run = machine.gpuinfo("check " + option);
    INFO(option);
    CHECK(run.code == 2);
    CHECK(run.out.empty());
    CHECK(contains(words_of(run), answer));
  }
}

TEST_CASE("the manual of check lists every key and metric of a threshold") {
  const Machine machine;
  const std::string manual = replace_all(
      machine.shell("gpuinfo --internal-manual . && cat gpuinfo-check.1").out, "\\-", "-");
  const Strings keys = split(machine.gpuinfo("--internal-complete check --min ''").out, "=\n");
  CHECK(keys.size() > 100);
  for (const std::string& key : keys) {
    const Threshold threshold = parse_threshold(key + "=1", true);
    REQUIRE_NOTHROW(require_known_metric(threshold));
    REQUIRE((contains(manual, threshold.key) && contains(manual, threshold.metric)));
  }
}

TEST_CASE("a card has its advertised memory size, and no more") {
  struct Card {
    const char* name;
    double shown_gib;
    uint64_t advertised, next;
  };
  for (const Card& card : {Card{"NVIDIA H100 80GB HBM3", 79.1, 80, 81},
                           {"NVIDIA H200", 139.8, 141, 180},
                           {"NVIDIA L40S", 44.4, 48, 64},
                           {"Tesla T4", 14.56, 16, 20},
                           {"NVIDIA GeForce RTX 2080 Ti", 10.99, 11, 12},
                           {"NVIDIA GeForce RTX 3080", 9.99, 10, 11},
                           {"NVIDIA GeForce GTX 1650", 3.63, 4, 5},
                           {"NVIDIA GH200 480GB", 94.5, 96, 110},
                           {"NVIDIA H200 MIG 1g.18gb", 16, 18, 20},
                           {"NVIDIA A100-SXM4-80GB MIG 3g.40gb", 39.25, 40, 42}}) {
    const Report report{
        .devices = {{.name = card.name,
                     .type = DeviceType::gpu,
                     .memory_bytes = static_cast<uint64_t>(card.shown_gib * kGiB)}}};
    const auto unmet = [&report](uint64_t size, bool as_sold) {
      return unmet_expectations({.min_memory_bytes = size * kGiB, .min_memory_as_sold = as_sold},
                                report);
    };
    INFO(card.name);
    CHECK(unmet(card.advertised, true).empty());
    CHECK(unmet(card.next, true).size() == 1);
    CHECK(contains(unmet(card.advertised, false).at(0).evidence.at(0),
                   "to mean the advertised size"));
  }
  const Machine machine;
  machine.add_nvidia("gpus=1", "memory=85045870592");
  machine.report("check --level passive --min-memory 80GB");
  machine.report("check --level passive --min-memory 80GiB", 1);
}

TEST_CASE("a snapshot whose findings have no host still opens") {
  Machine machine;
  machine.add_wrapped_pocl("at=read do=flip");
  const Report live = machine.report("check -d cpu --save-snapshot s.json", 1);
  Json saved = Json::parse(replace_all(machine.read("s.json"), "\"vbios\": null,", ""));
  REQUIRE(saved["tests"]["findings"].at(0).contains("host"));
  for (Json& one : saved["tests"]["findings"]) one.erase("host");
  machine.write("damaged.json", dump(saved));
  CHECK(machine.gpuinfo("check --from-snapshot damaged.json").code == 2);
  for (const int version : {1, 2, 3}) {
    saved["snapshot_version"] = version;
    machine.write("old.json", dump(saved));
    CHECK(finding_ids(machine.report("check --from-snapshot old.json", 1)) == finding_ids(live));
  }
}

TEST_CASE("a baseline notices a lost GPU") {
  const Machine machine;
  machine.add_nvidia("gpus=2");
  machine.report("check --level passive -o base.json");
  machine.report("check --level passive --baseline base.json");
  machine.add_nvidia("gpus=1");
  CHECK(contains(
      finding(machine.report("check --level passive --baseline base.json", 1), "expectation-failed")
          .summary,
      "is gone"));
}

TEST_CASE("a baseline notices a lost API, and one without devices is refused") {
  const Machine machine;
  machine.report("check --level passive -o bare.json", 3);
  machine.add_nvidia("gpus=1");
  CHECK(machine.gpuinfo("check --level passive --baseline bare.json").code == 2);
  machine.report("check --level passive -o base.json");
  machine.add_nvidia("gpus=1", "", "nvmlInit_v2=999");
  CHECK(contains(
      finding(machine.report("check --level passive --baseline base.json", 1), "expectation-failed")
          .summary,
      "nvml no longer lists the device"));
}

TEST_CASE("a baseline says when only part of it was compared") {
  Machine machine;
  machine.add_pocl();
  Report baseline = machine.report("check -d cpu");
  std::ranges::find(baseline.results, "stress.fp32", &Result::key)->parameters["contexts"] = 4;
  machine.write("base.json", dump(baseline));
  const Report report =
      machine.report("check -d cpu --baseline base.json --ignore expectation-failed");
  CHECK(finding(report, "test-skipped").evidence.at(0).starts_with("1 measurement "));
}

TEST_CASE("a config file sets options, yields to the command line and rejects unknown keys") {
  const Machine machine;
  machine.add_nvidia("gpus=2 name=H100");
  machine.write("a.toml",
                "\uFEFF# GPU nodes\r\nlevel = \"passive\"\r\nexpect_gpus = 8 # all of "
                "them\r\nignore = [\"watchdog\", \"opencl-no-drivers\"]\r\nstrict = true\r\n");
  machine.report("check --config a.toml", 1);
  machine.report("check --config a.toml --expect-gpus 2");
  machine.write("c.toml",
                "level = 'passive'\nexpect-api = [\n  \"cuda\", # first\n  \"opencl\",\n]\n");
  CHECK(finding(machine.report("check --config c.toml", 1), "expectation-failed")
            .summary.starts_with("Expected opencl"));
  machine.write("b.toml", "[check]\nexpect-gpu = 8\n");
  const Run unknown = machine.gpuinfo("check --config b.toml");
  CHECK(unknown.code == 2);
  CHECK(contains(unknown.err, "expect-gpu"));
  for (const char* bad : {"--config gone.toml", "--ignore nonsense", "--min nonsense",
                          "--duration 5m", "--tolerance 0.1"})
    CHECK(machine.gpuinfo(std::string("check ") + bad).code == 2);
}

TEST_CASE("JUnit, Prometheus and the line survive a hostile name") {
  const Machine machine;
  machine.add_nvidia("\nname=<a b=\"c\">&\\ ]]> \x1b[1m\xff\xef\xbf\xbf é\n");
  const Run run = machine.gpuinfo("check --level passive --expect-name " +
                                  replace_all(std::string(40, 'x'), "x", "é") +
                                  " --format line -o r.xml -o r.prom");
  CHECK(run.out.size() <= 80);
  CHECK(valid_utf8(run.out) == run.out);
  CHECK(contains(machine.read("r.prom"), "gpuinfo_status{command=\"check\",status=\"fail\"} 1\n"));
  const Run parsed = machine.shell(
      "/usr/bin/python3 -c 'import junitparser as j; x = j.JUnitXml.fromfile(\"r.xml\"); "
      "x.update_statistics(); print(x.failures)'");
  SKIP_UNLESS(parsed.code != 127 && !contains(parsed.err, "No module"),
              "junitparser is not installed");
  CHECK(parsed.out == "2\n");
  SKIP_UNLESS(installed("promtool"), "promtool is not installed");
  CHECK(words_of(machine.shell("promtool check metrics < r.prom && echo accepted")) == "accepted");
}

TEST_CASE("the config file's and the command line's --fail-on both count") {
  const Machine machine;
  machine.add_nvidia("remap_pending=1");
  machine.write("check.toml", "fail-on = [\"row-remap\"]\n");
  machine.report("check --level passive --fail-on replace");
  machine.report("check --level passive --fail-on replace --config check.toml", 1);
}

TEST_CASE("a machine with no GPU fails on request, unless only its CPU was asked for") {
  Machine machine;
  if (GENERATE(false, true)) {
    machine.add_pocl();
    machine.report("check --level passive --fail-on no-gpu -d cpu");
  }
  machine.report("check --level passive", 3);
  CHECK(finding(machine.report("check --level passive --fail-on no-gpu", 1), "no-gpu").severity ==
        Severity::error);
  machine.add_nvidia("gpus=1");
  machine.report("check --level passive --fail-on no-gpu");
}

TEST_CASE("check passes a real GPU", "[gpu]") {
  Machine machine;
  SKIP_UNLESS(machine.use_real_gpu(), "no NVIDIA GPU");
  machine.report("check --strict --expect-api cuda -o base.json");
  machine.report("check --baseline base.json --tolerance 30%");
}

}  // namespace gpuinfo::test
