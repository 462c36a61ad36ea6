#include "commands/maps/run.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "commands/maps/footprint.hpp"
#include "commands/maps/task.hpp"
#include "commands/test_run.hpp"
#include "harness/test_dispatcher.hpp"

namespace gpuinfo {
namespace {

/// The targets of one driver.
using DriverTargets = std::vector<Target>;

std::vector<DriverTargets> group_by_driver(const std::vector<Target>& targets) {
  std::vector<DriverTargets> drivers;
  for (const Target& target : targets) {
    const auto same = std::ranges::find_if(drivers, [&](const DriverTargets& driver) {
      const DeviceAddress &a = driver.front().address, &b = target.address;
      return std::tie(a.api, a.platform, a.vendor) == std::tie(b.api, b.platform, b.vendor);
    });
    (same == drivers.end() ? drivers.emplace_back() : *same).push_back(target);
  }
  return drivers;
}

/// The loader would start every vendor, and their memory would count as this one's.
Target without_loader(Target target, const Snapshot& snapshot) {
  DeviceAddress& address = target.address;
  if (address.api != Api::opencl || address.vendor) return target;
  const auto& platforms = snapshot.opencl.platforms;
  const std::string& library = platforms.at(address.platform).library;
  if (!library.empty() && std::ranges::count(platforms, library, &ApiPlatform::library) == 1) {
    address.platform = 0;
    address.vendor = library;
  }
  return target;
}

void run_task(const Target& target, const MapsTask& task, const Supervision& supervision,
              TestResults& results) {
  Supervisor supervisor(supervision);
  TestDispatcher dispatcher("maps", supervisor, results);
  dispatcher.narrows = false;  // An application's address space is that of all its GPUs.
  dispatcher.run_in_turn(kMapsJob, {target}, task);
}

/// The most address space that a small application took, or nothing if it failed under the limit.
std::optional<double> try_application(const Target& target, std::optional<uint64_t> limit,
                                      const Supervision& supervision) {
  TestResults scratch;
  run_task(target, {.kind = MapsTask::Kind::trial, .limit_bytes = limit}, supervision, scratch);
  return scratch.results.empty() ? std::nullopt : scratch.results.front().metric("peak_bytes");
}

/// A `ulimit -v` under which a context was created and a kernel was built, run and checked.
std::optional<uint64_t> proven_limit(const Target& target, const Supervision& supervision) {
  const auto peak = try_application(target, std::nullopt, supervision);
  if (!peak) return std::nullopt;
  // The margin is for a compiler whose cache is cold.
  uint64_t limit = (static_cast<uint64_t>(*peak * 1.05) / kGiB + 2) * kGiB;
  for (int tries = 0; tries < 3; ++tries, limit *= 2) {
    if (try_application(target, limit, supervision)) return limit;
  }
  return std::nullopt;
}

void add_changes(std::vector<Result>& stages) {
  const Result* before = nullptr;
  for (Result& stage : stages) {
    // The threads start from an initialised driver in a process of their own.
    if (stage.key == "maps.threads")
      before = &*std::ranges::find_if(stages, [](const Result& one) {
        return one.key == "maps.init" || one.key == "maps.threads";
      });
    for (const std::string name : {"virtual_bytes", "reserved_bytes", "resident_bytes",
                                   "locked_bytes", "committed_bytes", "threads", "descriptors"}) {
      if (before && before->metric(name) && stage.metric(name))
        stage.metrics["added_" + name] =
            static_cast<int64_t>(*stage.metric(name) - *before->metric(name));
    }
    before = &stage;
  }
}

std::string explain_stages(const std::vector<Result>& stages) {
  const auto find = [&stages](const char* key) {
    return std::ranges::find_if(
        stages, [key](const Result& one) { return one.key == key && one.metric("virtual_bytes"); });
  };
  const auto start = find("maps.start"), init = find("maps.init"), context = find("maps.context"),
             release = find("maps.release");
  if (std::max({start, init, context, release}) == stages.end()) return "";
  const auto growth = [&](auto stage, const char* name) {
    return format_bytes(stage->metric(name).value_or(0) - start->metric(name).value_or(0));
  };
  return fmt::format(
      "Starting the driver adds {} of address space, and {} of real memory. {} "
      "The driver keeps {} of address space and {} of real memory after everything is released; "
      "that includes its libraries, and its compiler if that had to run.",
      growth(init, "virtual_bytes"), growth(init, "resident_bytes"),
      explain_footprint(*context, "With a context, the process"), growth(release, "virtual_bytes"),
      growth(release, "resident_bytes"));
}

void advise_limit(const Target& target, const Supervision& supervision, TestResults& tests) {
  Result result{.test = "maps.ulimit",
                .key = "maps.ulimit",
                .device = target.device,
                .api = target.address.api};
  if (const auto limit = proven_limit(target, supervision)) {
    result.metrics["address_space_bytes"] = *limit;
    tests.notes.push_back({fmt::format("ulimit -v {} ({}) is enough for an application, plus what "
                                       "it allocates on the host and on the device. "
                                       "Under that limit, a context was created and a kernel ran.",
                                       *limit / kKiB, format_bytes(static_cast<double>(*limit))),
                           target.device, target.address.api});
  } else {
    result.status = Status::skipped;
    result.reason = "no limit was found under which a kernel ran";
  }
  tests.results.push_back(result);
}

void study_driver(const DriverTargets& driver, const Snapshot& snapshot,
                  const Supervision& supervision, TestResults& tests) {
  const Target alone = without_loader(driver.front(), snapshot);
  MapsTask threads{.kind = MapsTask::Kind::threads};
  for (const Target& target : driver)
    threads.devices.push_back(without_loader(target, snapshot).address);
  TestResults part;
  run_task(alone, {}, supervision, part);
  const std::string story = explain_stages(part.results);
  if (!story.empty()) {
    part.notes.push_back({story, alone.device, alone.address.api});
    run_task(alone, threads, supervision, part);
    advise_limit(driver.front(), supervision, part);
  }
  add_changes(part.results);
  tests.append(part);
}

}  // namespace

Report maps(const RunOptions& request) {
  TestRun run(request.supervision,
              request.selection.through_every_api().with(Selection::Cpus::if_no_gpu), {"maps"});
  run.policy.results_by_driver = true;
  for (const DriverTargets& driver : group_by_driver(run.targets))
    study_driver(driver, run.snapshot, request.supervision, run.results);
  return run.report();
}

}  // namespace gpuinfo
