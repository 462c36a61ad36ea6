#include "commands/kernel/arguments.hpp"

#include "base/errors.hpp"
#include "commands/kernel/blame.hpp"
#include "host/files.hpp"
#include "kernel/nvrtc.hpp"
#include "support/arrays.hpp"

namespace gpuinfo::test {
namespace {

void write_scale(const Machine& machine) {
  machine.write("x.npy", npy_file("'<f4'", "(64,)", bytes_of(std::vector<float>(64, 1.5F))));
  machine.write("scale.cl", R"(typedef float real;
kernel void scale(global const real* x, global real* y, real by, int shift) {
  const int i = get_global_id(0);
  y[i + shift] += by * x[i];
})");
  machine.write("scale.cu", R"(typedef float real;
struct Other { __device__ void scale(int, int, int, int) {} };
__global__ void scale(const real* __restrict__ x, real* y, real by, int shift) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i + shift] += by * x[i];
})");
}

std::string scale_command(const std::string& file, int shift) {
  return "kernel " + file + " --run --global 64 --arg x=x.npy --arg 1=256 --arg by=2 --arg shift=" +
         std::to_string(shift);
}

void check_scale(const Machine& machine, const std::string& file) {
  write_scale(machine);
  const Result run = result(machine.report(scale_command(file, 0)), "kernel.run.scale");
  CHECK(run.details["buffers"][0]["changed"] == false);
  CHECK(run.details["buffers"][1]["first_values"] == Json{"3", "3", "3", "3"});
  for (const char* time :
       {"kernel_seconds", "enqueue_seconds", "upload_seconds", "download_seconds"})
    CHECK(run.metric(time) > 0);
  const std::map<int, std::string> overruns = {{1, "wrote to offsets 256 to 259: y[64]"},
                                               {-2, "wrote to offsets -8 to -1: y[-2] to y[-1]"}};
  for (const auto& [shift, evidence] : overruns) {
    const Report report = machine.report(scale_command(file, shift), 1);
    CHECK(finding_ids(report) == Strings{"kernel-overrun"});
    CHECK(contains(finding(report, "kernel-overrun").evidence.front(), evidence));
  }
}

std::string bound_value(DataType type, const std::string& text) {
  try {
    const KernelParameter parameter{
        .name = "n", .type = type, .item_bytes = type.bytes * type.lanes};
    const auto value = bind_arguments("f", {parameter}, {{text}}).front().value;
    return spell_number(type, &value[value.size() - type.bytes]);
  } catch (const UsageError&) {
    return "refused";
  }
}

}  // namespace

TEST_CASE("a number must fit its argument's type") {
  const DataType int8{'i', 1}, uint32{'u', 4}, float32{'f', 4};
  const std::tuple<DataType, const char*, const char*> cases[] = {
      {int8, "-128", "-128"},
      {int8, "128", "refused"},
      {int8, "0xff", "-1"},
      {uint32, "-1", "refused"},
      {uint32, "n=4294967295", "4294967295"},
      {uint32, "1.5", "refused"},
      {uint32, "4K", "refused"},
      {uint32, "n=", "refused"},
      {float32, "0=0.1f", "0.1"},
      {float32, "1e39", "refused"},
      {float32, "-inf", "-inf"},
      {float32, "1,5", "refused"},
      {{'f', 8, 2}, "1,1e39", "1e+39"},
      {{'b', 1}, "true", "1"}};
  for (const auto& [type, text, expected] : cases) {
    INFO(type.name() << " " << text);
    CHECK(bound_value(type, text) == expected);
  }
}

TEST_CASE("an array must have the items of a pointer to structs or vectors") {
  const Machine machine;
  const auto takes = [&](DataType type, uint64_t item_bytes, const std::string& descr,
                         const std::string& shape) {
    const KernelParameter pointer{"x", "", KernelParameter::Passing::buffer, "", type, item_bytes};
    try {
      return !bind_arguments("f", {pointer},
                             {{machine.write("x.npy", npy_file(descr, shape, std::string(48, 0)))}})
                  .empty();
    } catch (const UsageError&) {
      return false;
    }
  };
  CHECK(takes({'V', 8}, 8, "[('a', '<f4'), ('b', '<f4')]", "(6,)"));
  CHECK(takes({'V', 8}, 8, "'|u1'", "(48,)"));
  CHECK_FALSE(takes({'V', 8}, 8, "'<f8'", "(6,)"));
  CHECK(takes({'f', 4, 3}, 12, "'<f4'", "(4, 3)"));
  CHECK(takes({'f', 4, 3}, 16, "'<f4'", "(3, 4)"));
  CHECK_FALSE(takes({'f', 4, 3}, 16, "'<f4'", "(4, 3)"));
}

TEST_CASE("an overrun is seen even if it leaves ordinary values as they are") {
  Machine machine;
  machine.add_pocl();
  machine.write("a.cl", "kernel void f(global float* x) { x[1] = clamp(x[1], -10.f, 10.f); }");
  CHECK(finding_ids(machine.report("kernel a.cl --run --global 1 --arg 4", 1)) ==
        Strings{"kernel-overrun"});
}

TEST_CASE("kernel --run gives outputs and times, and names an overrun, through OpenCL") {
  Machine machine;
  machine.add_pocl();
  check_scale(machine, "scale.cl");
  CHECK(
      contains(words_of(machine.gpuinfo(scale_command("scale.cl", 0))), "is not caught this way"));
}

TEST_CASE("kernel --run does the same through NVRTC and CUDA, and blames a fault on the kernel") {
  Machine machine;
  SKIP_UNLESS(add_gpu_with_nvrtc(machine), "NVRTC is not installed");
  check_scale(machine, "scale.cu");
  const Report report = machine.report(scale_command("scale.cu", 1 << 28), 1);
  CHECK(finding_ids(report) == Strings{"kernel-crashed"});
  CHECK(contains(finding(report, "kernel-crashed").fix.value(), "compute-sanitizer"));
  CHECK(result(report, "kernel.function.scale").details["arguments"][0] ==
        "const real* __restrict__ x");

  machine.write("t.cu", "template <class T> __global__ void put(T* to, T value) { *to = value; }");
  const Report instance =
      machine.report("kernel t.cu --name 'put<int>' --run --global 1 --arg 4 --arg -7");
  CHECK(result(instance, "kernel.run.put<int>").details["buffers"][0]["first_values"][0] == "-7");
  machine.write("host.cu", "int main() { return 0; }");
  CHECK(contains(finding(machine.report("kernel host.cu", 1), "build-failed").fix.value(),
                 "__CUDACC_RTC__"));
}

TEST_CASE("without an NVRTC that will do, kernel says what to install") {
  Machine machine;
  write_scale(machine);
  machine.add_running_cuda(1);
  machine.environment["PATH"] = built("") + ":/bin";
  machine.environment["CUDA_HOME"] = machine.environment["CUDA_PATH"] = std::nullopt;
  machine.write("lib/libnvrtc.so", "not a library");
  const Run run = machine.gpuinfo("kernel scale.cu");
  CHECK(run.code == 3);
  CHECK(contains(words_of(run), "pip install nvidia-cuda-nvrtc-cu12"));
}

TEST_CASE("NVRTC is found in a wheel of the Python on the PATH") {
  const Machine machine;
  machine.write("env/pyvenv.cfg", "version = 3.12.0\n");
  machine.shell("mkdir env/bin; cp /bin/true env/bin/python3");
  const std::string library =
      machine.write("env/lib/python3.12/site-packages/nvidia/cuda_nvrtc/lib/libnvrtc.so.12", "");
  CHECK(std::ranges::count(find_nvrtc({{{"PATH", machine.path("env/bin")}}}), real_path(library)) ==
        1);
}

TEST_CASE("PTX runs by the positions of its arguments, and is named if it is for a later GPU") {
  Machine machine;
  machine.add_running_cuda(1);
  const std::string body = R"(.address_size 64
.visible .entry put(.param .u64 to, .param .u32 value) {
  .reg .b32 %r<2>;
  .reg .b64 %rd<3>;
  ld.param.u64 %rd1, [to];
  ld.param.u32 %r1, [value];
  cvta.to.global.u64 %rd2, %rd1;
  st.global.u32 [%rd2+4], %r1;
  ret;
})";
  machine.write("put.ptx", ".version 6.0\n.target sm_50\n" + body);
  machine.report("kernel put.ptx --run --global 1 --arg 8 --arg 5");
  CHECK(contains(finding(machine.report("kernel put.ptx --run --global 1 --arg 4 --arg 5", 1),
                         "kernel-overrun")
                     .summary,
                 "past the end of to, at offset 4"));
  machine.write("late.ptx", ".version 8.0\n.target sm_90\n" + body);
  CHECK(finding(machine.report("kernel late.ptx", 1), "build-failed").summary ==
        "The PTX is for sm_90, and this GPU is sm_50");
}

TEST_CASE("a missing or ill-typed argument is a usage error with the signature") {
  Machine machine;
  machine.add_pocl();
  write_scale(machine);
  machine.write("doubles.npy", npy_file("'<f8'", "(1,)", "12345678"));
  const std::map<std::string, std::string> causes = {
      {"--arg y=256", "needs an --arg for x, by, shift"},
      {"--arg doubles.npy --arg 256 --arg 1 --arg 0", "holds float64, not float32"},
      {"--arg 256 --arg 255 --arg 1 --arg 0", "sizes are in bytes"},
      {"--arg 256 --arg 256 --arg 1 --arg 0.5", "not a number of type int32"},
      {"--arg x=256 --arg 0=256", "given twice"},
      {"--arg z=1", "no such argument"}};
  for (const auto& [arguments, cause] : causes) {
    const Run run = machine.gpuinfo("kernel scale.cl --run --global 64 " + arguments);
    INFO(run.err);
    CHECK((run.code == 2 && contains(words_of(run), cause)));
    CHECK(contains(words_of(run), "real* y, real by, int shift)"));
  }
  for (const char* arguments :
       {"--run", "--arg x=4", "--run --global 1 --arg x=gone.npy", "--run --global 1 --shared 4"})
    CHECK(machine.gpuinfo(std::string("kernel scale.cl ") + arguments).code == 2);
}

TEST_CASE(
    "structs, vectors, local memory and big-endian files reach the kernel, and printf comes back") {
  Machine machine;
  machine.add_pocl();
  machine.write("caf\xe9/h.h", "typedef struct { char c; int n; } P;\n");
  machine.write("caf\xe9/p.npy", npy_file("[('c', '|i1'), ('', '|V3'), ('n', '<i4')]", "()",
                                          bytes_of(std::vector{1, 20})));
  machine.write("big.npy", npy_file("'>u2'", "(1,)", "\1\2"));
  machine.write("caf\xe9/a.cl", R"(#include "h.h"
kernel void f(P p, int3 step, local int* scratch, constant ushort* in, global int* out) {
  scratch[0] = p.n + p.c;
  out[0] = scratch[0], out[1] = step.z, out[2] = in[0], out[3] = get_work_dim();
  printf("hello\n");
})");
  const Result run =
      result(machine.report("kernel caf\xe9/a.cl --run --global 1x1 --arg caf\xe9/p.npy "
                            "--arg step=1,2,3 --arg 4 --arg big.npy --arg 16"),
             "kernel.run.f");
  CHECK(run.details["buffers"][1]["first_values"] == Json{"21", "3", "258", "2"});
  CHECK(run.details["printed"] == "hello\n");
}

TEST_CASE("a crash or a hang is the kernel's, but a compiler's crash stays the driver's") {
  Machine machine;
  machine.add_pocl();
  machine.write("a.cl",
                "kernel void far(global int* x, long i) { x[i] = 1; }\n"
                "kernel void spin(volatile global int* x) { while (*x == 0) {} }\n");
  const std::string far = "kernel a.cl --run --global 1 --name far --arg 4 --arg 0x10000000000";
  CHECK(finding_ids(machine.report(far, 1)) == Strings{"kernel-crashed"});
  CHECK(finding_ids(machine.report("kernel a.cl --run --global 1 --name spin --arg 4 --timeout 8",
                                   1)) == Strings{"kernel-hung"});
  CHECK(contains(machine.gpuinfo("kernel a.cl --run --global 1").err, "far, spin"));
  machine.add_wrapped_pocl("at=clBuildProgram do=crash after=1");
  CHECK(finding_ids(machine.report(far, 1)) == Strings{"driver-crashed"});
}

TEST_CASE("the command that kernel --run gives finds a read outside a buffer") {
  SKIP_UNLESS(path_exists("/usr/lib/oclgrind/liboclgrind-rt-icd.so"), "Oclgrind is not installed");
  Machine machine;
  machine.add_pocl();
  machine.write("my a.cl", "kernel void f(global int* x) {\n  x[0] = x[1];\n}\n");
  const Result run =
      result(machine.report("kernel 'my a.cl' --run --global 1 --arg x=4"), "kernel.run.f");
  CHECK(contains(machine.shell(run.details["checker_command"]).out, "Invalid read of size 4"));
}

TEST_CASE("outputs that differ between devices are information") {
  Machine machine;
  write_scale(machine);
  machine.add_pocl(2);
  const Report same = machine.report(scale_command("scale.cl", 0));
  CHECK(result(same, "kernel.run.scale", 1).details["same_outputs"] == true);
  CHECK(same.findings.empty());
  machine.add_wrapped_pocl("device=1 flip_reads_of=256", 2);
  const Finding differ = finding(machine.report(scale_command("scale.cl", 0)), "outputs-differ");
  CHECK((differ.severity == Severity::info && differ.device == 1));
  CHECK(contains(differ.evidence.back(),
                 "y: 1 of 64 values, by at most 2.38e-07; the first is at index 0"));
}

TEST_CASE("the watchdog is told from a bad access, and a time near its limit is a warning") {
  const Result run{.parameters = {{"name", "f"}}};
  const CallFailure resources{Api::opencl, "clFinish", -5};
  CHECK(contains(kernel_failure(run, resources, 5, true).value().summary, "watchdog"));
  CHECK(kernel_failure(run, resources, 0.01, true).value().summary == "f crashed");
  CHECK(kernel_failure(run, resources, 5, false).value().summary == "f crashed");
  CHECK(contains(kernel_failure(run, {Api::cuda, "", 702}, 5, true).value().summary, "watchdog"));
  CHECK_FALSE(kernel_failure(run, {Api::cuda, "", 214}, 0, false));
  CHECK_FALSE(near_watchdog("f", 0.2));

  Machine machine;
  machine.write("idle.ptx",
                ".version 6.0\n.target sm_50\n.address_size 64\n.visible .entry idle() { ret; }\n");
  const bool watchdog = GENERATE(false, true);
  machine.add_running_cuda(
      1, std::string("at=cuLaunchKernel do=slow attribute17=") + (watchdog ? "1" : "0"));
  CHECK(finding_ids(machine.report("kernel idle.ptx --run --global 1")) ==
        (watchdog ? Strings{"watchdog"} : Strings{}));
}

TEST_CASE("kernel --run names an off-by-one write on a real GPU", "[gpu]") {
  Machine machine;
  SKIP_UNLESS(machine.use_real_gpu(), "no NVIDIA GPU");
  check_scale(machine, GENERATE("scale.cl -d gpu", "scale.cu -d gpu"));
}

}  // namespace gpuinfo::test
