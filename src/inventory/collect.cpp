#include "inventory/collect.hpp"

#include <algorithm>

#include "host/files.hpp"
#include "host/icd_registry.hpp"
#include "host/identity.hpp"
#include "host/kernel_log.hpp"
#include "host/library_search.hpp"
#include "host/memory_limits.hpp"
#include "host/system.hpp"
#include "inventory/join.hpp"
#include "inventory/kernel_drivers.hpp"
#include "inventory/opencl_setup.hpp"
#include "inventory/probe_worker.hpp"

namespace gpuinfo {
namespace {

constexpr double kDriverPatienceSeconds = 1;

/// The probe of a vendor's library, taken from the loader's probe if that shows the library's
/// devices.
std::optional<DriverProbe> seen_through(const DriverProbe& loader, const std::string& library) {
  const auto copies = find_library(library);
  if (copies.empty() || !loader.outcome.finished()) return std::nullopt;
  const auto platform =
      std::ranges::find(loader.platforms, copies.front().real_path, &ApiPlatform::file);
  if (platform == loader.platforms.end() || platform->device_count.value_or(0) == 0)
    return std::nullopt;
  DriverProbe probe{.vendor = library,
                    .path = platform->library,
                    .platforms = {*platform},
                    .outcome = loader.outcome};
  for (const ApiDevice& seen : loader.devices) {
    if (seen.platform == platform->index) probe.devices.push_back(seen);
  }
  return probe;
}

}  // namespace

Collector::Collector(Supervisor& supervisor, const CollectOptions& options)
    : supervisor_(supervisor), options_(options) {
  snapshot_.host = describe_host();
  snapshot_.taken_at = utc_now();
  snapshot_.uptime_seconds = kernel_log_clock();
  // These come first: NVIDIA's libraries load modules and make device files when they start.
  snapshot_.system = read_system();
  if (options.detail == Detail::health) read_pci_bus(snapshot_.system);

  WorkerSpec cuda = probe_worker(snapshot_.probes.cuda, options.detail);
  cuda.assignment.stays = options.keep_cuda_worker;
  cuda_ = running_.emplace_back(Running{&snapshot_.probes.cuda, &supervisor_.start(cuda)}).worker;
  if (options.reads_sensors) start(snapshot_.probes.nvml, options.detail);
}

Worker& Collector::start(DriverProbe& probe, Detail detail, const EnvironmentChanges& environment) {
  WorkerSpec spec = probe_worker(probe, detail, options_.tries_exit && probe.vendor);
  spec.environment = environment;
  return *running_.emplace_back(Running{&probe, &supervisor_.start(spec)}).worker;
}

void Collector::start_opencl() {
  if (!loader_) loader_ = &start(snapshot_.probes.loader, options_.detail);
}

/// Probes the registered OpenCL drivers directly, without the loader. It probes all of them if the
/// loader fails or is slow, and with `whole_stack` every driver that the loader has not shown to
/// work.
void Collector::ask_vendors() {
  Probes& probes = snapshot_.probes;
  const bool in_trouble = loader_->running() ? loader_->silent_seconds() > kDriverPatienceSeconds
                                             : probes.loader.outcome.failed();
  // Which loader it is decides which drivers are registered.
  const bool rules_known = probes.loader.path || !loader_->running();
  if (!options_.whole_stack && probes.loader.outcome.finished()) {
    for (const Running& one : running_) {
      if (one.probe && one.probe->vendor) one.worker->stop(0);
    }
  }
  if (!in_trouble && !(options_.whole_stack && rules_known)) return;
  if (!registered_)
    registered_ = registered_icds(read_loader_rules(probes.loader.path.value_or("")));
  for (const IcdEntry& entry : *registered_) {
    // NVIDIA's driver is slow to start, so it is probed directly only if the loader lists none of
    // its devices.
    const bool costly = !in_trouble && IcdFacts{entry}.is_nvidia();
    if (probes.find_vendor(entry.library) || (costly && loader_->running())) continue;
    if (const auto seen = costly ? seen_through(probes.loader, entry.library) : std::nullopt) {
      probes.vendors.push_back(*seen);
    } else {
      start(probes.vendors.emplace_back(DriverProbe{.vendor = entry.library}), options_.detail);
    }
  }
}

void Collector::read_driver_files() {
  if (!options_.reads_sensors) return;
  if (const auto spec = sysfs_worker(snapshot_, options_.detail, options_.topology_from_gpus))
    running_.push_back({nullptr, &supervisor_.start(*spec)});
  if (options_.detail != Detail::health) return;
  if (const auto spec = device_files_worker(snapshot_))
    running_.push_back({nullptr, &supervisor_.start(*spec)});
}

void Collector::start_follow_ups() {
  if (!options_.whole_stack && snapshot_.loader().outcome.finished())
    snapshot_.probes.vendors.clear();
  if (options_.detail != Detail::health) return;
  OpenclSetup& setup = snapshot_.setup = read_opencl_setup(snapshot_);
  if (!options_.whole_stack) return;

  snapshot_.cuda_copies = find_library("libcuda.so.1");
  snapshot_.nvml_copies = find_library("libnvidia-ml.so.1");
  snapshot_.wsl_has_cuda = path_exists(system_path("/usr/lib/wsl/lib/libcuda.so.1"));
  for (IcdFacts& icd : setup.unregistered) start(icd.probe, Detail::identity);
  const auto system = std::ranges::find_if(setup.loaders, &LibraryCopy::of_system);
  if (system != setup.loaders.end() && system != setup.loaders.begin() && system->elf &&
      system->elf->native &&
      (snapshot_.loader().outcome.finished() ||
       snapshot_.loader().outcome.kind == WorkerOutcome::Kind::crashed))
    start(setup.system_loader.emplace(), Detail::identity, {{"LD_PRELOAD", system->path}});
}

bool Collector::busy() const { return std::ranges::any_of(running_, &Running::busy); }

bool Collector::advance() {
  if (following_up_ && !busy()) return true;
  cut_short_ = supervisor_.supervision().cut_short().has_value();
  DriverProbe& nvml = snapshot_.probes.nvml;
  if (!cut_short_ && nvml.outcome.kind == WorkerOutcome::Kind::crashed &&
      !std::exchange(retried_nvml_, true)) {
    for (const WorkerSpec& spec : nvml_retries(nvml, options_.detail))
      running_.push_back({&nvml, &supervisor_.start(spec)});
  }
  if (cut_short_ || !loader_) return cut_short_ && !busy();
  if (!following_up_) ask_vendors();
  // The files are read while the drivers release their devices, which takes longer.
  const auto answered = [](const Running& one) { return one.worker->answered(); };
  if (std::ranges::all_of(running_, answered) && !std::exchange(reading_files_, true))
    read_driver_files();
  const auto probing = [](const Running& one) { return one.probe && one.busy(); };
  if (std::ranges::none_of(running_, probing) && !std::exchange(following_up_, true))
    start_follow_ups();
  return !busy();
}

void Collector::report_progress() const {
  Progress rows;
  for (const Running& one : running_) {
    if (!one.busy() || one.worker->silent_seconds() <= kDriverPatienceSeconds) continue;
    rows.push_back({one.probe ? one.probe->library() : "The kernel driver", std::nullopt,
                    "waiting for an answer, up to " +
                        format_seconds(supervisor_.supervision().timeout_seconds)});
  }
  supervisor_.supervision().progress(rows);
}

Snapshot Collector::joined() const {
  Snapshot snapshot = snapshot_;
  std::vector<const WorkerOutcome*> outcomes = {&snapshot.kernel_drivers, &snapshot.sysfs_outcome,
                                                &snapshot.loader().outcome,
                                                &snapshot.nvml().outcome, &snapshot.cuda().outcome};
  for (const DriverProbe& vendor : snapshot.probes.vendors) outcomes.push_back(&vendor.outcome);
  for (const WorkerOutcome* outcome : outcomes) {
    if (outcome->obstructed()) snapshot.incomplete = outcome->cause;
  }
  if (cut_short_) snapshot.incomplete = supervisor_.supervision().cut_short();
  join_devices(snapshot);
  return snapshot;
}

Snapshot Collector::nvidia_part() {
  const auto begun = Clock::now();
  supervisor_.run_until([&] {
    // If NVIDIA's driver hangs, OpenCL will too, so their timeouts should overlap.
    if (seconds_since(begun) > kDriverPatienceSeconds) start_opencl();
    advance();
    report_progress();
    return std::ranges::none_of(running_, [](const Running& one) {
      return one.busy() && one.probe && one.probe->api != Api::opencl;
    });
  });
  return joined();
}

Snapshot Collector::finish() {
  if (!supervisor_.supervision().cut_short()) start_opencl();
  if (!advance()) {
    supervisor_.run_until([this] {
      const bool done = advance();
      report_progress();
      return done;
    });
  }
  if (options_.whole_stack) {
    // Read last, the log also has what the driver said when it tried to start a GPU just now.
    snapshot_.kernel_log = read_kernel_log(snapshot_.uptime_seconds);
    snapshot_.memory = read_memory_limits();
  }
  return joined();
}

Worker* Collector::take_cuda_worker() {
  if (!cuda_ || !cuda_->waiting()) return nullptr;
  std::erase_if(running_, [this](const Running& one) { return one.worker == cuda_; });
  return std::exchange(cuda_, nullptr);
}

void refresh_kernel_log(Snapshot& snapshot) {
  auto events = read_kernel_log(snapshot.uptime_seconds).value;
  if (!events) return;
  // The kernel's buffer may have overwritten the earlier lines by now.
  for (const LogEvent& earlier : snapshot.events()) {
    if (std::ranges::count(*events, earlier.key(), &LogEvent::key) == 0) events->push_back(earlier);
  }
  snapshot.kernel_log = *events;
  join_devices(snapshot);
}

Snapshot take_snapshot(const Supervision& supervision, const CollectOptions& options) {
  Supervisor supervisor(supervision);
  return Collector(supervisor, options).finish();
}

}  // namespace gpuinfo
