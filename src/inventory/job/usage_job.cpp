#include <thread>

#include "inventory/job/jobs.hpp"
#include "telemetry/nvml/activity.hpp"
#include "telemetry/nvml/probe.hpp"
#include "telemetry/nvml/processes.hpp"
#include "telemetry/nvml/sensors.hpp"
#include "telemetry/sysfs/clients.hpp"
#include "telemetry/sysfs/reader.hpp"

namespace gpuinfo {
namespace {

/// Calls `read` on the request's schedule, now and then with the depth of the health counters.
void read_repeatedly(const UsageRequest& request, Channel& channel,
                     const std::function<void(Depth)>& read) {
  constexpr double kHealthSeconds = 10;
  const double longest_sleep = std::min(1.0, request.timeout_seconds / 3);
  for (Clock::time_point health_due;;) {
    const bool health = Clock::now() >= health_due;
    if (health) health_due = after(kHealthSeconds);
    read(health ? Depth::counters : Depth::listing);
    const auto due = request.next_reading();
    do {
      channel.idle();
      std::this_thread::sleep_until(std::min(due, after(longest_sleep)));
      if (channel.stop_requested()) return;
    } while (Clock::now() < due);
  }
}

void follow_nvml_gpu(const nvml::Driver& driver, const ApiDevice& blank,
                     const UsageRequest& request, Channel& channel) {
  struct Meters {
    ProcessTable table{/*whole_commands=*/true};
    nvml::ProcessMeter processes;
    nvml::ActivityMeter activity;
  };
  std::map<std::string, Meters> meters;
  std::vector<nvml::ListedGpu> parts;
  NvmlUsage usage{.ordinal = blank.ordinal};
  const auto list = [&] {
    channel.stage("the list of MIG instances and GPUs");
    usage.devices.clear();
    // A stage for each call would cost more than the calls do.
    parts = nvml::list_gpu(
        driver, blank, Detail::health, [](std::string_view) {},
        [&usage](const ApiDevice& seen) { usage.devices.push_back(seen); });
  };
  list();
  channel.send(kNvmlUsage, usage);
  read_repeatedly(request, channel, [&](Depth depth) {
    // Instances come and go while the GPU is in use.
    if (usage.has_readings && depth == Depth::counters && !parts.empty() &&
        parts.front().seen.mig_enabled && !parts.front().gpu.lost)
      list();
    channel.stage("the readings of " + blank.id());
    usage.activity.clear();
    usage.awaits_second_sample = false;
    for (size_t i = 0; i < parts.size(); ++i) {
      ApiDevice& seen = usage.devices.at(i);
      nvml::Gpu& gpu = parts[i].gpu;
      Meters& own = meters[seen.id()];
      gpu.lost.reset();
      seen.instance ? read_memory_use(gpu, seen.sensors) : read_sensors(gpu, seen.sensors, depth);
      seen.sensors.inforom_corrupt = {};  // Reading it holds up every program on the GPU.
      read_processes(gpu, own.table, seen.sensors);
      seen.failure = gpu.lost;
      if (!request.activity || seen.mig_enabled) continue;
      own.processes.read(gpu, seen.sensors);
      if (const auto activity = own.activity.read(parts.front().gpu, gpu))
        usage.activity[seen.id()] = *activity;
      usage.awaits_second_sample |= own.activity.has_only_first_sample();
    }
    usage.has_readings = true;
    channel.send(kNvmlUsage, usage);
  });
}

void follow_nvml(const UsageRequest& request, Channel& channel) try {
  const StageSink stage = [&channel](std::string_view name) { channel.stage(name); };
  const nvml::Driver driver(stage);
  channel.send(probe_messages::kLoaded, driver.path);
  const nvml::Started started = nvml::start(driver, stage);
  channel.send(kNvmlGpuCount, started.gpus);
  channel.side_by_side(request.only_gpu ? 1 : started.gpus, [&](int slot) {
    ApiDevice blank = started.common;
    blank.ordinal = request.only_gpu.value_or(slot);
    follow_nvml_gpu(driver, blank, request, channel);
  });
} catch (const LoadError& error) {
  channel.send(probe_messages::kLoadError, error.what());
} catch (const DriverError& error) {
  channel.send(probe_messages::kFailure, error.failure);
}

void follow_sysfs_gpu(const std::string& address, const UsageRequest& request, Channel& channel) {
  sysfs::Reader files(address);
  sysfs::Clients clients(address, /*whole_commands=*/true);
  Sensors health;
  read_repeatedly(request, channel, [&](Depth depth) {
    channel.stage("the sysfs files of " + address);
    const bool slept = files.asleep();
    SysfsGpu gpu = files.read(slept ? Depth::counters : depth);
    Sensors& now = gpu.sensors;
    if (slept || depth == Depth::counters) health = now;
    now.uncorrected_errors = health.uncorrected_errors;
    now.corrected_errors = health.corrected_errors;
    now.deferred_errors = health.deferred_errors;
    now.retired_pages = health.retired_pages;
    now.pcie_path = health.pcie_path;
    now.drives_display = health.drives_display;
    clients.read(now);
    channel.send(kSysfsMessage, {address, gpu});
  });
}

}  // namespace

void usage_job(const UsageRequest& request, Channel& channel) {
  if (request.addresses.empty()) return follow_nvml(request, channel);
  channel.side_by_side(static_cast<int>(request.addresses.size()), [&](int slot) {
    follow_sysfs_gpu(request.addresses.at(slot), request, channel);
  });
}

}  // namespace gpuinfo
