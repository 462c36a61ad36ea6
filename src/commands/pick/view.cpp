#include "commands/views.hpp"

namespace gpuinfo {
namespace {

void draw_picked(const Report& report, Page& page) {
  Strings uuids;
  for (const Device& device : report.devices) uuids.push_back(device.uuid.value_or(""));
  if (!uuids.empty()) page.verbatim(join(uuids, ","));
}

}  // namespace

CommandView pick_view() { return {draw_picked, list_view().records, /*remarks_apart=*/true}; }

}  // namespace gpuinfo
