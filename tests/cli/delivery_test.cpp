// Outputs that are hard to write, slips in options, and a lack of memory.
#include "host/files.hpp"
#include "support/machine.hpp"

namespace gpuinfo::test {

TEST_CASE("saved text says when and where it was made, unless it is for a script") {
  const Machine machine;
  machine.add_nvidia("gpus=2");
  const Run run = machine.gpuinfo("check --level passive -o r.txt -o r.json");
  const Report report = Json::parse(machine.read("r.json"));
  const std::string text = machine.read("r.txt");
  for (const std::string& fact :
       {report.started_at.substr(0, 10), report.host.name, report.devices.at(1).uuid.value(),
        report.devices.at(1).driver_version().value(), std::string("up to PCIe 4.0 x16")})
    CHECK(contains(text, fact));
  CHECK(text.ends_with(run.out));
  const Run names = machine.gpuinfo("list --fields name -o r.txt");
  CHECK(machine.read("r.txt") == names.out);
}

TEST_CASE("a file that cannot be replaced is written in place") {
  const Machine machine;
  machine.add_nvidia("gpus=1");
  SKIP_UNLESS(machine.shell("unshare -rm true").code == 0, "no mount namespace can be made");
  machine.write("outside.json", std::string(100'000, 'x'));
  machine.write("box/r.json", "");
  const std::string folder =
      GENERATE("true", "mount --bind box box && mount -o remount,bind,ro box");
  CHECK(machine
            .shell("unshare -rm sh -c '" + folder +
                   " && mount --bind outside.json box/r.json && gpuinfo -o box/r.json'")
            .code == 0);
  CHECK(Json::parse(machine.read("outside.json"))["command"] == "list");
  CHECK(machine.shell("ls -A box").out == "r.json\n");
}

TEST_CASE("a pipe that nobody reads does not outlast the deadline, or cost the other outputs") {
  const Machine machine;
  machine.add_nvidia("gpus=1");
  machine.write("check.toml", "deadline = \"1s\"\n");
  const std::string check =
      "timeout -s KILL 20 gpuinfo check --level passive --format line -o r.json ";
  const Run unopened = machine.shell("mkfifo f; " + check + "--config check.toml -o f");
  CHECK(unopened.code == 2);
  CHECK(contains(unopened.err, "cannot write 'f': no reader took the output in time"));
  CHECK_FALSE(unopened.out.empty());
  CHECK(Json::accept(machine.read("r.json")));
  const Run full = machine.shell("exec 3<>f; dd if=/dev/zero of=f oflag=nonblock 2>/dev/null; " +
                                 check + "--deadline 1s >f");
  CHECK(full.code == 2);
  CHECK(contains(full.err, "cannot write to stdout: no reader took the output in time"));
  CHECK(
      machine.shell("cat f > got & " + check + "--deadline 15s -o f && wait && test -s got").code ==
      0);
}

TEST_CASE("slips in options give what was meant, or exit 2") {
  const Machine machine;
  machine.add_nvidia("gpus=1");
  CHECK(machine.gpuinfo("list -o -").out == machine.gpuinfo("list").out);
  CHECK(machine.gpuinfo("check --save-snapshot -").code == 2);
  CHECK_FALSE(path_exists(machine.path("-")));
  CHECK(contains(machine.gpuinfo("list --fields name --json").err, "--fields chooses columns"));
  CHECK(machine.gpuinfo("list --fields name --json -o r.csv").code == 0);
  for (const std::string command : {"", "check", "bench overlap"})
    CHECK(machine.gpuinfo("help " + command).out == machine.gpuinfo(command + " --help").out);
  CHECK(contains(machine.gpuinfo("help chek").err, "did you mean check?"));
  CHECK(machine.gpuinfo("top --count 2 --format html").code == 2);
}

TEST_CASE("a lack of memory gives a message or a report, and never an abort") {
  SKIP_UNLESS(!kSanitized, "ASan needs more address space than the limit gives");
  const Machine machine;
  const std::string limit = "ulimit -c 0 -v 100000; exec gpuinfo ";
  const Run endless = machine.shell("yes '1000-2000 rw-p 00000000 00:00 0 /lib/x.so' | (" + limit +
                                    "maps --smaps - --json)");
  CHECK(endless.code == 3);
  CHECK(contains(endless.report().summary(), "out of memory"));

  // Freeing the half-read array takes more memory than there is.
  machine.write(
      "big.json",
      dump(Report{}).replace(
          0, 1, "{\"x\":[" + replace_all(std::string(2'200'000, '0'), "0", "0,") + "0],"));
  const Run compared = machine.shell(limit + "compare big.json big.json --json");
  CHECK(compared.code == 3);
  CHECK(contains(compared.report().summary(), "out of memory"));
  const Run shown = machine.shell(limit + "report big.json -o big.json");
  CHECK(shown.code == 2);
  CHECK(contains(shown.err, "out of memory"));
  CHECK(machine.read("big.json").size() > 4'000'000);
}

}  // namespace gpuinfo::test
