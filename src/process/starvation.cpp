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

}  // namespace

StarvationMeter::StarvationMeter(pid_t pid)
    : pid_(pid), earlier_cpu_seconds_(cpu_seconds_of(pid)) {}

void StarvationMeter::sample() {
  const std::string tasks = "/proc/" + std::to_string(pid_) + "/task/";
  std::string states;
  for (const std::string& thread : list_folder(tasks))
    states += status_word(read_file(tasks + thread + "/status").value_or(""), "State");
  ++samples_;
  // If one thread sleeps, the process is stuck, even if all the others only wait for a CPU.
  if (contains(states, "R") && states.find_first_not_of("RZX") == std::string::npos)
    ++runnable_samples_;
}

bool StarvationMeter::may_be_ending(double exit_cpu_seconds) const {
  return runnable_samples_ > 0.9 * samples_ && cpu_seconds() < exit_cpu_seconds;
}

bool StarvationMeter::is_starved() const { return cpu_seconds() < 0.05 * seconds_since(start_); }

double StarvationMeter::cpu_seconds() const { return cpu_seconds_of(pid_) - earlier_cpu_seconds_; }

}  // namespace gpuinfo
