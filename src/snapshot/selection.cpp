#include "snapshot/selection.hpp"

#include <fmt/format.h>

namespace gpuinfo {
namespace {

bool matches_or_its_gpu(const Snapshot& snapshot, const Selector& selector,
                        const PhysicalDevice& known) {
  return selector.matches(known.device) || selector.matches(snapshot.whole(known).device);
}

/// A GPU that no API lists has no index and no name, and may be what a selector was meant for.
bool could_mean(const Snapshot& snapshot, const Selector& selector, const PhysicalDevice& gpu) {
  bool matches_any = false;
  for (const PhysicalDevice* other : snapshot.all_devices()) {
    if (!selector.matches(other->device)) continue;
    if (other == &gpu || (selector.is_name() && other->vendor == gpu.vendor) ||
        std::ranges::count(gpu.other_addresses, other->device.pci_address) > 0)
      return true;
    // NVML gives no address for a GPU that it has lost, so it may be one that only the bus shows.
    matches_any |= other->index() || !gpu.lost() || other->vendor != gpu.vendor;
  }
  return !matches_any && (selector.is_specific() || selector.is_name());
}

bool is_wanted(const Snapshot& snapshot, const Selection& selection, const PhysicalDevice& known) {
  // A GPU that MIG hides still belongs to this process.
  const bool withheld = known.visibility == Visibility::hidden && known.hidden_by != HiddenBy::mig;
  if (selection.selectors.empty()) return !withheld && known.device.is_gpu();
  return std::ranges::any_of(selection.selectors, [&](const Selector& selector) {
    if (withheld) return selector.is_specific() && matches_or_its_gpu(snapshot, selector, known);
    const bool nameless = !known.index() || (known.lost() && !known.device.uuid);
    return nameless ? could_mean(snapshot, selector, known)
                    : matches_or_its_gpu(snapshot, selector, known);
  });
}

}  // namespace

Selection Selection::through_every_api() const {
  Selection wider = *this;
  const auto names_api = [](const Selector& selector) { return selector.api().has_value(); };
  if (api == ApiChoice::automatic && std::ranges::none_of(selectors, names_api))
    wider.api = ApiChoice::all;
  return wider;
}

bool Selection::wants_gpus() const {
  return selectors.empty() || std::ranges::any_of(selectors, [](const Selector& selector) {
           return selector.matches({.index = -1, .type = DeviceType::gpu});
         });
}

bool Selection::allows(const Device& device) const {
  if (only_api() && !device.find_api(*only_api())) return false;
  return selectors.empty() || std::ranges::any_of(selectors, [&](const Selector& selector) {
           return selector.matches(device);
         });
}

std::vector<Api> Selection::named_apis(const Device& device) const {
  if (const auto only = only_api()) return {*only};
  std::vector<Api> named;
  for (const Api candidate : {Api::cuda, Api::opencl}) {
    const auto implies = [&](const Selector& selector) {
      return selector.api() == candidate && selector.matches(device);
    };
    if (api == ApiChoice::all ? device.find_api(candidate) != nullptr
                              : std::ranges::any_of(selectors, implies))
      named.push_back(candidate);
  }
  return named;
}

std::optional<std::string> Selection::why_nothing_matches(const Snapshot& snapshot) const {
  if (snapshot.devices.empty()) return "no OpenCL or CUDA device was found";
  const std::string through = only_api() ? " through " + name_of(api) : "";
  const auto any_device = [&](const Selector& selector) {
    return std::ranges::any_of(snapshot.devices, [&](const PhysicalDevice& known) {
      return matches_or_its_gpu(snapshot, selector, known) &&
             (!only_api() || known.device.find_api(*only_api()));
    });
  };
  for (const Selector& selector : selectors) {
    if (!any_device(selector))
      return fmt::format("no device matches '{}'{}", selector.text(), through);
  }
  if (!any_device(Selector("all"))) return "no device can be used" + through;
  return std::nullopt;
}

Scope scope_of(const Snapshot& snapshot, const Selection& selection) {
  const auto only = selection.only_api();
  const auto listed_by_api = [only](const PhysicalDevice& known) {
    return !only || known.device.find_api(*only);
  };
  const bool any_gpu = std::ranges::any_of(snapshot.devices, [&](const PhysicalDevice& known) {
    return known.device.is_gpu() && listed_by_api(known);
  });
  const bool cpus =
      selection.selectors.empty() && (selection.cpus == Selection::Cpus::always ||
                                      (selection.cpus == Selection::Cpus::if_no_gpu && !any_gpu));

  Scope scope{.problem = selection.why_nothing_matches(snapshot)};
  for (const PhysicalDevice* known : snapshot.all_devices()) {
    if (!is_wanted(snapshot, selection, *known) && !(cpus && !known->device.is_gpu())) continue;
    const bool of_this_api =
        only == Api::cuda ? known->vendor == Vendor::nvidia : known->device.is_gpu();
    if (!listed_by_api(*known) && !of_this_api) continue;
    for (const PhysicalDevice* one : {&snapshot.whole(*known), known}) {
      if (!scope.judges(*one)) scope.judged.push_back(one);
    }
    const bool has_instances =
        std::ranges::any_of(snapshot.devices, [known](const PhysicalDevice& other) {
          return other.device.parent && other.device.parent == known->index();
        });
    if (!scope.problem && known->index() && !has_instances &&
        (listed_by_api(*known) || known->hidden_by == HiddenBy::mig))
      scope.selected.push_back(known);
  }
  if (!scope.problem && scope.selected.empty())
    scope.problem = any_gpu ? "CUDA_VISIBLE_DEVICES hides every GPU" : "no GPU was found";
  return scope;
}

}  // namespace gpuinfo
