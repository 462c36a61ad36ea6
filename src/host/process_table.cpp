#include "host/process_table.hpp"

#include <dirent.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <future>
#include <thread>

#include "host/cgroup.hpp"
#include "host/files.hpp"

namespace gpuinfo {
namespace {

std::string process_file(int pid, const std::string& name) {
  return "/proc/" + std::to_string(pid) + "/" + name;
}

/// A stuck process, or a directory server that is down, must not look like a hung GPU.
std::string unless_stuck(std::function<std::string()> lookup) {
  constexpr Seconds kPatience(0.25);
  std::packaged_task<std::string()> task(std::move(lookup));
  auto answer = task.get_future();
  std::thread(std::move(task)).detach();
  return answer.wait_for(kPatience) == std::future_status::ready ? answer.get() : "";
}

struct ProcessStat {
  std::string program;
  int parent = 0;
  uint64_t start_ticks = 0;
};

std::optional<ProcessStat> read_process_stat(int pid) {
  constexpr size_t kParent = 1, kStartTime = 19;
  // The program's name may itself hold spaces and brackets.
  const std::string text = read_system_text(process_file(pid, "stat")).value_or("");
  const size_t open = text.find('('), close = text.rfind(')');
  if (close == std::string::npos || open > close) return std::nullopt;
  const Strings fields = split(text.substr(close + 1), " ");
  if (fields.size() <= kStartTime) return std::nullopt;
  return ProcessStat{valid_utf8(text.substr(open + 1, close - open - 1)),
                     parse_integer<int>(fields[kParent]).value_or(0),
                     parse_integer<uint64_t>(fields[kStartTime]).value_or(0)};
}

/// Some drivers give the host's pids inside a container, where they may belong to other processes.
GpuProcess::Access access_to(int pid, const std::string& status) {
  using enum GpuProcess::Access;
  if (in_host_pid_namespace()) return read;
  if (parse_integer<int>(status_word(status, "Tgid")) != pid) return other_namespace;
  const auto files = open_files_of(pid);
  if (!files) return unreadable;
  const auto is_gpu = [](const auto& file) {
    return contains(file.second, "/dev/nvidia") || contains(file.second, "/dev/dri/") ||
           file.second == "/dev/kfd" || file.second == "/dev/dxg";
  };
  return std::ranges::any_of(*files, is_gpu) ? read : other_namespace;
}

/// The kubelet names a folder NAMESPACE_NAME_UID for each pod.
std::string pod_name(const std::string& uid) {
  for (const std::string& folder : list_folder(system_path("/var/log/pods"))) {
    const Strings parts = split(folder, "_");
    if (parts.size() == 3 && parts[2] == uid) return valid_utf8(parts[0] + "/" + parts[1]);
  }
  return uid;
}

/// Not every Slurm makes cgroups, and from 26.05 their names lack the job's id.
std::optional<std::string> job_in_environment(int pid) {
  constexpr std::string_view kName = "SLURM_JOB_ID=";
  for (const std::string& entry : split(read_memory_file(pid, "environ"), {"\0", 1})) {
    if (entry.starts_with(kName) && all_digits(entry.substr(kName.size())))
      return entry.substr(kName.size());
  }
  return std::nullopt;
}

}  // namespace

bool in_host_pid_namespace() {
  std::error_code error;
  // The kernel gives its first namespace a fixed inode.
  return std::filesystem::read_symlink(system_path("/proc/self/ns/pid"), error) ==
         "pid:[4026531836]";
}

std::optional<std::map<int, std::string>> open_files_of(int pid) {
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(
      opendir(system_path(process_file(pid, "fd")).c_str()), closedir);
  if (!folder) return std::nullopt;
  std::map<int, std::string> files;
  while (const dirent* entry = readdir(folder.get())) {
    const auto fd = parse_integer<int>(entry->d_name);
    if (!fd) continue;
    std::array<char, 256> target;
    const ssize_t size =
        readlinkat(dirfd(folder.get()), entry->d_name, target.data(), target.size());
    if (size < 0 && errno == EACCES) return std::nullopt;
    if (size > 0) files[*fd].assign(target.data(), static_cast<size_t>(size));
  }
  return files;
}

bool is_sibling_worker(int pid) {
  const auto stat = read_process_stat(pid);
  return stat && stat->parent == getppid() && stat->program == "gpuinfo-worker";
}

std::string read_memory_file(int pid, const std::string& name) {
  return unless_stuck(
      [path = system_path(process_file(pid, name))] { return read_file(path).value_or(""); });
}

std::string ProcessTable::user_name(uint64_t uid) {
  if (users_.contains(uid)) return users_[uid];
  const std::string name = unless_stuck([uid] {
    passwd entry{}, *found = nullptr;
    std::array<char, 16384> room;
    getpwuid_r(static_cast<uid_t>(uid), &entry, room.data(), room.size(), &found);
    return valid_utf8(found ? found->pw_name : "");
  });
  return users_[uid] = name.empty() ? std::to_string(uid) : name;
}

GpuProcess ProcessTable::read(int pid, const std::string& program) {
  constexpr size_t kLongestCommand = 4096;
  const std::string status = read_system_text(process_file(pid, "status")).value_or("");
  GpuProcess process{.access = access_to(pid, status)};
  if (process.access != GpuProcess::Access::read) return process;
  if (const auto uid = parse_integer<uint64_t>(status_word(status, "Uid")))
    process.user = user_name(*uid);
  const std::string line =
      whole_commands_ ? read_memory_file(pid, "cmdline").substr(0, kLongestCommand) : "";
  const std::string words = valid_utf8(trim(join(split(line, {"\0", 1}), " ")));
  process.command = words.empty() ? program : words;
  const CgroupOwner owner =
      parse_cgroups(valid_utf8(read_system_text(process_file(pid, "cgroup")).value_or("")));
  process.job = owner.slurm_job ? owner.slurm_job : job_in_environment(pid);
  process.container = owner.container;
  if (owner.pod_uid) process.pod = pod_name(*owner.pod_uid);
  return process;
}

void ProcessTable::identify(std::vector<GpuProcess>& processes) {
  // A program may change its title or its user, but seldom does.
  constexpr double kKeptSeconds = 30;
  std::map<int, Entry> earlier = std::exchange(entries_, {});
  if (processes.empty()) return;
  const double uptime = std::atof(read_system_text("/proc/uptime").value_or("").c_str());
  for (GpuProcess& process : processes) {
    const auto stat = read_process_stat(process.pid);
    if (!stat) {
      process.access = process.pid != 0 && in_host_pid_namespace()
                           ? GpuProcess::Access::unreadable
                           : GpuProcess::Access::other_namespace;
      continue;
    }
    Entry& entry = entries_[process.pid] = earlier[process.pid];
    if (entry.start_ticks != stat->start_ticks || Clock::now() >= entry.expiry)
      entry = {stat->start_ticks, after(kKeptSeconds), read(process.pid, stat->program)};
    const GpuProcess driver = std::exchange(process, entry.process);
    process.pid = driver.pid;
    process.kind = driver.kind;
    process.memory_bytes = driver.memory_bytes;
    process.utilization_ratio = driver.utilization_ratio;
    const double started =
        static_cast<double>(stat->start_ticks) / static_cast<double>(sysconf(_SC_CLK_TCK));
    if (process.access == GpuProcess::Access::read && uptime > 0)
      process.running_seconds = std::max(0.0, std::round(uptime - started));
  }
}

}  // namespace gpuinfo
