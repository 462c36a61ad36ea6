#include <random>

#include "host/files.hpp"
#include "render/sample_reports.hpp"
#include "support/machine.hpp"

namespace gpuinfo::test {

TEST_CASE("report shows every released report in every format, with its own host and time") {
  SKIP_UNLESS(!source_file("tests/released").empty(), "the source tree is not here");
  const std::string path =
      source_file(std::string("tests/released/h200-") +
                  GENERATE("bench", "check", "show", "standard", "stress") + ".json");
  INFO(path);
  const Machine machine;
  const Json saved = Json::parse(read_file(path).value());
  const Run run = machine.gpuinfo(
      "report " + shell_quote(path) +
      " --format line -o r.json -o r.html -o r.md -o r.txt -o r.csv -o r.xml -o r.prom");
  CHECK((run.code == 0 && run.out.starts_with("PASS: ")));
  for (const Json& change : Json::diff(saved, Json::parse(machine.read("r.json"))))
    CHECK(change["op"] == "add");
  for (const char* name : {"r.html", "r.md", "r.txt"}) {
    for (const char* fact : {"node01", "2026-12-25 16:", "gpuinfo 0.1.0", "580.178.04",
                             "GPU-00000000-0000-0000-0000-000000000001"})
      CHECK(contains(machine.read(name), fact));
  }
  CHECK(contains(machine.read("r.html"), "96.00.A5.00.1A") == (saved["command"] == "show"));
}

TEST_CASE("report exits 0 for a failure, and writes back all that it read") {
  Json saved = sample_node_report();
  saved["gpuinfo_version"] = "9.9.9";
  saved["summary"] = "As a later release words it.";
  for (const std::string object : {"", "/host", "/devices/0", "/results/0", "/findings/0"})
    saved[Json::json_pointer(object + "/later")] = {1, 2};
  const Machine machine;
  machine.write("r.json", dump(saved));
  const Run run = machine.gpuinfo("report - --strict --json < r.json");
  CHECK(run.code == 0);
  CHECK(dump(Json::diff(saved, run.json())) == "[]");
  for (const char* arguments :
       {"report", "report nope.json", "report /dev/null", "report r.json -d 0"})
    CHECK(machine.gpuinfo(arguments).code == 2);
}

TEST_CASE("an edited report is shown or refused, and crashes no view") {
  const Machine machine;
  std::mt19937 random(23);
  const Json odd =
      Json::parse(R"([null, "x", -1, 0, 1e308, -1e308, 4000000000, [], [[]], {}, {"a": 1}, true])");
  Json overlap = sample_node_report().results.front();
  overlap.update(
      Json::parse(R"({"test": "overlap", "key": "overlap.pinned.2", "parameters": {"queues": 2},
      "details": {"timeline": [{"step": "upload", "queue": 1, "start_seconds": 0, "end_seconds": 1}]}})"));
  const Strings commands = split("check bench doctor kernel maps top topology list compare", " ");
  for (int round = 0; round < 45; ++round) {
    Json saved = sample_node_report();
    saved["command"] = commands[round % commands.size()];
    saved["results"].push_back(overlap);
    saved["results"].push_back(sample_fleet_report(0).results.front());
    for (Json& result : saved["results"]) {
      Json* value =
          &result[std::array{"details", "details", "parameters", "metrics"}.at(random() % 4)];
      while (value->is_structured() && !value->empty() && random() % 24 != 0)
        value = &*std::next(value->begin(), static_cast<ptrdiff_t>(random() % value->size()));
      *value = odd[random() % odd.size()];
    }
    machine.write(std::to_string(round) + ".json", dump(saved));
  }
  const Run run = machine.shell(
      "for f in *.json; do gpuinfo report $f -o r.html -o r.md -o r.csv -o r.xml -o r.prom "
      ">/dev/null; echo $?; done | sort -u");
  INFO(run.err);
  CHECK(run.out == "0\n2\n");
  // A long error wraps onto lines that are indented past "gpuinfo: ".
  for (const std::string& line : split(replace_all(run.err, "\n         ", " "), "\n"))
    CHECK(line.starts_with("gpuinfo: cannot "));
}

}  // namespace gpuinfo::test
