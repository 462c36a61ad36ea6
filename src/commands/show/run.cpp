#include "commands/show/run.hpp"

#include <algorithm>
#include <set>

#include "diagnosis/listing.hpp"
#include "inventory/collect.hpp"

namespace gpuinfo {
namespace {

/// Keeps only the properties from the selected APIs, and from the selected devices' platforms.
void keep_selected_answers(Report& report, const Selection& selection) {
  std::set<int> platforms;
  for (Device& device : report.devices) {
    std::vector<Api> named = selection.named_apis(device);
    // For the commands that run work, an nvml: id selects a device but not an API.
    if (!selection.only_api() &&
        std::ranges::any_of(selection.selectors, [&device](const Selector& selector) {
          return lowercase(selector.text()).starts_with("nvml:") && selector.matches(device);
        }))
      named.push_back(Api::nvml);
    for (ApiEntry& entry : device.apis) {
      if (selection.api != ApiChoice::all && !named.empty() &&
          std::ranges::count(named, entry.api) == 0) {
        entry.properties.clear();
      } else if (entry.platform) {
        platforms.insert(*entry.platform);
      }
    }
  }
  if (selection.selectors.empty() && selection.api != ApiChoice::cuda &&
      selection.api != ApiChoice::nvml)
    return;
  for (Platform& platform : report.platforms) {
    if (!platforms.contains(platform.index)) platform.properties.clear();
  }
}

/// Drops the properties whose name and label both lack every one of `texts`. The report is untested
/// if that leaves none.
void keep_properties(Report& report, const Strings& texts) {
  if (texts.empty() || report.devices.empty()) return;
  size_t kept = 0;
  const auto filter = [&](Properties& properties) {
    std::erase_if(properties, [&](const Property& property) {
      return std::ranges::none_of(texts, [&](const std::string& text) {
        return contains_any_case(property.name, text) || contains_any_case(property.label, text);
      });
    });
    kept += properties.size();
  };
  for (Platform& platform : report.platforms) filter(platform.properties);
  for (Device& device : report.devices) {
    for (ApiEntry& entry : device.apis) filter(entry.properties);
  }
  if (kept == 0) report.untested_reason = "no property matches '" + join(texts, "' or '") + "'";
}

}  // namespace

Report show(const RunOptions& request, const Strings& texts, bool with_image_formats) {
  const Detail detail = with_image_formats ? Detail::image_formats : Detail::properties;
  Report report = list_devices(take_snapshot(request.supervision, {detail}), request.selection);
  keep_selected_answers(report, request.selection);
  keep_properties(report, texts);
  return report;
}

}  // namespace gpuinfo
