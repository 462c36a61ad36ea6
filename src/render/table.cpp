#include "render/formats.hpp"
#include "render/sections.hpp"

namespace gpuinfo {
namespace {

void draw_remarks(const Report& report, Page& page) {
  draw_findings(report, page);
  page.gap();
  if (report.untested_reason)
    page.paragraph(*report.untested_reason + ".", 0, {"UNTESTED:", Tone::warning});
  for (const Note& note : report.notes) {
    if (!note.device) page.paragraph(note.text);
  }
}

}  // namespace

std::string render_table(const Report& report, const View& view) {
  Page page(view);
  if (report.command == "show") {
    draw_properties(report, page);
  } else if (view.platform_tree) {
    draw_platform_tree(report, page);
  } else {
    draw_devices(report, page);
  }
  if (view.header) draw_remarks(report, page);
  return page.text();
}

std::string render_remarks(const Report& report, const View& view) {
  Page page(view);
  draw_remarks(report, page);
  return page.text();
}

}  // namespace gpuinfo
