#include "diagnosis/fleet/records.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/units.hpp"
#include "report/test_descriptors.hpp"

namespace gpuinfo {
namespace {

std::string model_of(const Device& device) {
  return device.name.substr(0, device.name.find(" MIG "));
}

std::map<std::string, int> count_gpus_by_model(const Report& report) {
  std::map<std::string, int> gpus;
  std::set<int> counted;
  for (const Device& device : report.devices) {
    // Reports of work list a MIG GPU's instances, and not the GPU.
    if (device.is_gpu() && counted.insert(device.parent.value_or(device.index)).second)
      ++gpus[model_of(device)];
  }
  return gpus;
}

bool is_used_by_others(const Device& device, const std::vector<const Result*>& results) {
  // A container sees the load of other people's processes, but not the processes.
  return device.utilization_ratio >= 0.5 ||
         (device.processes && std::ranges::count(*device.processes, GpuProcess::Kind::compute,
                                                 &GpuProcess::kind) > 0) ||
         std::ranges::any_of(results, [](const Result* result) {
           return result->details.contains("other_processes");
         });
}

/// The width of the link under load, because an idle link may narrow. Zero if it was never seen
/// under load.
int lanes_in_use(const std::vector<const Result*>& results) {
  double lanes = 0;
  for (const Result* result : results) {
    if (lanes == 0) lanes = result->metric("pcie_lanes").value_or(0);
    static const Json::json_pointer width("/pcie_link/width");
    if (result->details.contains("pcie_link") && result->details.contains(width) &&
        result->details[width].is_number())
      lanes = result->details[width].get<double>();
  }
  return lanes > 0 && lanes <= 64 ? static_cast<int>(lanes) : 0;
}

/// Older reports do not give it, but a GPU counts its errors only while ECC is on.
std::optional<bool> ecc_mode(const Device& device, const std::vector<const Result*>& results,
                             const Report& report) {
  if (device.ecc_enabled) return device.ecc_enabled;
  for (const Finding& finding : report.findings) {
    if (finding.id == FindingId::ecc_disabled && is_about(finding, device)) return false;
  }
  for (const Result* result : results) {
    if (result->metric("uncorrected_errors")) return true;
  }
  return std::nullopt;
}

}  // namespace

void FleetRecords::add(const Report& report, const std::string& label) {
  NodeRecord& node = nodes.emplace_back(NodeRecord{.name = report.host.node_name(),
                                                   .command = report.command,
                                                   .started_at = report.started_at,
                                                   .started_seconds = parse_utc(report.started_at),
                                                   .findings = node_findings(report)});
  node.findings.shrink_to_fit();
  for (const std::string& name : {report.host.name, label}) {
    if (!name.empty() && name != node.name) node.other_names.push_back(name);
  }
  for (const Device& device : report.devices) {
    if (device.is_gpu() && device.uuid && !device.parent)
      node.uuid_hashes.push_back(std::hash<std::string>()(*device.uuid));
  }
  const auto gpus = count_gpus_by_model(report);
  const auto commonest =
      std::ranges::max_element(gpus, {}, [](const auto& entry) { return entry.second; });
  if (!gpus.empty()) node.model = shared(commonest->first);
  if (!report.untested_reason) node.gpus = gpus.empty() ? 0 : commonest->second;

  std::map<int, std::vector<const Result*>> results;
  for (const Result& result : report.results) {
    if (!result.device) continue;
    node.tested |= result.status != Status::skipped && report.find_device(result.device);
    // Each node has compared its own pairs, and knows which of them are alike.
    if (!result.peer) results[*result.device].push_back(&result);
  }
  for (const Device& device : report.devices) add_device(device, results[device.index], report);
}

void FleetRecords::add_device(const Device& device, const std::vector<const Result*>& results,
                              const Report& report) {
  DeviceRecord& record =
      devices.emplace_back(DeviceRecord{.node = &nodes.back(),
                                        .model = shared(model_of(device)),
                                        .place = shared(device_place(device)),
                                        .driver = shared(device.driver_version().value_or("")),
                                        .vbios = shared(device.vbios.value_or("")),
                                        .power_limit_watts = device.power_limit_watts.value_or(0),
                                        .celsius = device.temperature_celsius.value_or(0),
                                        .lanes = lanes_in_use(results),
                                        .ecc = ecc_mode(device, results, report),
                                        .has_address = device.pci_address.has_value(),
                                        .has_nvml = device.find_api(Api::nvml) != nullptr,
                                        .busy = is_used_by_others(device, results)});
  double loaded_seconds = 0;
  std::string load;
  for (const Result* result : results) {
    // Reports of release 0.1 have the limit only in their results.
    if (record.power_limit_watts <= 0)
      record.power_limit_watts = result->metric("power_limit_watts").value_or(0);
    record.celsius = std::max(record.celsius, result->metric("temperature_celsius").value_or(0));
    if (!record.busy) add_score(device, *result);
    if (const auto seconds = result->metric("run_seconds")) {
      loaded_seconds += *seconds;
      const auto asked = result->parameters.find("duration_seconds");
      load += result->key + (asked != result->parameters.end() && asked->is_number()
                                 ? fmt::format("{}", asked->get<double>())
                                 : "");
    }
  }
  constexpr double kHeatingSeconds = 10;
  if (loaded_seconds >= kHeatingSeconds) record.load = shared(load);
}

void FleetRecords::add_score(const Device& device, const Result& result) {
  const auto score = score_of(result);
  const TestDescriptor& test = describe_test(result);
  // Ratios of anything outside these bounds would overflow. MIG instances share their link.
  if (!score || score->value < 1e-30 || score->value > 1e30 || (device.parent && test.uses_link()))
    return;
  // Memory sizes tell MIG instances apart, but differ a little between drivers. The number of GPUs
  // tells apart servers whose links are shared in other ways.
  ScoreGroup& group = groups[fmt::format(
      "{} {} {} {}", device.name, device.parent ? device.memory_bytes.value_or(0) / kGiB : 0,
      score->conditions, test.uses_link() ? nodes.back().gpus.value_or(0) : 0)];
  if (group.samples.empty())
    group = {device.name, result.key, *score,
             test.uses_link() || !(test.steady || test.peak == PeakKind::memory)};
  group.samples.push_back({score->value, static_cast<float>(std::min(score->noise, 1e3)),
                           static_cast<uint32_t>(devices.size() - 1)});
}

std::string join_places(const std::vector<const DeviceRecord*>& devices) {
  Strings places;
  for (const DeviceRecord* device : devices) {
    // MIG instances have the address of their GPU.
    if (std::ranges::count(places, device->place) == 0) places.emplace_back(device->place);
  }
  return join(places, ", ");
}

}  // namespace gpuinfo
