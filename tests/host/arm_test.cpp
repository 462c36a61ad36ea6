// What differs on Arm hosts: GH200, GB200, GB10 and Jetson.
#include "diagnosis/judged.hpp"
#include "diagnosis/programs/aspects.hpp"
#include "host/cuda_toolkit.hpp"
#include "programs/fixtures.hpp"

namespace gpuinfo::test {
namespace {

constexpr const char* kOrinUuid = "54d0709b-558d-5a59-9c65-0c5fc14a21a4";

/// JetPack 6: NVML gives no PCI address and a UUID without a prefix, and CUDA's address is zeros.
Snapshot jetson_orin() {
  Snapshot snapshot;
  snapshot.system.nvidia_module = "540.4.0";
  snapshot.probes.nvml.devices = {{.api = Api::nvml, .name = "Orin (nvgpu)", .uuid = kOrinUuid}};
  snapshot.probes.cuda.devices = {{.api = Api::cuda,
                                   .name = "Orin",
                                   .uuid = std::string("GPU-") + kOrinUuid,
                                   .pci_address = "0000:00:00.0",
                                   .driver_version = "12.6",
                                   .compute_capability = 87}};
  join_devices(snapshot);
  return snapshot;
}

std::string install_advice(Framework framework, const std::string& gpu, const std::string& loader) {
  const Snapshot snapshot;
  const ProgramTarget target;
  const UserProgram program{.package = PythonPackage{framework, "it"},
                            .libraries = {{loader, loader}}};
  return ending_with_install({snapshot, target, program, {}, {{{gpu}}}, CudaVersion{12, 6}});
}

}  // namespace

TEST_CASE("a Jetson's GPU is one device, with no PCI address and a UUID that CUDA accepts") {
  const Snapshot snapshot = jetson_orin();
  REQUIRE(snapshot.all_devices().size() == 1);
  CHECK(snapshot.devices[0].visibility == Visibility::usable);
  CHECK_FALSE(snapshot.devices[0].device.pci_address);
  CHECK(snapshot.devices[0].device.uuid == std::string("GPU-") + kOrinUuid);
}

TEST_CASE("a Jetson's libcuda.so.1.1 and its module 540 say nothing about the CUDA version") {
  Snapshot snapshot = jetson_orin();
  snapshot.cuda_copies = {{.real_path = "/usr/lib/aarch64-linux-gnu/nvidia/libcuda.so.1.1"}};
  CHECK_FALSE(snapshot.cuda_copies[0].version());
  CHECK_FALSE(CudaVersion::of_driver("540.4.0"));

  const ProgramTarget target;
  const UserProgram program{
      .runtime = CudaRelease{"12.8"},
      .driver = LoadedLibrary{"libcuda.so.1", "/usr/local/cuda-12.8/compat/libcuda.so.1.1"}};
  const Aspect runtime =
      judge_runtime({snapshot, target, program, snapshot.system, {}, driver_of(snapshot, program)})
          .value();
  CHECK(runtime.findings.empty());
  CHECK(runtime.state == CheckState::unknown);
}

TEST_CASE("the PCIe link that a GB10 claims is not judged") {
  const Report report = judged_after(node_of(1), [](Snapshot& snapshot) {
    snapshot.system.gpus.at(0).model = 0x2e12;
    snapshot.probes.nvml.devices.at(0).sensors.link = PcieLink{1, 1};
  });
  CHECK(finding_ids(report).empty());
  CHECK(check_named(report, "pcie", 0).state == CheckState::not_applicable);
}

TEST_CASE("no fix installs a wheel that does not exist for Arm, or does not run on a Jetson") {
  const std::string arm = "/lib/ld-linux-aarch64.so.1", x86 = "/lib64/ld-linux-x86-64.so.2";
  for (const Framework framework : {Framework::tensorflow, Framework::onnx_runtime}) {
    CHECK(contains(install_advice(framework, "sm_90", x86), "pip install"));
    CHECK(install_advice(framework, "sm_90", arm) == ".");
  }
  CHECK(contains(install_advice(Framework::pytorch, "sm_90", arm), "whl/cu126"));
  CHECK(contains(install_advice(Framework::pytorch, "sm_87", arm), "JetPack"));
  CHECK_FALSE(contains(install_advice(Framework::pytorch, "sm_87", arm), "pip"));
}

TEST_CASE("a library that was linked for 4 KiB pages does not load with 64 KiB pages") {
  const ProgramMachine machine;
  const auto damage = [&machine](int linked_for, uint64_t page_bytes) {
    const std::string path = machine.compile("libpages.so", "int data = 1;",
                                             fmt::format("-Wl,-z,max-page-size={}", linked_for));
    return parse_elf(BinaryFile::open(path).value(), page_bytes).value().damage.value_or("");
  };
  CHECK(damage(4096, 4096).empty());
  CHECK(damage(65536, 65536).empty());
  CHECK(damage(4096, 65536) == "is not aligned for this kernel's 64 KiB pages");
}

TEST_CASE("a Jetson's driver folders are searched for a library that is missing") {
  const Strings folders = usual_library_folders({});
  for (const char* name : {"/nvidia", "/tegra"})
    CHECK(std::ranges::count(folders, system_path("/usr/lib/" + multiarch_name() + name)) == 1);
}

}  // namespace gpuinfo::test
