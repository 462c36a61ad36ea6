// The real libcuda, at real=PATH, with faults that never harm the GPU:
//   at=cuLaunchKernel do=drop   skip kernels, and report success
//   at=cuMemcpyDtoHAsync_v2     flip a bit of what is read back
//   clock_percent=N             state N% of the real clock
//   capability=N version=N      state this compute capability, such as 75; this version of CUDA
//   corruptSIZE=OPCODE unit=N   in the module of SIZE bytes, flip a bit that each such instruction
//                               gives on multiprocessor N
//   slow=CALL,... percent=N     make what these calls enqueue run at N% of its speed
//   CALL=CODE                   return this without making the call
//   job=JOB instead=PATH        wrap another library in workers of that job
//   gpus=N                      show the GPU as N (see split_gpu.hpp and fake_gpus.hpp)
#include <chrono>

#include "drivers/cuda/api.hpp"
#include "fakes/corrupt_ptx.hpp"
#include "fakes/job.hpp"
#include "fakes/script.hpp"
#include "fakes/split_gpu.hpp"

namespace {

using fake::Word;
#define WORDS \
  Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j, Word k, Word l

auto real(const char* name) {
  static void* const library =
      dlopen(fake::text(fake::in_job(fake::text("job")) ? "instead" : "real").c_str(), RTLD_NOW);
  return reinterpret_cast<int (*)(...)>(dlsym(library, name));
}

int call_real(const std::string& name, const fake::Arguments& arguments) {
  return std::apply(real(name.c_str()), arguments);
}

int call_driver(const std::string& name, const fake::Arguments& arguments) {
  // Never destroyed, since threads may still be in a call when the process ends.
  static auto* const split = fake::number("gpus") > 0 ? new fake::SplitGpu(call_real) : nullptr;
  return split ? split->call(name, arguments) : call_real(name, arguments);
}

void restate(int attribute, int& value) {
  using namespace gpuinfo::cuda;
  const auto capability = static_cast<int>(fake::number("capability"));
  if (attribute == kClockRate)
    value = static_cast<int>(value * fake::number("clock_percent", 100) / 100);
  if (attribute == kCapabilityMajor && capability > 0) value = capability / 10;
  if (attribute == kCapabilityMinor && capability > 0) value = capability % 10;
}

/// Runs the call alone, and then holds its stream up for a share of the time that it took.
template <typename Call>
int slowly(Word stream, const Call& call) {
  using Clock = std::chrono::steady_clock;
  real("cuStreamSynchronize")(stream);
  const auto start = Clock::now();
  const int status = call();
  real("cuStreamSynchronize")(stream);
  const auto end = start + (Clock::now() - start) * 100 / fake::number("percent");
  while (Clock::now() < end) {
  }
  return status;
}

int forward(const std::string& name, WORDS) {
  if (fake::settings().contains(name)) return static_cast<int>(fake::number(name));
  const bool due = fake::due(name);
  if (due && fake::text("do") == "drop") return 0;
  std::string ptx = name == "cuModuleLoadDataEx" ? reinterpret_cast<const char*>(b) : "";
  if (const std::string opcode = fake::text("corrupt" + std::to_string(ptx.size()));
      !opcode.empty()) {
    ptx = fake::corrupt_ptx(ptx, opcode, fake::number("unit"));
    b = reinterpret_cast<Word>(ptx.c_str());
  }
  const auto call = [&] { return call_driver(name, {a, b, c, d, e, f, g, h, i, j, k, l}); };
  if (fake::text("slow").find(name) != std::string::npos)
    return slowly(name == "cuLaunchKernel" ? i : name == "cuMemcpyPeerAsync" ? f : d, call);
  const int status = call();
  if (name == "cuDeviceGetAttribute") restate(static_cast<int>(b), *reinterpret_cast<int*>(a));
  if (name == "cuDriverGetVersion")
    *reinterpret_cast<int*>(a) =
        static_cast<int>(fake::number("version", *reinterpret_cast<int*>(a)));
  if (due) {
    real("cuStreamSynchronize")(d);
    *reinterpret_cast<unsigned char*>(a) ^= 1;
  }
  return status;
}

}  // namespace

#define FORWARD(name, ...) \
  extern "C" int name(WORDS) { return forward(#name, a, b, c, d, e, f, g, h, i, j, k, l); }
GPUINFO_CUDA_FUNCTIONS(FORWARD)
