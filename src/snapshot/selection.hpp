#pragma once

#include <algorithm>

#include "snapshot/selector.hpp"
#include "snapshot/snapshot.hpp"

namespace gpuinfo {

enum class ApiChoice { automatic, cuda, opencl, all, nvml };
GPUINFO_ENUM_NAMES(ApiChoice, "auto", "cuda", "opencl", "all", "nvml")

/// What --device and --api ask for.
struct Selection {
  /// When a command that runs work takes the CPUs without a selector.
  enum class Cpus { on_request, if_no_gpu, always };

  std::vector<Selector> selectors;
  ApiChoice api = ApiChoice::automatic;
  Cpus cpus = Cpus::on_request;

  Selection with(Cpus rule) const { return {selectors, api, rule}; }
  /// The same, with `--api auto` as `all` unless a selector names an API.
  Selection through_every_api() const;
  /// The one API that --api allows.
  std::optional<Api> only_api() const { return enum_named<Api>(name_of(api)); }
  /// Whether it asks for GPUs as such: by no selector, by `gpu` or by `all`.
  bool wants_gpus() const;
  /// Whether the selectors and --api both allow a device, whatever its visibility.
  bool allows(const Device& device) const;
  /// The APIs that --api or an id such as `cuda:0` names for this device; empty if none is named.
  std::vector<Api> named_apis(const Device& device) const;
  /// Why there is nothing to show or to test: no device, or a selector that matches none.
  std::optional<std::string> why_nothing_matches(const Snapshot& snapshot) const;
};

/// The devices that a selection means on one machine. It points into the snapshot.
struct Scope {
  using Devices = std::vector<const PhysicalDevice*>;

  /// The devices that are to work, or to be skipped with a reason.
  Devices selected;
  /// Those whose faults count: also the GPU of a MIG instance, and GPUs that the API misses.
  Devices judged;
  std::optional<std::string> problem;  ///< Why nothing is selected.

  bool judges(const PhysicalDevice& device) const {
    return std::ranges::count(judged, &device) > 0;
  }
};

Scope scope_of(const Snapshot& snapshot, const Selection& selection);

}  // namespace gpuinfo
