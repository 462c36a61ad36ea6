#include <algorithm>

#include "commands/top/tables.hpp"
#include "commands/views.hpp"

namespace gpuinfo {
namespace {

void draw_top(const Report& frame, Page& page) {
  draw_gpu_table(frame, nullptr, /*has_spare_lines=*/true, page);
  draw_process_table(frame, page);
  page.gap();
  for (const Note& note : frame.notes) {
    if (note.device) page.paragraph(note.text);
  }
}

/// Each different value once, with spaces between them.
Json distinct_values(const Device& device,
                     const std::function<std::optional<std::string>(const GpuProcess&)>& value_of) {
  if (!device.processes) return {};
  Strings values;
  for (const GpuProcess& process : *device.processes) {
    const auto value = value_of(process);
    if (value && std::ranges::count(values, *value) == 0) values.push_back(*value);
  }
  return join(values, " ");
}

Json usage_fields(const Report& frame, const Device& device) {
  const DeviceUsage usage = device.usage.value_or(DeviceUsage{});
  Strings faults;
  for (const Finding& finding : frame.findings) {
    if (is_about(finding, device)) faults.push_back(finding.name());
  }
  Json fields = {{"time", frame.started_at},
                 {"elapsed_seconds", frame.duration_seconds},
                 {"index", device.index < 0 ? Json() : Json(device.index)},
                 {"name", device.name},
                 {"uuid", device.uuid},
                 {"pci_address", device.pci_address},
                 {"state", usage.state},
                 {"stale_seconds", usage.stale_seconds},
                 {"utilization_ratio", device.utilization_ratio},
                 {"memory_used_bytes", device.memory_used_bytes},
                 {"memory_free_bytes", device.memory_free_bytes},
                 {"temperature_celsius", device.temperature_celsius},
                 {"power_watts", device.power_watts},
                 {"power_limit_watts", device.power_limit_watts},
                 {"clock_hertz", usage.clock_hertz},
                 {"throttled_by", join(usage.throttled_by.value_or(Strings{}), " ")},
                 {"faults", join(faults, " ")}};
  fields.update(Json(usage.activity.value_or(GpuActivity{})));
  fields["pids"] =
      distinct_values(device, [](const GpuProcess& one) { return std::to_string(one.pid); });
  fields["users"] = distinct_values(device, &GpuProcess::user);
  fields["jobs"] = distinct_values(device, &GpuProcess::job);
  fields["containers"] = distinct_values(device, &GpuProcess::container);
  fields["pods"] = distinct_values(device, &GpuProcess::pod);
  return fields;
}

std::vector<Record> usage_records(const Report& frame, const View& /*view*/) {
  std::vector<Record> records(1);
  const Json blank = usage_fields(frame, {});
  for (const auto& field : blank.items()) records.front().emplace_back(field.key());
  for (const Device& device : frame.devices) {
    const Json fields = usage_fields(frame, device);
    records.emplace_back(fields.begin(), fields.end());
  }
  return records;
}

}  // namespace

CommandView top_view() { return {.draw = draw_top, .records = usage_records, .title = "Usage"}; }

}  // namespace gpuinfo
