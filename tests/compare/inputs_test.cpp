// Reports and lists of hosts, as people have them.
#include <fmt/format.h>

#include "base/errors.hpp"
#include "commands/compare/host_file.hpp"
#include "compare/node_report.hpp"
#include "host/files.hpp"
#include "support/machine.hpp"

namespace gpuinfo::test {
namespace {

/// The pieces of three nodes' reports, in turn, each behind its label.
std::string labelled_output(const std::string& label,
                            const std::function<Strings(const Report&)>& cut) {
  std::vector<Strings> pieces;
  for (const char* host : {"n0", "n1", "n2"}) pieces.push_back(cut(node_report(host)));
  std::string text;
  for (size_t line = 0; line < pieces[0].size(); ++line) {
    for (size_t node = 0; node < pieces.size(); ++node)
      text += replace_all(label, "%", std::to_string(node)) + pieces[node][line] + "\n";
  }
  return text;
}

Strings as_one_line(const Report& report) { return {dump(report)}; }

}  // namespace

TEST_CASE("reports are read behind the labels of launchers, whole or in pieces") {
  const Machine machine;
  const auto indented = [](const Report& report) { return split(dump(report, 2), "\n"); };
  const auto broken = [](const Report& report) {
    Strings pieces;
    const std::string text = dump(report);
    for (size_t at = 0; at < text.size(); at += 97) pieces.push_back(text.substr(at, 97) + "\r");
    return pieces;
  };
  for (const std::string& text :
       {labelled_output(" %: ", broken), labelled_output("n%: ", indented),
        labelled_output("root@n%.example: ", as_one_line), labelled_output("n%\t", as_one_line),
        labelled_output("[1,%]<stdout>:", broken), labelled_output("[pod/p%/check] ", indented),
        labelled_output("2026-01-31T09:30:0%Z ", as_one_line),
        labelled_output("---------------\nn%\n---------------\n", as_one_line),
        labelled_output("Warning: Permanently added 'n%'.\r\n[1] [SUCCESS] n%\n", as_one_line)}) {
    INFO(text.substr(0, 80));
    machine.write("output", text);
    CHECK(hosts_that_are(machine.report("compare --fleet output --strict"), "good") == "n[0-2]");
  }
}

TEST_CASE("a node that a launcher shows to have sent no report is silent") {
  const Machine machine;
  for (const auto& [line, silent] : std::map<std::string, std::string>{
           {"n3: Segmentation fault", "n3"},
           {"root@n3: bash: gpuinfo: command not found", "n3"},
           {"gpu7: bash: gpuinfo: command not found", "gpu7"},
           {"n3: {\"schema_version\":1,\"comm", "n3"},
           {"srun: error: n3: task 3: Killed", "n3"},
           {"srun: error: Node failure on n3", "n3"},
           {"srun: error: Task launch for StepId=7.0 failed on node n3: Socket timed out", "n3"},
           {"pdsh@login: n3: command timeout", "n3"},
           {"root@gpu7: Permission denied (publickey).", "gpu7"},
           {"fatal: [n3]: UNREACHABLE! => {\"changed\": false}", "n3"},
           {"clush: n[2-4] (3): exited with exit code 255", "n[3-4]"},
           {"pdsh@login: n3: ssh exited with exit code 255", "n3"},
           {"ssh: connect to host n3 port 22: No route to host", "n3"},
           {"bash: gpuinfo: command not found", ""},
           {"\"findings\":[],\"notes\":[]}", ""}}) {
    INFO(line);
    machine.write("output",
                  line + "\n" + labelled_output("n%: ", as_one_line) +
                      "n1: a warning\nsrun: error: n1: task 1: Exited with exit code 1\n");
    const Report fleet = machine.report("compare --fleet output", 1);
    CHECK(hosts_that_are(fleet, "silent") == silent);
    CHECK(hosts_that_are(fleet, "good") == "n[0-2]");
  }
  machine.write("output", labelled_output("%: ", as_one_line) + "3: Killed\n");
  CHECK(contains(finding(machine.report("compare --fleet output", 1), "node-unreadable").summary,
                 "task 3"));
  CHECK(contains(machine.shell("yes $(seq 999) | gpuinfo compare - output").err, "not JSON"));
}

TEST_CASE("no file in a folder is passed over in silence") {
  const Machine machine;
  for (const char* host : {"a", "b", "c"})
    machine.write(fmt::format("r/{}.json", host), dump(node_report(host)));
  machine.write("r/hosts.txt", "a\nb\n");
  machine.write("r/d.out", "anything");
  const std::string command = "compare --fleet r --expect-hosts r/hosts.txt -o r/fleet.json";
  machine.report(command);
  const std::string notes = dump(machine.report(command).notes);
  CHECK((contains(notes, "r/d.out") && contains(notes, "r/fleet.json") &&
         !contains(notes, "hosts.txt")));
  machine.shell("gzip r/b.json && gzip -k r/a.json");
  for (const char* path : {"r", "r/b.json.gz"}) {
    const Report fleet = machine.report(std::string("compare --fleet ") + path, 1);
    CHECK(hosts_that_are(fleet, "silent") == "b");
    CHECK(contains(finding(fleet, "node-unreadable").evidence.at(0), "compressed"));
  }
}

TEST_CASE("nodes that have lost their GPUs, or only listed them, fail the fleet") {
  Machine machine;
  const auto save = [&machine](const std::string& host, const std::string& command, int code) {
    machine.environment["SLURMD_NODENAME"] = host;
    machine.report(command + " -o " + host + ".json", code);
  };
  for (const char* host : {"n1", "n2", "n3"}) save(host, "check --level passive", 3);
  machine.add_nvidia("gpus=2");
  save("n0", "check --level passive", 0);
  save("n4", "list", 0);
  machine.add_nvidia("gpus=2 remap_pending=1");
  save("n5", "check --level passive", 0);
  const Report fleet = machine.report("compare --fleet n?.json", 1);
  CHECK(hosts_that_are(fleet, "good") == "n0");
  CHECK(hosts_that_are(fleet, "untested") == "n[1-4]");
  const Finding own = finding(Json::parse(machine.read("n5.json")), "row-remap");
  const Finding passed_on =
      finding(machine.report("compare --fleet n0.json n5.json --strict", 1), "node-warning");
  CHECK(passed_on.fix.value().starts_with(own.fix.value()));
  CHECK(passed_on.action == own.action);
}

TEST_CASE("a passive check's report shows the fleet an odd VBIOS and ECC mode") {
  SKIP_UNLESS(path_exists(built("tests/fakes/typed_nvml.so")), "nvml.h is not installed");
  Machine machine;
  machine.add_wrapped_pocl("bus=0x10");
  for (const std::string host : {"n1", "n2", "n3"}) {
    machine.environment["SLURMD_NODENAME"] = host;
    machine.install("typed_nvml", "libnvidia-ml.so.1",
                    host == "n2" ? "vbios=96.00.30 ecc=0" : "vbios=96.00.89 ecc=1");
    machine.report("check --level passive --ignore cuda-library-missing -o " + host + ".json");
  }
  Strings summaries;
  for (const Finding& one : machine.report("compare --fleet n?.json --strict").findings)
    summaries.push_back(one.summary);
  CHECK(summaries ==
        Strings{"n2 has an unusual ECC mode: off, where identical GPUs have it on",
                "n2 has an unusual VBIOS: 96.00.30, where identical GPUs have 96.00.89"});
}

TEST_CASE("a list of hosts is read in the forms that people have") {
  for (const char* text :
       {"n01\nn02 # flaky\n",
        "n01, n02",
        "n01 n02",
        "n[01-02]",
        "n[01,02]",
        "n01 slots=8\nn02 slots=8 max_slots=8",
        "n01:8\nn02:ppn=8",
        "root@n01:22\nssh://me@n02",
        "n01 8 all.q@n01 UNDEFINED\nn02 8 all.q@n02 UNDEFINED",
        "127.0.0.1 localhost\n::1 ip6-localhost\n10.0.0.1 n01 n01.example\n10.0.0.2\tn02",
        "[gpu]\nn[01:02] ansible_user=root\n[gpu:vars]\nx=1\n[all:children]\ngpu",
        "NodeName=DEFAULT CPUs=8\nNodeName=n01,n02 Gres=gpu:8\nPartitionName=a Nodes=n01,x",
        "NAME STATUS AGE\nn01 Ready 3d\nn02 NotReady 3d",
        "rack,hostname\nr1,n01\nr1,n02",
        "HOSTNAMES\nn01\nn02",
        "node/n01\nnode/n02",
        "[\"n01\", \"n02\"]",
        "[\n \"n01\",\n \"n02\"\n]",
        "hosts:\n  - n01\n  - n02",
        "PARTITION AVAIL TIMELIMIT NODES STATE NODELIST\ngpu* up infinite 2 idle n01,n02",
        "JOBID NAME NODES NODELIST(REASON)\n7 train 2 n[01-02]",
        "rack,host,state\n\"Rack 1, left\",n01,up\n,n02,up",
        "rack;Host name\r\nRow A;n01\r\n;n02\r\n",
        "rack\thost\nRow A\tn01\n\tn02",
        "n01 8 n02 8",
        "n01 slots=8, n02 slots=8"}) {
    Strings names;
    for (const Strings& host : parse_host_file(text)) names.push_back(host.front());
    INFO(text);
    CHECK(names == Strings{"n01", "n02"});
  }
  CHECK(parse_host_file("10.0.0.1 10.0.0.2").size() == 2);
  CHECK(parse_host_file("10.0.0.1, n02, n03").size() == 3);
  for (const char* bad : {"# none", "n[01-", "n1\n{\"a\": 1}", "n*",
                          "Our nodes 2026\nrack,host\nr1,n1", "host,state\nn1,\"up\nagain\""})
    CHECK_THROWS_AS(parse_host_file(bad), UsageError);
}

}  // namespace gpuinfo::test
