// The rules of the fake libcuda that runs the work. The codes are those of cuda.h.
#include <future>
#include <set>

#include "base/units.hpp"
#include "drivers/cuda_rig.hpp"

namespace gpuinfo::test {
namespace {

constexpr size_t kRigBytes = CudaRig::kBytes;

size_t bytes_other_than(std::span<const unsigned char> bytes, unsigned char value) {
  return bytes.size() - std::ranges::count(bytes, value);
}

/// Two GPUs, of which each may touch the other's memory.
std::array<CudaRig::Gpu, 2> open_peers(const CudaRig& cuda) {
  const std::array gpus = {cuda.open(0), cuda.open(1)};
  for (const int own : {0, 1}) {
    cuda.use(gpus.at(own));
    cuda.must("cuCtxEnablePeerAccess", gpus.at(1 - own).context, 0);
  }
  return gpus;
}

/// Moves ones onto zeros by "copy", "write" or "read", and gives the target's bytes.
std::vector<unsigned char> moved_by(const std::string& way, const CudaRig& cuda,
                                    const CudaRig::Gpu& from, const CudaRig::Gpu& to) {
  cuda.fill(from, 1);
  cuda.fill(to, 0);
  const CudaRig::Gpu& runner = way == "read" ? to : from;
  cuda.use(runner);
  REQUIRE((way == "copy" ? cuda.copy_between(to, from, runner.stream)
                         : cuda.launch_copy(runner, to.buffer, from.buffer)) == 0);
  cuda.must("cuStreamSynchronize", runner.stream);
  return cuda.read(to);
}

/// The PCI buses of the GPUs that the variable leaves, or else the error of cuInit.
std::vector<int> buses_under(const char* visible, bool split) {
  const CudaRig cuda("gpus=16", split);
  setenv("CUDA_VISIBLE_DEVICES", visible, 1);
  const int error = cuda("cuInit", 0);
  unsetenv("CUDA_VISIBLE_DEVICES");
  if (error != 0) return {error};
  std::vector<int> buses(cuda.make("cuDeviceGetCount"));
  for (size_t i = 0; i < buses.size(); ++i) cuda.must("cuDeviceGetAttribute", &buses[i], 33, i);
  return buses;
}

}  // namespace

TEST_CASE("running CUDA: calls need cuInit, and a context in the calling thread") {
  const CudaRig cuda("gpus=1");
  CudaRig::Word made = 0;
  CHECK(cuda("cuDeviceGetCount", &made) == 3);
  CHECK(cuda("cuInit", 1) == 1);
  cuda.must("cuInit", 0);
  CHECK(cuda("cuMemAlloc_v2", &made, 16) == 201);
  CHECK(cuda("cuCtxCreate_v2", &made, 0, 1) == 101);
  const auto gpu = cuda.open(0);
  const auto elsewhere = [](const auto& work) {
    return std::async(std::launch::async, work).get();
  };
  CHECK(elsewhere([&] { return cuda("cuMemAlloc_v2", &made, 16); }) == 201);
  CHECK(elsewhere([&] { return cuda("cuCtxDestroy_v2", gpu.context); }) == 0);
  CHECK(cuda("cuMemAlloc_v2", &made, 16) == 709);
  CHECK(cuda("cuCtxSetCurrent", gpu.context) == 201);
}

TEST_CASE("running CUDA: handles belong to one context") {
  const CudaRig cuda("gpus=2");
  const auto first = cuda.open(0);
  const auto event = cuda.make("cuEventCreate", 0);
  const auto second = cuda.open(1);
  CHECK(cuda("cuEventRecord", event, second.stream) == 400);
  CHECK(cuda("cuStreamWaitEvent", second.stream, event, 0) == 0);
  CHECK(cuda("cuMemsetD8Async", second.buffer, 0, 4, first.stream) == 400);
  CHECK(cuda.launch_copy({.stream = second.stream, .kernel = first.kernel}, 0, 0) == 400);
  CHECK(cuda("cuMemcpyPeerAsync", first.buffer, second.context, second.buffer, second.context, 4,
             second.stream) == 1);
}

TEST_CASE("running CUDA: CUDA_VISIBLE_DEVICES is read as the driver reads it") {
  for (const bool split : {false, true}) {
    CHECK(buses_under("15,2", split) == std::vector{0x1f, 0x12});
    CHECK(buses_under("GPU-a3000000-0101-0202-0303-040404040404,GPU-a1", split) ==
          std::vector{0x13, 0x11});
    CHECK(buses_under("1,16,2", split) == std::vector{0x11});
    CHECK(buses_under("GPU-a", split) == std::vector{100});
    CHECK(buses_under("", split) == std::vector{100});
    CHECK(buses_under("1,1", split) == std::vector{101});
  }
}

TEST_CASE("running CUDA: an exclusive GPU takes one context among all processes") {
  CudaRig cuda("gpus=2 0.compute_mode=3");
  const auto gpu = cuda.open(0);
  CudaRig::Word context = 0;
  CHECK(cuda("cuCtxCreate_v2", &context, 0, 0) == 46);
  cuda.open(1);
  cuda.open(1);
  cuda.machine.install("fake_nvml", "libnvidia-ml.so.1", "gpus=2 0.compute_mode=3");
  CHECK(contains(cuda.machine.gpuinfo("bench latency -d 0 --json").out, "holds it exclusively"));
  cuda.must("cuCtxDestroy_v2", gpu.context);
  CHECK(cuda("cuCtxCreate_v2", &context, 0, 0) == 0);
}

TEST_CASE("running CUDA: fresh memory holds garbage, and ranges are checked") {
  const CudaRig cuda("gpus=1 memory=1048576");
  const auto gpu = cuda.open(0);
  const auto fresh = cuda.read(gpu);
  CHECK(std::set(fresh.begin(), fresh.end()).size() > 200);
  const auto host = cuda.pin();
  CudaRig::Word made = 0;
  CHECK(cuda("cuMemAlloc_v2", &made, 0) == 1);
  CHECK(cuda("cuMemAlloc_v2", &made, kMiB) == 2);
  CHECK(cuda("cuMemsetD8Async", gpu.buffer + 1, 0, kRigBytes, gpu.stream) == 1);
  CHECK(cuda("cuMemcpyDtoHAsync_v2", &host[1], gpu.buffer, kRigBytes, gpu.stream) == 1);
  CHECK(cuda("cuMemcpyHtoDAsync_v2", fresh.data(), host.data(), 4, gpu.stream) == 1);
  CHECK(cuda("cuMemHostGetDevicePointer_v2", &made, host.data(), 0) == 1);
  CHECK(cuda("cuMemFree_v2", gpu.buffer + 4) == 1);
  cuda.must("cuMemFree_v2", gpu.buffer);
  CHECK(cuda("cuMemFree_v2", gpu.buffer) == 1);
}

TEST_CASE("running CUDA: a kernel's bad address ends all work in the process") {
  for (const auto& [offset, error] : {std::pair{4, 700}, {-4, 700}, {2, 716}}) {
    const CudaRig cuda("gpus=1");
    const auto gpu = cuda.open(0);
    REQUIRE(cuda.launch_copy(gpu, gpu.buffer + offset, gpu.buffer) == 0);
    CHECK(cuda("cuStreamSynchronize", gpu.stream) == error);
    CudaRig::Word made = 0;
    CHECK(cuda("cuCtxCreate_v2", &made, 0, 0) == error);
  }
}

TEST_CASE("running CUDA: PTX that it cannot run is refused, with the reason") {
  const CudaRig cuda("gpus=1");
  cuda.open(0);
  for (const auto& [ptx, named] :
       {std::pair{".version 6.0 .target sm_80", "sm_80"},
        {".version 6.0 .entry k() { .reg .b32 r; tanh.approx.f32 r, r; }", "tanh.approx"},
        {".version 6.0 .entry k() { bra nowhere; }", "nowhere"}}) {
    std::array<char, 256> log{};
    std::array options = {5, 6};
    std::array values = {reinterpret_cast<size_t>(log.data()), log.size()};
    CudaRig::Word module = 0;
    CHECK(cuda("cuModuleLoadDataEx", &module, ptx, 2, options.data(), values.data()) == 218);
    CHECK(contains(log.data(), named));
  }
}

TEST_CASE("running CUDA: peer access is granted and withdrawn one way at a time") {
  for (const bool split : {false, true}) {
    const CudaRig cuda("gpus=3 peers=pairs", split);
    const auto apart = cuda.open(2), peer = cuda.open(1), own = cuda.open(0);
    CHECK(cuda.make("cuDeviceCanAccessPeer", 0, 1) == 1);
    CHECK(cuda.make("cuDeviceCanAccessPeer", 0, 0) == 0);
    CHECK(cuda.make("cuDeviceCanAccessPeer", 1, 2) == 0);
    CHECK(cuda("cuCtxEnablePeerAccess", apart.context, 0) == 217);
    CHECK(cuda("cuCtxEnablePeerAccess", own.context, 0) == 201);
    CHECK(cuda("cuCtxEnablePeerAccess", peer.context, 1) == 1);
    CHECK(cuda("cuCtxEnablePeerAccess", peer.context, 0) == 0);
    CHECK(cuda("cuCtxEnablePeerAccess", peer.context, 0) == 704);
    CHECK(bytes_other_than(moved_by("write", cuda, own, peer), 1) == 0);
    CHECK(bytes_other_than(moved_by("read", cuda, peer, own), 1) == 0);
    CHECK(bytes_other_than(moved_by("copy", cuda, own, apart), 1) == 0);
    cuda.use(peer);
    CHECK(cuda("cuCtxDisablePeerAccess", own.context) == 705);
    cuda.use(own);
    CHECK(cuda("cuCtxDisablePeerAccess", peer.context) == 0);
    CHECK(cuda("cuCtxDisablePeerAccess", peer.context) == 705);
  }
}

TEST_CASE("running CUDA: a kernel may not use the access that its peer has") {
  const CudaRig cuda("gpus=2");
  const auto own = cuda.open(0), peer = cuda.open(1);
  cuda.must("cuCtxEnablePeerAccess", own.context, 0);
  cuda.use(own);
  REQUIRE(cuda.launch_copy(own, own.buffer, peer.buffer) == 0);
  CHECK(cuda("cuStreamSynchronize", own.stream) == 700);
}

TEST_CASE("running CUDA: nothing has happened until it is waited for") {
  const CudaRig cuda("gpus=1");
  const auto gpu = cuda.open(0);
  const auto sent = cuda.pin(), received = cuda.pin();
  const auto start = cuda.make("cuEventCreate", 0), end = cuda.make("cuEventCreate", 0);
  float milliseconds = 0;
  CHECK(cuda("cuEventElapsedTime", &milliseconds, start, end) == 400);
  cuda.must("cuEventRecord", start, gpu.stream);
  cuda.must("cuMemcpyHtoDAsync_v2", gpu.buffer, sent.data(), kRigBytes, gpu.stream);
  cuda.must("cuMemcpyDtoHAsync_v2", received.data(), gpu.buffer, kRigBytes, gpu.stream);
  cuda.must("cuEventRecord", end, gpu.stream);
  std::ranges::fill(sent, 7);
  CHECK(cuda("cuStreamQuery", gpu.stream) == 600);
  CHECK(cuda("cuEventElapsedTime", &milliseconds, start, end) == 600);
  CHECK(bytes_other_than(received, 0) == 0);
  cuda.must("cuEventSynchronize", end);
  CHECK(bytes_other_than(received, 7) == 0);
  CHECK(cuda("cuStreamQuery", gpu.stream) == 0);
  cuda.must("cuEventElapsedTime", &milliseconds, start, end);
  CHECK(milliseconds > 0);
}

TEST_CASE("running CUDA: leaving out a wait gives wrong data, within a context and across two") {
  const CudaRig cuda("gpus=2");
  const auto reader = cuda.open(0);
  const auto host = cuda.pin();
  auto neighbour = reader;
  neighbour.stream = cuda.make("cuStreamCreate", 1);
  neighbour.buffer = cuda.make("cuMemAlloc_v2", kRigBytes);
  for (const CudaRig::Gpu& writer : {neighbour, cuda.open(1)}) {
    cuda.use(writer);
    const auto written = cuda.make("cuEventCreate", 0);
    const auto wrong_of_20 = [&](bool waits) {
      int wrong = 0;
      for (unsigned char value = 1; value <= 20; ++value) {
        cuda.use(writer);
        cuda.must("cuMemsetD8Async", writer.buffer, value, kRigBytes, writer.stream);
        cuda.must("cuEventRecord", written, writer.stream);
        cuda.use(reader);
        if (waits) cuda.must("cuStreamWaitEvent", reader.stream, written, 0);
        REQUIRE(cuda.copy_between(reader, writer, reader.stream) == 0);
        cuda.must("cuMemcpyDtoHAsync_v2", host.data(), reader.buffer, kRigBytes, reader.stream);
        cuda.must("cuStreamSynchronize", reader.stream);
        wrong += bytes_other_than(host, value) > 0 ? 1 : 0;
        cuda.must("cuEventSynchronize", written);
      }
      return wrong;
    };
    CHECK(wrong_of_20(true) == 0);
    const int wrong = wrong_of_20(false);
    // Either order comes up, so a write that overtakes a read shows as well.
    CHECK(wrong > 0);
    CHECK(wrong < 20);
  }
}

TEST_CASE("running CUDA: a fault corrupts the data that moves one way, whoever moves it") {
  for (const auto& [fault, wrong, first] : {std::tuple{"drop", kRigBytes, size_t{0}},
                                            {"short", 4, kRigBytes - 4},
                                            {"flip", 1, kRigBytes / 2},
                                            {"slow", 0, kRigBytes}}) {
    const CudaRig cuda(std::string("gpus=2 from=0 to=1 peer_fault=") + fault);
    const auto gpus = open_peers(cuda);
    for (const char* way : {"copy", "write", "read"}) {
      INFO(fault << " " << way);
      const auto bytes = moved_by(way, cuda, gpus[0], gpus[1]);
      CHECK(bytes_other_than(bytes, 1) == wrong);
      CHECK(bytes_other_than(std::span(bytes).first(first), 1) == 0);
      CHECK(bytes_other_than(moved_by(way, cuda, gpus[1], gpus[0]), 1) == 0);
    }
  }
}

TEST_CASE("running CUDA: the orders choose the transfers that a fault hits") {
  // A staged copy, then a direct one, a write and a read, from GPU 0 to 1; then a copy back.
  for (const auto& [orders, expected] : {std::pair{"from=* to=*", ".xxxx"},
                                         {"staged=1 to=1", "xxxx."},
                                         {"via=copy", ".x..x"},
                                         {"via=kernel", "..xx."},
                                         {"after=2", "...xx"},
                                         {"bad_gpu=1", ".xxxx"},
                                         {"bad_gpu=2", "....."}}) {
    const CudaRig cuda(std::string("gpus=3 peer_fault=drop ") + orders);
    const auto from = cuda.open(0), to = cuda.open(1);
    const auto mark = [](const auto& bytes) { return bytes_other_than(bytes, 1) > 0 ? 'x' : '.'; };
    std::string hit = {mark(moved_by("copy", cuda, from, to))};
    cuda.must("cuCtxEnablePeerAccess", from.context, 0);
    cuda.use(from);
    cuda.must("cuCtxEnablePeerAccess", to.context, 0);
    for (const char* way : {"copy", "write", "read"}) hit += mark(moved_by(way, cuda, from, to));
    hit += mark(moved_by("copy", cuda, to, from));
    INFO(orders);
    CHECK(hit == expected);
    CHECK(replace_all(cuda.machine.read("log"), std::to_string(getpid()) + " ", "") ==
          "init -1 -1 0\ncontext 0 0 0\ncontext 1 1 0\nstaged 0 1 4096\ncopy 0 1 4096\n"
          "kernel-write 0 1 4096\nkernel-read 0 1 4096\ncopy 1 0 4096\n");
  }
}

TEST_CASE("running CUDA: a hang holds up one stream, and an error all of them") {
  for (const std::string fault : {"hang", "error"}) {
    for (const bool by_kernel : {false, true}) {
      const CudaRig cuda("gpus=2 from=1 peer_fault=" + fault);
      const auto gpus = open_peers(cuda);
      auto other = gpus[1];
      other.stream = cuda.make("cuStreamCreate", 1);
      REQUIRE((by_kernel ? cuda.launch_copy(gpus[1], gpus[0].buffer, gpus[1].buffer)
                         : cuda.copy_between(gpus[0], gpus[1], gpus[1].stream)) == 0);
      CHECK(cuda("cuStreamQuery", gpus[1].stream) == 600);
      for (int i = 0; i < 3; ++i)
        CHECK(cuda("cuStreamQuery", gpus[1].stream) == (fault == "hang" ? 600 : 220));
      if (fault == "hang") CHECK(bytes_other_than(moved_by("read", cuda, gpus[0], other), 1) == 0);
      if (fault == "error") CHECK(cuda("cuStreamSynchronize", other.stream) == 220);
    }
  }
}

TEST_CASE("running CUDA: a link's rate holds on the events' clock, and bounds the wall's") {
  const CudaRig cuda("gpus=2 link_rate=409600 peer_fault=slow percent=25 from=1");
  const auto gpus = open_peers(cuda);
  for (const auto& [own, expected] : {std::pair{0, 0.02}, {1, 0.08}}) {
    const CudaRig::Gpu &from = gpus.at(own), &to = gpus.at(1 - own);
    cuda.use(from);
    const auto start = cuda.make("cuEventCreate", 0), end = cuda.make("cuEventCreate", 0);
    const auto before = Clock::now();
    cuda.must("cuEventRecord", start, from.stream);
    REQUIRE(cuda.copy_between(to, from, from.stream) == 0);
    REQUIRE(cuda.launch_copy(from, to.buffer, from.buffer) == 0);
    cuda.must("cuEventRecord", end, from.stream);
    cuda.must("cuStreamSynchronize", from.stream);
    CHECK(seconds_since(before) >= expected);
    float milliseconds = 0;
    cuda.must("cuEventElapsedTime", &milliseconds, start, end);
    CHECK(std::abs(milliseconds / 1e3 / expected - 1) < 0.001);
  }
}

TEST_CASE("running CUDA: threads may wait for each other's streams") {
  const CudaRig cuda("gpus=2");
  const auto gpus = open_peers(cuda);
  const auto written = cuda.make("cuEventCreate", 0);
  constexpr size_t kThreads = 4;
  std::vector<std::span<unsigned char>> hosts;
  cuda.must("cuMemsetD8Async", gpus[1].buffer, 9, kRigBytes, gpus[1].stream);
  cuda.must("cuEventRecord", written, gpus[1].stream);
  cuda.use(gpus[0]);
  std::vector<std::future<int>> statuses;
  while (hosts.size() < kThreads) {
    auto own = gpus[0];
    own.stream = cuda.make("cuStreamCreate", 1);
    const auto host = reinterpret_cast<CudaRig::Word>(hosts.emplace_back(cuda.pin()).data());
    statuses.push_back(std::async(std::launch::async, [&, own, host] {
      int status = cuda("cuCtxSetCurrent", own.context);
      status |= cuda("cuStreamWaitEvent", own.stream, written, 0);
      for (int i = 0; i < 50; ++i) status |= cuda.launch_copy(own, host, gpus[1].buffer);
      return status | cuda("cuStreamSynchronize", own.stream);
    }));
  }
  for (size_t i = 0; i < kThreads; ++i) {
    CHECK(statuses[i].get() == 0);
    CHECK(bytes_other_than(hosts[i], 9) == 0);
  }
}

}  // namespace gpuinfo::test
