#include "harness/target.hpp"

#include <algorithm>

#include "base/embedded.hpp"
#include "snapshot/error_codes.hpp"
#include "snapshot/occupancy.hpp"

namespace gpuinfo {
namespace {

constexpr int kOldestCapability = 50;

DeviceAddress address_of(const ApiRoute& route) {
  return {route.seen.api,     route.vendor ? route.vendor_platform : route.seen.platform,
          route.seen.ordinal, route.vendor,
          route.seen.uuid,    route.seen.pci_address,
          route.seen.name};
}

bool cuda_takes_kernels(const PhysicalDevice& known) {
  const ApiRoute* cuda = known.find(Api::cuda);
  return cuda && cuda->seen.compute_capability.value_or(kOldestCapability) >= kOldestCapability &&
         !embedded_file("count.ptx").empty();
}

std::optional<std::string> why_skipped(const PhysicalDevice& known, const Selection& selection,
                                       const TargetRules& rules) {
  if (selection.only_api() ? !known.find(*selection.only_api()) : !known.usable())
    return known.why_unusable();
  const auto others = who_computes(known.sensors);
  if (others && known.sensors.compute_mode.value == nvml::kExclusiveMode)
    return "another process holds it exclusively: " + *others;
  if (others && rules.skip_busy)
    return "other processes are computing on it: " + *others + "; --force tests it anyway";
  // A job between two steps shows no utilisation, so only the list could have told.
  if (const auto unseen = describe_unseen_use(known.sensors);
      unseen && rules.skip_busy && known.sensors.processes.is_fault())
    return "its processes could not be listed, and " + *unseen + "; --force tests it anyway";
  return std::nullopt;
}

void add_targets(const Snapshot& snapshot, const PhysicalDevice& known, const Selection& selection,
                 std::vector<Target>& targets) {
  Target target{.device = known.device.index,
                .pci_address = known.device.pci_address,
                .used_bytes = known.sensors.memory_used_bytes.value,
                .drives_display = known.sensors.drives_display.value.value_or(false),
                .exclusive = known.sensors.compute_mode.value == nvml::kExclusiveMode};
  const ApiRoute *cuda = known.find(Api::cuda), *nvml = known.find(Api::nvml);
  // Older drivers give a MIG instance the UUID of its GPU, which would select another instance.
  target.narrowable = snapshot.cuda().devices.size() > 1 && cuda && nvml &&
                      !known.has_mig_enabled() && cuda->seen.uuid &&
                      cuda->seen.uuid == nvml->seen.uuid;
  std::vector<Api> apis = selection.named_apis(known.device);
  if (apis.empty()) {
    const ApiRoute* opencl = known.find(Api::opencl);
    apis = {opencl && !cuda_takes_kernels(known) ? Api::opencl : Api::cuda};
    if (opencl && apis.front() == Api::cuda) target.fallback = address_of(*opencl);
  }
  for (const Api api : apis) {
    target.address = address_of(*known.find(api));
    targets.push_back(target);
  }
}

}  // namespace

std::vector<Target> choose_targets(const Snapshot& snapshot, const Selection& selection,
                                   const TargetRules& rules, TestResults& results) {
  std::vector<Target> targets;
  if (snapshot.incomplete) return targets;
  for (const PhysicalDevice* known : scope_of(snapshot, selection).selected) {
    if (const auto reason = why_skipped(*known, selection, rules)) {
      results.results.push_back({.test = rules.test,
                                 .key = rules.test,
                                 .device = known->index(),
                                 .status = Status::skipped,
                                 .reason = reason});
    } else {
      add_targets(snapshot, *known, selection, targets);
    }
  }
  return targets;
}

std::vector<std::vector<Target>> in_rounds(const std::vector<Target>& targets) {
  std::vector<std::vector<Target>> rounds;
  std::map<int, size_t> turns;
  for (const Target& target : targets) {
    const size_t round = target.exclusive ? turns[target.device]++ : 0;
    rounds.resize(std::max(rounds.size(), round + 1));
    rounds[round].push_back(target);
  }
  return rounds;
}

}  // namespace gpuinfo
