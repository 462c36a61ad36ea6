#include "process/starvation.hpp"

#include <algorithm>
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
  const auto is_runnable = [&tasks](const std::string& thread) {
    return contains(read_file(tasks + thread + "/status").value_or(""), "\nState:\tR");
  };
  ++samples_;
  runnable_samples_ += std::ranges::any_of(list_folder(tasks), is_runnable) ? 1 : 0;
}

bool StarvationMeter::is_starved() const {
  return runnable_samples_ > 0.9 * samples_ &&
         cpu_seconds_of(pid_) - earlier_cpu_seconds_ < 0.05 * seconds_since(start_);
}

}  // namespace gpuinfo
