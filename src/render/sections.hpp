// The parts that tables and documents are put together from.
#pragma once

#include "render/page.hpp"
#include "report/report.hpp"

namespace gpuinfo {

/// "Device 0: NVIDIA H100 80GB HBM3 (cuda:0)".
std::string device_title(const Report& report, std::optional<int> device,
                         std::optional<Api> api = {});
/// A JSON value as people read it, in the unit of the metric or device field `name`.
std::string readable_value(const std::string& name, const Json& value);

Cell status_cell(Status status);
std::string platform_title(const Platform& platform);
/// "PASS".
std::string verdict_word(Verdict verdict);
/// "PASS:", in its colour.
Cell verdict_cell(Verdict verdict);

/// "2026-01-31 12:00:00 UTC, in 55.4 s, with gpuinfo 0.2.0".
std::string describe_run(const Report& report);
/// The host, and each device's serial number, UUID, VBIOS, driver, memory, power limit and link.
void draw_identity(const Report& report, Page& page);

/// Calls `draw` with the results of each device and API, between its heading and its notes.
void for_each_subject(const Report& report, Page& page,
                      const std::function<void(std::vector<const Result*>)>& draw);

/// A table for each family of tests. `below_table` may add to a table. If the verdict already says
/// why every test was skipped, a terminal gets no table without -v.
void draw_results(const Report& report, Page& page,
                  void (*below_table)(const std::vector<const Result*>&, Page&) = nullptr);

/// Temperature, power and clock through a stress run, from `details.series`.
void draw_stress_series(const Report& report, Page& page);
/// A section with a histogram for each result that has `details.spread`.
void draw_spreads(const Report& report, Page& page);

void draw_findings(const Report& report, Page& page);
/// What the most serious findings ask for, indented to stand below the verdict.
void draw_next_steps(const Report& report, Page& page);

}  // namespace gpuinfo
