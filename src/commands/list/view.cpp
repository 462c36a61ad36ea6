#include <fmt/format.h>

#include <algorithm>

#include "commands/list/device_fields.hpp"
#include "commands/views.hpp"
#include "render/device_cells.hpp"
#include "render/line_table.hpp"
#include "render/sections.hpp"

namespace gpuinfo {
namespace {

void draw_branch(const Report& report, const std::string& title, const std::string& detail, Api api,
                 std::optional<int> platform, Page& page) {
  std::vector<Row> rows;
  for (const Device& device : report.devices) {
    for (const ApiEntry& entry : device.apis) {
      if (entry.api == api && entry.platform == platform)
        rows.push_back({"├─", entry.id, device_title(report, device.index)});
    }
  }
  if (rows.empty() && !platform) return;
  page.heading(title);
  if (!detail.empty()) page.paragraph({detail, Tone::dim});
  if (rows.empty()) rows.push_back({"", {"no devices", Tone::dim}});
  rows.back().front() = "└─";
  page.table({{}, {}, {"", Column::Fit::wrap}}, rows);
}

Cell device_mark(const Report& report, const Device& device) {
  if (Cell fault = fault_mark(report, device); !fault.text.empty()) return fault;
  if (device.parent) return {fmt::format("MIG of {}", *device.parent), Tone::dim};
  if (has_mig_instances(report, device)) return {"MIG", Tone::dim};
  const bool of_nvidia =
      device.find_api(Api::nvml) || contains(device.vendor.value_or(""), "NVIDIA");
  return of_nvidia && !device.find_api(Api::cuda) ? Cell("no CUDA", Tone::warning) : Cell();
}

void draw_overview(const Report& report, Page& page) {
  const bool only_gpus = std::ranges::all_of(report.devices, &Device::is_gpu);
  std::vector<Row> rows;
  for (const Device& device : report.devices) {
    Strings ids;
    for (const ApiEntry& entry : device.apis) {
      if (entry.api != Api::nvml || device.apis.size() == 1) ids.push_back(entry.id);
    }
    rows.push_back({std::to_string(device.index), device.name,
                    only_gpus ? "" : name_of(device.type), memory_in_use(device),
                    percentage(device.utilization_ratio),
                    readable_value("temperature_celsius", device.temperature_celsius),
                    readable_value("power_watts", device.power_watts),
                    device.pci_address.value_or(""), join(ids, " "), device_mark(report, device)});
  }
  LineTable({{"#", true},
             {.title = "Name", .shortest = 21},
             {"Type", false, 2},
             {"Mem GiB", true},
             {"Util", true},
             {"Temp", true},
             {"Power", true, 4},
             {"PCI address", false, 3},
             {"Ids", false, 1},
             {}},
            rows, page.view().width)
      .draw(page);
  page.gap();
  for (const std::string& title : driver_titles(report)) page.paragraph({title, Tone::dim});
}

void draw_devices(const Report& report, Page& page) {
  const bool usual = page.view().fields.empty();
  // Scripts read the columns that come without a header.
  if (usual && page.view().header && !page.view().verbose) return draw_overview(report, page);
  const auto fields =
      device_fields(usual ? Strings{"index", "name", "type", "memory", "pci", "driver", "ids",
                                    "parent", "temperature", "power", "memory_used"}
                          : page.view().fields);
  std::vector<Column> columns;
  for (const DeviceField& field : fields) {
    // A script that names its fields expects one line for each device.
    columns.push_back(usual ? field.column
                            : Column{field.column.title, field.column.fit == Column::Fit::right
                                                             ? Column::Fit::right
                                                             : Column::Fit::left});
  }
  std::vector<Row> rows;
  for (const Device& device : report.devices) {
    Row& row = rows.emplace_back();
    for (const DeviceField& field : fields) {
      const Json value = field.value(device);
      row.emplace_back(!value.is_null() ? readable_value(field.name, value) : usual ? "" : "-");
    }
  }
  if (!rows.empty()) page.table(columns, rows);
}

void draw_platform_tree(const Report& report, Page& page) {
  for (const Platform& platform : report.platforms) {
    const std::string detail = platform.version.value_or("unknown version") +
                               (platform.library ? ", from " + *platform.library : "");
    draw_branch(report, platform_title(platform), detail, Api::opencl, platform.index, page);
  }
  draw_branch(report, "CUDA", "", Api::cuda, std::nullopt, page);
  draw_branch(report, "NVML", "", Api::nvml, std::nullopt, page);
}

std::vector<Record> device_records(const Report& report, const View& view) {
  // Scripts read these by position, so the fields after them come only on request.
  Strings usual = device_field_names();
  usual.erase(std::ranges::find(usual, "serial") + 1, usual.end());
  const auto fields = device_fields(view.fields.empty() ? usual : view.fields);
  std::vector<Record> records(1);
  for (const DeviceField& field : fields) records.front().emplace_back(field.name);
  for (const Device& device : report.devices) {
    Record& record = records.emplace_back();
    for (const DeviceField& field : fields) record.push_back(field.value(device));
  }
  return records;
}

std::vector<Record> platform_records(const Report& report) {
  std::vector<Record> records = {{"index", "name", "vendor", "version", "library", "device_count"}};
  for (const Platform& one : report.platforms)
    records.push_back(
        {one.index, one.name, one.vendor, one.version, one.library, one.device_count});
  return records;
}

void draw_list(const Report& report, Page& page) {
  page.view().platform_tree ? draw_platform_tree(report, page) : draw_devices(report, page);
}

std::vector<Record> list_records(const Report& report, const View& view) {
  return view.platform_tree ? platform_records(report) : device_records(report, view);
}

}  // namespace

CommandView list_view() { return {.draw = draw_list, .records = list_records, .title = "Devices"}; }

}  // namespace gpuinfo
