// Processes in a Machine's own /proc.
#pragma once

#include <filesystem>

#include "support/machine.hpp"

namespace gpuinfo::test {

struct FakeProcess {
  int pid = 4242;
  Strings arguments = {"python", "train.py", "--token=secret"};
  int uid = 0;
  std::string cgroup = "0::/user.slice";
  Strings environment;
  Strings open_files = {"/dev/nvidia0"};  ///< From descriptor 3 on.
  std::optional<int> thread_of;

  std::string folder() const { return "root/proc/" + std::to_string(pid) + "/"; }
};

inline void add_link(const Machine& machine, const std::string& name, const std::string& target) {
  std::filesystem::remove(machine.write(name, ""));
  std::filesystem::create_symlink(target, machine.path(name));
}

/// Without this, a Machine is like a container.
inline void enter_host_pid_namespace(const Machine& machine) {
  add_link(machine, "root/proc/self/ns/pid", "pid:[4026531836]");
  machine.write("root/proc/1/fd/.keep", "");
}

/// It has run for 65 minutes.
inline void add_process(const Machine& machine, const FakeProcess& process) {
  const std::string folder = process.folder(), pid = std::to_string(process.pid);
  machine.write("root/proc/uptime", "4000.00 1.00\n");
  machine.write(folder + "stat", pid + " (" + process.arguments.front() + ") S 1 " +
                                     join(Strings(17, "0"), " ") + " 10000 0 0\n");
  machine.write(folder + "status", "Name:\tx\nTgid:\t" +
                                       std::to_string(process.thread_of.value_or(process.pid)) +
                                       "\nUid:\t" + std::to_string(process.uid) + "\t0\t0\t0\n");
  machine.write(folder + "cmdline", join(process.arguments, {"\0", 1}) + '\0');
  machine.write(folder + "environ", join(process.environment, {"\0", 1}));
  machine.write(folder + "cgroup", process.cgroup + "\n");
  int fd = 3;
  for (const std::string& file : process.open_files)
    add_link(machine, folder + "fd/" + std::to_string(fd++), file);
}

inline const std::string kDrmCard = "root/sys/bus/pci/devices/0000:03:00.0/";

/// At 0000:03:00.0. AMD's has 16 GiB, of which `used_bytes` are in use.
inline void add_drm_gpu(const Machine& machine, const std::string& driver,
                        const std::string& used_bytes = "20000000") {
  machine.add_pci_device("0000:03:00.0", driver == "amdgpu" ? "0x1002" : "0x8086", "0x030000",
                         driver);
  machine.write(kDrmCard + "device", "0x744c\n");
  machine.write(kDrmCard + "hwmon/hwmon0/temp1_input", "45000\n");
  if (driver != "amdgpu") return;
  machine.write(kDrmCard + "mem_info_vram_total", "17179869184\n");
  machine.write(kDrmCard + "mem_info_vram_used", used_bytes + "\n");
  machine.write(kDrmCard + "gpu_busy_percent", "0\n");
}

/// A process with that GPU open, through two descriptors that share one file.
inline void add_drm_client(const Machine& machine, int pid, const std::string& program,
                           const std::string& counters) {
  const FakeProcess process{.pid = pid,
                            .arguments = {program},
                            .open_files = {"/dev/dri/renderD128", "/dev/dri/renderD128"}};
  add_process(machine, process);
  for (const char* fd : {"3", "4"})
    machine.write(process.folder() + "fdinfo/" + fd, "pos:\t0\ndrm-driver:\tx\ndrm-client-id:\t" +
                                                         std::to_string(pid) +
                                                         "\ndrm-pdev:\t0000:03:00.0\n" + counters);
}

}  // namespace gpuinfo::test
