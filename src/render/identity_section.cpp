// What a report is about: when and where it was made, and which cards those were.
#include <fmt/format.h>

#include <algorithm>

#include "base/units.hpp"
#include "render/device_cells.hpp"
#include "render/sections.hpp"

namespace gpuinfo {
namespace {

using Known = std::optional<std::string>;

Known quantity_of(MetricUnit unit, std::optional<double> value) {
  return value ? Known(format_quantity(unit, *value)) : std::nullopt;
}

/// Older reports have the VBIOS only among the properties of `show`.
Known vbios_of(const Device& device) {
  if (device.vbios) return device.vbios;
  for (const ApiEntry& entry : device.apis) {
    for (const Property& property : entry.properties) {
      if (property.value.is_string() &&
          (property.name == "nvmlDeviceGetVbiosVersion" || property.name == "vbios_version"))
        return property.value.get<std::string>();
    }
  }
  return std::nullopt;
}

/// Older reports have it in the results of the stress phases alone.
Known power_limit_of(const Report& report, const Device& device) {
  std::optional<double> watts = device.power_limit_watts;
  for (const Result& result : report.results) {
    if (!watts && result.device == device.index) watts = result.metric("power_limit_watts");
  }
  return quantity_of(MetricUnit::watts, watts);
}

/// An idle link slows down, so only a reading under load shows its real speed.
Known link_in_words(const Report& report, const Device& device) {
  for (const Result& result : report.results) {
    if (result.device != device.index || !result.details.contains("pcie_link")) continue;
    try {
      return result.details.at("pcie_link").get<PcieLink>().describe();
    } catch (const Json::exception&) {
      break;
    }
  }
  return device.best_link ? Known("up to " + device.best_link->describe()) : std::nullopt;
}

struct IdentityField {
  const char* title;
  Known value;
  bool expected_of_gpu = true;  ///< So that its absence is worth saying.
  bool unique = false;
};

std::vector<IdentityField> identity_of(const Report& report, const Device& device) {
  return {{"Model", device.name},
          {"Memory", quantity_of(MetricUnit::bytes, device.memory_bytes)},
          {"Driver", device.driver_version()},
          {"CUDA", device.cuda_version, false},
          {"VBIOS", vbios_of(device)},
          {"Power limit", power_limit_of(report, device)},
          {"Link", link_in_words(report, device)},
          {"PCI address", device.pci_address, true, true},
          {"Serial", device.serial, true, true},
          {"UUID", device.uuid, true, true}};
}

Cell identity_cell(const IdentityField& field, const Device& device) {
  if (field.value) return *field.value;
  return {field.expected_of_gpu && device.is_gpu() ? "unknown" : "", Tone::dim};
}

}  // namespace

std::string describe_run(const Report& report) {
  const auto started = parse_utc(report.started_at);
  const std::string date = started ? format_utc(*started) : "Date unknown";
  return fmt::format("{}, in {}, with gpuinfo {}", date, format_seconds(report.duration_seconds),
                     report.version());
}

void draw_identity(const Report& report, Page& page) {
  std::vector<Row> facts = {{"Host", report.host.name}};
  if (!page.view().document)
    facts.insert(facts.begin(),
                 {Row{"Command", "gpuinfo " + report.command}, Row{"Date", describe_run(report)}});
  if (report.host.node_name() != report.host.name)
    facts.push_back({"Slurm node", report.host.node_name()});
  if (report.host.kernel) facts.push_back({"Kernel", *report.host.kernel});
  // What all devices have in common is said once, and the rest in a row for each.
  std::vector<std::vector<IdentityField>> devices;
  std::vector<Row> rows;
  for (const Device& device : report.devices) {
    devices.push_back(identity_of(report, device));
    rows.push_back({index_text(device)});
  }
  std::vector<Column> columns = {{"#", Column::Fit::right}};
  for (size_t i = 0; !devices.empty() && i < devices.front().size(); ++i) {
    const IdentityField& first = devices.front()[i];
    const auto same = [&](const auto& fields) { return fields[i].value == first.value; };
    if (devices.size() == 1 ||
        ((!first.unique || !first.value) && std::ranges::all_of(devices, same))) {
      Cell cell = identity_cell(first, report.devices.front());
      if (i == 0 && devices.size() > 1)
        cell.text = fmt::format("{} × {}", devices.size(), cell.text);
      if (!cell.text.empty()) facts.push_back({first.title, cell});
      continue;
    }
    columns.push_back(
        {first.title, i == 0 ? Column::Fit::wrap : Column::Fit::left, /*spills=*/i > 0});
    for (size_t row = 0; row < rows.size(); ++row)
      rows[row].push_back(identity_cell(devices[row][i], report.devices[row]));
  }
  page.facts(facts);
  page.gap();
  if (columns.size() > 1) page.table(columns, rows);
  page.gap();
}

}  // namespace gpuinfo
