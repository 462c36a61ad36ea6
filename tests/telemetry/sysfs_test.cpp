// AMD's and Intel's sensors and the PCIe path, from written trees and from those of real machines.
#include <sys/inotify.h>
#include <filesystem>
#include <set>

#include "base/pci_address.hpp"
#include "base/units.hpp"
#include "host/descriptor.hpp"
#include "host/files.hpp"
#include "telemetry/amd_captures.hpp"

namespace gpuinfo::test {
namespace {

const std::string kCard = "root/sys/bus/pci/devices/0000:03:00.0/", kChip = kCard + "hwmon/hwmon2/";

void add_sensor(const Machine& machine, int number, const std::string& label, int celsius,
                int limit) {
  const std::string stem = kChip + "temp" + std::to_string(number);
  machine.write(stem + "_label", label + "\n");
  machine.write(stem + "_input", std::to_string(celsius) + "000\n");
  machine.write(stem + "_crit", std::to_string(limit) + "000\n");
}

std::map<std::string, Json> sysfs_values(const Device& device) {
  std::map<std::string, Json> values;
  for (const Property& property : device.apis.front().properties) {
    if (property.name.starts_with("sysfs.")) values[property.name.substr(6)] = property.value;
  }
  return values;
}

/// Puts a captured card at 0000:03:00.0. False without the captures.
bool replay_card(const Machine& machine, const std::string& name) {
  const std::string folder = capture("amd-intel-sysfs/" + name, machine.path(""));
  if (folder.empty()) return false;
  add_card(machine, name.starts_with("amd") ? "0x1002" : "0x8086");
  // The capture has the card's folder above the device's, where the kernel has a link.
  REQUIRE(machine
              .shell("card=$(echo " + shell_quote(folder) + "/card?); cp -r $card/device/. " +
                     kCard + "; mkdir -p " + kCard + "drm; cp -r $card " + kCard + "drm")
              .code == 0);
  machine.add_fake_icd("gpu", "bus=3");
  return true;
}

}  // namespace

TEST_CASE("every captured AMD and Intel card is read as its files say, and raises no alarm") {
  const std::string name = GENERATE(
      "amd/hd7870", "amd/phoenix", "amd/r7-240", "amd/r9-280", "amd/rx5500xt", "amd/rx5700xt",
      "amd/rx580", "amd/rx6600", "amd/rx6900xt", "amd/rx7600s", "amd/rx7700s", "amd/rx7800xt",
      "amd/rx7900xtx", "amd/rx9070", "amd/strixpoint", "amd/vega56", "intel/a380-i915",
      "intel/a380-xe", "intel/b580-6.16", "intel/cometlake", "intel/tigerlake");
  INFO(name);
  const Machine machine;
  SKIP_UNLESS(replay_card(machine, name), "GPUINFO_CAPTURES is not set");
  const auto values = sysfs_values(machine.report("show").devices.at(0));
  const auto first_number = [&machine](const std::string& files) {
    return parse_integer<int64_t>(
        trim(machine.shell("cd " + kCard + "; cat " + files + " | head -1").out));
  };
  const std::tuple<const char*, const char*, double> sources[] = {
      {"temperature.gpu", "hwmon/*/temp?_input", 1e-3},
      {"temperature.gpu.limit", "hwmon/*/temp1_crit", 1e-3},
      {"temperature.junction.limit", "hwmon/*/temp2_crit", 1e-3},
      {"power", "hwmon/*/power1_{input,average}", 1e-6},
      {"power_limit", "hwmon/*/power?_{cap,max}", 1e-6},
      {"memory_used", "mem_info_vram_used", 1},
      {"utilization", "gpu_busy_percent", 0.01},
      {"pcie_replays", "pcie_replay_count", 1},
      {"clock",
       name.starts_with("amd") ? "hwmon/*/freq1_input"
                               : "drm/*/gt_act_freq_mhz tile0/gt0/freq0/act_freq",
       name.starts_with("amd") ? 1 : 1e6}};
  for (const auto& [property, files, scale] : sources) {
    INFO(property);
    const auto number = first_number(files);
    CHECK((values.contains(property) ? values.at(property) : Json()) ==
          (number ? Json(static_cast<double>(*number) * scale) : Json()));
  }
  CHECK(values.contains("temperature.memory") ==
        first_number("hwmon/*/temp3_input").value_or(0) > 0);
  // The owner of this one had lowered its power limit from 220 to 200 W.
  CHECK(join(finding_ids(machine.report("check --level passive --strict"), Severity::info), " ") ==
        (name == "amd/rx9070" ? "settings-reduced" : ""));
}

TEST_CASE("an AMD card's lowered settings are named, and the printed fix restores them") {
  const Machine machine;
  add_card(machine);
  machine.add_fake_icd("gpu", "bus=3");
  machine.write(kChip + "power1_cap", "200000000\n");
  machine.write(kChip + "power1_cap_default", "220000000\n");
  machine.write(kCard + "power_dpm_force_performance_level", "low\n");
  const Finding reduced =
      finding(machine.report("check --level passive --expect-stock", 1), "settings-reduced");
  CHECK(reduced.evidence.size() == 2);
  const std::string commands = reduced.fix.value().substr(reduced.fix->find('\n'));
  CHECK(machine.shell(replace_all(commands, "sudo tee /", "tee root/")).code == 0);
  machine.report("check --level passive --expect-stock");
}

TEST_CASE("each fault that is planted in a captured card is named with its action") {
  const auto [name, command, id, action] =
      GENERATE(table<std::string, std::string, std::string, Action>(
          {{"amd/rx7900xtx", "echo 113000 > hwmon/*/temp2_input", "over-temperature",
            Action::inspect},
           {"amd/vega56", "echo 99000 > hwmon/*/temp3_input", "over-temperature", Action::inspect},
           {"intel/b580-6.16", "echo 108000 > hwmon/*/temp3_input", "over-temperature",
            Action::inspect},
           {"amd/rx6900xt", R"(printf '\4' | dd of=gpu_metrics bs=1 seek=116 conv=notrunc)",
            "throttling", Action::inspect},
           {"amd/rx7600s", "echo 99000 > hwmon/*/temp2_input", "throttling", Action::inspect},
           {"intel/a380-i915", "echo 1 > drm/*/gt/gt0/throttle_reason_thermal", "throttling",
            Action::inspect},
           {"intel/b580-6.16", "echo 1 > tile0/gt1/freq0/throttle/reason_prochot", "throttling",
            Action::inspect},
           {"amd/vega56", R"(mkdir ras; printf 'ue: 2\nce: 0\n' > ras/gfx_err_count)", "ecc-errors",
            Action::reboot}}));
  INFO(name << ": " << command);
  const Machine machine;
  SKIP_UNLESS(replay_card(machine, name), "GPUINFO_CAPTURES is not set");
  REQUIRE(machine.shell("cd " + kCard + "; " + command).code == 0);
  const Report report = machine.report("check --level passive --strict", 1);
  CHECK(finding_ids(report) == Strings{id});
  CHECK(report.action() == action);
}

TEST_CASE(
    "captured KFD topologies give each device its target, its partitions and its card's health") {
  const auto [nodes, devices, target, partitions] =
      GENERATE(table<std::string, int, std::string, int>(
          {{"topo-mi210-xgmi-pcie/nodes", 8, "gfx90a", 1},
           {"topo-mi300-cpx/topology/nodes", 63, "gfx942",
            7}}));  // The capture has seven of its last GPU's eight partitions.
  const Machine machine;
  const int count = replay_kfd(machine, nodes);
  SKIP_UNLESS(count > 0, "GPUINFO_CAPTURES is not set");
  CHECK(count == devices);
  const Report healthy = machine.report("check --level passive --strict");
  const Device& last = healthy.devices.at(count - 1);
  const std::string selected = " -d " + std::to_string(last.index),
                    card = first_function(last.pci_address.value());
  const auto values = sysfs_values(machine.report("show" + selected).devices.at(0));
  CHECK(values.at("gfx_target") == target);
  CHECK(values.at("partitions") == partitions);

  machine.write("root/sys/bus/pci/devices/" + card + "/ras/umc_err_count", "ue: 1\nce: 0\nde: 0\n");
  machine.write_kernel_log({"amdgpu " + card + ": amdgpu: GPU reset(2) failed"});
  const Report broken = machine.report("check --level passive" + selected, 1);
  CHECK(finding(broken, "ecc-errors").device == last.index);
  CHECK(finding(broken, "gpu-hang").device == last.index);
  machine.report("check --level passive --strict -d 0");
}

TEST_CASE("AMD's error counts and bad pages are judged, even where no API lists the GPU") {
  const auto [file, contents, id] = GENERATE(table<std::string, std::string, std::string>(
      {{"umc_err_count", "ue: 0\nce: 170\nde: 1\n", ""},
       {"gpu_vram_bad_pages", "0x00000001 : 0x00001000 : R\n", ""},
       {"sdma_err_count", "ue: 2\nce: 0\n", "ecc-errors"},
       {"umc_err_count", "Query currently inaccessible\n", "health-unreadable"},
       {"gpu_vram_bad_pages", "0x00000001 : 0x00001000 : R\n0x00000002 : 0x00001000 : P\n",
        "retired-pages"},
       {"gpu_vram_bad_pages", "0x00000002 : 0x00001000 : F\n", "retired-pages"}}));
  const bool listed = GENERATE(true, false);
  const Machine machine;
  add_card(machine);
  if (listed) machine.add_fake_icd("gpu", "bus=3");
  machine.write(kCard + "ras/gfx_err_count", "ue: 0\nce: 0\n");
  machine.write(kCard + "ras/" + file, contents);
  const Report report =
      machine.report("check --level passive --strict", listed && id.empty() ? 0 : 1);
  if (!id.empty()) CHECK(finding(report, id).pci_address == "0000:03:00.0");
}

TEST_CASE("deferred errors are not called corrected, and a refused query is not called healthy") {
  const Machine machine;
  add_card(machine);
  machine.add_fake_icd("gpu", "bus=3");
  machine.write(kCard + "ras/gfx_err_count", "ue: 0\nce: 0\n");
  machine.write(kCard + "ras/umc_err_count", "ue: 0\nce: 0\nde: 1\n");
  CHECK(contains(machine.report("check --level passive --strict -o base.json").summary(),
                 "no uncorrected ECC errors"));
  machine.write(kCard + "ras/umc_err_count", "ue: 0\nce: 0\nde: 8\n");
  CHECK(finding(machine.report("check --level passive --strict --baseline base.json", 1),
                "ecc-errors")
            .evidence == Strings{"7 deferred errors"});
  machine.shell("cd " + kCard + "ras; rm umc_err_count; mkdir umc_err_count");
  CHECK(contains(machine.report("check --level passive").summary(), "could not read ECC errors"));
}

TEST_CASE("the counters of a GPU that the load wakes count from then on") {
  Machine machine;
  machine.add_wrapped_pocl("bus=3 at=launch do=slow milliseconds=0 touch=" +
                           machine.path("launched"));
  add_card(machine);
  machine.write(kCard + "power/runtime_status", "suspended\n");
  machine.write(kCard + "pcie_replay_count", "0\n");
  const Run run = machine.shell(
      "gpuinfo stress --phase int --duration 4 --json & until [ -e launched ]; do sleep 0.05; "
      "done; cd " +
      kCard +
      "; echo active > power/runtime_status; sleep 1.5; echo 99999 > pcie_replay_count; wait");
  CHECK(finding_ids(run.report()) == Strings{"pcie-errors"});
}

TEST_CASE("a switch's uplink that is slower than those of identical GPUs warns") {
  const Machine machine;
  machine.add_nvidia("gpus=3");
  for (const std::string gpu : {"0", "1", "2"}) {
    machine.add_pcie_path({"0000:00:0" + gpu + ".0 16.0 16", "0000:2" + gpu + ":00.0 16.0 16",
                           "0000:3" + gpu + ":00.0 16.0 16", "0000:1" + gpu + ":00.0 16.0 16"});
    machine.add_pci_device("0000:1" + gpu + ":00.0", "0x10de", "0x030200", "nvidia");
  }
  CHECK(finding_ids(machine.report("check --level passive")).empty());
  machine.write("root/sys/bus/pci/devices/0000:21:00.0/current_link_speed", "2.5 GT/s PCIe\n");
  CHECK(finding(machine.report("check --level passive"), "pcie-degraded").device == 1);
}

TEST_CASE("only amdgpu's serial number is the card's") {
  const Machine machine;
  const std::string vendor = GENERATE("0x1002", "0x8086");
  add_card(machine, vendor);
  machine.add_fake_icd("gpu", "bus=3");
  machine.write(kCard + "serial_number", "PCB0001\n");
  CHECK((machine.report("list").devices.at(0).serial == "PCB0001") == (vendor == "0x1002"));
}

TEST_CASE("stress guards every sensor, also on a GPU that has no first one") {
  Machine machine;
  machine.add_wrapped_pocl("bus=3");
  add_card(machine);
  add_sensor(machine, 2, "junction", 60, 100);
  add_sensor(machine, 3, "mem", 60, 105);
  const Report cool = machine.report("stress --phase int --duration 0.2 --strict");
  CHECK(result(cool, "stress.int").metric("temperature_celsius") == 60);
  add_sensor(machine, 3, "mem", 103, 105);
  const Report hot = machine.report("stress --phase int --duration 1h", 1);
  CHECK(
      finding(hot, "over-temperature").evidence.at(0).starts_with("its memory sensor reached 103"));
}

TEST_CASE("power comes from the energy counter where there is no other") {
  const Machine machine;
  machine.add_fake_icd("gpu", "bus=3");
  machine.write(kChip + "energy1_input", "0\n");
  machine.write(kChip + "energy2_input", "1\n");
  // 100 W for each microsecond of the clock. The file is replaced whole, as sysfs gives it.
  const Run run =
      machine.shell("(while :; do echo ${EPOCHREALTIME/[.,]/}00 > next; mv next " + kChip +
                    "energy2_input; done) & " + "until grep -q 00 " + kChip +
                    "energy2_input; do :; done; for try in 1 2 3 4 5; do "
                    "gpuinfo list --fields power --format csv --no-header; done; kill $!; wait");
  CHECK(std::ranges::any_of(split(run.out, "\r\n"), [](const std::string& line) {
    return std::abs(std::atof(line.c_str()) - 100) < 60;
  }));
}

TEST_CASE("a sleeping GPU is not woken, and no file that clears itself is read") {
  const Machine machine;
  machine.add_fake_icd("gpu", "bus=3");
  add_card(machine);
  add_sensor(machine, 1, "edge", 50, 100);
  const bool asleep = GENERATE(false, true);
  machine.write(kCard + "power/runtime_status", asleep ? "suspended\n" : "active\n");
  const Strings files = {"xgmi_error", "pcie_bw", "gpu_metrics", "current_link_speed",
                         "hwmon/hwmon2/temp1_input"};
  const Descriptor watch(inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
  for (const std::string& file : files)
    inotify_add_watch(watch.get(), machine.write(kCard + file, "50000\n").c_str(), IN_OPEN);
  const Report report = machine.report("check --level passive --strict");
  machine.report("show");
  std::set<std::string> opened;
  for (inotify_event event{}; read(watch.get(), &event, sizeof event) > 0;)
    opened.insert(files.at(event.wd - 1));
  CHECK(opened ==
        (asleep ? std::set<std::string>{} : std::set<std::string>(files.begin() + 2, files.end())));
  CHECK(contains(report.summary(), "the temperature") == asleep);
}

TEST_CASE("the narrowest link up to the root port is named, and is the peak of copies") {
  Machine machine;
  const bool arc = GENERATE(false, true);
  const std::string inner = arc ? " 2.5 1" : " 16.0 16";
  machine.add_pcie_path({"0000:00:1c.0 8.0 4", "0000:01:00.0 16.0 16", "0000:02:00.0" + inner,
                         "0000:03:00.0" + inner});
  machine.write("root/sys/bus/pci/devices/0000:01:00.0/current_link_speed", "8.0 GT/s PCIe\n");
  machine.write("root/sys/bus/pci/devices/0000:01:00.0/current_link_width", "4\n");
  add_card(machine, arc ? "0x8086" : "0x1002");
  machine.limit_available_memory(64 * kMiB);
  machine.add_wrapped_pocl("bus=3");
  const Report report = machine.report("check --level passive --strict");
  CHECK(finding(report, "pcie-degraded").evidence ==
        Strings{"the link below port 0000:00:1c.0 allows PCIe 3.0 x4, but the card supports PCIe "
                "4.0 x16"});
  machine.report("stress --phase transfer --duration 1 --strict");
  const Result upload =
      result(machine.report("bench bandwidth"), "bandwidth.host_to_device.pinned");
  CHECK(std::abs(upload.metric("peak_bytes_per_second").value() - 3.94e9) < 1e7);
  machine.write("root/sys/bus/pci/devices/0000:01:00.0/current_link_width", "1\n");
  CHECK(contains(
      finding(machine.report("stress --phase transfer --duration 1.5 --strict", 1), "pcie-degraded")
          .summary,
      "slower"));
}

TEST_CASE("AER errors of a bridge count for the GPU below it, once they rise") {
  const Machine machine;
  machine.add_pcie_path({"0000:00:03.1 16.0 16", "0000:03:00.0 16.0 16"});
  add_card(machine);
  machine.add_fake_icd("gpu", "bus=3");
  const std::string port = "root/sys/bus/pci/devices/0000:00:03.1/aer_dev_";
  machine.write(port + "correctable", "BadTLP 900\nTOTAL_ERR_COR 900\n");
  machine.write(port + "nonfatal", "UnsupReq 1\nCmpltTO 1\nTOTAL_ERR_NONFATAL 2\n");
  machine.report("check --level passive --strict -o base.json");
  int code = 1;
  SECTION("corrected") { machine.write(port + "correctable", "BadTLP 1900\nTOTAL_ERR_COR 1900\n"); }
  SECTION("uncorrected") { machine.write(port + "fatal", "DLP 1\nTOTAL_ERR_FATAL 1\n"); }
  SECTION("in the log") {
    machine.write_kernel_log(
        {"pcieport 0000:00:03.1: PCIe Bus Error: severity=Uncorrected (Fatal), type=Transaction "
         "Layer"});
  }
  SECTION("of another device, or harmless") {
    machine.write(port + "nonfatal", "UnsupReq 9\nCmpltTO 1\nTOTAL_ERR_NONFATAL 10\n");
    machine.write_kernel_log(
        {"nvme 0000:04:00.0: PCIe Bus Error: severity=Uncorrected (Fatal), type=Transaction "
         "Layer"});
    code = 0;
  }
  CHECK(finding_ids(machine.report("check --level passive --strict --baseline base.json", code)) ==
        Strings(code, "pcie-errors"));
}

TEST_CASE("a GPU whose memory region has no address is named for that") {
  const Machine machine;
  machine.add_pci_device("0000:03:00.0", "0x10de", "0x030200", "");
  const std::string empty = "0x0 0x0 0x0\n", first = "0xfb000000 0xfbffffff 0x40200\n";
  const std::string second = GENERATE("0x0 0x0 0x0\n", "0x0 0xfffffffff 0x2014220c\n",
                                      "0x3800000000 0x3fffffffff 0x14220c\n");
  machine.write(kCard + "resource", first + second + empty + empty + empty + empty + empty);
  CHECK(contains(finding(machine.report("doctor", 1), "gpu-without-driver").fix.value(),
                 "Above 4G") == second.starts_with("0x0 "));
}

TEST_CASE("AMD's devices get the PCI domain that their driver leaves out") {
  Machine machine;
  for (const int domain : {1, 2}) {
    add_card(machine, "0x1002", pci_address(domain, 3, 0, 0));
    machine.write(
        "root/sys/class/kfd/kfd/topology/nodes/" + std::to_string(3 - domain) + "/properties",
        "simd_count 1216\nlocation_id 768\ndomain " + std::to_string(domain) + "\n");
  }
  machine.add_fake_icd("amdocl64",
                       "extensions=cl_amd_device_attribute_query devices=2 bus0=3 bus1=3");
  CHECK(machine.report("check --level passive --strict -d opencl:0:0").devices.at(0).pci_address ==
        "0002:03:00.0");
  machine.environment["ROCR_VISIBLE_DEVICES"] = "1,0";
  CHECK_FALSE(machine.report("list").devices.at(0).pci_address);
}

}  // namespace gpuinfo::test
