#include <fmt/format.h>

#include <cstring>

#include "base/errors.hpp"
#include "commands/maps/footprint.hpp"
#include "commands/maps/run.hpp"
#include "host/files.hpp"
#include "host/input_file.hpp"

namespace gpuinfo {
namespace {

constexpr size_t kLargestSmaps = kGiB;

Report explain_address_space(const AddressSpace& space, Json parameters) {
  Report report{
      .results = {
          {.test = "maps.process", .key = "maps.process", .parameters = std::move(parameters)}}};
  record_footprint(space, report.results.front());
  report.notes.push_back({explain_footprint(report.results.front())});
  return report;
}

void add_fork_outlook(const AddressSpace& space, const MemoryLimits& limits, Report& report) {
  const ForkOutlook outlook = fork_outlook(space, limits);
  report.results.front().details["can_fork"] = outlook.fits;
  if (outlook.fits) {
    report.notes.push_back({"It has the headroom to fork: " + outlook.reason + "."});
  } else {
    report.findings.push_back(fork_failure(
        "This process has no headroom to fork, so starting a compiler fails with ENOMEM",
        {outlook.reason}));
  }
}

}  // namespace

Report maps_of_process(int pid) {
  const std::string name = std::to_string(pid);
  const auto text = read_file("/proc/" + name + "/smaps", kLargestSmaps);
  if (!text) {
    const int error = errno;
    if (error == ENOENT || error == ESRCH) throw UsageError("there is no process " + name);
    throw UsageError(
        fmt::format("cannot read the mappings of process {}: {}; run as its owner or with sudo",
                    pid, std::strerror(error)));
  }
  const AddressSpace space = parse_smaps(*text);
  if (space.mappings.empty())
    throw UsageError("process " + name + " has no mappings: it is a kernel thread, or has ended");
  Report report = explain_address_space(
      space, {{"pid", pid}, {"name", trim(read_file("/proc/" + name + "/comm").value_or(""))}});
  record_usage(name, report.results.front());
  const MemoryLimits limits = read_memory_limits(name);
  if (limits.address_space_bytes) {
    report.notes.push_back({"Reserved space counts against its ulimit -v, which is " +
                            format_bytes(static_cast<double>(*limits.address_space_bytes)) + "."});
  }
  add_fork_outlook(space, limits, report);
  return report;
}

Report maps_of_file(const std::string& path) {
  const AddressSpace space = parse_smaps(read_input(path, kLargestSmaps));
  if (space.mappings.empty())
    throw UsageError("'" + path +
                     "' is not a copy of /proc/PID/smaps or maps, nor the output of pmap");
  if (std::ranges::count(space.mappings, "[rollup]", &Mapping::name) > 0)
    throw UsageError("'" + path +
                     "' is a copy of smaps_rollup, which has only totals; save /proc/PID/smaps");
  if (space.repeats_itself())
    throw UsageError("'" + path +
                     "' holds several snapshots or processes, which cannot be added up; give one");
  Report report = explain_address_space(space, {{"file", path}});
  if (space.unreadable_lines > 0) {
    report.results.front().status = Status::warn;
    report.results.front().reason = "the totals leave out " +
                                    count_of(space.unreadable_lines, "line") +
                                    " that could not be read";
  }
  if (const auto committed = report.results.front().metric("committed_bytes")) {
    report.notes.push_back({"Under strict overcommit (vm.overcommit_memory=2), a fork needs " +
                            format_bytes(*committed) + " left below the commit limit."});
  }
  return report;
}

}  // namespace gpuinfo
