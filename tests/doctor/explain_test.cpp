#include <algorithm>
#include <set>

#include "base/errors.hpp"
#include "commands/doctor/run.hpp"
#include "diagnosis/errors/find_errors.hpp"
#include "snapshot/driver_error.hpp"
#include "support/machine.hpp"
#include "support/random_text.hpp"

namespace gpuinfo::test {
namespace {

std::string explanation_of(const std::string& text) {
  Strings notes;
  for (const Note& note : explain(text).notes) notes.push_back(note.text);
  return join(notes, "\n");
}

/// Each as "cuda:700" or "xid:79", or by its title if it has no code.
std::string errors_in(const std::string& text) {
  Strings found;
  for (const FoundError& one : find_errors(text)) {
    found.push_back(!one.error ? "xid:" + std::to_string(one.xid)
                    : !one.error->code
                        ? one.error->title
                        : name_of(*one.error->source) + ":" + std::to_string(*one.error->code));
  }
  return join(found, ", ");
}

using PastedCases = std::vector<std::pair<std::string, std::string>>;

void check_pasted(const PastedCases& cases) {
  for (const auto& [text, errors] : cases) {
    INFO(text);
    CHECK(errors_in(text) == errors);
  }
}

/// As a terminal and a launcher might show the line.
std::string as_pasted(const std::string& line, std::mt19937& random) {
  const Strings prefixes = {
      "", "[rank12]: ", "3: ", "node07: ", "[1,0]<stderr>:", "(Worker pid=71) ", "│ ", "> "};
  const std::string& prefix = prefixes[random() % prefixes.size()];
  const size_t width = 60 + random() % 60;
  std::string pasted;
  for (size_t at = 0; at < line.size(); at += width) {
    pasted += prefix;
    for (const char c : line.substr(at, width)) {
      if (random() % 32 == 0) pasted += "\033[1;31m";
      pasted += static_cast<char>(random() % 2 == 0 ? std::toupper(c) : std::tolower(c));
    }
    pasted += "\033[0m\n";
  }
  return pasted;
}

}  // namespace

TEST_CASE("explain takes an error by any of its names, its number or its words") {
  const PastedCases cases = {{"INVALID_CONTEXT", "CL_INVALID_CONTEXT (-34)"},
                             {"INVALID_CONTEXT", "CUDA_ERROR_INVALID_CONTEXT (201)"},
                             {"out of resources", "CL_OUT_OF_RESOURCES (-5)"},
                             {"cudaErrorNoKernelImageForDevice", "(209)"},
                             {"cuda:35", "cudaErrorInsufficientDriver (35)"},
                             {"CUDA 35", "gpuinfo doctor PROGRAM"},
                             {"error -5", "CL_OUT_OF_RESOURCES"},
                             {"cublas:13", "CUBLAS_STATUS_EXECUTION_FAILED"},
                             {"nccl=2", "/dev/shm"},
                             {"Out Of Memory", "1. The program's own allocations"},
                             {"cudnn_status_bad_param_null_pointer", "1. The shapes"},
                             {"CL_INVALID_VALUE", "In a launch"},
                             {"CL_INVALID_CONTEXT", "cl_khr_gl_sharing"},
                             {"CL_INVALID_CONTEXT", "gpuinfo doctor -v"},
                             {"CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR", "gpuinfo doctor -v"},
                             {"CL_INVALID_MIP_LEVEL", "knows no more about its causes"},
                             {"999", "NVML_ERROR_UNKNOWN"},
                             {"79", "Xid 79"},
                             {"xid:9999", "Xid 9999"}};
  for (const auto& [text, part] : cases) {
    INFO(text);
    CHECK(contains(explanation_of(text), part));
  }
  CHECK(!contains(explanation_of("5"), "CL_"));
  CHECK(!contains(explanation_of("cufft:1"), "also called"));
}

TEST_CASE("explain takes every driver's error by name and by number") {
  for (const Api api : all_values<Api>()) {
    for (const ErrorName& error : error_names(api)) {
      const std::string code = std::to_string(error.code);
      for (const std::string& text :
           {std::string(error.name), replace_all(lowercase(error.name), "_", ""),
            name_of(api) + ":" + code}) {
        INFO(text);
        CHECK(explanation_of(text).starts_with(describe_error(api, error.code)));
      }
    }
  }
}

TEST_CASE("explain finds the error in each library's whole message") {
  check_pasted({
      {"RuntimeError: CUDA error: no kernel image is available for execution on the device",
       "cuda:209"},
      {"NVIDIA H100 with CUDA capability sm_90 is not compatible with the current PyTorch "
       "installation.",
       "cuda:209"},
      {"torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB", "cuda:2"},
      {"GPUassert: out of memory main.cu 41", "cuda:2"},
      {"CUDA error: invalid device context", "cuda:201"},
      {"cudaGetDeviceCount returned 35", "cuda:35"},
      {"cuda runtime error (4) : unspecified launch failure at THCTensor.cu:20", "cuda:719"},
      {"Unexpected error from cudaGetDeviceCount(). Did you run some cuda functions before calling "
       "NumCudaDevices() that might have already set an error? Error 2: out of memory",
       "cuda:2"},
      {"pycuda._driver.LogicError: cuModuleLoadDataEx failed: initialization error -", "cuda:3"},
      {"pyopencl._cl.LogicError: Context failed: INVALID_DEVICE", "opencl:-33"},
      {"pyopencl.RuntimeError: clEnqueueReadBuffer failed: out of resources", "opencl:-5"},
      {"clCreateContext failed: -34", "opencl:-34"},
      {"Error -1001 executing clGetPlatformIDs(0, NULL, &count)", "opencl:-1001"},
      {"CUDNN failure 4", "cudnn:4000"},
      {"ImportError: _C.so: undefined symbol: _ZN3c104cuda9SetDeviceEi",
       "A library lacks a symbol that the program needs"},
      {"NVRM: Xid (0000:3b:00): 79, GPU has fallen off the bus.", "xid:79"},
      {"Xid 48 on node 7", "xid:48"},
      {"NVRM: Xid (PCI:0009:01:00): 119, pid=7", "xid:119"},
      {"ImportError: libblas.so: ELF load command address/offset not page-aligned",
       "A library was built for another page size"},
      {"<jemalloc>: Unsupported system page size", "A library was built for another page size"},
      {"NvRmMemInitNvmap failed with Permission denied", "The user may not open a Jetson's GPU"},
      {"error while loading shared libraries: libcudart.so.12",
       "The dynamic loader could not start the program"},
      {"nvidia-container-cli: initialization error: load library failed: libnvidia-ml.so.1: cannot "
       "open shared object file",
       "The NVIDIA driver's library was not found"},
      {"Error: Failed to initialize NVML", "NVML could not start"},
      {"\tlibcufft.so.11 => not found", "The dynamic loader did not find a library"},
      {"libcuda.so.1: file too short", "The dynamic loader found a file that it cannot load"},
      {"Loss.cu:250: block: [0,0,0], thread: [3,0,0] Assertion `t < n_classes` failed.",
       "cuda:710"},
      {"CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`", "cublas:3"},
      {"cuDNN error: CUDNN_STATUS_NOT_SUPPORTED_SHAPE", "cudnn:3002"},
      {"RuntimeError: NCCL Error 1: unhandled cuda error", "nccl:1"},
      {"NCCL WARN Cuda failure 1 'invalid argument'", "cuda:1"},
      {"NCCL error in: ProcessGroupNCCL.cpp:891, invalid argument, NCCL version 2.7.8", "nccl:4"},
      {"NVIDIA-SMI has failed because it couldn‘t communicate with the NVIDIA driver.", "nvml:9"},
      {"Failed to initialize NVML: Driver/library version mismatch", "nvml:18"},
      {"Unable to determine the device handle for GPU 0000:0B:00.0: GPU is lost.", "nvml:15"},
      {"pynvml.NVMLError_DriverNotLoaded: Driver Not Loaded", "nvml:9"},
      {"./a: error while loading shared libraries: libcudart.so.12: cannot open shared object file",
       "The dynamic loader did not find a library"},
      {"ImportError: libcuda.so.1: cannot open shared object file",
       "The NVIDIA driver's library was not found"},
      {"libstdc++.so.6: version `GLIBCXX_3.4.30' not found (required by ./a)",
       "A library is older than the one that the program was built with"},
      {R"({"log": "step 3\nCUDA error: misaligned address\n"})", "cuda:716"},
      {"[ 91.2] NVRM: Xid (PCI:0000:3b:00): 48, pid=7, An uncorrectable double bit error",
       "xid:48"},
  });
}

TEST_CASE("explain makes no guess at words that are not a library's error") {
  for (const char* text :
       {"nonsense",
        "",
        "---",
        "cuda:123456",
        "CL_INVALID_DEVICE_COLOUR",
        "MY_CUDA_ERROR_UNKNOWN",
        "fatal: out of memory, malloc failed",
        "ERROR: CUDA not found",
        "Using CUDA\nerror: file not found",
        "CUDA error 12.1",
        "in_dll(library, 'Undefined_Symbol')",
        "status unpacked pocl-opencl-icd:amd64 3.1-3",
        "typeof Symbol !== 'undefined' ? Symbol.prototype : null",
        "so the page is not found",
        "thread 'main' panicked: assertion `a == b` failed",
        "nvcc for cuda failed with exit code 1",
        "make: *** [Makefile:4: cuda] Error 2",
        "Found CUDA device 0: unknown error model",
        "error: no database has xid 79",
        "Compile with `TORCH_USE_CUDA_DSA` to enable device-side assertions.",
        "  File \"torch/cuda/memory.py\", line 3, in cudaMalloc\nOSError: Invalid argument"}) {
    INFO(text);
    CHECK_THROWS_AS(explain(text), UsageError);
  }
}

TEST_CASE("explain leads with the root cause, and merges repeats") {
  const std::string log =
      "[rank0]: Watchdog caught collective operation timeout: WorkNCCL(SeqNum=3)\n"
      "[rank1]: CUDA error: CUBLAS_STATUS_EXECUTION_FAILED when calling `cublasSgemm`\n"
      "[rank1]: CUDA error: device-side assert triggered, see cudaErrorAssert\n"
      "[rank2]: CUDA error: device-side assert triggered\n";
  check_pasted({
      {log, "cuda:710, cublas:13, A collective operation timed out"},
      {log + "CUDA error: uncorrectable ECC error encountered",
       "cuda:214, cuda:710, cublas:13, A collective operation timed out"},
      {"ncclInvalidUsage\nLast error:\nDuplicate GPU detected : rank 1 and rank 0",
       "Two ranks of NCCL use the same GPU, nccl:5"},
      {"NCCL INFO NET/Plugin: libnccl-net.so: cannot open shared object file\nCUDA out of memory",
       "cuda:2, An optional library was not loaded"},
      {"CUDA error: invalid device ordinal\nCUDA error: out of memory", "cuda:101, cuda:2"},
  });
  const std::string text = explanation_of(log);
  CHECK(text.starts_with("The text has 3 different errors."));
  CHECK(contains(text, "On line 3 and 1 more: [rank1]: CUDA error: device-side assert"));
  CHECK(contains(text, "CUBLAS_STATUS_EXECUTION_FAILED (13), on line 2. That usually follows"));
}

TEST_CASE("explain passes over the messages in a traceback's listing of source") {
  CHECK(errors_in("    210     raise AssertionError(\"Torch not compiled with CUDA enabled\")\n"
                  "--> 211 torch._C._cuda_init()\n\n"
                  "RuntimeError: No CUDA GPUs are available") == "cuda:100");
  CHECK(errors_in("     1\tstarting\n     2\tfailed: \"CUDA out of memory\"") == "cuda:2");
}

TEST_CASE("explain finds every name and message however it was coloured, wrapped and prefixed") {
  std::mt19937 random(18);
  for (const KnownError& error : known_errors()) {
    Phrases spellings = error.messages;
    spellings.insert(spellings.end(), error.names.begin(), error.names.end());
    for (const std::string_view spelling : spellings) {
      if (spelling.starts_with("=>") || spelling.starts_with(':')) continue;  // Needs one line.
      const std::string text = as_pasted(
          std::string(random() % 120, 'x') + ": " + replace_all(spelling, "*", "some/path") + ".",
          random);
      INFO(text);
      const auto found = find_errors(text);
      REQUIRE(found.size() == 1);
      // CUDA has the same words for 200 and 300, and with them the same causes.
      CHECK((found[0].error == &error || error.code == 300));
    }
  }
}

TEST_CASE("explain takes any bytes, and what stands around an error does not hide it") {
  std::mt19937 random(19);
  for (int round = 0; round < 500; ++round) {
    const auto noise = [&random] {
      return random_text(random, "[]()<>:;_-/\\\"#\033\n 0123mncl", 200);
    };
    const std::string text =
        noise() + "\nCUDA error: an illegal memory access was encountered\n" + noise();
    INFO(printable(text));
    const auto found = find_errors(text);
    REQUIRE(!found.empty());
    CHECK(found[0].error->code == 700);
    CHECK(found[0].excerpt == "CUDA error: an illegal memory access was encountered");
  }
}

TEST_CASE("each known error is told from the others, and its advice names a gpuinfo command") {
  std::set<std::string> titles;
  for (const KnownError& error : known_errors()) {
    INFO(error.title);
    CHECK(titles.insert(error.title).second);
    CHECK(error.advice.causes.empty() != contains(error.advice.check, "gpuinfo "));
  }
}

TEST_CASE("explain reads stdin in any encoding, and keeps the user's text as text") {
  const Machine machine;
  machine.write("log.txt", "step 1\r\n\033[31m\033]0;x\a\xff$(id) CUDA error: out of memory\r\n");
  const Run run = machine.gpuinfo("doctor --explain - <log.txt");
  CHECK(run.code == 0);
  CHECK(contains(words_of(run),
                 "On line 2: \\x1b]0;x\\x07\uFFFD$(id) CUDA error: out of memory "
                 "CUDA_ERROR_OUT_OF_MEMORY (2)"));
  CHECK(contains(machine.report("doctor --explain - <log.txt").notes.at(0).text, "$(id)"));
  std::string wide = "\xFF\xFE";
  for (const char c : std::string("cuda:700\r\n")) wide += {c, '\0'};
  machine.write("wide.txt", wide);
  CHECK(contains(machine.gpuinfo("doctor --explain - <wide.txt").out, "ILLEGAL_ADDRESS"));
  CHECK(contains(machine.gpuinfo("doctor --explain '[rank0]: cuInit failed, code 100 [a,b]'").out,
                 "CUDA_ERROR_NO_DEVICE"));
}

TEST_CASE("explain refuses stdin that is empty, unknown or endless") {
  const Machine machine;
  const PastedCases cases = {{"true", "it is empty"},
                             {"seq 1000", "no error that gpuinfo knows"},
                             {"yes CUDA out of memory", "larger than 8"}};
  for (const auto& [source, complaint] : cases) {
    const Run run = machine.shell(source + " | gpuinfo doctor --explain -");
    CHECK(run.code == 2);
    CHECK(contains(words_of(run), complaint));
  }
}

TEST_CASE("the source that a traceback quotes, and a count of zero, are no errors") {
  check_pasted(
      {{"  File \"a.py\", line 3, in f\n    assert \"CUDA out of memory\" not in log\nNameError: "
        "log",
        ""},
       {"[rank0]:   File \"a.py\", line 3\n[rank0]:     except torch.cuda.OutOfMemoryError:", ""},
       {"  File \"<stdin>\", line 1, in <module>\nRuntimeError: CUDA error: out of memory",
        "cuda:2"},
       {"  File \"a.py\", line 1\n    print(1,\n    ~~~~~^^^\n          \"CUDA out of memory\")",
        ""},
       {"  |   File \"a.py\", line 3, in f\n  |     assert \"CUDA out of memory\" not in log", ""},
       {"10:00:09   File \"a.py\", line 3\n10:00:10     assert \"CUDA out of memory\" in log", ""},
       {"File \"a.py\", line 3\n      f()\n  RuntimeError: CUDA error: out of memory", "cuda:2"},
       {"n1:   File \"a.py\", line 3, in f\nnode12: RuntimeError: CUDA error: out of memory",
        "cuda:2"},
       {"uncorrectable ECC error count: 0", ""},
       {"uncorrectable ECC error count: 3", "cuda:214"}});
}

}  // namespace gpuinfo::test
