// Views of the timelines that the overlap results carry.
#pragma once

#include "render/page.hpp"
#include "report/report.hpp"

namespace gpuinfo {

/// The most informative timelines of one device and API, or all of them with -v.
void draw_timelines(const std::vector<const Result*>& results, Page& page);
std::string render_timeline_svg(const Report& report);
/// In the Trace Event format, which Perfetto opens.
std::string render_timeline_trace(const Report& report);

}  // namespace gpuinfo
