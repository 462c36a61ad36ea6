#include <csignal>
#include <thread>

#include "report/units.hpp"
#include "support/machine.hpp"

namespace gpuinfo::test {

TEST_CASE("a signal ends the wait for a hung driver and the report is still written") {
  const int signal = GENERATE(SIGINT, SIGTERM);
  Machine machine;
  machine.add_nvidia("gpus=2", "at=cuInit do=hang");
  const Run run = machine.shell("exec gpuinfo list --json --timeout 1h", [&](pid_t pid) {
    std::this_thread::sleep_for(Seconds(1.5));
    kill(pid, signal);
  });
  CHECK(run.code == 128 + signal);
  CHECK(run.json()["status"] == "untested");
  CHECK(run.report().devices.size() == 2);
}

TEST_CASE("workers and what they spawned die with a killed supervisor") {
  Machine machine;
  machine.add_fake_icd("spawner", "at=clGetDeviceIDs do=spawn");
  const Run run = machine.shell("exec gpuinfo list --timeout 1h", [](pid_t pid) {
    std::this_thread::sleep_for(Seconds(1));
    kill(pid, SIGKILL);
  });
  CHECK(run.code == -SIGKILL);
}

TEST_CASE("the process that the user starts loads no driver") {
  Machine machine;
  machine.add_pocl();
  machine.add_nvidia("gpus=1", "at=cuInit do=hang");
  const Run run =
      machine.shell("gpuinfo list --timeout 2s >/dev/null & sleep 1; cat /proc/$!/maps; wait");
  CHECK(contains(run.out, "/gpuinfo"));
  for (const char* driver : {"libOpenCL", "libpocl", "libcuda", "libnvidia"})
    CHECK_FALSE(contains(run.out, driver));
}

}  // namespace gpuinfo::test
