#include <fmt/format.h>

#include "base/units.hpp"
#include "render/formats.hpp"

namespace gpuinfo {
namespace {

using Labels = std::vector<std::pair<std::string, std::string>>;

std::string label_value(const std::string& text) {
  return '"' + replace_all(replace_all(printable(text), "\\", "\\\\"), "\"", "\\\"") + '"';
}

/// Gauges, each family together and each series once, as the textfile collector demands.
class Gauges {
 public:
  explicit Gauges(std::string command) : command_(std::move(command)) {}

  double& series(const std::string& name, const std::string& help, const Labels& labels) {
    std::string text = "command=" + label_value(command_);
    for (const auto& [label, value] : labels) text += "," + label + "=" + label_value(value);
    Family& family = families_["gpuinfo_" + name];
    family.help = help;
    return family.series[text];
  }

  std::string text() const {
    std::string text;
    for (const auto& [name, family] : families_) {
      text += fmt::format("# HELP {0} {1}\n# TYPE {0} gauge\n", name, family.help);
      for (const auto& [labels, value] : family.series)
        text += fmt::format("{}{{{}}} {}\n", name, labels, value);
    }
    return text;
  }

 private:
  struct Family {
    std::string help;
    std::map<std::string, double> series;
  };

  std::string command_;
  std::map<std::string, Family> families_;
};

std::string index_label(std::optional<int> device) { return device ? std::to_string(*device) : ""; }

void add_device(const Device& device, Gauges& gauges) {
  const std::string index =
      device.index < 0 ? device.pci_address.value_or("") : index_label(device.index);
  gauges.series("device_info", "A device, described by its labels.",
                {{"device", index},
                 {"name", device.name},
                 {"type", name_of(device.type)},
                 {"uuid", device.uuid.value_or("")},
                 {"pci_address", device.pci_address.value_or("")},
                 {"driver_version", device.driver_version().value_or("")}}) = 1;
  const GpuActivity activity =
      device.usage.value_or(DeviceUsage{}).activity.value_or(GpuActivity{});
  const std::pair<const char*, std::optional<double>> readings[] = {
      {"memory_bytes", device.memory_bytes},
      {"memory_used_bytes", device.memory_used_bytes},
      {"memory_free_bytes", device.memory_free_bytes},
      {"utilization_ratio", device.utilization_ratio},
      {"temperature_celsius", device.temperature_celsius},
      {"power_watts", device.power_watts},
      {"power_limit_watts", device.power_limit_watts},
      {"sm_active_ratio", activity.sm_ratio},
      {"tensor_active_ratio", activity.tensor_ratio},
      {"memory_active_ratio", activity.memory_ratio}};
  for (const auto& [name, value] : readings) {
    if (value)
      gauges.series(std::string("device_") + name, "As read when the run started.",
                    {{"device", index}}) = *value;
  }
}

void add_result(const Result& result, Gauges& gauges) {
  Labels labels = {{"key", result.key},
                   {"device", index_label(result.device)},
                   {"api", result.api ? name_of(*result.api) : ""}};
  if (result.peer) labels.emplace_back("peer", index_label(result.peer));
  for (const auto& metric : result.metrics.items()) {
    // A saved report may have any text as a metric's name.
    const bool well_named = metric.key().find_first_not_of(
                                "abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos;
    if (metric.value().is_number() && well_named)
      gauges.series("result_" + metric.key(), "The metric of this name in the JSON report.",
                    labels) = metric.value();
  }
  labels.emplace_back("status", name_of(result.status));
  gauges.series("result_status", "A test's outcome, in its label.", labels) = 1;
}

}  // namespace

std::string render_prometheus(const Report& report) {
  Gauges gauges(report.command);
  for (const Verdict verdict : all_values<Verdict>()) {
    gauges.series("status", "1 for the run's verdict, 0 for the others.",
                  {{"status", name_of(verdict)}}) = verdict == report.verdict() ? 1 : 0;
  }
  for (const Action action : all_values<Action>()) {
    gauges.series("action",
                  "1 for the most serious action that the findings ask for, 0 for the others.",
                  {{"action", name_of(action)}}) = action == report.action() ? 1 : 0;
  }
  for (const Check& check : report.checks) {
    gauges.series("check_state", "The state of one thing that was looked at, in its label.",
                  {{"check", check.name},
                   {"device", index_label(check.device)},
                   {"state", name_of(check.state)}}) = 1;
  }
  gauges.series("start_time_seconds", "When the run started. Alert if it grows old.", {}) =
      parse_utc(report.started_at).value_or(0);
  gauges.series("duration_seconds", "How long the run took.", {}) = report.duration_seconds;
  for (const Device& device : report.devices) add_device(device, gauges);
  for (const Result& result : report.results) add_result(result, gauges);
  for (const Finding& finding : report.findings) {
    const auto with_host = [&finding](Labels labels) {
      if (finding.host) labels.emplace_back("host", *finding.host);
      return labels;
    };
    gauges.series("findings", "How many findings there are of this id.",
                  with_host({{"id", finding.name()},
                             {"severity", name_of(finding.severity)},
                             {"device", index_label(finding.device)}})) += 1;
    if (finding.severity != Severity::info)
      gauges.series("finding_actions",
                    "How many warnings and errors of this id ask for this action.",
                    with_host({{"id", finding.name()},
                               {"action", name_of(finding.action)},
                               {"pci_address", finding.pci_address.value_or("")}})) += 1;
  }
  return gauges.text();
}

}  // namespace gpuinfo
