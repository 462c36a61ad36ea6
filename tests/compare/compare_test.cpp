#include "commands/compare/report_reader.hpp"
#include "compare/node_report.hpp"
#include "diagnosis/comparison.hpp"
#include "diagnosis/expectations.hpp"
#include "support/machine.hpp"

namespace gpuinfo::test {

TEST_CASE("compare fails on a lost device or a regression, and only lists other changes") {
  const Machine machine;
  machine.write("old.json", dump(node_report("a")));
  Report later = node_report("a");
  const auto compared = [&](int code) {
    machine.write("new.json", dump(later));
    return machine.report("compare old.json new.json", code);
  };
  later.devices[0].apis[0].driver_version = "590.2";
  later.results[1].metrics["operations_per_second"] = 5.7e13;
  CHECK(result(compared(0), "compare.driver_version").details["new"] == "590.2");
  later.results[1].metrics["operations_per_second"] = 4e13;
  later.results[1].parameters["contexts"] = 1.0;
  CHECK(finding(compared(1), "slow-device").device == 1);
  later.results[1].parameters["contexts"] = 4;
  CHECK(compared(0).findings.empty());
  later.untested_reason = "the deadline passed";
  CHECK(compared(3).findings.empty());
  later = node_report("a", 1);
  CHECK(finding_ids(compared(1)) == Strings{"device-missing"});
}

TEST_CASE("a device that has got slower is one finding, whatever it is slower in") {
  Report earlier = node_report("a", 4);
  for (int device = 0; device < 4; ++device) {
    earlier.results.push_back(copy_result(device));
    for (int peer = 0; peer < 4; ++peer) {
      if (peer != device)
        earlier.results.push_back({.test = "peer.direct",
                                   .key = "peer.direct",
                                   .device = device,
                                   .metrics = {{"bytes_per_second", 3e11}},
                                   .peer = peer});
    }
  }
  const auto slowed = [&earlier](const std::function<bool(const Result&)>& which) {
    Report later = earlier;
    for (Result& one : later.results) {
      if (which(one)) scale_rates(one, 0.5);
    }
    const auto findings = compare_reports(earlier, later, kUsualTolerance).findings;
    REQUIRE(findings.size() == 1);
    return findings.front();
  };
  const Finding all = slowed([](const Result& one) { return one.device == 2 || one.peer == 2; });
  CHECK((all.device == 2 && !all.peer && all.severity == Severity::error));
  CHECK(all.summary.ends_with("and 7 other measurements got worse"));
  const Finding links = slowed([](const Result& one) { return one.peer == 3; });
  CHECK((links.device == 3 && !links.peer && links.severity == Severity::warning));
  const Finding pair =
      slowed([](const Result& one) { return one.peer && one.pair() == std::pair(0, 1); });
  CHECK((pair.device == 0 && pair.peer == 1 && pair.severity == Severity::warning));
}

TEST_CASE("a swapped card is said, and a moved one or another host's is not") {
  const Report earlier = node_report("a");
  const auto ids = [&earlier](const Report& later) {
    return finding_ids(compare_reports(earlier, later, kUsualTolerance));
  };
  Report later = earlier;
  std::swap(later.devices[0].uuid, later.devices[1].uuid);
  CHECK(ids(later).empty());
  CHECK(ids(node_report("b")).empty());
  later = earlier;
  later.devices[1].uuid = "GPU-new";
  const Report changes = compare_reports(earlier, later, kUsualTolerance);
  CHECK(finding(changes, "device-swapped").evidence ==
        Strings{"it was H100, GPU-a-1", "it is H100, GPU-new"});
  CHECK(result(changes, "compare.uuid", 1).status == Status::warn);
  CHECK(unmet_expectations({.baseline = earlier}, later).at(0).severity == Severity::info);
  later.devices[1].name = "A100";
  CHECK(ids(later) == Strings{"device-swapped", "device-missing"});
}

TEST_CASE("a real report reads the same in every form") {
  Machine machine;
  machine.add_pocl();
  machine.gpuinfo("show -q -o old.json");
  for (const char* save :
       {"gpuinfo show --json", "printf '\\xef\\xbb\\xbf'; gpuinfo show --json | sed 's/$/\\r/'",
        "iconv -t UTF-16 old.json", "iconv -t UTF-16BE old.json"}) {
    CHECK(result(machine.shell(std::string("(") + save + ") | gpuinfo compare old.json - --json")
                     .report(),
                 "compare")
              .metric("changes") == 0);
  }
}

TEST_CASE("a file that is no report is named with the cause") {
  const Machine machine;
  const std::string healthy = dump(node_report("a"));
  machine.write("old.json", healthy);
  const std::map<std::string, std::string> causes = {
      {healthy.substr(0, 300), "truncated"},
      {"{\"name\": 1}", "not a gpuinfo report"},
      {"hello", "not JSON"},
      {"", "empty"},
      {replace_all(healthy, "\"schema_version\":1", "\"schema_version\":2"), "newer"},
      {replace_all(healthy, "\"gpu\"", "7"), "wrong type"},
      {"{\"a\":" + std::string(100000, '['), "deeper than 64"}};
  for (const auto& [text, cause] : causes) {
    machine.write("new.json", text);
    const Run run = machine.gpuinfo("compare old.json new.json");
    CHECK(run.code == 2);
    CHECK((contains(run.err, "new.json") && contains(run.err, cause)));
  }
  if (kSanitized) return;  // It would take longer to read 64 MiB than to run most other tests.
  CHECK(contains(
      machine.shell("(printf '{\"a\":\"'; yes | tr -d '\\n') | gpuinfo compare old.json -").err,
      "64 MiB"));
}

TEST_CASE("a fleet's odd nodes are named, and the rest are still compared") {
  const Machine machine;
  std::string lines;
  for (int i = 1; i <= 9; ++i) {
    Report report = node_report("node" + std::to_string(i), i == 2 ? 1 : 2);
    if (i == 3) report.results[1].metrics["operations_per_second"] = 3e13;
    if (i == 4) report.devices[0].apis[0].driver_version = "535.1";
    if (i == 5) report.findings.push_back({.id = FindingId::wrong_result});
    lines += dump(report).substr(0, i == 6 ? 400 : std::string::npos) + "\n";
  }
  machine.write("reports/all.jsonl", lines);
  machine.write("hosts", "node1.cluster\r\nnode6 # flaky\nnode10\n");
  const Report fleet = machine.report("compare --fleet reports --expect-hosts hosts", 1);
  const std::map<std::string, std::string> named = {
      {"odd-gpu-count", "node2 "},   {"slow-device", "node3 0000:11:00.0 "},
      {"odd-driver", "node4 "},      {"node-failed", "node5 "},
      {"node-unreadable", "node6 "}, {"node-missing", "node10 "}};
  for (const auto& [id, start] : named) CHECK(finding(fleet, id).summary.starts_with(start));
  CHECK(fleet.findings.size() == named.size());
  CHECK(result(fleet, "compare").metric("reports") == 8);
}

TEST_CASE("a pipe in a folder is not waited for, and an interrupt blames no node") {
  const Machine machine;
  machine.write("reports/a.json", dump(node_report("a")));
  machine.write("hosts", "a b");
  machine.shell("mkfifo reports/b.json");
  CHECK(finding_ids(machine.report("compare --fleet reports", 1)) == Strings{"node-unreadable"});
  const Run run = machine.shell(
      "gpuinfo compare --fleet reports/b.json reports/a.json --expect-hosts hosts --json & "
      "exec 5>reports/b.json; while kill $! 2>/dev/null; do sleep 0.1; done; wait $!");
  CHECK(run.code == 143);
  CHECK(run.report().findings.empty());
}

TEST_CASE("an interrupt while an input is read is not the input's fault") {
  const Machine machine;
  machine.shell("mkfifo slow");
  const Run run =
      machine.shell(std::string("gpuinfo ") + GENERATE("compare slow slow", "kernel slow") +
                    " & exec 5>slow; while kill $! 2>/dev/null; do sleep 0.1; done; wait $!");
  CHECK(run.code == 143);
  CHECK(contains_any_case(run.err, "interrupted"));
}

TEST_CASE("wherever a line of JSON Lines is cut, the next is read") {
  const std::string line = dump(node_report("a\\\"{"));
  for (size_t cut = 1; cut < line.size(); cut += 3) {
    Strings outcomes;
    ReportSplitter splitter("test", [&](SavedReport& saved) { outcomes.push_back(saved.problem); });
    splitter.feed(line.substr(0, cut) + "\n" + line + "\n");
    splitter.finish();
    REQUIRE(outcomes == Strings{"it is truncated", ""});
  }
}

}  // namespace gpuinfo::test
