#include <fmt/format.h>

#include "base/units.hpp"
#include "host/files.hpp"
#include "support/machine.hpp"

namespace gpuinfo::test {
namespace {

void check_advised_limit(const Machine& machine, const std::string& selection) {
  const Report report = machine.report("maps " + selection);
  const double limit = result(report, "maps.ulimit").metric("address_space_bytes").value();
  const std::string work = " gpuinfo stress --phase int --duration 0.1 " + selection;
  CHECK(machine.shell(fmt::format("ulimit -v {:.0f};", limit / 1024) + work).code == 0);
  CHECK(machine.shell(fmt::format("ulimit -v {:.0f};", limit / 1024 / 16) + work).code != 0);
}

}  // namespace

TEST_CASE("maps follows a driver through every stage") {
  Machine machine;
  machine.add_pocl(2);
  const Report report = machine.report("maps");
  CHECK(result(report, "maps.load").metric("added_virtual_bytes") > 10 * kMiB);
  CHECK(result(report, "maps.init").metric("added_threads") > 0);
  CHECK(result(report, "maps.allocate").metric("added_resident_bytes") > 200 * kMiB);
  CHECK(result(report, "maps.threads").parameters["devices"] == 2);
  CHECK(result(report, "maps.fork").details["can_spawn"] == true);
  CHECK(result(report, "maps.fork").details["child_can_use_device"] == false);
}

TEST_CASE("the advised ulimit is enough, and a much lower one is not") {
  SKIP_UNLESS(!kSanitized, "AddressSanitizer cannot start under ulimit -v");
  Machine machine;
  machine.add_pocl();
  check_advised_limit(machine, "-d cpu");
}

TEST_CASE("maps of a process agrees with its status, and judges a fork") {
  const Machine machine;
  const std::string command =
      "sleep 60 & sleep 0.3; cat /proc/$!/status > status; gpuinfo maps --pid $! --json; kill $!";
  const Result process = result(machine.shell(command).report(), "maps.process");
  auto status = parse_counters(machine.read("status"));
  CHECK(process.metric("virtual_bytes") == status["VmSize"]);
  CHECK(std::abs(process.metric("resident_bytes").value() - static_cast<double>(status["VmRSS"])) <
        kMiB);
  CHECK(process.details["can_fork"] == true);

  machine.shell("rm root/proc/meminfo");
  machine.write("root/proc/meminfo", "CommitLimit: 1000 kB\nCommitted_AS: 999 kB\n");
  machine.write("root/proc/sys/vm/overcommit_memory", "2\n");
  CHECK(finding_ids(machine.shell(command).report()) == Strings{"fork-failed"});
}

TEST_CASE("a saved maps file of 100,000 mappings has sizes but no resident memory") {
  const Machine machine;
  std::string text;
  for (uint64_t i = 1; i <= 100000; ++i)
    text += fmt::format("{:x}-{:x} {} 0 00:00 0 /dev/nvidia 0\r\n", i << 12, (i + 1) << 12,
                        i % 2 ? "---p" : "rw-s");
  machine.write("maps", text);
  const Result process = result(machine.report("maps --smaps maps"), "maps.process");
  CHECK(process.metric("reserved_bytes") == 50000 * 4096);
  CHECK(process.metrics.at("resident_bytes").is_null());
  CHECK(process.details["kinds"][1]["kind"] == "device files");
}

TEST_CASE("a missing or forbidden process and a foreign file are usage errors") {
  const Machine machine;
  CHECK(contains(machine.gpuinfo("maps --pid 2147483647").err, "there is no process"));
  machine.write("notes", "hello\n");
  for (const char* arguments :
       {"--pid 0", "--smaps notes", "--smaps missing", "--smaps .", "--smaps /bin/sh"})
    CHECK(machine.gpuinfo(std::string("maps ") + arguments).code == 2);
  const Run forbidden = machine.shell(
      "cp \"$(command -v gpuinfo)\" .; chmod a+rx .; [ $(id -u) = 0 ] && as='setpriv --reuid "
      "65534'; $as ./gpuinfo maps --pid 1");
  CHECK(contains(forbidden.err, "Permission denied"));
}

TEST_CASE("maps explains what a real GPU's driver reserves, and its ulimit holds", "[gpu]") {
  Machine machine;
  SKIP_UNLESS(machine.use_real_gpu() && !kSanitized, "no NVIDIA GPU");
  const Result init = result(machine.report("maps -d 0 --api cuda"), "maps.init");
  CHECK(init.metric("reserved_bytes") > 0.9 * init.metric("virtual_bytes").value());
  check_advised_limit(machine, GENERATE("-d 0 --api cuda", "-d 0 --api opencl"));
}

TEST_CASE("maps reads the real pmap, and refuses totals and joined snapshots with the cause") {
  const Machine machine;
  machine.shell(
      "sleep 9 & sleep 0.2; cat /proc/$!/maps >one; cat /proc/$$/maps one >two; "
      "for form in -q -x -xq -d -dq -X -XX; do pmap $form $! >pmap$form; done; kill $!; wait");
  machine.write("rollup",
                "55d0a0000000-7ffd10000000 ---p 00000000 00:00 0  [rollup]\nRss: 204800 kB\n");
  CHECK(contains(machine.gpuinfo("maps --smaps rollup").err, "smaps_rollup"));
  CHECK(contains(words_of(machine.gpuinfo("maps --smaps two")), "several snapshots"));
  SKIP_UNLESS(installed("pmap"), "pmap is not installed");
  const auto size = machine.report("maps --smaps one").results.at(0).metric("virtual_bytes");
  for (const std::string form : {"-q", "-x", "-xq", "-d", "-dq", "-X", "-XX"}) {
    const Result read = machine.report("maps --smaps pmap" + form).results.at(0);
    INFO(form);
    CHECK((read.status == Status::pass && read.metric("virtual_bytes") == size));
    CHECK(contains(dump(read.details["kinds"]), "stacks"));
  }
}

}  // namespace gpuinfo::test
