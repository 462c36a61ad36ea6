#include "doctor/cure.hpp"

namespace gpuinfo::test {

TEST_CASE("a healthy PoCL machine gets no warning") {
  Machine machine;
  machine.add_pocl();
  machine.add_fake_icd("absent_vendor", "devices=0");
  machine.add_pci_device("0000:02:00.0", "0x1a03", "0x030000", "");  // A server's management chip.
  machine.add_pci_device("0000:00:02.0", "0x8086", "0x030000", "");
  machine.add_nvidia("gpus=0 nvmlInit_v2=9");
  const Report report = machine.report("doctor --strict");
  CHECK(result(report, "doctor.kernel").status == Status::pass);
  CHECK(finding(report, "platform-no-devices").severity == Severity::info);
}

TEST_CASE("a malformed ICD file is named, and the fix works") {
  Machine machine;
  machine.add_pocl();
  machine.write(
      "vendors/pocl.icd",
      GENERATE("libpocl.so.2\r\n", "libpocl.so.2 \n", "\tlibpocl.so.2", "\uFEFFlibpocl.so.2\n",
               "\nlibpocl.so.2\n", "\"libpocl.so.2\"\n", "# PoCL\nlibpocl.so.2\n"));
  CHECK(contains(words_of(machine.gpuinfo("list")), "[icd-malformed]"));
  check_cure(machine, "icd-malformed");
}

TEST_CASE("each broken driver beside PoCL gives one finding, and the fix works") {
  Machine machine;
  machine.add_pocl();
  std::string id;
  const auto broken = [&](const std::string& expected, const std::string& library) {
    id = expected;
    machine.register_icd("zbroken", library);
  };
  SECTION("empty") { broken("icd-malformed", ""); }
  SECTION("gone") { broken("icd-library-missing", "libgone.so"); }
  SECTION("no driver") { broken("icd-invalid", machine.install("empty_library", "libplain.so")); }
  SECTION("no library") {
    broken("icd-invalid", machine.write("lib/libtext.so", std::string(100, 'x')));
  }
  SECTION("a loader") { broken("icd-invalid", Library("libOpenCL.so.1").path()); }
  SECTION("twice") { broken("icd-duplicate", Library("libpocl.so.2").path()); }
  SECTION("crashing") {
    broken("driver-crashed", machine.install("fake_icd", "libcrash.so", "at=dlopen do=crash"));
  }
  SECTION("hanging") {
    broken("driver-hung", machine.install("fake_icd", "libhang.so", "at=clGetDeviceIDs do=hang"));
  }
  SECTION("failing") {
    broken("driver-failed", machine.install("fake_icd", "libfail.so", "clGetDeviceIDs=-6"));
  }
  SECTION("32-bit") {
    std::string bytes = read_file(built("tests/fakes/empty_library.so")).value();
    bytes[4] = 1;
    broken("icd-wrong-architecture", machine.write("lib/lib32.so", bytes));
  }
  SECTION("a dependency is gone") {
    broken("icd-dependency-missing", machine.install("needy_icd", "libneedy.so"));
    CHECK(contains(machine.report("doctor", 1).findings.at(0).summary, "libneeded.so"));
  }
  SECTION("a dependency lacks a symbol") {
    broken("icd-dependency-mismatch", machine.install("needy_icd", "libneedy.so", "devices=0"));
    machine.shell("mkdir old; cp " + built("tests/fakes/libneeded.so") + " lib; cp " +
                  built("tests/fakes/fake_nvml.so") + " old/libneeded.so");
    machine.environment["LD_LIBRARY_PATH"] = machine.path("old") + ":" + machine.path("lib");
    const std::string evidence = join(machine.report("doctor", 1).findings.at(0).evidence, " ");
    CHECK((contains(evidence, "unrelated_function") && contains(evidence, "old/libneeded.so")));
  }
  if (id == "driver-failed") {
    CHECK(finding_ids(machine.report("doctor", 1)) == Strings{id});
  } else {
    check_cure(machine, id, id == "driver-hung" ? " --timeout 3s" : "");
  }
}

TEST_CASE("drivers that only fail together are a conflict") {
  Machine machine;
  machine.add_pocl();
  machine.add_fake_icd("jealous", "devices=0 conflict=libpocl.so.2");
  const Report report = machine.report("doctor", 1);
  CHECK(finding_ids(report) == Strings{"icd-conflict"});
  CHECK(result(report, "doctor.kernel").status == Status::pass);
}

TEST_CASE("a driver that the loader is not told about is named, and the fix works") {
  Machine machine;
  SECTION("only OCL_ICD_FILENAMES names it") {
    machine.environment["OCL_ICD_FILENAMES"] = "libpocl.so.2";
    check_cure(machine, "opencl-env-ignored");
  }
  SECTION("nothing names it") {
    machine.install("wrapping_icd", "libnvidia-opencl.so.1");
    check_cure(machine, "icd-not-registered");
  }
  SECTION("OCL_ICD_VENDORS is a list") {
    machine.environment["OCL_ICD_VENDORS"] = "a:b";
    CHECK(finding_ids(machine.report("doctor", 1)) == Strings{"opencl-env-ignored"});
  }
  SECTION("there is none") {
    machine.write("root/etc/os-release", "ID=fedora\n");
    machine.add_pci_device("0000:03:00.0", "0x1002", "0x030000", "amdgpu");
    CHECK(contains(finding(machine.report("doctor", 1), "opencl-no-drivers").fix.value(),
                   "dnf install rocm-opencl"));
  }
}

TEST_CASE("a loader that cannot load, or that hides the system's, is named") {
  Machine machine;
  machine.add_pocl();
  SECTION("unusable") {
    machine.write("lib/libOpenCL.so.1", std::string(100, 'x'));
    CHECK(finding_ids(machine.report("doctor", 1)) == Strings{"opencl-loader-missing"});
  }
  SECTION("shadowing") {
    const bool crashes = GENERATE(false, true);
    machine.install(crashes ? "fake_icd" : "empty_library", "libOpenCL.so.1", "at=dlopen do=crash");
    machine.shell("mkdir -p root/usr/lib; cp -L " + Library("libOpenCL.so.1").path() +
                  " root/usr/lib/libOpenCL.so.1");
    check_cure(machine, "opencl-loader-shadowed");
  }
}

TEST_CASE("a platform without devices is an error when it is the only one") {
  Machine machine;
  machine.add_pocl();
  machine.environment["POCL_CACHE_DIR"] = "/proc/nowhere";
  machine.environment["TMPDIR"] = machine.path("");
  check_cure(machine, "platform-no-devices");
}

TEST_CASE("a device that lists but cannot work is named") {
  const auto [fault, id] =
      GENERATE(table<std::string, std::string>({{"clBuildProgram=-11", "compiler-broken"},
                                                {"clCreateContext=-2", "context-failed"},
                                                {"at=launch do=drop", "wrong-result"}}));
  Machine machine;
  machine.add_wrapped_pocl(fault);
  CHECK(finding_ids(machine.report("doctor", 1)) == Strings{id});
}

TEST_CASE("a low ulimit is named in place of its symptoms") {
  SKIP_UNLESS(!kSanitized, "AddressSanitizer cannot start under ulimit -v");
  Machine machine;
  machine.add_pocl();
  CHECK(finding_ids(machine.shell("ulimit -v 100000; gpuinfo doctor --json").report()) ==
        Strings{"address-space-limit"});
}

TEST_CASE("doctor says what the first platform is, and that sudo may mislead") {
  Machine machine;
  machine.add_fake_icd("cpu", "platform=First type=2");
  machine.add_fake_icd("gpu", "platform=Second extensions=cl_khr_gl_sharing");
  machine.environment["SUDO_USER"] = "someone";
  machine.environment["OCL_ICD_PLATFORM_SORT"] = "none";
  const bool cpu_first = machine.report("list").platforms.at(0).name == "First";
  const std::string text = words_of(machine.gpuinfo("doctor"));
  CHECK(contains(text, "takes the first OpenCL platform gets First") == cpu_first);
  CHECK_FALSE(contains(text, "OpenGL"));
  CHECK(contains(words_of(machine.gpuinfo("doctor -v")), "share with OpenGL: Second"));
  CHECK(contains(text, "under sudo"));
}

}  // namespace gpuinfo::test
