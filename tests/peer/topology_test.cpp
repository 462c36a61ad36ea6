#include "peer/servers.hpp"
#include "render/page.hpp"
#include "telemetry/amd_captures.hpp"
#include "telemetry/nvidia_captures.hpp"

namespace gpuinfo::test {
namespace {

/// The labels of one GPU's links to those after it.
std::string links_from(const Report& report, size_t position) {
  Strings labels;
  for (const Link& link : report.links) {
    if (link.pci_address == report.devices.at(position).pci_address)
      labels.push_back(link_label(link.kind, link.count));
  }
  return join(labels, " ");
}

std::string picked_indices(const Machine& machine, int count) {
  Strings indices;
  for (const Device& gpu : machine.report("pick --count " + std::to_string(count)).devices)
    indices.push_back(std::to_string(gpu.index));
  return join(indices, ",");
}

}  // namespace

TEST_CASE("topology names each PCIe path as nvidia-smi does, and makes no context") {
  const Machine machine;
  machine.add_nvidia("gpus=8");
  add_server(machine, 8);
  const Report report = machine.report("topology --strict");
  CHECK(report.findings.empty());
  CHECK(report.links.size() == 28);
  CHECK(links_from(report, 0) == "PIX NODE NODE SYS SYS SYS SYS");
  CHECK(links_from(report, 5) == "NODE NODE");
  CHECK(report.links.at(0).bytes_per_second == PcieLink{4, 16}.bytes_per_second());
  CHECK(report.links.at(0).peer_access == true);
  CHECK(report.links.at(1).peer_access == false);
  const Placement place = report.devices.at(5).placement.value();
  CHECK(place.numa_node == 1);
  CHECK(place.cpus == "56-111,168-223");
  CHECK(place.nearest_adapters == Strings{"mlx5_2"});
  CHECK(place.adapter_link == LinkKind::pix);
  CHECK(links_from(machine.report("topology -d 1,2,7"), 0) == "NODE SYS");
  CHECK(contains(machine.gpuinfo("topology --format csv").out, "\n0,4,sys,,"));
  machine.report("topology -d 9", 3);
}

TEST_CASE("topology tells cascaded switches from a shared host bridge, and shows a slow link") {
  const Machine machine;
  machine.add_nvidia("gpus=4");
  const Strings top = {"0000:00:01.0", "0000:01:00.0"};
  add_behind(machine, "0000:00",
             {top[0], top[1], "0000:02:00.0", "0000:03:00.0", "0000:04:00.0", gpu_at(0)}, -1);
  add_behind(machine, "0000:00", {top[0], top[1], "0000:02:01.0", gpu_at(1)}, -1);
  add_behind(machine, "0000:00", {"0000:00:02.0", gpu_at(2)}, -1);
  add_behind(machine, "0000:80", {"0000:80:01.0", gpu_at(3)}, -1);
  machine.write(sysfs_of(top[1]) + "current_link_width", "4\n");
  CHECK(links_from(machine.report("topology"), 0) == "PXB PHB NODE");
  CHECK(contains(words_of(machine.gpuinfo("topology")), "01:00.0 switch 4.0 x4 of 4.0 x16"));
}

TEST_CASE("without a PCI tree the paths are unknown, and without a GPU there is nothing to show") {
  Machine machine;
  machine.add_pocl();
  CHECK(machine.report("topology", 3).untested_reason == "no GPU was found");
  machine.add_nvidia("gpus=2");
  CHECK(links_from(machine.report("topology"), 0) == "?");
}

TEST_CASE("topology counts the NVLinks of each pair, and guesses none") {
  const auto [settings, expected] = GENERATE(table<std::string, std::string>(
      {{kOnNvswitch, "NV18 NV18 NV18"},
       {std::string(kOnNvswitch) + " 2.link_state.5=0", "NV18 NV17 NV18"},
       {"nvlinks=6 link_state=1 link_end_type=2", "NV6 NV6 NV6"},
       {"nvlinks=3 link_state=1 link_end=9 0.link_end.0=1 0.link_end.1=1 0.link_end.2=3",
        "NV2 SYS NV1"},
       {"nvlinks=12 link_state=0", "PIX SYS SYS"},
       {"nvlinks=12 link_state=1", "? ? ?"},
       {std::string(kOnNvswitch) + " mig=2", "PIX SYS SYS"}}));
  INFO(settings);
  const Machine machine;
  machine.add_nvidia(contains(settings, "mig") ? "gpus=4 mig=2" : "gpus=4");
  SKIP_UNLESS(add_nvlinks(machine, 4, settings), kNoNvmlHeader);
  add_server(machine, 4);
  const Report report = machine.report("topology");
  CHECK(links_from(report, 0) == expected);
  if (settings == kOnNvswitch) CHECK(report.links.at(0).bytes_per_second == 18 * 26562e6);
}

TEST_CASE("topology fits 8 GPUs in 80 columns and 16 in 120, and folds a matrix that is too wide") {
  const auto [gpus, columns, matrices] =
      GENERATE(table<int, size_t, long>({{8, 80, 1}, {16, 120, 1}, {16, 80, 2}}));
  Machine machine;
  machine.add_nvidia("gpus=" + std::to_string(gpus));
  add_server(machine, gpus);
  set_iommu(machine, gpus, "DMA-FQ");
  machine.environment["COLUMNS"] = std::to_string(columns);
  const Strings lines = split(machine.gpuinfo("topology").out, "\n");
  for (const std::string& line : lines) CHECK(display_width(line) <= columns);
  CHECK(std::ranges::count_if(lines, [](const std::string& line) {
          return line.starts_with("  GPU2 ") && contains(line, "SYS");
        }) == matrices);
}

TEST_CASE("the captured MI210s are two hives on two sockets, also where no API lists them") {
  const Machine machine;
  SKIP_UNLESS(replay_kfd(machine, "topo-mi210-xgmi-pcie/nodes") > 0, "GPUINFO_CAPTURES is not set");
  const bool listed = GENERATE(true, false);
  if (!listed) std::filesystem::remove(machine.path("vendors/amdocl64.icd"));
  const Report report = machine.report("topology");
  REQUIRE(report.devices.size() == 8);
  CHECK(links_from(report, 0) == "XGMI XGMI XGMI SYS SYS SYS SYS");
  CHECK(links_from(report, 3) == "SYS SYS SYS SYS");
  CHECK(links_from(report, 4) == "XGMI XGMI XGMI");
  CHECK(report.links.at(0).bytes_per_second == 50e9);
  CHECK(report.links.at(0).peer.has_value() == listed);
  CHECK(report.devices.at(3).placement->numa_node == 0);
  CHECK(report.devices.at(4).placement->numa_node == 1);
}

TEST_CASE("the captured MI300's 63 partitions are eight GPUs in one hive, at no stated rate") {
  const Machine machine;
  SKIP_UNLESS(replay_kfd(machine, "topo-mi300-cpx/topology/nodes") > 0,
              "GPUINFO_CAPTURES is not set");
  const Report report = machine.report("topology --strict");
  REQUIRE(report.links.size() == 28);
  for (const Link& link : report.links)
    CHECK((link.kind == LinkKind::xgmi && !link.bytes_per_second));
  CHECK(report.devices.at(1).index == 8);
  CHECK(report.devices.at(0).placement->partitions == 8);
  CHECK(report.devices.at(7).placement->partitions == 7);
  CHECK(report.devices.at(7).placement->numa_node == 1);
}

TEST_CASE("the captured H100s are on one NVSwitch fabric, whose links the capture does not count") {
  const Machine machine;
  SKIP_UNLESS(!replay(machine, "h100").empty(), kNoCaptures);
  const Report report = machine.report("topology --strict");
  REQUIRE(report.links.size() == 28);
  for (const Link& link : report.links) CHECK((link.kind == LinkKind::nvswitch && !link.count));
  // The links of an H100 in the other capture.
  replay(machine, "h100", "nvlinks=18 link_speed=26562");
  CHECK(links_from(machine.report("topology --strict"), 4) == "NV18 NV18 NV18");
}

TEST_CASE(
    "a translating IOMMU or ACS between PCIe peers is information, until the log shows harm") {
  const Machine machine;
  machine.add_nvidia("gpus=2");
  add_server(machine, 2);
  const auto risk = [&machine] {
    const Report report = machine.report("check --level passive");
    return std::ranges::count(report.findings, FindingId::peer_path_risk, &Finding::id) == 0
               ? "none"
               : name_of(finding(report, "peer-path-risk").severity);
  };
  set_iommu(machine, 2, "identity");
  set_acs(machine, port_above(0), 0x01);
  CHECK(risk() == "none");
  SECTION("ACS counts only if it redirects, and can be read") {
    set_acs(machine, port_above(0), 0x1d, 64);
    CHECK(risk() == "none");
    set_acs(machine, port_above(0), 0x1d);
    CHECK(risk() == "info");
    CHECK(contains(words_of(machine.gpuinfo("topology")), "through the CPU at " + port_above(0)));
  }
  SECTION("the IOMMU") {
    set_iommu(machine, 2, "DMA-FQ");
    machine.write_kernel_log({"DMAR: [DMA Read NO_PASID] Request device [00:1a.0] fault addr 0x0"});
    CHECK(risk() == "info");
    machine.write_kernel_log(
        {GENERATE("DMAR: [DMA Write NO_PASID] Request device [11:00.0] fault addr 0xcd139000 "
                  "[fault reason 0x05] PTE Write access is not set",
                  "nvidia 0000:10:00.0: AMD-Vi: Event logged [IO_PAGE_FAULT domain=0x0003 "
                  "address=0x8ac0000 flags=0x0020]")});
    CHECK(risk() == "warning");
    CHECK(contains(finding(machine.report("topology"), "peer-path-risk").fix.value(), "iommu=pt"));
  }
  SECTION("no risk without peer access, or over NVLink") {
    set_iommu(machine, 2, "DMA-FQ");
    machine.add_running_cuda(2, "peers=none");
    CHECK(risk() == "none");
    machine.add_running_cuda(2);
    if (add_nvlinks(machine, 2, kOnNvswitch)) CHECK(risk() == "none");
  }
}

TEST_CASE("pick takes the best connected of the idle GPUs") {
  const Machine machine;
  add_server(machine, 8);
  machine.add_nvidia("gpus=8", "", "1.processes=1");
  CHECK(picked_indices(machine, 1) == "0");
  CHECK(picked_indices(machine, 2) == "2,3");
  CHECK(picked_indices(machine, 3) == "0,2,3");
  CHECK(picked_indices(machine, 4) == "4,5,6,7");
}

}  // namespace gpuinfo::test
