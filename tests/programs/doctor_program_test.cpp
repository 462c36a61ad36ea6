// `doctor PATH` on GPU code and runtimes, its arguments, and its report.
#include "diagnosis/programs/verdict.hpp"
#include "programs/fixtures.hpp"

namespace gpuinfo::test {
namespace {

constexpr const char* kEmptyMain = "int main(void) {}";

}  // namespace

TEST_CASE(
    "a program without code for the GPU fails a machine that passes, live and from a snapshot") {
  ProgramMachine machine(120);
  machine.add_wrapped_pocl("bus=0x10");
  machine.compile("old", kEmptyMain, "", make_fatbin({"sm_80", "sm_90"}));
  machine.compile("bin/new", kEmptyMain, "", make_fatbin({"sm_80", "compute_80"}));
  machine.environment["PATH"] = machine.path("bin") + ":" + machine.environment["PATH"].value();
  const Report fit = machine.report("doctor --api opencl --strict new");
  CHECK(program_row(fit, "code").details["fit"] == "compiled");
  CHECK(contains(fit.summary(), "no fault found in new"));
  CHECK(std::ranges::find(fit.checks, "program", &Check::name)->state == CheckState::pass);

  const Report unfit = machine.report("doctor --api opencl old new --save-snapshot saved.json", 1);
  REQUIRE(finding_ids(unfit) == Strings{"program-no-gpu-code"});
  const Finding fault = finding(unfit, "program-no-gpu-code");
  CHECK(fault.device == 0);
  for (const char* text : {"is sm_120", "has only sm_80, sm_90", "code=sm_120", "CUDA 12.8"})
    CHECK(mentions(fault, text));
  CHECK(std::ranges::find(unfit.checks, "program", &Check::name)->state == CheckState::fail);
  machine.shell("rm old");
  CHECK(machine.report("doctor --from-snapshot saved.json", 1).summary() == unfit.summary());
  CHECK(contains(words_of(machine.gpuinfo("doctor --from-snapshot saved.json")),
                 "GPU code none for sm_120; it has sm_80, sm_90"));
}

TEST_CASE("without a GPU, doctor lists what a program was built for") {
  const ProgramMachine machine;
  machine.compile("app", kEmptyMain, "", make_fatbin({"sm_80", "compute_90"}));
  const Report report = machine.doctor("app");
  CHECK(machine.faults(report).empty());
  CHECK(program_row(report, "code").details["remark"] == "built for sm_80, and PTX for compute_90");
}

TEST_CASE("code outside nvcc's section counts, and kernels that only partly fit are said to") {
  const ProgramMachine machine(90);
  machine.write("more.bin", make_fatbin({"sm_90"}));
  machine.compile(
      "lib/libfft.so",
      R"(__asm__(".pushsection .rodata\n.fill 262140\n.incbin \"more.bin\"\n.popsection");)", "",
      make_fatbin({"sm_75"}, 84, false));
  machine.write("half.fatbin", make_fatbin({"sm_80"}) + make_fatbin({"sm_90"}));
  machine.write("tuned.fatbin", make_fatbin({"sm_80"}) + make_fatbin({"sm_90a"}));
  const Report report = machine.doctor("lib/libfft.so half.fatbin tuned.fatbin");
  CHECK(program_row(report, "code", "libfft.so").details["fit"] == "native");
  CHECK(program_row(report, "code", "half.fatbin").status == Status::warn);
  CHECK(program_row(report, "code", "tuned.fatbin").details["fit"] == "partial");
  CHECK(machine.faults(report).size() == 1);
}

TEST_CASE("a vendor's library without code for the GPU counts only if nothing else has any") {
  const ProgramMachine machine(90);
  machine.compile("lib/libcusparseLt.so.0", "", "", make_fatbin({"sm_80"}));
  machine.compile("own", kEmptyMain, "lib/libcusparseLt.so.0", make_fatbin({"sm_90"}));
  machine.compile("bare", kEmptyMain, "lib/libcusparseLt.so.0");
  CHECK(machine.faults(machine.doctor("own")).empty());
  CHECK(machine.faults(machine.doctor("bare")) == Strings{"program-no-gpu-code"});
}

TEST_CASE("a runtime may be newer than the driver within its major version, but its PTX may not") {
  const ProgramMachine machine(90);
  machine.write("native.fatbin", make_fatbin({"sm_90", "compute_90"}, 87));
  machine.write("ptx.fatbin", make_fatbin({"compute_90"}, 87));
  const Report native = machine.doctor("native.fatbin");
  CHECK(machine.faults(native).empty());
  CHECK(contains(dump(program_row(native, "runtime").details), "minor-version compatibility"));
  const Finding fault = finding(machine.doctor("ptx.fatbin"), "program-too-new");
  CHECK(mentions(fault, "PTX 8.7 came with CUDA 12.8, and the driver supports 12.4"));
  CHECK(mentions(fault, "570 or later"));
}

TEST_CASE("a runtime of a later major version needs a new driver, or forward compatibility") {
  const ProgramMachine machine(90);
  machine.compile("cuda/libcudart.so.13");
  const std::string link = "cuda/libcudart.so.13 -Wl,--disable-new-dtags,-rpath,'$ORIGIN/cuda";
  machine.compile("app", kEmptyMain, link + "'");
  const Finding fault = finding(machine.doctor("app"), "program-too-new");
  CHECK(fault.summary ==
        "app needs a driver for CUDA 13.0, but the installed driver supports 12.4");
  CHECK(mentions(fault, "580 or later"));

  const std::string compat = "root/usr/local/cuda-13.0/compat";
  machine.compile(compat + "/libcuda.so.580.95.05");
  machine.shell("ln -s libcuda.so.580.95.05 " + compat + "/libcuda.so.1");
  CHECK(mentions(finding(machine.doctor("app"), "program-too-new"),
                 "LD_LIBRARY_PATH=" + machine.path(compat)));
  machine.compile("app", kEmptyMain, link + ":$ORIGIN/" + compat + "'");
  const Report report = machine.doctor("app");
  CHECK(machine.faults(report).empty());
  CHECK(contains(program_row(report, "runtime").reason.value(), "forward compatibility"));

  machine.compile("stubs/libcuda.so.1");
  machine.compile("app", kEmptyMain, link + ":$ORIGIN/stubs'");
  CHECK(mentions(finding(machine.doctor("app"), "cuda-stub-library"), "RPATH"));
}

TEST_CASE("plain doctor shows the driver's CUDA, the capability, the toolkit and the variables") {
  ProgramMachine machine(90);
  machine.write("cuda/bin/nvcc", "#!/bin/sh\ntouch ran");
  machine.write("cuda/include/cuda_runtime_api.h", "#define CUDART_VERSION  13010\n");
  machine.shell("chmod +x cuda/bin/nvcc");
  machine.environment["PATH"] =
      machine.path("cuda/bin") + ":" + machine.environment["PATH"].value();
  machine.environment["CUDA_MODULE_LOADING"] = "EAGER";
  const std::string text = words_of(machine.gpuinfo("doctor"));
  for (const char* part :
       {"supports CUDA 12.4", "compute capability 9.0", "CUDA_MODULE_LOADING=EAGER",
        "is from CUDA 13.1, whose programs this driver cannot run"})
    CHECK(contains(text, part));
  CHECK_FALSE(contains(text, "program-too-new"));
  CHECK_FALSE(path_exists(machine.path("ran")));

  machine.compile("lib/libcudart.so.13");
  CHECK(finding(machine.doctor(""), "program-too-new").severity == Severity::warning);
  machine.compile("lib/libcudart.so.12");
  CHECK(machine.faults(machine.doctor("")).empty());
}

TEST_CASE("HIP code is held against the gfx target, or against what the override makes of it") {
  ProgramMachine machine;
  machine.add_pci_device("0000:03:00.0", "0x1002", "0x030000", "amdgpu");
  machine.write("root/sys/class/kfd/kfd/topology/nodes/1/properties",
                "simd_count 80\ngfx_target_version 100301\nlocation_id 768\n");
  machine.compile("app", kEmptyMain, "", make_hip_bundle({"gfx1030", "gfx90a"}), ".hip_fatbin");
  const Finding fault = finding(machine.doctor("app"), "program-no-gpu-code");
  CHECK(mentions(fault, "--offload-arch=gfx1031"));
  CHECK(
      program_row(machine.after_fix(fault, "gpuinfo doctor --json app").report(), "code").status ==
      Status::pass);
  machine.write("own.hipfb", make_hip_bundle({"gfx1031"}));
  machine.write("cuda.fatbin", make_fatbin({"sm_90"}));
  machine.environment["HSA_OVERRIDE_GFX_VERSION"] = "10.3.0";
  CHECK(mentions(finding(machine.doctor("own.hipfb"), "program-no-gpu-code"),
                 "unset HSA_OVERRIDE_GFX_VERSION"));
  CHECK(mentions(finding(machine.doctor("cuda.fatbin"), "program-no-gpu-code"),
                 "this machine has AMD's"));
}

TEST_CASE("of two kinds of GPU, one without code is a warning, and an error if it is selected") {
  Snapshot snapshot;
  for (const int capability : {90, 61}) {
    const int index = static_cast<int>(snapshot.devices.size());
    const ApiDevice seen{
        .api = Api::cuda, .driver_version = "12.2", .compute_capability = capability};
    snapshot.probes.cuda.devices.push_back(seen);
    snapshot.devices.push_back({.device = {.index = index}, .routes = {{seen}}});
  }
  GpuCode& code =
      snapshot.programs.targets.emplace_back().programs.emplace_back().code.emplace_back().code;
  code.modules = {{.targets = {"sm_90"}, .count = 1}};
  const PhysicalDevice *newer = &snapshot.devices.front(), *older = &snapshot.devices.back();
  const auto findings = [&snapshot](const Scope::Devices& judged) {
    return judge_programs(snapshot, {.judged = judged}).findings;
  };
  CHECK(findings({newer}).empty());
  CHECK(findings({newer, older}).at(0).severity == Severity::warning);
  CHECK(findings({older}).at(0).severity == Severity::error);
  CHECK(mentions(findings({older}).at(0), "with CUDA 12 or earlier"));

  snapshot.programs.targets.front().programs.front().runtime = {"12.8"};
  code.uses_zstd = true;
  CHECK(mentions(findings({newer}).at(0), "550 or later"));
}

TEST_CASE("names from a file never become commands of a fix") {
  const ProgramMachine machine;
  machine.compile("lib/libk.so.2");
  machine.compile("my $(dir)/libodd.so");
  machine.compile("gone/libk.so.1\ntouch hacked");
  machine.compile("app", kEmptyMain, "gone/* my*/libodd.so");
  machine.shell("rm -r gone");
  const Report report = machine.doctor("app");
  REQUIRE(machine.faults(report).size() == 2);
  for (const Finding& fault : report.findings) {
    if (fault.id != FindingId::program_library_missing || !contains(*fault.fix, "\n")) continue;
    CHECK(contains(machine.after_fix(fault, "echo \"$LD_LIBRARY_PATH\"").out, "my $(dir):"));
  }
  CHECK_FALSE(path_exists(machine.path("hacked")));
}

TEST_CASE("a damaged file costs only itself") {
  const ProgramMachine machine(90);
  machine.compile("healthy", kEmptyMain, "", make_fatbin({"sm_90"}));
  machine.compile("cut-code", kEmptyMain, "", make_fatbin({"sm_80"}).substr(0, 70));
  machine.write("cut", machine.read("healthy").substr(0, 3000));
  machine.write("stump", machine.read("healthy").substr(0, 10));
  const Report report = machine.doctor("cut stump cut-code healthy");
  CHECK(machine.faults(report) == Strings(3, "program-damaged"));
  CHECK(program_row(report, "libraries", "cut-code").status == Status::pass);
  CHECK(program_row(report, "code", "healthy").status == Status::pass);
}

TEST_CASE("what cannot be examined is exit 2 with the cause") {
  const ProgramMachine machine;
  machine.write("notes.txt", "hello");
  machine.write("empty", "");
  machine.write("run.sh", "#!/usr/bin/env bash\n");
  machine.write("lost.py", "#!/gone/bin/python\n");
  machine.write("foreign", read_file("/proc/self/exe", 64).value().replace(18, 1, "\x02"));
  machine.shell("mkfifo pipe");
  for (const auto& [arguments, cause] :
       std::map<std::string, std::string>{{"absent", "no such file here or on PATH"},
                                          {"./absent", "No such file"},
                                          {"notes.txt", "not a program"},
                                          {"empty", "it is empty"},
                                          {"run.sh", "script for bash"},
                                          {"lost.py", "/gone/bin/python does not exist"},
                                          {"foreign", "not for this machine"},
                                          {"pipe", "not a regular file"},
                                          {"lib", "not a Python environment"},
                                          {"--pid 2147483647", "no process"},
                                          {"--explain out of memory", "in quotes"},
                                          {"--log notes.txt empty", "no program"}}) {
    const Run run = machine.gpuinfo("doctor " + arguments);
    INFO(arguments << ": " << run.err);
    CHECK(run.code == 2);
    CHECK(contains(words_of(run), cause));
  }
}

}  // namespace gpuinfo::test
