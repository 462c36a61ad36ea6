#include "inventory/usage_monitor.hpp"

#include <algorithm>
#include <thread>

#include "host/files.hpp"
#include "host/system.hpp"
#include "inventory/join.hpp"
#include "inventory/probe_worker.hpp"

namespace gpuinfo {
namespace {

/// How long a sample waits for a late reading, and how much later the previous reading counts as
/// stale.
constexpr double kLateSeconds = 0.5, kStaleSeconds = 2.5;
constexpr double kRetrySeconds = 5;
/// If gpuinfo used less than this share of a CPU during a slow round, it was paused, not
/// overloaded.
constexpr double kRestingShare = 0.05;

/// A container sees the whole bus, but only its own GPUs' files.
bool is_read_from_sysfs(const PciGpu& gpu, const System& system) {
  const auto exists = [](const std::string& node) { return path_exists(system_path(node)); };
  return gpu.vendor != Vendor::nvidia && gpu.has_compute_module() &&
         (!system.container || std::ranges::any_of(gpu.render_nodes, exists));
}

}  // namespace

UsageMonitor::UsageMonitor(const Supervision& supervision, const UsageOptions& options)
    : supervisor_(supervision),
      options_(options),
      request_{Clock::now().time_since_epoch().count(), options.interval_seconds,
               supervision.timeout_seconds, options.activity} {
  start(request_);
}

void UsageMonitor::start(const UsageRequest& request) {
  WorkerSpec spec(kUsageJob, request);
  spec.on_message = [this](const Message& message) { take(message); };
  spec.on_end = [this, request](const WorkerOutcome& outcome) { note_end(request, outcome); };
  supervisor_.start(spec);
}

void UsageMonitor::add_nvml_sources(int count) {
  if (!std::exchange(nvml_starting_, false)) return;
  snapshot_.probes.nvml.outcome.kind = WorkerOutcome::Kind::finished;
  last_first_answer_ = Clock::now();
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    nvml_[ordinal].devices = {{.api = Api::nvml, .ordinal = ordinal}};
    (sources_[UsageSample::nvml_source(ordinal)].alone = request_).only_gpu = ordinal;
  }
}

void UsageMonitor::take(const Message& message) {
  const auto hear = [this](const std::string& name, bool awaits_second_sample) {
    Source& source = sources_.at(name);
    if (!source.answered) last_first_answer_ = Clock::now();
    source = {.alone = source.alone,
              .answered = true,
              .fresh = true,
              .awaits_second_sample = awaits_second_sample};
  };
  if (const auto count = message.as(kNvmlGpuCount)) {
    add_nvml_sources(*count);
  } else if (auto usage = message.as(kNvmlUsage)) {
    const std::string name = UsageSample::nvml_source(usage->ordinal);
    if (usage->has_readings) hear(name, usage->awaits_second_sample);
    NvmlUsage& kept = nvml_.at(usage->ordinal);
    // A GPU that was lost since has no name or address, and would change places.
    if (!kept.devices.empty() && kept.devices.front().uuid && !usage->devices.empty() &&
        !usage->devices.front().uuid) {
      kept.devices.front().failure = usage->devices.front().failure;
    } else if (usage->has_readings || !sources_.at(name).answered) {
      kept = std::move(*usage);
    }
  } else if (const auto read = message.as(kSysfsMessage)) {
    hear(read->pci_address, !sources_.at(read->pci_address).answered);
    snapshot_.sysfs[read->pci_address] = read->gpu;
  } else if (nvml_starting_) {
    take_probe_message(snapshot_.probes.nvml, message);
  }
}

void UsageMonitor::note_end(const UsageRequest& request, const WorkerOutcome& outcome) {
  const bool of_nvml = request.addresses.empty();
  if (of_nvml && std::exchange(nvml_starting_, false)) {
    snapshot_.probes.nvml.outcome = outcome;
    if (outcome.obstructed()) snapshot_.incomplete = outcome.cause;
    return;
  }
  // From now on each GPU has its own worker, so that a broken GPU cannot stop the others' readings.
  const bool shared =
      of_nvml ? !request.only_gpu && nvml_.size() > 1 : request.addresses.size() > 1;
  // No single GPU is blamed for it, so no finding would name it.
  if (shared && outcome.stuck_pid) supervisor_.supervision().on_left_behind(*outcome.stuck_pid);
  for (auto& [name, source] : sources_) {
    const auto& own = source.alone.only_gpu;
    if (of_nvml ? !own || request.only_gpu.value_or(*own) != *own
                : std::ranges::count(request.addresses, name) == 0)
      continue;
    if (!shared && outcome.failed())
      source.death = driver_death(outcome, of_nvml ? "NVML" : "The kernel driver");
    source.retry = after(shared ? 0 : kRetrySeconds);
    if (!shared)
      source.lingering_pid = outcome.stuck_pid ? outcome.stuck_pid : outcome.abandoned_pid;
  }
}

bool UsageMonitor::is_stale(const Source& source) const {
  return !source.answered || source.death ||
         seconds_since(source.heard) > options_.interval_seconds + kStaleSeconds;
}

/// While gpuinfo was stopped or blocked on its output, its workers paused too, so that time does
/// not make readings stale. CPU time does not count as a pause. Otherwise no wait would end on a
/// machine so busy that every round is slow.
void UsageMonitor::discount_pause() {
  const auto now = Clock::now();
  const std::clock_t cpu = std::clock();
  const double gap = Seconds(now - std::exchange(last_tick_, now)).count();
  const double worked = static_cast<double>(cpu - std::exchange(last_cpu_, cpu)) / CLOCKS_PER_SEC;
  if (gap < 1) return;
  const auto postponed = [&](Clock::time_point time) {
    return std::min(now, after(gap - worked, time));
  };
  for (auto& entry : sources_) entry.second.heard = postponed(entry.second.heard);
  last_first_answer_ = postponed(last_first_answer_);
  if (worked < kRestingShare * gap) due_ = request_.next_reading();
}

bool UsageMonitor::run_until(const std::function<bool()>& done,
                             const std::function<bool()>& go_on) {
  bool stopped = false, over = false;
  const auto tick = [&] {
    discount_pause();
    if (listing_ && listing_->advance()) take_listing();
    stopped = supervisor_.supervision().cut_short() || !go_on();
    for (auto& [name, source] : sources_) {
      if (stopped || !source.retry || Clock::now() < *source.retry) continue;
      // Each further try could leave one more process that nothing can end.
      if (source.lingering_pid && !reap_worker(*source.lingering_pid)) continue;
      source.retry.reset();
      start(source.alone);
    }
    return over = stopped || done();
  };
  while (!tick()) {
    if (!listing_) supervisor_.forget_ended_workers();
    supervisor_.run_until(tick);
    if (over) break;
    std::this_thread::sleep_for(Seconds(0.05));  // No worker is left to wait on.
  }
  return !stopped;
}

bool UsageMonitor::wait_for_first_readings(const std::function<bool()>& go_on) {
  const Supervision& supervision = supervisor_.supervision();
  const auto begun = Clock::now();
  const auto settled = [](const auto& entry) {
    return entry.second.answered || entry.second.death;
  };
  return run_until(
      [&] {
        if (nvml_starting_ && seconds_since(begun) > 1)
          supervision.progress(
              {{"libnvidia-ml.so.1", std::nullopt,
                "waiting for an answer, up to " + format_seconds(supervision.timeout_seconds)}});
        return !nvml_starting_ && ((!listing_ && std::ranges::all_of(sources_, settled)) ||
                                   seconds_since(last_first_answer_) > kStaleSeconds);
      },
      go_on);
}

/// A GPU that hangs before it is identified would otherwise come last, and shift the others'
/// indices. NVML counts in the order of the bus.
void UsageMonitor::place_unnamed_gpus() {
  Strings addresses;
  for (const PciGpu& gpu : snapshot_.system.gpus) {
    if (gpu.vendor == Vendor::nvidia && gpu.has_compute_module()) addresses.push_back(gpu.address);
  }
  std::ranges::sort(addresses);
  for (auto& [ordinal, usage] : nvml_) {
    if (addresses.size() == nvml_.size() && usage.devices.size() == 1 &&
        !usage.devices.front().pci_address && !usage.devices.front().failure)
      usage.devices.front().pci_address = addresses.at(ordinal);
  }
}

void UsageMonitor::take_listing() {
  Snapshot listed = listing_->finish();
  listing_.reset();
  listed.probes.nvml = snapshot_.nvml();
  snapshot_.probes = listed.probes;
  snapshot_.incomplete = listed.incomplete;
}

/// Only OpenCL can tell which of the other GPUs have an index, and so what every index is.
void UsageMonitor::add_other_gpus() {
  UsageRequest files = request_;
  for (const PciGpu& gpu : snapshot_.system.gpus) {
    if (is_read_from_sysfs(gpu, snapshot_.system)) files.addresses.push_back(gpu.address);
  }
  const DriverProbe& nvml = snapshot_.nvml();
  const bool nvml_suffices = !nvml_.empty() && files.addresses.empty() && !options_.asks_every_api;
  if (!nvml_suffices && nvml.outcome.kind != WorkerOutcome::Kind::hung && !snapshot_.incomplete) {
    listing_.emplace(supervisor_, CollectOptions{.reads_sensors = false}).start_opencl();
    if (!options_.starts_unnumbered || files.addresses.empty()) take_listing();
  }
  if (files.addresses.empty()) return;
  for (const std::string& address : files.addresses)
    (sources_[address].alone = request_).addresses = {address};
  last_first_answer_ = Clock::now();
  start(files);
}

bool UsageMonitor::wait(const std::function<bool()>& go_on) {
  if (!std::exchange(begun_, true)) {
    // The worker gets its job first, and the bus is read while NVML starts.
    supervisor_.run_until([] { return true; });
    snapshot_.system = read_system();
    read_pci_bus(snapshot_.system);
    if (!wait_for_first_readings(go_on)) return false;
    place_unnamed_gpus();
    add_other_gpus();
    return wait_for_first_readings(go_on);
  }
  due_ = request_.next_reading();
  for (auto& entry : sources_) entry.second.fresh = false;
  const auto awaited = [this](const auto& entry) {
    return !entry.second.fresh && !is_stale(entry.second);
  };
  return run_until(
      [&] {
        // Figures from a whole long interval ago are waited for until they count as stale.
        const bool late =
            options_.interval_seconds < kStaleSeconds && seconds_since(due_) > kLateSeconds;
        return Clock::now() >= due_ && (std::ranges::none_of(sources_, awaited) || late);
      },
      go_on);
}

bool UsageMonitor::awaits_second_sample() const {
  return std::ranges::any_of(sources_, [this](const auto& entry) {
    return entry.second.awaits_second_sample && !is_stale(entry.second);
  });
}

UsageSample UsageMonitor::sample() const {
  UsageSample sample{.snapshot = snapshot_, .numbered = !listing_};
  for (const auto& [ordinal, usage] : nvml_) {
    std::ranges::copy(usage.devices, std::back_inserter(sample.snapshot.probes.nvml.devices));
    sample.activity.insert(usage.activity.begin(), usage.activity.end());
  }
  for (const auto& [name, source] : sources_) {
    if (!is_stale(source)) continue;
    sample.silences[name] = {seconds_since(source.heard), source.death};
    if (!source.alone.only_gpu) sample.snapshot.sysfs.try_emplace(name);
  }
  join_devices(sample.snapshot);
  return sample;
}

}  // namespace gpuinfo
