// Reports that have every part that a page can show.
#pragma once

#include "commands/views.hpp"
#include "report/stress_series.hpp"

namespace gpuinfo::test {

inline std::string shown_as(Format format, const Report& report, const View& view = {}) {
  return render(report, format, view_of(report.command), view);
}

/// Two GPUs, of which the second has failed.
inline Report sample_node_report() {
  Report report{.command = "check",
                .host = {"node17", "6.8.0"},
                .started_at = "2026-01-31T12:00:00Z",
                .duration_seconds = 55};
  StressSeries series;
  series.enter_phase(0, "stress.fp32");
  series.enter_phase(20, "stress.memory");
  for (int second = 0; second < 50; ++second) series.add(second, 40 + second, 600, 1.9e9);
  for (int index = 0; index < 2; ++index) {
    const std::string digit = std::to_string(index);
    report.devices.push_back({.index = index,
                              .name = "NVIDIA H100",
                              .type = DeviceType::gpu,
                              .uuid = "GPU-abc" + digit,
                              .pci_address = "0000:1" + digit + ":00.0",
                              .serial = "165000" + digit,
                              .memory_bytes = uint64_t{80} << 30,
                              .apis = {{Api::cuda, "cuda:" + digit, "580.1"}},
                              .power_limit_watts = 700,
                              .vbios = "96.00.A" + digit,
                              .best_link = PcieLink{5, 16}});
    report.checks.push_back({"ecc", index, index ? CheckState::fail : CheckState::pass, "counted"});
    report.results.push_back(
        {.test = "stress.fp32",
         .key = "stress.fp32",
         .device = index,
         .api = Api::cuda,
         .metrics = {{"operations_per_second", 60e12}},
         .details = {{"series", series}, {"peak_operations_per_second", 80e12}}});
    report.results.push_back({.test = "peer.direct",
                              .key = "peer.direct",
                              .device = index,
                              .api = Api::cuda,
                              .metrics = {{"bytes_per_second", 371e9}},
                              .peer = 1 - index});
  }
  report.findings.push_back({FindingId::gpu_lost,
                             Severity::error,
                             1,
                             "The GPU is gone",
                             {"it gave no answer"},
                             "Reboot with:\nsudo reboot",
                             Action::reboot});
  report.notes.push_back({"A remark."});
  return report;
}

/// Each node has a finding. Those of the even ones all say the same.
inline Report sample_fleet_report(int nodes, const std::string& ending = "") {
  Report report{.command = "compare", .host = {"login"}, .started_at = "2026-01-31T12:00:00Z"};
  const Json spread = Json::parse(R"({"metric": "operations_per_second", "median": 66e12,
      "bins": [{"low": 33e12, "high": 50e12, "count": 1}, {"low": 50e12, "high": 67e12, "count": 99}],
      "outliers": [{"host": "node1", "gpu": "0000:3b:00.0", "value": 33e12}]})");
  report.results.push_back({.test = "compare.group",
                            .key = "compare.stress.fp32",
                            .parameters = {{"name", "NVIDIA H100"}},
                            .metrics = {{"outliers", 3}},
                            .details = {{"spread", spread}}});
  for (int node = 0; node < nodes; ++node) {
    const std::string host = "node" + std::to_string(node) + ending;
    report.findings.push_back(
        {.id = FindingId::node_failed,
         .summary = host + " failed" + (node % 2 == 0 ? "" : " " + std::to_string(node) + " times"),
         .evidence = {"seen on " + host},
         .fix = "Look at it:\nssh " + host,
         .host = host});
  }
  return report;
}

}  // namespace gpuinfo::test
