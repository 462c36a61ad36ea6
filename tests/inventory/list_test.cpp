#include "host/files.hpp"
#include "support/machine.hpp"

namespace gpuinfo::test {
namespace {

Strings ids_of(const Device& device) {
  Strings ids;
  for (const ApiEntry& entry : device.apis) ids.push_back(entry.id);
  return ids;
}

}  // namespace

TEST_CASE("with no device list says so and points to doctor") {
  const Machine machine;
  const Run run = machine.gpuinfo("");
  CHECK(run.code == 3);
  CHECK(contains(run.out, "gpuinfo doctor"));
  CHECK(machine.report("list", 3).devices.empty());
}

TEST_CASE("two identical devices stay two, and one registered twice stays one") {
  Machine machine;
  machine.add_pocl(2);
  if (GENERATE(false, true)) machine.register_icd("again", "libpocl.so.2");
  const Report report = machine.report("list");
  REQUIRE(report.devices.size() == 2);
  CHECK(ids_of(report.devices[1]).front() == "opencl:0:1");
  CHECK(report.findings.empty());
}

TEST_CASE("a vendor that dies at any stage is named and PoCL is still listed") {
  const std::string stage = GENERATE("dlopen", "clIcdGetPlatformIDsKHR", "clGetPlatformInfo",
                                     "clGetDeviceIDs", "clGetDeviceInfo", "late_query");
  const std::string action = GENERATE("crash", "exit", "hang");
  Machine machine;
  machine.add_pocl();
  machine.add_fake_icd("broken", "at=" + stage + " do=" + action);
  INFO(stage << " " << action);
  const Report report = machine.report(action == "hang" ? "show --timeout 1.5s" : "show");
  CHECK(report.devices.back().type == DeviceType::cpu);
  CHECK(report.devices.back().apis.front().properties.size() > 80);
  REQUIRE(finding_ids(report) == Strings{action == "hang" ? "driver-hung" : "driver-crashed"});
  CHECK(contains(report.findings.front().summary, "libbroken.so"));
  CHECK(contains(report.findings.front().summary,
                 stage == "late_query" ? "CL_DEVICE_MAX_CLOCK_FREQUENCY" : stage));
  if (stage == "dlopen")
    CHECK(contains(report.notes.at(0).text, "numbered the opencl: ids itself"));
  if (stage == "clGetDeviceInfo") CHECK(report.notes.empty());
}

TEST_CASE("what a vendor prints goes nowhere") {
  Machine machine;
  machine.add_pocl();
  machine.add_fake_icd("noisy", std::string("do=print at=") +
                                    GENERATE("dlopen", "clGetDeviceIDs", "clGetDeviceInfo"));
  const Run run = machine.gpuinfo("list --json");
  CHECK(run.report().devices.size() == 2);
  CHECK_FALSE(contains(run.out + run.err, "noise"));
}

TEST_CASE("a slow driver gives the same answer as a quick one") {
  Machine machine;
  machine.add_pocl();
  machine.add_fake_icd("z", "devices=2");
  const Json quick = machine.gpuinfo("list --json").json();
  machine.add_fake_icd("z", "devices=2 at=dlopen do=slow");
  const Json slow = machine.gpuinfo("list --json").json();
  for (const char* part : {"devices", "platforms", "findings", "notes"})
    CHECK(slow[part] == quick[part]);
}

TEST_CASE("eight GPUs in different orders are joined by UUID or else by address") {
  const Machine machine;
  machine.add_nvidia("", std::string("order=76543210 ") + GENERATE("", "cuDeviceGetUuid=801"),
                     "order=10325476");
  machine.add_fake_icd("gpus", "devices=8 bus=0x10");
  const Report report = machine.report("list");
  REQUIRE(report.devices.size() == 8);
  for (const Device& device : report.devices) {
    const int n = device.index;
    CHECK(device.pci_address == "0000:1" + std::to_string(n) + ":00.0");
    CHECK(ids_of(device) == Strings{"cuda:" + std::to_string(7 - n),
                                    "opencl:0:" + std::to_string(n),
                                    "nvml:" + std::to_string(n ^ 1)});
    CHECK(device.temperature_celsius == 40 + n);
  }
}

TEST_CASE("MIG instances are devices of their own") {
  const Machine machine;
  machine.add_nvidia("gpus=2 mig=2");
  const Report report = machine.report("list");
  REQUIRE(report.devices.size() == 4);
  CHECK(ids_of(report.devices[0]) == Strings{"nvml:0"});
  CHECK(ids_of(report.devices[1]) == Strings{"cuda:0", "nvml:0:0"});
  CHECK(report.devices[2].uuid->starts_with("MIG-"));
  CHECK(report.devices[2].parent == 0);
  CHECK_FALSE(report.devices[3].parent);
}

TEST_CASE("a lost GPU is a warning and a hidden one is not") {
  const Machine machine;
  machine.add_nvidia("", "order=02", "gpus=3 lost=1");
  CHECK(finding_ids(machine.report("list")) == Strings{"gpu-lost"});
  CHECK(machine.gpuinfo("list --strict").code == 1);
  machine.add_nvidia("", "order=02", "gpus=3 hidden=1");
  CHECK(machine.report("list --strict").devices.size() == 2);
}

TEST_CASE("one NVIDIA library that fails leaves the other's devices") {
  const Machine machine;
  machine.add_nvidia("gpus=2");
  std::string id = "driver-failed";
  SECTION("CUDA has no symbols") { machine.install("empty_library", "libcuda.so.1"); }
  SECTION("NVML has no symbols") { machine.install("empty_library", "libnvidia-ml.so.1"); }
  SECTION("CUDA does not start") { machine.add_nvidia("gpus=2 cuInit=999"); }
  SECTION("NVML crashes") {
    machine.add_nvidia("gpus=2 at=nvmlInit_v2 do=abort");
    id = "driver-crashed";
  }
  const Report report = machine.report("show");
  CHECK(report.devices.size() == 2);
  CHECK(finding_ids(report) == Strings{id});
}

TEST_CASE("an odd answer costs at most the one value") {
  const Machine machine;
  machine.add_fake_icd(
      "odd",
      "name==A,\"B\" "
      "\x1b[2J\xff\npadded=1\nmemory=-1\nfailing_query=0x1002\nabsurd_query=0x102C\n");
  const Json device = machine.gpuinfo("show --json").json()["devices"][0];
  CHECK(device["name"] == "=A,\"B\" \x1b[2J\uFFFD");
  CHECK(device["memory_bytes"].is_null());
  CHECK(device["vendor"].is_null());
  CHECK(device["apis"][0]["properties"].at("CL_DEVICE_MAX_COMPUTE_UNITS").is_null());
  CHECK(device["apis"][0]["properties"]["CL_DEVICE_MAX_CLOCK_FREQUENCY"] == 1000);
  for (const char* command : {"list", "show", "list --platforms", "show --format csv"})
    CHECK_FALSE(contains(machine.gpuinfo(command).out, "\x1b"));
  CHECK(machine.gpuinfo("list --fields name --format csv --no-header")
            .out.starts_with("\"'=A,\"\"B\"\" "));
}

TEST_CASE("hwmon gives the sensors of other vendors") {
  const Machine machine;
  machine.add_fake_icd("gpu", "bus=3");
  machine.write("root/sys/bus/pci/devices/0000:03:00.0/hwmon/hwmon2/temp1_input", "51000\n");
  CHECK(machine.report("list").devices.at(0).temperature_celsius == 51);
}

TEST_CASE("the platform tree includes empty platforms") {
  const Machine machine;
  machine.add_fake_icd("a", "platform=Full");
  machine.add_fake_icd("b", "platform=Empty devices=0");
  const std::string tree = words_of(machine.gpuinfo("list --platforms"));
  CHECK(contains(tree, "OpenCL platform 1: Empty"));
  CHECK(tree.ends_with("no devices"));
}

TEST_CASE("selectors pick devices in every spelling") {
  Machine machine;
  machine.add_pocl();
  machine.add_nvidia("name=H100", "order=10", "gpus=2");
  const std::map<std::string, std::string> picks = {{"1", "1"},
                                                    {"0,2", "0 2"},
                                                    {"cuda:0", "1"},
                                                    {"opencl:0:0", "2"},
                                                    {"GPU-a1", "1"},
                                                    {"uuid:A0", "0"},
                                                    {"11:00.0", "1"},
                                                    {"gpu", "0 1"},
                                                    {"cpu -d 0", "0 2"},
                                                    {"all", "0 1 2"},
                                                    {"h100", "0 1"},
                                                    {"name:100", "0 1"},
                                                    {"all --api opencl", "2"}};
  for (const auto& [selector, indices] : picks)
    CHECK(words_of(machine.gpuinfo("list --fields index --no-header -d " + selector)) == indices);
  const Run none = machine.gpuinfo("-d 0,100 list");
  CHECK(none.code == 3);
  CHECK(contains(words_of(none), "no device matches '100'. Devices here: 0 is H100"));
}

TEST_CASE("PoCL gets a temporary cache when the home has no room for one, except by doctor") {
  Machine machine;
  machine.add_pocl();
  machine.shell("mkdir temporary");
  machine.environment["POCL_CACHE_DIR"] = machine.environment["XDG_CACHE_HOME"] = std::nullopt;
  machine.environment["TMPDIR"] = machine.path("temporary");
  machine.environment["HOME"] = "/dev/null";  // Not even root can write below it.
  const Report report = machine.report("list");
  CHECK(report.devices.size() == 1);
  CHECK(contains(report.notes.at(0).text, "/dev/null/.cache/pocl"));
  CHECK(list_folder(machine.path("temporary")).empty());
  CHECK(finding_ids(machine.report("doctor", 1)) == Strings{"platform-no-devices"});
  machine.environment["HOME"] = machine.path("");
  CHECK(machine.report("list").notes.empty());
}

TEST_CASE("a real GPU appears once with all three APIs", "[gpu]") {
  Machine machine;
  SKIP_UNLESS(machine.use_real_gpu(), "no NVIDIA GPU");
  const Report report = machine.report("list -d gpu --strict");
  CHECK(report.devices.size() == split(machine.shell("nvidia-smi -L").out, "\n").size());
  for (const Device& device : report.devices) CHECK(device.apis.size() == 3);
}

}  // namespace gpuinfo::test
