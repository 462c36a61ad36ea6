// What differs on Grace superchips, Jetsons and virtual machines with Arm CPUs.
#include "peer/servers.hpp"
#include "telemetry/nvidia_captures.hpp"

namespace gpuinfo::test {

TEST_CASE("the PCIe link of a GPU that uses NVLink-C2C is not judged") {
  const bool c2c = GENERATE(false, true);
  const Machine machine;
  SKIP_UNLESS(!replay(machine, "gb200", std::string("3.lanes=1 c2c=") + (c2c ? "1" : "0")).empty(),
              kNoCaptures);
  const Report report = machine.report("check --level passive --strict", c2c ? 0 : 1);
  CHECK(finding_ids(report) == (c2c ? Strings{} : Strings{"pcie-degraded"}));
  CHECK(report.devices.at(0).best_link.has_value() != c2c);
}

TEST_CASE("the narrow root port of a GH200 is not taken for a slow slot") {
  const bool grace = GENERATE(false, true);
  const Machine machine;
  machine.add_nvidia("gpus=1", "", "lanes=1 best_lanes=1");
  add_behind(machine, "0000:00", {"0000:00:01.0", gpu_at(0)}, 0);
  machine.add_pci_device(gpu_at(0), "0x10de", "0x030200", "nvidia");
  machine.write(sysfs_of(gpu_at(0)) + "device", grace ? "0x2342\n" : "0x2330\n");
  machine.write(sysfs_of("0000:00:01.0") + "max_link_width", "1\n");
  machine.write(sysfs_of(gpu_at(0)) + "current_link_width", "1\n");
  const Report report = machine.gpuinfo("check --level passive --json -q").report();
  CHECK(std::ranges::count(finding_ids(report, Severity::info), "pcie-degraded") ==
        (grace ? 0 : 1));
  const auto pcie = std::ranges::find(report.checks, "pcie", &Check::name);
  REQUIRE(pcie != report.checks.end());
  CHECK((pcie->state == CheckState::not_applicable) == grace);
}

TEST_CASE("a Jetson's GPU has no PCI address") {
  const bool integrated = GENERATE(false, true);
  const Machine machine;
  machine.install("fake_cuda", "libcuda.so.1",
                  std::string("attribute33=0 attribute18=") + (integrated ? "1" : "0"));
  CHECK(machine.report("list").devices.at(0).pci_address.has_value() != integrated);
}

TEST_CASE("a counter that NVML marks as not available is not a count") {
  const Machine machine;
  SKIP_UNLESS(!replay(machine, "l40s", "0.uncorrected=-1").empty(), kNoCaptures);
  const Report report = machine.report("check --level passive --strict");
  CHECK_FALSE(result(report, "check.passive").metric("uncorrected_errors"));
}

TEST_CASE("a virtual machine is recognised without the CPU flag of x86") {
  const auto [cpu, vendor, product, is_virtual] =
      GENERATE(table<std::string, std::string, std::string, bool>(
          {{"Features\t: fp asimd", "QEMU", "KVM Virtual Machine", true},
           {"Features\t: fp asimd", "Amazon EC2", "g5g.xlarge", true},
           {"Features\t: fp asimd", "Amazon EC2", "g5g.metal", false},
           {"Features\t: fp asimd", "Supermicro", "ARS-111GL-NHR", false},
           {"flags\t\t: fpu hypervisor", "Supermicro", "SYS-821GE", true},
           {"flags\t\t: fpu", "Google", "Google Compute Engine", false}}));
  INFO(cpu << ", " << product);
  const Machine machine;
  machine.add_nvidia("gpus=2");
  add_server(machine, 2);
  machine.write("root/proc/cpuinfo", cpu + "\n");
  machine.write("root/sys/class/dmi/id/sys_vendor", vendor + "\n");
  machine.write("root/sys/class/dmi/id/product_name", product + "\n");
  CHECK(contains(dump(machine.report("topology").notes), "virtual machine") == is_virtual);
}

}  // namespace gpuinfo::test
