#include "telemetry/nvml/activity.hpp"

#include <algorithm>
#include <cmath>
#include <ctime>

namespace gpuinfo::nvml {

std::optional<GpuActivity> ActivityMeter::compare_samples(const Driver& driver) const {
  struct Wanted {
    unsigned id;
    std::optional<double> GpuActivity::*field;
    double scale;
  };
  constexpr std::array<Wanted, 7> kWanted = {
      {{kGpmSm, &GpuActivity::sm_ratio, 0.01},
       {kGpmTensor, &GpuActivity::tensor_ratio, 0.01},
       {kGpmDram, &GpuActivity::memory_ratio, 0.01},
       {kGpmPcieRx, &GpuActivity::pcie_rx_bytes_per_second, kMiB},
       {kGpmPcieTx, &GpuActivity::pcie_tx_bytes_per_second, kMiB},
       {kGpmNvlinkRx, &GpuActivity::nvlink_rx_bytes_per_second, kMiB},
       {kGpmNvlinkTx, &GpuActivity::nvlink_tx_bytes_per_second, kMiB}}};
  GpmQuery query{kGpmQueryVersion, kWanted.size(), samples_[0], samples_[1]};
  for (size_t i = 0; i < kWanted.size(); ++i)
    query.metrics[i] = {.id = kWanted[i].id, .status = kNotSupported};
  if (driver.nvmlGpmMetricsGet(&query) != 0) return std::nullopt;
  GpuActivity activity;
  for (size_t i = 0; i < kWanted.size(); ++i) {
    const GpmMetric& metric = query.metrics[i];
    if (metric.status == 0 && std::isfinite(metric.value) && metric.value >= 0)
      activity.*kWanted[i].field = metric.value * kWanted[i].scale;
  }
  return activity;
}

std::optional<GpuActivity> ActivityMeter::read(Gpu& whole, Gpu& part) {
  // The driver refreshes its counters every 100 ms.
  constexpr double kShortestSeconds = 0.11;
  if (Clock::now() < due_) return latest_;
  const Driver& nv = whole.driver;
  for (GpmSample& sample : samples_) {
    if (!sample && nv.nvmlGpmSampleAlloc(&sample) != 0) return std::nullopt;
  }
  std::swap(samples_[0], samples_[1]);
  const auto instance = &part == &whole ? std::nullopt : part.get(nv.nvmlDeviceGetGpuInstanceId);
  const bool sampled = &part == &whole
                           ? whole.call(nv.nvmlGpmSampleGet, samples_[1])
                           : instance && whole.call(nv.nvmlGpmMigSampleGet, *instance, samples_[1]);
  due_ = after(kShortestSeconds);
  ++attempts_;
  const bool has_pair = std::exchange(has_sample_, sampled) && sampled;
  return latest_ = has_pair ? compare_samples(nv) : std::nullopt;
}

void ProcessMeter::take_samples(Gpu& gpu, const Sensors& sensors) {
  constexpr unsigned kMostSamples = 1024;
  std::vector<ProcessSample> samples(kMostSamples);
  unsigned count = kMostSamples;
  ratios_.clear();
  // The driver also keeps samples from before the watch began, stamped in Unix microseconds.
  if (latest_timestamp_ == 0) latest_timestamp_ = (std::time(nullptr) - 1) * Counter{1'000'000};
  // A process that did nothing has no sample, and with none at all the call fails.
  if (!gpu.call(gpu.driver.nvmlDeviceGetProcessUtilization, samples.data(), &count,
                latest_timestamp_)) {
    if (gpu.status != kNotFound) return;
    count = 0;
  }
  samples.resize(std::min(count, kMostSamples));
  bool any_works = false;
  for (const GpuProcess& process : sensors.processes.value.value().seen) {
    // The driver attributes the work of all MPS clients to the MPS server.
    if (contains(process.command.value_or(""), "nvidia-cuda-mps")) return ratios_.clear();
    double& ratio = ratios_[process.pid];
    for (const ProcessSample& sample : samples) {
      if (static_cast<int>(sample.pid) != process.pid) continue;
      ratio = std::max(
          {ratio, sample.multiprocessors / 100.0, sample.encoder / 100.0, sample.decoder / 100.0});
    }
    any_works |= ratio > 0;
  }
  for (const ProcessSample& sample : samples)
    latest_timestamp_ = std::max(latest_timestamp_, sample.timestamp);
  // The GPU is busy, perhaps with one of these processes under its pid in another namespace.
  if (!any_works && sensors.utilization_ratio.value > 0) ratios_.clear();
}

void ProcessMeter::read(Gpu& gpu, Sensors& sensors) {
  // The call takes 2 ms of CPU time, more than all the others together.
  constexpr double kShortestSeconds = 1.9;
  if (!sensors.processes.value || sensors.processes.value->seen.empty()) return;
  if (Clock::now() >= due_) {
    due_ = after(kShortestSeconds);
    take_samples(gpu, sensors);
  }
  for (GpuProcess& process : sensors.processes.value->seen) {
    if (ratios_.contains(process.pid)) process.utilization_ratio = ratios_[process.pid];
  }
}

}  // namespace gpuinfo::nvml
