#include "telemetry/sysfs/clients.hpp"

#include <algorithm>
#include <mutex>

#include "base/pci_address.hpp"
#include "host/files.hpp"
#include "host/kfd.hpp"

namespace gpuinfo::sysfs {
namespace {

/// A program that has only listed the devices holds less than this on each.
constexpr uint64_t kWorkingBytes = 16 * kMiB;

struct DrmFiles {
  struct File {
    int pid, fd;
    std::optional<std::string> pci_address;  ///< Where sysfs knows the node.
  };
  std::vector<File> files;
  bool complete = false;
};

/// systemd holds a desktop's DRM file on its behalf, and would be mistaken for its owner.
bool holds_files_for_others(const std::string& pid) {
  const auto program = read_system_text("/proc/" + pid + "/comm");
  return program == "systemd" || program == "systemd-logind";
}

DrmFiles scan_drm_files() {
  // A /proc that hides other users' processes also hides pid 1.
  DrmFiles found{.complete = in_host_pid_namespace() && path_exists(system_path("/proc/1"))};
  // In numerical order, so that a file which children have inherited is attributed to their parent.
  Strings names = list_folder(system_path("/proc"));
  std::ranges::stable_sort(names, {}, &std::string::size);
  for (const std::string& name : names) {
    const auto pid = parse_integer<int>(name);
    if (!pid) continue;
    const auto files = open_files_of(*pid);
    if (!files) {
      found.complete &= errno == ENOENT;
      continue;
    }
    for (const auto& [fd, path] : *files) {
      if (!path.starts_with("/dev/dri/") || is_sibling_worker(*pid) || holds_files_for_others(name))
        continue;
      const std::string device = system_path("/sys/class/drm/" + base_name(path) + "/device");
      found.files.push_back({*pid, fd, parse_pci_address(base_name(real_path(device)))});
    }
  }
  return found;
}

/// Going through every descriptor of the machine is slow, so all GPUs share a recent pass.
DrmFiles recent_drm_files() {
  constexpr double kKeptSeconds = 3;
  static std::mutex mutex;
  static DrmFiles files;
  static Clock::time_point expiry;
  const std::lock_guard lock(mutex);
  if (const auto start = Clock::now(); start >= expiry) {
    files = scan_drm_files();
    expiry = after(std::max(kKeptSeconds, 200 * seconds_since(start)));
  }
  return files;
}

double busiest(const std::map<std::string, double>& engine_ratios) {
  double most = 0;
  for (const auto& engine : engine_ratios) most = std::max(most, engine.second);
  return std::min(most, 1.0);
}

}  // namespace

Clients::Clients(std::string pci_address, bool whole_commands)
    : address_(std::move(pci_address)), kfd_ids_(kfd_gpu_ids(address_)), table_(whole_commands) {}

bool Clients::add_drm_clients(Uses& uses) {
  const DrmFiles drm = recent_drm_files();
  const auto earlier = std::exchange(clients_, {});
  const auto before = std::exchange(read_at_, Clock::now());
  for (const auto& [pid, fd, pci_address] : drm.files) {
    // Reading the fdinfo of another GPU could hang if that GPU is hung.
    if (pci_address.value_or(address_) != address_) continue;
    const auto text =
        read_system_text("/proc/" + std::to_string(pid) + "/fdinfo/" + std::to_string(fd));
    const DrmClient client = parse_fdinfo(text.value_or(""));
    if (!text || (client.pci_address ? client.pci_address : pci_address) != address_) continue;
    if (client.id && !clients_.emplace(*client.id, client).second) continue;
    Use& use = uses[pid];
    use.has_counters |= client.id.has_value();
    if (client.memory_bytes)
      use.process.memory_bytes = use.process.memory_bytes.value_or(0) + *client.memory_bytes;
    const auto last = client.id ? earlier.find(*client.id) : earlier.end();
    for (const auto& [name, now] : client.engines) {
      // Desktops and video players also use a compute engine, but briefly.
      constexpr double kSecondOfWork = 1e9;
      use.has_worked |= now.busy > 0;
      use.on_compute_engine |= (name == "compute" || name == "ccs") && now.busy > kSecondOfWork;
      if (last == earlier.end()) continue;
      const auto& engines = last->second.engines;
      const auto then = engines.contains(name) ? engines.at(name) : DrmClient::Engine{};
      const double elapsed = now.elapsed ? *now.elapsed - then.elapsed.value_or(0)
                                         : Seconds(*read_at_ - before.value()).count() * 1e9;
      if (elapsed > 0) use.engine_ratios[name] += (now.busy - then.busy) / elapsed / now.capacity;
    }
  }
  return drm.complete;
}

void Clients::add_kfd_processes(Uses& uses) const {
  if (kfd_ids_.empty()) return;
  const std::string root = "/sys/class/kfd/kfd/proc/";
  for (const std::string& name : list_folder(system_path(root))) {
    const auto pid = parse_integer<int>(name);
    const std::string folder = root + name;
    uint64_t bytes = 0;
    for (const std::string& id : kfd_ids_)
      bytes += read_system_number(folder + "/vram_" + id).value_or(0);
    const auto is_here = [&](const std::string& queue) {
      return kfd_ids_.contains(
          read_system_text(folder + "/queues/" + queue + "/gpuid").value_or(""));
    };
    const bool works = bytes >= kWorkingBytes ||
                       std::ranges::any_of(list_folder(system_path(folder + "/queues")), is_here);
    if (!pid || !works || is_sibling_worker(*pid)) continue;
    Use& use = uses[*pid];
    use.through_kfd = true;
    // Some kernels count this memory in fdinfo too.
    use.process.memory_bytes = std::max(use.process.memory_bytes.value_or(0), bytes);
  }
}

bool Clients::has_compute_runtime(int pid, std::map<int, bool>& known) const {
  if (runtimes_.contains(pid)) return known[pid] = runtimes_.at(pid);
  const std::string maps = read_memory_file(pid, "maps");
  constexpr std::array kRuntimes = {"/libigdrcl", "/libze_intel_gpu", "/libhsa-runtime",
                                    "/libRusticlOpenCL", "/libMesaOpenCL"};
  return known[pid] = std::ranges::any_of(
             kRuntimes, [&maps](const char* library) { return contains(maps, library); });
}

void Clients::read(Sensors& sensors) {
  Uses uses;
  ProcessList list{.complete = add_drm_clients(uses)};
  add_kfd_processes(uses);
  // KFD gives the host's pids, so inside a container any process may be the owner of its queues.
  const bool owners_unknown =
      std::ranges::any_of(uses, [](const auto& one) { return one.second.through_kfd; }) &&
      !in_host_pid_namespace();
  std::map<int, bool> runtimes;
  std::map<std::string, double> engine_totals;
  for (auto& [pid, use] : uses) {
    GpuProcess& process = use.process;
    process.pid = pid;
    if (!use.through_kfd && use.has_counters && !use.has_worked &&
        process.memory_bytes < kWorkingBytes)
      continue;
    if (use.through_kfd || use.on_compute_engine || has_compute_runtime(pid, runtimes))
      process.kind = GpuProcess::Kind::compute;
    for (const auto& [name, ratio] : use.engine_ratios) engine_totals[name] += ratio;
    // KFD queues report no engine time, so their owner is known to be idle only while the GPU is
    // idle.
    const bool may_own_queues =
        use.through_kfd || (owners_unknown && process.kind == GpuProcess::Kind::compute);
    if (may_own_queues ? sensors.utilization_ratio.value == 0 : !use.engine_ratios.empty())
      process.utilization_ratio = busiest(use.engine_ratios);
    list.seen.push_back(process);
  }
  runtimes_ = runtimes;
  table_.identify(list.seen);
  // Intel reports no utilisation for the whole GPU, so it is summed from the visible processes.
  if (!sensors.utilization_ratio.value && !sensors.utilization_ratio.is_fault() &&
      (!engine_totals.empty() || (list.complete && list.seen.empty())))
    sensors.utilization_ratio = busiest(engine_totals);
  sensors.compute_processes =
      static_cast<int>(std::ranges::count(list.seen, GpuProcess::Kind::compute, &GpuProcess::kind));
  sensors.processes = list;
}

}  // namespace gpuinfo::sysfs
