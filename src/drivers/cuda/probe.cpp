#include "drivers/probe.hpp"

#include <algorithm>

#include "drivers/cuda/attributes.hpp"
#include "drivers/cuda/identity.hpp"
#include "drivers/device.hpp"

namespace gpuinfo::cuda {
namespace {

/// The multiply-adds that a multiprocessor starts in each clock cycle, from the CUDA programming
/// guide and samples. 0 means unknown.
struct Lanes {
  int capability, fp32, fp64, int32;
};
constexpr Lanes kLanes[] = {{50, 128, 4},     {52, 128, 4},     {53, 128, 4},     {60, 64, 32},
                            {61, 128, 4},     {62, 128, 4},     {70, 64, 32, 64}, {75, 64, 2, 64},
                            {80, 64, 32, 64}, {86, 128, 2, 64}, {89, 128, 2, 64}, {90, 128, 64, 64},
                            {72, 64},         {87, 128},        {100, 128, 64},   {101, 128},
                            {103, 128},       {107, 128},       {110, 128},       {120, 128, 2},
                            {121, 128}};

Peaks find_peaks(const Driver& driver, int device, std::optional<int> capability) {
  const auto ask = [&](int which) {
    return static_cast<double>(driver.attribute(device, which).value_or(0));
  };
  const auto known = [](double rate) { return rate > 0 ? std::optional(rate) : std::nullopt; };
  Peaks peaks{.memory_bytes = known(2e3 * ask(kMemoryClockRate) * ask(kBusWidth) / 8),
              .clock_hertz = known(1e3 * ask(kClockRate))};
  const auto* lanes = std::ranges::find(kLanes, capability.value_or(0), &Lanes::capability);
  if (lanes == std::end(kLanes)) return peaks;
  const double per_lane = 2 * peaks.clock_hertz.value_or(0) * ask(kMultiprocessors);
  peaks.fp32 = known(per_lane * lanes->fp32);
  peaks.fp64 = known(per_lane * lanes->fp64);
  peaks.int32 = known(per_lane * lanes->int32);
  return peaks;
}

ApiDevice list_device(const Driver& driver, int ordinal, Detail detail, ProbeSink& sink) {
  ApiDevice seen = identify(driver, ordinal, [&](std::string_view name) { sink.stage(name); });
  if (seen.failure) return seen;
  const auto device = static_cast<int>(seen.handle);

  sink.stage("cuDeviceTotalMem_v2");
  if (size_t bytes = 0; driver.cuDeviceTotalMem_v2(&bytes, device) == 0) seen.memory_bytes = bytes;

  sink.stage("cuDeviceGetAttribute");
  const auto ask = [&](int which) { return driver.attribute(device, which); };
  if (const auto major = ask(kCapabilityMajor))
    seen.compute_capability = *major * 10 + ask(kCapabilityMinor).value_or(0);
  if (detail == Detail::health) seen.peaks = find_peaks(driver, device, seen.compute_capability);
  seen.watchdog = ask(kExecTimeout).value_or(0) != 0;
  return seen;
}

/// Returns the driver's status. After an error, the peers stay unknown.
int find_peers(const Driver& driver, ApiDevice& seen, const std::vector<ApiDevice>& all,
               ProbeSink& sink) {
  sink.stage("cuDeviceCanAccessPeer");
  std::vector<int> peers;
  for (const ApiDevice& other : all) {
    if (other.ordinal == seen.ordinal || other.failure) continue;
    int offered = 0;
    if (const int status = driver.cuDeviceCanAccessPeer(&offered, static_cast<int>(seen.handle),
                                                        static_cast<int>(other.handle)))
      return status;
    if (offered != 0) peers.push_back(other.ordinal);
  }
  seen.peers = peers;
  return 0;
}

void describe(const Driver& driver, const ApiDevice& seen, const std::vector<ApiDevice>& all,
              ProbeSink& sink) {
  const auto send = [&](std::string name, const char* label, const char* group, Answer answer) {
    sink.device_property(seen.id(),
                         make_property(std::move(name), label, group, std::move(answer)));
  };
  const auto device = static_cast<int>(seen.handle);
  int value = 0;
  sink.stage("cuDriverGetVersion");
  if (driver.cuDriverGetVersion(&value) == 0) {
    send("cuDriverGetVersion", "CUDA version", "Identity", {value, cuda_version_text(value)});
  }
  if (seen.memory_bytes)
    send("cuDeviceTotalMem", "Memory size", "Memory",
         number_answer(*seen.memory_bytes, Unit::bytes));
  for (const AttributeRow& row : attribute_rows()) {
    const std::string name = std::string("CU_DEVICE_ATTRIBUTE_") + row.name;
    sink.stage("cuDeviceGetAttribute(" + name + ")");
    const int status = driver.cuDeviceGetAttribute(&value, row.id, device);
    const Json number = row.unit == Unit::hex ? Json(static_cast<unsigned>(value)) : Json(value);
    send(name, row.label, row.group,
         status == 0 ? number_answer(number, row.unit) : failed_answer(Api::cuda, status));
  }
  ApiDevice asked = seen;
  const int status = find_peers(driver, asked, all, sink);
  std::vector<Answer> peers;
  for (const int ordinal : asked.peers.value_or(std::vector<int>{}))
    peers.push_back(text_answer(all.at(ordinal).id()));
  send("cuDeviceCanAccessPeer", "Peer access to", "Sharing",
       status == 0 ? list_answer(peers) : failed_answer(Api::cuda, status));
}

}  // namespace
}  // namespace gpuinfo::cuda

void gpuinfo::probe_cuda(Detail detail, ProbeSink& sink) {
  const cuda::Driver driver([&](std::string_view name) { sink.stage(name); });
  sink.loaded(driver.path);
  sink.stage("cuInit");
  driver.cuInit.must(0);
  sink.stage("cuDeviceGetCount");
  const int count = cuda::count_devices(driver);
  std::vector<ApiDevice> devices;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    sink.device(devices.emplace_back(cuda::list_device(driver, ordinal, detail, sink)));
  }
  for (ApiDevice& device : devices) {
    if (device.failure) continue;
    if (detail >= Detail::properties) cuda::describe(driver, device, devices, sink);
    if (detail == Detail::health && count > 1 &&
        cuda::find_peers(driver, device, devices, sink) == 0)
      sink.device(device);
  }
}
