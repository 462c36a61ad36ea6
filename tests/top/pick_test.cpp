#include "top/fake_processes.hpp"

namespace gpuinfo::test {
namespace {

/// The fake GPUs and MIG instances that `pick` prints, by the first digits of their UUIDs.
std::string picked(const Machine& machine, const std::string& options = "") {
  const Run run = machine.gpuinfo("pick " + options);
  INFO(run.out << run.err);
  CHECK(run.code == (run.out.empty() ? 3 : 0));
  return replace_all(trim(run.out), "0000-0101-0202-0303-040404040404", "");
}

}  // namespace

TEST_CASE("pick prints idle GPUs, or nothing and who holds the rest", "[top]") {
  const Machine machine;
  machine.add_nvidia("gpus=4 0.compute=4242:3072 2.used=0x280000000 3.graphics=900:4");
  add_process(machine, {.environment = {"SLURM_JOB_ID=812"}});
  CHECK(picked(machine) == "GPU-a100");
  CHECK(picked(machine, "--count 2") == "GPU-a100,GPU-a300");
  CHECK(picked(machine, "-d 2,3") == "GPU-a300");
  CHECK(picked(machine, "--count 3").empty());
  CHECK(picked(machine, "--count 3 --min-free 8G") == "GPU-a000,GPU-a100,GPU-a300");
  CHECK(picked(machine, "--count 4 --min-free 50%").empty());
  CHECK(picked(machine, "--min-free 1G -d 0,2") == "GPU-a000");
  const std::string said = words_of(machine.gpuinfo("pick --count 3"));
  CHECK(contains(said, "3 GPUs wanted, and 2 are free"));
  CHECK(contains(said, "GPU 0: it is used by pid 4242 (python, root, job 812, 3 GiB)."));
  CHECK(contains(said, "GPU 2: 10 GiB of its memory is in use, but no visible process holds it"));
  CHECK(machine.report("pick --count 2").devices.at(1).index == 3);
  CHECK(contains(words_of(machine.gpuinfo("pick --help")), "It reserves nothing"));
}

TEST_CASE("pick passes over a GPU that is faulty, closed, or of unknown use", "[top]") {
  const Machine machine;
  machine.add_nvidia("gpus=2");
  SECTION("by its readings") {
    machine.add_nvidia(
        "gpus=2", "",
        GENERATE("0.uncorrected=1", "0.remap_pending=1 0.throttle=0x20", "lost=0",
                 "0.compute_mode=2", "0.compute_mode=3 0.compute=7:1", "only=0 sensors=999"));
  }
  SECTION("by the kernel log") {
    machine.write_kernel_log(
        {"NVRM: Xid (PCI:0000:10:00): 48, pid=1, An uncorrectable double bit error"});
  }
  SECTION("by CUDA") { machine.add_nvidia("", "order=1", "gpus=2"); }
  CHECK(picked(machine, "--min-free 1G") == "GPU-a100");
  CHECK(picked(machine, "--min-free 1G --count 2").empty());
}

TEST_CASE("pick takes no GPU when CUDA or the list of processes fails", "[top]") {
  const Machine machine;
  machine.add_nvidia(GENERATE("cuInit=802", "compute_processes=4", "nvmlInit_v2=18", "gpus=0"));
  CHECK(picked(machine).empty());
}

TEST_CASE("pick takes a GPU with a warning last, and not with --strict", "[top]") {
  const Machine machine;
  machine.add_nvidia("gpus=2 0.throttle=0x20");
  CHECK(picked(machine) == "GPU-a100");
  CHECK(picked(machine, "--count 2") == "GPU-a000,GPU-a100");
  CHECK(contains(machine.gpuinfo("pick --count 2").err, "[throttling]"));
  CHECK(picked(machine, "--count 2 --strict").empty());
}

TEST_CASE("pick stays within CUDA_VISIBLE_DEVICES", "[top]") {
  const auto [variable, shown_by_cuda, expected] =
      GENERATE(table<std::string, std::string, std::string>({{"2,1", "order=21", "GPU-a100"},
                                                             {"GPU-a2", "order=2", "GPU-a200"},
                                                             {"", "gpus=0", ""},
                                                             {"-1", "gpus=0", ""}}));
  Machine machine;
  machine.add_nvidia("", shown_by_cuda, "gpus=3");
  machine.environment["CUDA_VISIBLE_DEVICES"] = variable;
  CHECK(picked(machine) == expected);
  CHECK(picked(machine, "-d 0").empty());
  CHECK(picked(machine, "--count 3").empty());
}

TEST_CASE("pick gives one MIG instance at a time", "[top]") {
  const Machine machine;
  machine.add_nvidia("mig=3 0.0.compute=7:100");
  CHECK(picked(machine) == "MIG-a002");
  CHECK(picked(machine, "--count 2 --wait 1h").empty());
}

TEST_CASE("under MIG, pick takes no GPU that an index might not mean", "[top]") {
  Machine machine;
  machine.add_nvidia("mig=2", "gpus=1",
                     "gpus=3 2.name=Other 0.0.compute=7:1 0.1.compute=8:1 1.compute=9:1");
  CHECK(picked(machine) == "GPU-a200");
  machine.environment["CUDA_VISIBLE_DEVICES"] = "0,1";
  CHECK(picked(machine).empty());
}

TEST_CASE("pick waits for a GPU, unless that cannot help", "[top]") {
  const Machine machine;
  machine.add_nvidia("compute=@" + machine.write("jobs", "7:100"), "",
                     "at=nvmlInit_v2 touch=" + machine.path("starts"));
  CHECK(picked(machine, "--wait 0.3").empty());
  CHECK(contains(words_of(machine.gpuinfo("pick --count 2 --wait 1h")), "Waiting would not help"));
  // NVML starts for the first look, and again for the wait.
  const Run run = machine.shell(
      ": > starts; gpuinfo pick --wait 1m & until (($(wc -l < starts) > 1)); do sleep 0.02; done; "
      ": > jobs; wait $!");
  CHECK(run.code == 0);
  CHECK(run.out.starts_with("GPU-a000"));
}

}  // namespace gpuinfo::test
