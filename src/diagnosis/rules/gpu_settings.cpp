// Rules on settings that hide NVIDIA GPUs, or keep them from working.
#include <fmt/format.h>

#include <algorithm>

#include "diagnosis/causes.hpp"
#include "diagnosis/fixes.hpp"
#include "snapshot/error_codes.hpp"
#include "snapshot/occupancy.hpp"
#include "snapshot/visible_devices.hpp"

namespace gpuinfo::rules {

Causes mig_no_instances(const Snapshot& snapshot) {
  Causes causes;
  const auto& devices = snapshot.devices;
  for (const PhysicalDevice& known : devices) {
    const auto is_part = [&](const PhysicalDevice& other) {
      return other.device.parent == known.device.index;
    };
    if (known.visibility != Visibility::partitioned || std::ranges::any_of(devices, is_part))
      continue;
    const std::string target = " -i " + known.device.pci_address.value_or("0");
    causes.push_back(
        {{FindingId::mig_no_instances,
          Severity::error,
          known.device.index,
          "MIG is enabled, but the GPU has no instances to compute on",
          {"NVML reports that MIG mode is on and no instance exists"},
          "Create an instance with the first command, or disable MIG with the second:" +
              as_root(snapshot.system, "nvidia-smi mig -cgi 0 -C" + target) +
              as_root(snapshot.system, "nvidia-smi -mig 0" + target)}});
    if (snapshot.cuda().devices.empty()) causes.back().covers = {kCuda};
  }
  return causes;
}

Causes visible_devices(const Snapshot& snapshot) {
  const auto visible = read_visible_devices(snapshot);
  const DriverProbe& probe = snapshot.cuda();
  const bool answered =
      probe.outcome.finished() && (probe.started() || probe.failed_with(cuda::kNoDevice) ||
                                   probe.failed_with(cuda::kInvalidDevice));
  if (!visible || !answered || !snapshot.has_nvidia_gpu()) return {};
  const size_t shown = probe.devices.size();
  Cause cause{
      {FindingId::visible_devices,
       Severity::info,
       std::nullopt,
       "CUDA_VISIBLE_DEVICES leaves " + count_of(shown, "GPU") + " visible to CUDA and OpenCL",
       {"CUDA_VISIBLE_DEVICES=" + shell_quote(*snapshot.system.variable("CUDA_VISIBLE_DEVICES"))}},
      kCuda};
  if (shown == 0 && visible->entries.empty()) cause.covers = {kCuda};
  const auto hidden = [](const PhysicalDevice* known) {
    return known->hidden_by == HiddenBy::variable;
  };
  if (!visible->mistake)
    return std::ranges::any_of(snapshot.all_devices(), hidden) ? Causes{cause} : Causes{};

  cause.finding.severity = shown == 0 ? Severity::error : Severity::warning;
  cause.finding.action = Action::fix_software;
  cause.finding.evidence.push_back(*visible->mistake);
  if (probe.failure) cause.finding.evidence.push_back(probe.failure->describe());
  cause.finding.fix =
      "List each GPU once, as in 0,1, or make all GPUs visible:\nunset CUDA_VISIBLE_DEVICES";
  return {cause};
}

Causes compute_mode(const Snapshot& snapshot) {
  Causes causes;
  for (const PhysicalDevice& known : snapshot.devices) {
    if (known.visibility == Visibility::partitioned) continue;
    const bool prohibited = known.sensors.compute_mode.value == nvml::kProhibitedMode;
    const auto holder = who_computes(known.sensors);
    if (!prohibited && (known.sensors.compute_mode.value != nvml::kExclusiveMode || !holder))
      continue;
    causes.push_back(
        {{FindingId::compute_mode,
          prohibited ? Severity::error : Severity::warning,
          known.device.index,
          prohibited ? "The GPU's compute mode prohibits all work"
                     : "Another process holds the GPU exclusively",
          {"new contexts fail with " + describe_error(Api::cuda, cuda::kDeviceUnavailable)},
          (prohibited ? "Restore the default compute mode:"
                      : "Wait for that process, or let processes share the GPU:") +
              as_root(snapshot.system,
                      "nvidia-smi -c DEFAULT -i " + known.device.pci_address.value_or("0"))},
         std::nullopt,
         prohibited ? Parts{contexts_part(known.device.index)} : Parts{}});
    if (!prohibited) causes.back().finding.evidence.push_back("it is used by " + *holder);
  }
  return causes;
}

Causes jit_disabled(const Snapshot& snapshot, const TestResults& tests) {
  const auto variable = snapshot.system.jit_disabled_by();
  if (!variable || !snapshot.has_nvidia_gpu()) return {};
  Parts stopped;
  for (const Result& result : tests.results) {
    // The other tests run without the variable.
    if (result.key == "doctor.kernel" && result.status == Status::fail &&
        snapshot.devices.at(result.device.value()).has_nvidia_driver())
      stopped.push_back(contexts_part(*result.device));
  }
  return {{{FindingId::compiler_broken,
            stopped.empty() ? Severity::info : Severity::error,
            std::nullopt,
            *variable + " keeps NVIDIA's driver from compiling kernels",
            {"programs need machine code for this GPU, and no OpenCL program can run on it"},
            "Allow the driver to compile again:\nunset " + *variable},
           std::nullopt,
           stopped}};
}

Causes device_order(const Snapshot& snapshot) {
  Strings evidence;
  for (const PhysicalDevice& known : snapshot.devices) {
    const ApiRoute *cuda = known.find(Api::cuda), *nvml = known.find(Api::nvml);
    if (cuda && nvml && cuda->seen.ordinal != nvml->seen.ordinal)
      evidence.push_back(cuda->seen.id() + " is " + nvml->seen.id());
  }
  if (evidence.empty() || snapshot.system.variable("CUDA_VISIBLE_DEVICES")) return {};
  return {{{FindingId::device_order, Severity::info, std::nullopt,
            "CUDA and nvidia-smi number the GPUs differently", evidence,
            "To make them agree:\nexport CUDA_DEVICE_ORDER=PCI_BUS_ID"}}};
}

}  // namespace gpuinfo::rules
