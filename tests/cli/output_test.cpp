#include "cli/error_message.hpp"
#include "host/files.hpp"
#include "support/machine.hpp"

namespace gpuinfo::test {

TEST_CASE("bad usage is exit 2, and one line on a stderr that has no width") {
  const std::string arguments =
      GENERATE("lsit", "--nope", "list --fields nope", "--timeout 0", "--format yaml", "-d ''",
               "-d", "--json --format csv", "-o /nonexistent/report.json", "-o .", "list show");
  Machine machine;
  machine.environment["COLUMNS"] = std::nullopt;
  const Run run = machine.gpuinfo(arguments + " 2>error.txt");
  INFO(arguments << ": " << machine.read("error.txt"));
  CHECK(run.code == 2);
  CHECK(run.out.empty());
  CHECK(split(machine.read("error.txt"), "\n").size() == 1);
}

TEST_CASE("an error wraps at the width, but not within a path or a command") {
  CHECK(format_error("cannot read '/a folder/with spaces/x.json': it is gone", 40) ==
        "gpuinfo: cannot read\n         '/a folder/with spaces/x.json':\n         it is gone\n");
  CHECK(format_error("'x' is not expected; see: gpuinfo bench median --help", 45) ==
        "gpuinfo: 'x' is not expected; see:\n         gpuinfo bench median --help\n");
  const Strings lines = split(Machine().gpuinfo("list --fields nope 2>&1").out, "\n");
  CHECK(lines.size() > 2);
  for (const std::string& line : lines) CHECK(line.size() <= 80);
}

TEST_CASE("a run in which everything was skipped gives the reason once") {
  Machine machine;
  machine.add_pocl();
  const Run run = machine.gpuinfo("stress -d cpu --phase peer");
  CHECK(run.code == 3);
  CHECK(run.out.starts_with("UNTESTED: "));
  CHECK(contains(words_of(run), "no second device"));
  CHECK(contains(machine.gpuinfo("stress -d cpu --phase peer -v").out, "  skipped"));
}

TEST_CASE("a near miss gets a suggestion") {
  const Machine machine;
  CHECK(contains(machine.gpuinfo("stress --duraton 2").err, "did you mean --duration?"));
  CHECK(contains(machine.gpuinfo("bench medain").err, "did you mean median?"));
  CHECK(contains(machine.gpuinfo("median").err, "did you mean bench median?"));
  CHECK(contains(machine.gpuinfo("kernel a.cl -DN=3").err, "did you mean --options '-DN=3"));
  CHECK(contains(machine.gpuinfo("stress 10").err, "did you mean --duration 10"));
  CHECK(contains(machine.gpuinfo("show 0").err, "did you mean -d 0?"));
}

TEST_CASE("outputs take the format of their extension, before or after the command") {
  const Machine machine;
  machine.add_nvidia("gpus=1");
  machine.write("a.json", "old");
  const Run run =
      machine.shell("ln -s a.json link.json; gpuinfo -o link.json list -o b.csv -o c.log");
  CHECK(Json::parse(machine.read("a.json"))["command"] == "list");
  CHECK(machine.read("b.csv").starts_with("index,name,"));
  CHECK(machine.read("c.log") == run.out);
  CHECK_FALSE(contains(machine.shell("ls -A").out, ".gpuinfo-"));
}

TEST_CASE("a closed pipe is quiet and a full disk is an error that loses nothing") {
  const Machine machine;
  machine.add_nvidia("gpus=8");
  const Run piped = machine.shell("set -o pipefail; gpuinfo show | true");
  CHECK(piped.code == 0);
  CHECK(piped.err.empty());
  const Run full = machine.gpuinfo("list -o kept.json > /dev/full");
  CHECK(full.code == 2);
  CHECK(contains(full.err, "No space left"));
  const std::string kept = machine.read("kept.json");
  CHECK(machine.shell("ulimit -f 1; gpuinfo show -o kept.json > /dev/null").code == 2);
  CHECK(machine.read("kept.json") == kept);
  CHECK(Json::accept(kept));
}

TEST_CASE("tables and help fit 80 columns, in colour only on request") {
  Machine machine;
  machine.add_pocl();
  machine.add_nvidia("gpus=2 mig=2");
  for (const char* command :
       {"list", "list --platforms", "show", "--help", "list --help", "show --help", "check --help",
        "stress --help", "bench overlap --help"}) {
    CHECK(std::stoi(
              machine.shell(std::string("gpuinfo ") + command + " | LC_ALL=C.UTF-8 wc -L").out) <=
          80);
  }
  CHECK_FALSE(contains(machine.gpuinfo("list").out, "\033["));
  CHECK(contains(machine.gpuinfo("list --color always").out, "\033["));
}

TEST_CASE("live progress names the running test, with a bar only where the share done is known") {
  SKIP_UNLESS(installed("script"), "script is not installed");
  Machine machine;
  machine.add_pocl();
  machine.environment["TERM"] = "xterm";
  const auto on_terminal = [&machine](const std::string& arguments) {
    return machine.shell("script -qec 'stty cols 80 rows 24; gpuinfo " + arguments + "' /dev/null")
        .out;
  };
  const std::string bench = on_terminal("bench latency");
  CHECK(contains(bench, "Device 0 (opencl)  latency.compile_cold"));
  CHECK_FALSE(contains(bench, "░"));
  const std::string stress = on_terminal("stress -d cpu --phase fp32 --duration 2s");
  CHECK(contains(stress, "█"));
  CHECK(contains(stress, "%  fp32"));
}

TEST_CASE("schema and version need no driver") {
  const Machine machine;
  CHECK(Json::parse(machine.gpuinfo("schema").out)["title"] == "gpuinfo report");
  CHECK(machine.gpuinfo("--version").out == "gpuinfo " GPUINFO_VERSION "\n");
}

}  // namespace gpuinfo::test
