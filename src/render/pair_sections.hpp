#pragma once

#include "render/page.hpp"
#include "report/report.hpp"

namespace gpuinfo {

/// Whether a result is a cell of a matrix, rather than a row of its device's table.
bool is_of_pair(const Result& result);

/// A matrix for each test of pairs, through each API.
void draw_pair_results(const Report& report, Page& page);

}  // namespace gpuinfo
