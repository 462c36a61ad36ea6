#include <fmt/format.h>

#include <algorithm>

#include "commands/views.hpp"
#include "render/sections.hpp"

namespace gpuinfo {
namespace {

void draw_property_groups(const std::string& title, const Properties& properties, Page& page) {
  if (properties.empty()) return;
  page.heading(title);
  Strings groups;
  for (const Property& property : properties) {
    if (std::ranges::count(groups, property.group) == 0) groups.push_back(property.group);
  }
  std::vector<Row> rows;
  for (const std::string& group : groups) {
    // A saved report has no groups or labels, only the names from the APIs.
    if (!group.empty()) rows.push_back({{group, Tone::bold}});
    for (const Property& property : properties) {
      if (property.group != group) continue;
      rows.push_back({"  " + property.label,
                      {property.text, property.value.is_null() ? Tone::dim : Tone::plain},
                      page.view().verbose ? property.name : ""});
    }
  }
  page.table({{}, {"", Column::Fit::wrap}, {"", Column::Fit::left, true}}, rows);
}

void draw_properties(const Report& report, Page& page) {
  for (const Device& device : report.devices) {
    for (const ApiEntry& entry : device.apis) {
      draw_property_groups(fmt::format("{} ({})", device_title(report, device.index), entry.id),
                           entry.properties, page);
    }
  }
  for (const Platform& platform : report.platforms)
    draw_property_groups(platform_title(platform), platform.properties, page);
}

std::vector<Record> property_records(const Report& report, const View& /*view*/) {
  std::vector<Record> records = {{"device", "id", "property", "value"}};
  for (const Device& device : report.devices) {
    for (const ApiEntry& entry : device.apis) {
      for (const Property& property : entry.properties)
        records.push_back({device.index, entry.id, property.name, property.value});
    }
  }
  for (const Platform& platform : report.platforms) {
    for (const Property& property : platform.properties) {
      records.push_back(
          {nullptr, "opencl:" + std::to_string(platform.index), property.name, property.value});
    }
  }
  return records;
}

}  // namespace

CommandView show_view() {
  return {.draw = draw_properties, .records = property_records, .title = "Properties"};
}

}  // namespace gpuinfo
