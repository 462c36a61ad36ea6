#include "diagnosis/causes.hpp"

#include <algorithm>

namespace gpuinfo {
namespace {

void absorb_or_add(const Cause& next, Causes& causes) {
  const auto accounts_for_it = [&next](const Cause& earlier) {
    const auto covers = [&earlier](const Part& part) {
      return std::ranges::count(earlier.covers, part) > 0;
    };
    // A broken loader also explains every problem with the registration of drivers.
    return next.about &&
           (covers(*next.about) || (next.about == kRegistration && covers(kOpenclLoader)));
  };
  const auto cause = std::ranges::find_if(causes, accounts_for_it);
  cause == causes.end() ? causes.push_back(next) : cause->symptoms.push_back(next.finding);
}

}  // namespace

bool Cause::concerns(const Parts& parts) const {
  return std::ranges::any_of(parts, [this](const Part& part) {
    return about == part || std::ranges::count(covers, part) > 0;
  });
}

Causes find_causes(const Snapshot& snapshot, const TestResults& tests) {
  using namespace rules;
  using Rules = std::vector<Causes (*)(const Snapshot&)>;
  // Deeper causes come first.
  const Rules all = {gpu_without_driver,
                     device_permission,
                     address_space_limit,
                     cuda_stub_library,
                     driver_version_mismatch,
                     cuda_library_missing,
                     fabric_manager,
                     mig_no_instances,
                     visible_devices,
                     uvm_unavailable,
                     compute_mode,
                     loader_missing,
                     loader_shadowed,
                     icd_broken,
                     environment_ignored,
                     icd_not_registered,
                     no_drivers,
                     icd_duplicate,
                     driver_deaths,
                     icd_conflict,
                     failed_starts,
                     platform_no_devices,
                     device_order,
                     misspelt_variables,
                     debug_variables,
                     hip_visible_devices,
                     gfx_target};
  // In an incomplete snapshot, the other rules would mistake what was not yet queried for missing.
  const Rules proven = {address_space_limit, cuda_stub_library, compute_mode, driver_deaths};
  Causes causes;
  for (const auto rule : snapshot.incomplete ? proven : all) {
    for (const Cause& cause : rule(snapshot)) absorb_or_add(cause, causes);
  }
  for (const auto rule : {jit_disabled, failed_contexts}) {
    for (const Cause& cause : rule(snapshot, tests)) absorb_or_add(cause, causes);
  }
  return causes;
}

}  // namespace gpuinfo
