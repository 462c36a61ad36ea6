// `doctor` on Python environments that are laid out as the real wheels are.
#include "host/python_installation.hpp"
#include "host/python_script.hpp"
#include "programs/fixtures.hpp"

namespace gpuinfo::test {
namespace {

class VenvMachine : public ProgramMachine {
 public:
  static std::string site(const std::string& name) {
    return "venv/lib/python3.12/site-packages/" + name;
  }

  explicit VenvMachine(int capability = 90) : ProgramMachine(capability) {
    write("venv/pyvenv.cfg", "home = /usr/bin\nversion = 3.12.3\n");
    // It leaves a trace if anything runs it.
    compile("venv/bin/python",
            R"(int creat(const char*, int); int main(void) { creat("ran", 0600); })");
  }

  void add_wheel(const std::string& name_and_version, const std::string& record = "") const {
    write(site(name_and_version + ".dist-info/RECORD"), record);
  }

  void add_cpu_torch() const {
    write(site("torch/version.py"),
          "__version__ = '2.6.0+cpu'\ncuda: Optional[str] = None\nhip = None\n");
    compile(site("torch/_C.cpython-312.so"));
  }

  /// As in PyTorch 2.4 for CUDA 12, cuSPARSE has a RUNPATH, so LD_LIBRARY_PATH can hide nvJitLink.
  void add_cuda_torch(const std::string& cuda = "12.4") const {
    write(site("torch/__init__.py"), "");
    write(site("torch/version.py"), "__version__ = '2.4.0+cu124'\ncuda = '" + cuda + "'\n");
    add_wheel("nvidia_cusparse_cu12-12.3.1", "nvidia/cusparse/lib/libcusparse.so.92,sha256=x,1\n");
    const std::string linker =
        compile(site("nvidia/nvjitlink/lib/libnvJitLink.so.12"), "int link_12_4;");
    const std::string sparse =
        compile(site("nvidia/cusparse/lib/libcusparse.so.92"),
                "extern int link_12_4; int f(void) { return link_12_4; }",
                linker + " -Wl,--enable-new-dtags,-rpath,'$ORIGIN/../../nvjitlink/lib'");
    const std::string kernels =
        compile(site("torch/lib/libtorch_cuda.so"), "int _ZN3c105Error4whatEv;",
                sparse + " -Wl,--disable-new-dtags,-rpath,'$ORIGIN/../../nvidia/cusparse/lib'",
                make_fatbin({"sm_80", "sm_90"}));
    compile(site("torch/_C.cpython-312.so"),
            "int PyList_New(void); int PyInit__C(void) { return PyList_New(); }",
            kernels + " -Wl,-rpath,'$ORIGIN/lib'");
  }

  /// An extension that is linked with PyTorch, and has no path to it.
  void add_extension(const std::string& name, const std::string& symbol,
                     const std::string& code) const {
    compile(site(name + "/_C.so"),
            fmt::format("extern int {0}; int PyInit__C(void) {{ return {0}; }}", symbol),
            site("torch/lib/libtorch_cuda.so"), code);
  }
};

}  // namespace

TEST_CASE("a healthy environment has no finding, however it is named, and nothing of it is run") {
  VenvMachine machine;
  machine.add_cuda_torch();
  machine.add_extension("vision", "_ZN3c105Error4whatEv", make_fatbin({"sm_90", "compute_90"}));
  machine.write("train.py", "import torch\n");
  machine.write("tool", "#!" + machine.path("venv/bin/python") + "\n");
  machine.environment["PATH"] = machine.path("venv/bin") + ":" + built("");
  const Report report = machine.doctor("venv python train.py tool " + machine.site("") + " " +
                                       machine.site("vision/_C.so"));
  CHECK(machine.faults(report).empty());
  CHECK(std::ranges::count(report.results, "doctor.program.code", &Result::test) == 11);
  for (const Result& row : report.results) {
    INFO(dump(row));
    if (row.test.starts_with("doctor.program.")) CHECK(row.status == Status::pass);
  }
  CHECK_FALSE(path_exists(machine.path("ran")));
}

TEST_CASE("a library that is gone from a wheel is named once, with the wheel to install") {
  const VenvMachine machine;
  machine.add_cuda_torch();
  machine.add_extension("vision", "_ZN3c105Error4whatEv", make_fatbin({"sm_90"}));
  machine.shell("mv " + machine.site("nvidia/cusparse/lib/libcusparse.so.92") + " gone");
  const Report report = machine.doctor("venv");
  REQUIRE(machine.faults(report) == Strings{"program-library-missing"});
  CHECK(mentions(finding(report, "program-library-missing"),
                 "--no-deps nvidia-cusparse-cu12==12.3.1"));
  // A toolkit's copy may keep it working.
  machine.compile("lib/libcusparse.so.92");
  const Report stood_in = machine.doctor("venv");
  REQUIRE(machine.faults(stood_in) == Strings{"program-library-hidden"});
  CHECK(mentions(finding(stood_in, "program-library-hidden"),
                 "cusparse/lib/libcusparse.so.92 was deleted"));
}

TEST_CASE(
    "a toolkit on the path that hides a wheel's library is named, unless the package loads its own "
    "first") {
  VenvMachine machine;
  machine.add_cuda_torch();
  machine.environment["LD_LIBRARY_PATH"] = machine.path("lib") + ":" + machine.path("cuda/lib64/");
  machine.compile("cuda/lib64/libnvJitLink.so.12", "int link_12_1;");
  const Report report = machine.doctor("venv");
  REQUIRE(machine.faults(report) == Strings{"program-symbol-missing"});
  const Finding fault = finding(report, "program-symbol-missing");
  CHECK(mentions(fault, "needs link_12_4"));
  CHECK(mentions(fault, "nvjitlink/lib/libnvJitLink.so.12 would work"));
  CHECK(machine.faults(machine.after_fix(fault, "gpuinfo doctor --json venv").report()).empty());

  machine.compile("cuda/lib64/libnvJitLink.so.12", "int link_12_4; char more[9000] = {1};");
  CHECK(machine.faults(machine.doctor("venv")) == Strings{"program-library-hidden"});
  machine.write(machine.site("torch/__init__.py"), "with open(\"/proc/self/maps\") as f:\n");
  CHECK(machine.faults(machine.doctor("venv")).empty());
}

TEST_CASE("an extension is held against its PyTorch, its CUDA and the GPU") {
  const VenvMachine machine;
  machine.add_cuda_torch();
  machine.add_extension("flash", "_ZN3c105Error3oldEv", make_fatbin({"sm_90"}));
  machine.add_extension("quant", "_ZN3c105Error4whatEv", make_fatbin({"sm_80"}));
  machine.add_extension("torchvision", "_ZN3c105Error4whatEv",
                        make_fatbin({"sm_90", "compute_90"}, 78));
  const Report report = machine.doctor("venv");
  REQUIRE(machine.faults(report) ==
          Strings{"program-symbol-missing", "program-no-gpu-code", "program-mixed-builds"});
  CHECK(mentions(finding(report, "program-symbol-missing"), "c10::Error::old"));
  CHECK(mentions(finding(report, "program-symbol-missing"), "another release of PyTorch"));
  CHECK(mentions(finding(report, "program-no-gpu-code"), "TORCH_CUDA_ARCH_LIST=9.0"));
  CHECK(mentions(finding(report, "program-mixed-builds"),
                 "built for CUDA 11, and PyTorch for CUDA 12"));
}

TEST_CASE(
    "a package with a module for each CUDA or each GPU is not accused while one of them works") {
  const VenvMachine machine;
  machine.compile("elsewhere/deep/libcudart.so.9.9");
  machine.compile(machine.site("bits/libbits_old.so"), "", "elsewhere/deep/libcudart.so.9.9",
                  make_fatbin({"sm_90"}));
  CHECK(machine.faults(machine.doctor("venv")) == Strings{"program-library-missing"});
  machine.compile(machine.site("bits/libbits_12.so"), "", "", make_fatbin({"sm_90", "compute_90"}));
  machine.compile(machine.site("bits/libbits_13.so"), "", "", make_fatbin({"compute_120"}, 90));
  const Report report = machine.doctor("venv");
  CHECK(machine.faults(report).empty());
  CHECK(contains(program_row(report, "libraries").reason.value(), "may not find libcudart.so.9.9"));
}

TEST_CASE("a build for the CPU is an error beside a GPU, unless it may be a mere dependency") {
  const VenvMachine machine;
  machine.compile(machine.site("jaxlib/_jax.so"));
  machine.compile(machine.site("onnxruntime/capi/onnxruntime_pybind11_state.so"));
  machine.write(
      machine.site("tensorflow/python/platform/build_info.py"),
      "build_info = collections.OrderedDict([('is_cuda_build', False), ('is_rocm_build', False)])");
  machine.add_cpu_torch();
  const Report report = machine.doctor("venv");
  CHECK(machine.faults(report) == Strings(4, "program-cpu-only"));
  CHECK(mentions(finding(report, "program-cpu-only"), "whl/cu126"));
  machine.write(machine.site("torch-2.6.0.dist-info/INSTALLER"), "conda");
  CHECK(
      mentions(finding(machine.doctor("venv"), "program-cpu-only"), "pytorch-gpu cuda-version=12"));
  machine.add_cuda_torch();
  CHECK(machine.faults(machine.doctor("venv")).empty());
  machine.write("train.py",
                "#!" + machine.path("venv/bin/python") + "\nimport os, jax.numpy as jnp\n");
  CHECK(mentions(finding(machine.doctor("train.py"), "program-cpu-only"), "jax[cuda12]"));
  CHECK(machine.faults(machine.doctor("train.py")).size() == 1);

  const VenvMachine without_gpu(0);
  without_gpu.add_cpu_torch();
  CHECK(without_gpu.faults(without_gpu.doctor("venv")).empty());
}

TEST_CASE(
    "each framework's CUDA is compared with the driver, and the libraries that it opens are looked "
    "for") {
  const VenvMachine machine;
  machine.add_wheel("cupy_cuda19x-13.6.0");
  machine.add_wheel("cupy_cuda12x-13.6.0");
  machine.compile(machine.site("cupy_backends/cuda/api/runtime.cpython-312.so"));
  machine.compile(machine.site("jaxlib/_jax.so"));
  machine.compile("store/xla_cuda_plugin.so");
  machine.shell(
      fmt::format("mkdir {0}; ln -s $PWD/store {0}/xla_cuda19; ln -s gone {0}/a; ln -s b {0}/b",
                  machine.site("jax_plugins")));
  machine.compile(machine.site("tensorflow/libtensorflow_framework.so.2"));
  machine.write(machine.site("tensorflow/python/platform/build_info.py"),
                "{'cuda_version': '18.5.1', 'cudnn_version': '99', 'is_cuda_build': True}");
  machine.compile(machine.site("onnxruntime/capi/libonnxruntime_providers_cuda.so"), "", "",
                  make_fatbin({"sm_80"}));
  machine.compile(machine.site("pycuda/_driver.cpython-312.so"), "",
                  machine.compile("far/away/libcurand.so.77"));
  machine.compile(machine.site("pyopencl/_cl.cpython-312.so"), "", "-l:libOpenCL.so.1");
  std::string said;
  for (const Finding& fault : machine.doctor("venv").findings) said += fault.summary + "\n";
  INFO(said);
  for (const char* part :
       {"cupy-cuda12x and cupy-cuda19x overwrite", "CuPy needs libnvrtc.so.19",
        "CuPy needs a driver for CUDA 19.0", "libcusolver.so.18, libcufft.so.18",
        "JAX needs a driver for CUDA 19.0", "libcudnn.so.99, which cannot be found",
        "TensorFlow needs a driver for CUDA 18.0", "ONNX Runtime has no code for the GPU",
        "PyCUDA needs libcurand.so.77", "PyOpenCL uses OpenCL, which lists no GPU"})
    CHECK(contains(said, part));
}

TEST_CASE(
    "wheels for several versions of CUDA are a warning only where they get in each other's way") {
  const VenvMachine machine;
  for (const char* wheel :
       {"nvidia_cuda_runtime-13.0.96", "nvidia_cublas_cu12-12.4.5", "nvidia_cudnn_cu11-8.9.6",
        "nvidia_cudnn_cu12-9.1.0", "jaxlib-0.6.2", "jax_cuda12_plugin-0.6.2"})
    machine.add_wheel(wheel);
  const Finding several = finding(machine.doctor("venv"), "program-mixed-builds");
  CHECK(several.severity == Severity::info);
  CHECK(several.evidence.size() == 3);
  machine.add_wheel("nvidia_cudnn_cu13-9.19.0");
  machine.add_wheel("jax_cuda13_plugin-0.7.0");
  CHECK(machine.faults(machine.doctor("venv")) == Strings(2, "program-mixed-builds"));
}

TEST_CASE("plain doctor reads the active environment, and only warns of it") {
  VenvMachine machine(120);
  machine.add_cuda_torch();
  CHECK(machine.faults(machine.doctor("")).empty());
  machine.environment["VIRTUAL_ENV"] = machine.path("venv");
  CHECK(finding(machine.doctor(""), "program-no-gpu-code").severity == Severity::warning);
  CHECK(finding(machine.doctor("venv"), "program-no-gpu-code").severity == Severity::error);
  machine.add_cpu_torch();
  CHECK(machine.faults(machine.doctor("")).empty());
}

TEST_CASE("packages are looked for where Python looks") {
  const VenvMachine machine;
  for (const char* folder :
       {"base/lib/python3.12/site-packages", "home/.local/lib/python3.12/site-packages", "project",
        "first", "venv/lib/python3.12/site-packages"})
    machine.write(std::string(folder) + "/file", "");
  machine.write(machine.site("edit.pth"), "import os\n" + machine.path("project") + "\n");
  const ProcessEnvironment environment{{{"HOME", machine.path("home")}, {"PYTHONPATH", "first"}},
                                       machine.path("")};
  const auto folders = [&] {
    return python_of_interpreter(machine.path("venv/bin/python"), environment).folders;
  };
  Strings expected = {machine.path("first"), machine.path("venv/lib/python3.12/site-packages"),
                      machine.path("project")};
  CHECK(folders() == expected);
  machine.write("venv/pyvenv.cfg",
                "home = " + machine.path("base/bin") +
                    "\r\ninclude-system-site-packages = true\r\nversion = 3.12.3\r\n");
  expected.push_back(machine.path("home/.local/lib/python3.12/site-packages"));
  expected.push_back(machine.path("base/lib/python3.12/site-packages"));
  CHECK(folders() == expected);
  machine.write("pyenv/version", "3.11.9\n");
  machine.write(".python-version", "3.12.3\n");
  machine.write("pyenv/versions/3.11.9/bin/python", "");
  const std::string chosen = machine.write("pyenv/versions/3.12.3/bin/python", "");
  CHECK(behind_pyenv_shim(machine.path("pyenv/shims/python"), environment) == chosen);
  CHECK(script_interpreter("#!/usr/bin/env -S A=1 python3 -u\n") == "python3");
  CHECK(script_interpreter("#!/bin/sh\n'''exec' \"/my env/bin/python\" \"$0\" \"$@\"\n") ==
        "/my env/bin/python");
  CHECK(imported_modules("import a.b, c as d # e\n  from f.g import h, i\nfrom . import j\n") ==
        std::set<std::string>{"a", "c", "f"});
}

TEST_CASE("folders that no import reaches, and links that loop, are passed over") {
  const VenvMachine machine;
  machine.add_cuda_torch();
  const std::string gone = machine.compile("gone/libcudart.so.11.0");
  for (const char* folder : {"~orch", "torch.bak"})
    machine.compile(machine.site(folder) + "/lib/x.so", "", gone);
  machine.shell("rm -r gone; for name in a b c d; do ln -s . " + machine.site("torch/") +
                "$name; done");
  CHECK(machine.faults(machine.doctor("venv")).empty());
}

TEST_CASE("a script gets the packages that its flags and its own folder give it") {
  VenvMachine machine;
  machine.add_cuda_torch();
  machine.write("other/torch/__init__.py", "");
  machine.write("other/torch/version.py", "__version__ = '2.6.0+cpu'\ncuda = None\n");
  machine.compile("other/torch/_C.cpython-312.so");
  const std::string first_line = "#!" + machine.path("venv/bin/python");
  machine.write("other/beside.py", first_line + "\nimport torch\n");
  CHECK(machine.faults(machine.doctor("other/beside.py")) == Strings{"program-cpu-only"});
  machine.write("other/hidden.py", first_line + "\nimport transformers\n");
  CHECK(machine.faults(machine.doctor("other/hidden.py")) == Strings{"program-cpu-only"});
  machine.environment["PYTHONSAFEPATH"] = "1";
  CHECK(machine.faults(machine.doctor("other/beside.py")).empty());
  machine.environment.erase("PYTHONSAFEPATH");
  machine.write("bare.py", first_line + " -S\nimport torch\n");
  CHECK(contains(program_row(machine.doctor("bare.py"), "python").reason.value(),
                 "imports torch, which was not found"));
  machine.environment["PYTHONPATH"] = machine.path("other");
  machine.write("plain.py", first_line + " -u\nimport torch\n");
  machine.write("isolated.py", first_line + " -uI\nimport torch, cupy\n");
  CHECK(machine.faults(machine.doctor("plain.py")) == Strings{"program-cpu-only"});
  const Report isolated = machine.doctor("isolated.py");
  CHECK(machine.faults(isolated).empty());
  CHECK(contains(program_row(isolated, "python").reason.value(),
                 "imports cupy, which was not found"));
}

TEST_CASE("a module beside a script counts only if the script reaches it") {
  const VenvMachine machine;
  machine.add_cuda_torch();
  const std::string gone = machine.compile("gone/libcudart.so.11.0");
  machine.compile("project/kernels.so", "", gone);
  machine.shell("rm -r gone");
  const std::string first_line = "#!" + machine.path("venv/bin/python");
  machine.write("project/utils/__init__.py", "");
  machine.write("project/helper.py", "import helper, kernels\n");
  machine.write("project/apart.py", first_line + "\nimport utils\n");
  machine.write("project/indirect.py", first_line + "\nimport torch, helper\n");
  CHECK(machine.faults(machine.doctor("project/apart.py")).empty());
  CHECK(finding(machine.doctor("project/indirect.py"), "program-library-missing").severity ==
        Severity::error);
}

TEST_CASE("a Python that no longer exists is named, and no other is judged in its place") {
  const VenvMachine machine;
  machine.add_cuda_torch();
  machine.write("tool", "#!/usr/bin/env python3.99\n");
  CHECK(contains(machine.gpuinfo("doctor tool").err, "python3.99 is not on PATH"));
  machine.shell("ln -sf /nowhere/python3.12 venv/bin/python");
  CHECK(mentions(finding(machine.doctor("venv"), "program-damaged"),
                 "a Python that no longer exists"));
}

TEST_CASE("a shim of pyenv leads to the latest release of a version, or to the system's Python") {
  const Machine machine;
  for (const char* folder :
       {"pyenv/shims", "pyenv/versions/3.12.9/bin", "pyenv/versions/3.12.10/bin", "usr"})
    machine.shell("chmod +x " + machine.write(folder + std::string("/python3"), ""));
  ProcessEnvironment environment = ProcessEnvironment::own();
  environment.variables["PATH"] = machine.path("pyenv/shims") + ":" + machine.path("usr");
  for (const auto& [version, folder] :
       {std::pair("3.12", "pyenv/versions/3.12.10/bin"),
        std::pair("3:system", "pyenv/versions/3.12.10/bin"), std::pair("system", "usr")}) {
    environment.variables["PYENV_VERSION"] = version;
    CHECK(behind_pyenv_shim(machine.path("pyenv/shims/python3"), environment) ==
          machine.path(folder) + "/python3");
  }
}

}  // namespace gpuinfo::test
