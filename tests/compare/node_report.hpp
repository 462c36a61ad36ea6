// Reports of made-up nodes.
#pragma once

#include "report/report.hpp"

namespace gpuinfo::test {

inline Report node_report(const std::string& host, int gpus = 2) {
  Report report{.command = "check", .host = {host}, .started_at = "2026-01-31T09:30:00Z"};
  for (int i = 0; i < gpus; ++i) {
    report.devices.push_back({.index = i,
                              .name = "H100",
                              .type = DeviceType::gpu,
                              .uuid = "GPU-" + host + "-" + std::to_string(i),
                              .pci_address = "0000:1" + std::to_string(i) + ":00.0",
                              .apis = {{Api::cuda, "cuda:0", "580.1"}, {Api::nvml, "nvml:0"}}});
    report.results.push_back({.test = "stress.fp32",
                              .key = "stress.fp32",
                              .device = i,
                              .api = Api::cuda,
                              .parameters = {{"seed", host.size()}, {"contexts", 1}},
                              .metrics = {{"operations_per_second", 6e13 + i * 1e11}}});
  }
  return report;
}

inline Result copy_result(int device) {
  return {.test = "stress.transfer",
          .key = "stress.transfer",
          .device = device,
          .api = Api::cuda,
          .metrics = {{"bytes_per_second", 7e10}},
          .details = {{"pcie_link", {{"generation", 5}, {"width", 16}}}}};
}

inline void scale_rates(Result& result, double factor) {
  for (const char* name : {"operations_per_second", "bytes_per_second"}) {
    if (const auto rate = result.metric(name)) result.metrics[name] = *rate * factor;
  }
}

/// The ranges of a fleet's nodes that are in this state.
inline std::string hosts_that_are(const Report& fleet, const std::string& state) {
  return fleet.results.front().details.at("hosts").at(state);
}

}  // namespace gpuinfo::test
