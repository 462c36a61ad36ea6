#include "telemetry/nvml/gpu.hpp"

namespace gpuinfo::nvml {
namespace {

double number_in(const FieldValue& field) {
  switch (field.type) {
    case 0: return field.value.real;
    case 1: return field.value.unsigned_int;
    case 4: return static_cast<double>(field.value.signed_long);
    case 5: return field.value.signed_int;
    case 6: return field.value.unsigned_short;
    default: return static_cast<double>(field.value.unsigned_long);
  }
}

}  // namespace

std::optional<Memory> Gpu::memory() {
  MemoryV2 detailed{.version = kMemoryV2Version};
  if (call(driver.nvmlDeviceGetMemoryInfo_v2, &detailed))
    return Memory{detailed.total, detailed.free, detailed.used};
  return get<Memory>(driver.nvmlDeviceGetMemoryInfo);
}

std::optional<Counter> Gpu::throttle_reasons() {
  const auto reasons = get<Counter>(driver.nvmlDeviceGetCurrentClocksEventReasons);
  return reasons || absence().is_fault()
             ? reasons
             : get<Counter>(driver.nvmlDeviceGetCurrentClocksThrottleReasons);
}

std::optional<unsigned> Gpu::compute_processes() {
  const auto count_with = [this](const auto& function) {
    unsigned count = 0;
    const bool known = call(function, &count, nullptr) || status == kInsufficientSize;
    return known ? std::optional(count) : std::nullopt;
  };
  const auto count = count_with(driver.nvmlDeviceGetComputeRunningProcesses_v3);
  return count || absence().is_fault() ? count
                                       : count_with(driver.nvmlDeviceGetComputeRunningProcesses);
}

std::vector<std::optional<double>> Gpu::link_field(const Field& which, unsigned links) {
  std::vector<FieldValue> entries;
  for (unsigned link = 0; link < links; ++link)
    entries.push_back({.field = which.id, .scope = link, .status = kNotSupported});
  std::vector<std::optional<double>> values(links);
  if (!call(driver.nvmlDeviceGetFieldValues, static_cast<int>(links), entries.data()))
    return values;
  latest_call_ = which.name;
  status = entries.front().status;
  for (unsigned link = 0; link < links; ++link) {
    const int own = entries[link].status;
    if (own == 0) values[link] = number_in(entries[link]);
    const bool failed_before = status != 0 && absence().is_fault();
    if (!failed_before && (own == 0 || CallFailure{Api::nvml, "", own}.absence().is_fault()))
      status = own;
  }
  return values;
}

std::optional<double> Gpu::field(const Field& which) { return link_field(which, 1).front(); }

}  // namespace gpuinfo::nvml
