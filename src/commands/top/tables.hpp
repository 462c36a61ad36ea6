#pragma once

#include "commands/top/history.hpp"
#include "render/page.hpp"

namespace gpuinfo {

/// A line for each GPU, and with a history also bars. If the performance counters do not all fit,
/// and there are lines to spare, they get a table of their own.
void draw_gpu_table(const Report& frame, const UsageHistory* history, bool has_spare_lines,
                    Page& page);
void draw_process_table(const Report& frame, Page& page);

}  // namespace gpuinfo
