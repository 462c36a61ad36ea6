#include "diagnosis/reach.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "diagnosis/fixes.hpp"
#include "diagnosis/log_events.hpp"
#include "snapshot/visible_devices.hpp"

namespace gpuinfo {
namespace {

Parts opencl_parts(const Snapshot& snapshot, std::optional<Vendor> vendor) {
  Parts parts = {kOpenclLoader, kRegistration};
  for (const IcdFacts& icd : snapshot.setup.icds) {
    if (icd.vendor() && icd.vendor() == vendor)
      parts.insert(parts.end(), {icd_part(icd), devices_part(icd)});
  }
  if (vendor == Vendor::nvidia) parts.push_back(kCuda);
  return parts;
}

/// The API that should list this GPU and does not, although the other API does.
std::optional<Api> lacking_api(const Snapshot& snapshot, const Scope& scope, const Policy& policy,
                               const PhysicalDevice& known) {
  const Selection& selection = policy.selection;
  if (known.hidden_by != HiddenBy::nothing) return std::nullopt;
  if (selection.api == ApiChoice::opencl)
    return known.find(Api::opencl) || scope.problem ? std::nullopt : std::optional(Api::opencl);
  if (known.find(Api::cuda) || !known.has_nvidia_driver()) return std::nullopt;
  // Where CUDA is installed, programs count on it. `stress` only asks whether the GPU works.
  const bool installed = snapshot.cuda().path || snapshot.cuda().outcome.failed();
  const bool asked_for =
      selection.api == ApiChoice::cuda ||
      (policy.purpose != Purpose::stress &&
       (selection.api == ApiChoice::all || selection.named_apis(known.device).empty()));
  return installed && asked_for ? std::optional(Api::cuda) : std::nullopt;
}

std::string driver_advice(const Snapshot& snapshot, const PhysicalDevice& known) {
  const System& system = snapshot.system;
  const bool has_driver = known.vendor == Vendor::nvidia ||
                          std::ranges::any_of(snapshot.setup.icds, [&known](const IcdFacts& icd) {
                            return icd.vendor() == known.vendor;
                          });
  if (!has_driver)
    return "Install its OpenCL driver:" + install(system, known.vendor == Vendor::amd
                                                              ? Package::amd_opencl
                                                              : Package::intel_opencl);
  return "Look for the cause in the kernel log. If a reboot does not bring the GPU back, have it "
         "inspected:" +
         as_root(system,
                 "dmesg | grep -F " + shell_quote(known.device.pci_address.value_or("NVRM")));
}

UnreachedGpu describe_unreached(const Snapshot& snapshot, const PhysicalDevice& known,
                                std::optional<Api> only_api) {
  const std::string address = known.device.pci_address.value_or("an unknown address");
  Finding finding{
      .id = FindingId::gpu_unusable,
      .device = known.index(),
      .summary = !only_api               ? "Neither CUDA nor OpenCL can use the GPU"
                 : only_api == Api::cuda ? "CUDA is installed, but cannot use the GPU"
                                         : "OpenCL cannot use the GPU",
      .evidence = {known.index()
                       ? fmt::format("{} lists it at {}", known.routes.front().seen.id(), address)
                       : fmt::format("the {} at {} is {}", known.device.name, address,
                                     known.bus->driver ? "bound to " + *known.bus->driver +
                                                             ", and no API lists it"
                                                       : "bound to no driver")},
      .fix = driver_advice(snapshot, known),
      .pci_address = known.device.pci_address};
  if (!known.other_addresses.empty())
    finding.evidence.push_back(
        "its device file cannot be matched to a PCI address, so it may instead be the GPU at " +
        join(known.other_addresses, " or "));
  for (const LogEvent& event : snapshot.events()) {
    if (event.kind == LogEvent::Kind::kfd_skipped && known.vendor == Vendor::amd)
      finding.evidence.push_back("the kernel log says: " + event.line);
  }
  Finding refused = finding;
  refused.id = FindingId::gpu_init_failed;
  refused.summary = "The kernel driver could not initialise the GPU";
  if (!only_api && known.bus && known.bus->has_compute_module() &&
      add_refusal(refused, snapshot.events(), *known.bus))
    return {refused};

  // A driver's fault explains a missing GPU only if all of that driver's GPUs are missing.
  const Api api = only_api.value_or(known.vendor == Vendor::nvidia ? Api::cuda : Api::opencl);
  const bool reaches_others =
      std::ranges::any_of(snapshot.devices, [&](const PhysicalDevice& other) {
        return other.device.is_gpu() && other.vendor == known.vendor && other.find(api);
      });
  Parts needs = reaches_others     ? Parts{}
                : api == Api::cuda ? Parts{kCuda}
                                   : opencl_parts(snapshot, known.vendor);
  needs.push_back(gpu_part(address));
  return {finding, needs};
}

/// GPUs that a mistake in CUDA_VISIBLE_DEVICES hides are not hidden on purpose. An unknown UUID in
/// the variable names a GPU that used to be here.
bool variable_costs_a_gpu(const Snapshot& snapshot, const Selection& selection) {
  const auto visible = read_visible_devices(snapshot);
  if (!visible || !visible->mistake) return false;
  const auto wanted = [&selection](const Device& device) {
    return selection.selectors.empty() ||
           std::ranges::any_of(selection.selectors, [&device](const Selector& selector) {
             return selector.matches(device);
           });
  };
  if (visible->absent && !all_digits(*visible->absent) && selection.wants_gpus()) return true;
  return std::ranges::any_of(snapshot.all_devices(), [&](const PhysicalDevice* known) {
    return known->hidden_by == HiddenBy::variable && wanted(known->device);
  });
}

bool wants_only_cpus(const Scope& scope, const Policy& policy) {
  return !policy.selection.wants_gpus() && !scope.problem;
}

}  // namespace

bool lacks_soc_gpu(const Snapshot& snapshot, const Scope& scope, const Policy& policy) {
  return snapshot.cuda_misses_soc_gpu() && !wants_only_cpus(scope, policy) &&
         policy.selection.api != ApiChoice::opencl;
}

std::vector<UnreachedGpu> unreached_gpus(const Snapshot& snapshot, const Scope& scope,
                                         const Policy& policy) {
  std::vector<UnreachedGpu> unreached;
  for (const PhysicalDevice* known : scope.judged) {
    // A GPU that NVML has lost, or that has left the bus, already has a finding.
    if (!known->device.is_gpu() || known->lost() || (!known->index() && !known->bus)) continue;
    if (known->visibility == Visibility::missing) {
      unreached.push_back(describe_unreached(snapshot, *known, std::nullopt));
    } else if (const auto api = known->visibility == Visibility::usable
                                    ? lacking_api(snapshot, scope, policy, *known)
                                    : std::nullopt) {
      unreached.push_back(describe_unreached(snapshot, *known, api));
    }
  }
  return unreached;
}

bool costs_a_gpu(const Cause& cause, const Snapshot& snapshot, const Scope& scope,
                 const Policy& policy, const std::vector<UnreachedGpu>& unreached) {
  const FindingId id = cause.finding.id;
  if (id == FindingId::visible_devices)
    return cause.about == kCuda && variable_costs_a_gpu(snapshot, policy.selection);
  if (std::ranges::any_of(unreached,
                          [&cause](const UnreachedGpu& gpu) { return cause.concerns(gpu.needs); }))
    return true;
  if (cause.concerns({kCuda}) && lacks_soc_gpu(snapshot, scope, policy)) return true;
  const auto unwatched = [](const PhysicalDevice* known) {
    return known->has_nvidia_driver() && known->sensors.uncorrected_errors.is_fault();
  };
  if (cause.concerns({kNvml}) && std::ranges::any_of(scope.judged, unwatched)) return true;
  // If no GPU is listed, a driver that died may be the reason.
  const bool died = cause.finding.severity == Severity::error &&
                    (id == FindingId::driver_crashed || id == FindingId::driver_hung ||
                     id == FindingId::driver_version_mismatch);
  // A cause without `about` is the kernel driver's, which always concerns a GPU.
  return died && !wants_only_cpus(scope, policy) && (!snapshot.lists_gpu() || !cause.about);
}

}  // namespace gpuinfo
