#include "process/starvation.hpp"

#include <ctime>

#include "host/files.hpp"

namespace gpuinfo {
namespace {

double cpu_seconds_of(pid_t pid) {
  clockid_t clock = 0;
  timespec used{};
  if (clock_getcpuclockid(pid, &clock) == 0) clock_gettime(clock, &used);
  return static_cast<double>(used.tv_sec) + static_cast<double>(used.tv_nsec) / 1e9;
}

/// The kernel's letter, or nothing for a thread that has gone.
std::string state_of(const std::string& task_folder) {
  constexpr std::string_view kLabel = "\nState:\t";
  const std::string status = read_file(task_folder + "/status").value_or("");
  const size_t at = status.find(kLabel);
  return at == std::string::npos ? "" : status.substr(at + kLabel.size(), 1);
}

}  // namespace

StarvationMeter::StarvationMeter(pid_t pid)
    : pid_(pid), earlier_cpu_seconds_(cpu_seconds_of(pid)) {}

void StarvationMeter::sample() {
  const std::string tasks = "/proc/" + std::to_string(pid_) + "/task/";
  std::string states;
  for (const std::string& thread : list_folder(tasks)) states += state_of(tasks + thread);
  ++samples_;
  // One thread that sleeps is stuck, however many others only wait for a CPU.
  if (contains(states, "R") && states.find_first_not_of("RZX") == std::string::npos)
    ++runnable_samples_;
}

bool StarvationMeter::is_starved() const {
  return runnable_samples_ > 0.9 * samples_ &&
         cpu_seconds_of(pid_) - earlier_cpu_seconds_ < 0.05 * seconds_since(start_);
}

}  // namespace gpuinfo
