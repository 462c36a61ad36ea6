#include "report/report.hpp"

#include <algorithm>

#include "base/sort.hpp"

namespace gpuinfo {

const ApiEntry* Device::find_api(Api api) const {
  const auto found = std::ranges::find(apis, api, &ApiEntry::api);
  return found == apis.end() ? nullptr : &*found;
}

std::optional<std::string> Device::driver_version() const {
  for (const ApiEntry& entry : apis) {
    if (entry.driver_version) return entry.driver_version;
  }
  return std::nullopt;
}

std::optional<double> Result::metric(const std::string& name) const {
  const auto found = metrics.find(name);
  if (found == metrics.end() || !found->is_number()) return std::nullopt;
  return found->get<double>();
}

bool is_about(const Finding& finding, const Device& device) {
  return finding.device ? finding.device == device.index || finding.device == device.parent ||
                              finding.peer == device.index
                        : finding.pci_address && finding.pci_address == device.pci_address;
}

void sort_by_subject(std::vector<Result>& results) {
  sort_by(results, [](const Result& result) { return std::pair(result.device, result.api); });
}

std::string Report::version() const { return saved.gpuinfo_version.value_or(GPUINFO_VERSION); }

Verdict Report::verdict() const {
  const auto any = [this](Status status, Severity severity) {
    return std::ranges::count(results, status, &Result::status) > 0 ||
           std::ranges::count(findings, severity, &Finding::severity) > 0;
  };
  if (any(Status::fail, Severity::error)) return Verdict::fail;
  if (untested_reason) return Verdict::untested;
  return any(Status::warn, Severity::warning) ? Verdict::warn : Verdict::pass;
}

const Device* Report::find_device(std::optional<int> index) const {
  const auto found = std::ranges::find(devices, index.value_or(-1), &Device::index);
  return found == devices.end() ? nullptr : &*found;
}

}  // namespace gpuinfo
