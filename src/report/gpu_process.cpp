#include "report/gpu_process.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/sort.hpp"
#include "base/units.hpp"

namespace gpuinfo {

std::string GpuProcess::placement() const {
  Strings parts;
  if (job) parts.push_back("job " + *job);
  if (pod || container) parts.push_back(pod ? "pod " + *pod : *container);
  return join(parts, ", ");
}

std::string GpuProcess::why_unread() const {
  return access == Access::other_namespace ? "in another pid namespace" : "cannot be read";
}

std::string GpuProcess::describe() const {
  Strings parts = {command.value_or(why_unread()), user.value_or(""), placement(),
                   memory_bytes ? format_bytes(static_cast<double>(*memory_bytes)) : ""};
  std::erase(parts, "");
  return fmt::format("pid {} ({})", pid, join(parts, ", "));
}

std::string describe_processes(std::vector<GpuProcess> processes) {
  constexpr size_t kMostNamed = 3;
  sort_by(processes, &GpuProcess::memory_bytes, std::greater());
  Strings names;
  for (size_t i = 0; i < std::min(processes.size(), kMostNamed); ++i)
    names.push_back(processes[i].describe());
  return join(names, ", ") + (processes.size() > kMostNamed
                                  ? fmt::format(" and {} more", processes.size() - kMostNamed)
                                  : "");
}

}  // namespace gpuinfo
