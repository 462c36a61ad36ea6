#include "inventory/collect.hpp"

#include <algorithm>

#include "host/icd_registry.hpp"

namespace gpuinfo {
namespace {

constexpr double kLoaderPatienceSeconds = 1;

class Collector {
 public:
  Collector(const Supervision& supervision, Detail detail)
      : supervision_(supervision), supervisor_(supervision), detail_(detail) {}

  Probes run(AskVendors ask_vendors) {
    const Worker& loader = start(probes_.loader);
    start(probes_.cuda);
    start(probes_.nvml);
    const bool always = ask_vendors == AskVendors::always;
    supervisor_.run([&] {
      const bool in_trouble = loader.running() ? loader.silent_seconds() > kLoaderPatienceSeconds
                                               : probes_.loader.outcome.failed();
      // Which loader it is decides which drivers are registered.
      const bool rules_known = probes_.loader.path || !loader.running();
      if (in_trouble || (always && rules_known)) start_vendors();
      if (!always && probes_.loader.outcome.finished()) stop_vendors();
      report_progress();
    });
    if (!always && probes_.loader.outcome.finished()) probes_.vendors.clear();
    return std::move(probes_);
  }

 private:
  Worker& start(DriverProbe& probe) {
    return *workers_.emplace_back(&probe, &supervisor_.start(probe_worker(probe, detail_))).second;
  }

  void start_vendors() {
    if (std::exchange(vendors_started_, true) || supervision_.cut_short()) return;
    for (const IcdEntry& entry :
         registered_icds(read_loader_rules(probes_.loader.path.value_or("")))) {
      if (!probes_.find_vendor(entry.library))
        start(probes_.vendors.emplace_back(DriverProbe{.vendor = entry.library}));
    }
  }

  void stop_vendors() {
    for (const auto& [probe, worker] : workers_) {
      if (probe->vendor) worker->stop(0);
    }
  }

  void report_progress() const {
    Progress rows;
    for (const auto& [probe, worker] : workers_) {
      if (worker->running() && worker->silent_seconds() > kLoaderPatienceSeconds) {
        rows.push_back(
            {probe->library(), std::nullopt,
             "waiting for an answer, up to " + format_seconds(supervision_.timeout_seconds)});
      }
    }
    supervision_.progress(rows);
  }

  const Supervision& supervision_;
  Probes probes_;
  Supervisor supervisor_;
  Detail detail_;
  std::vector<std::pair<DriverProbe*, Worker*>> workers_;
  bool vendors_started_ = false;
};

}  // namespace

const DriverProbe* Probes::find_vendor(const std::string& library) const {
  const auto found = std::ranges::find(vendors, std::optional(library), &DriverProbe::vendor);
  return found == vendors.end() ? nullptr : &*found;
}

Probes collect_probes(const Supervision& supervision, Detail detail, AskVendors ask_vendors) {
  return Collector(supervision, detail).run(ask_vendors);
}

}  // namespace gpuinfo
