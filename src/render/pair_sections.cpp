#include "render/pair_sections.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "render/matrix.hpp"
#include "render/sections.hpp"
#include "report/peer_tests.hpp"

namespace gpuinfo {
namespace {

constexpr std::pair<const char*, const char*> kMatrices[] = {
    {peer_tests::kStaged, "Staged on the host, GB/s"},
    {peer_tests::kDirect, "Direct copy, GB/s"},
    {peer_tests::kIndirect, "The driver's copy without peer access, GB/s"},
    {peer_tests::kKernelWrite, "Written by a kernel, GB/s"},
    {peer_tests::kKernelRead, "Read by a kernel, GB/s"},
    {peer_tests::kMigrate, "Buffer migrated, GB/s"},
    {peer_tests::kTwoWay, "Both ways at once, total GB/s"},
    {peer_tests::kLatency, "Latency of 8 bytes, µs"},
    {peer_tests::kLoad, "All pairs at once, GB/s"}};

/// Higher is better.
double pair_speed(const Result* result) {
  const auto seconds = result->metric("median_seconds");
  return result->metric("bytes_per_second").value_or(seconds > 0 ? 1 / *seconds : 0);
}

Cell pair_cell(const Result& result, double best_speed) {
  if (result.status == Status::fail) return status_cell(result.status);
  const auto rate = result.metric("bytes_per_second"), seconds = result.metric("median_seconds");
  if (!rate && !seconds) return result.status == Status::pass ? Cell("ok") : Cell("-", Tone::dim);
  const double value = rate ? *rate / 1e9 : *seconds * 1e6;
  Cell cell = fmt::format("{:.{}f}", value, value < 0.995 ? 2 : value < 99.95 ? 1 : 0);
  cell.share = pair_speed(&result) / best_speed;
  return cell;
}

void draw_pair_matrix(const char* title, const std::vector<const Result*>& results,
                      const std::vector<int>& devices, Page& page) {
  std::map<std::string, size_t> reasons;
  for (const Result* result : results) {
    if (result->status == Status::skipped) ++reasons[result->reason.value_or("")];
  }
  Strings labels;
  for (const int device : devices) labels.push_back(std::to_string(device));
  page.gap();
  page.paragraph({title, page.view().document ? Tone::bold : Tone::plain}, 2);
  const double best_speed = pair_speed(std::ranges::max(results, {}, pair_speed));
  const bool any_ran =
      std::ranges::count(results, Status::skipped, &Result::status) < std::ssize(results);
  if (any_ran)
    draw_matrix(
        labels,
        [&](size_t row, size_t column) {
          const auto found = std::ranges::find_if(results, [&](const Result* result) {
            return result->device == devices[row] && result->peer == devices[column];
          });
          return found == results.end() ? Cell("-", Tone::dim) : pair_cell(**found, best_speed);
        },
        page);
  for (const auto& entry : reasons)
    page.paragraph({(any_ran ? "A dash means skipped: " : "Skipped: ") + entry.first, Tone::dim},
                   2);
}

void draw_members(const Report& report, const std::vector<int>& devices, Page& page) {
  std::map<std::string, std::vector<int>> by_name;
  for (const int index : devices) {
    if (const Device* device = report.find_device(index)) by_name[device->name].push_back(index);
  }
  for (const auto& [name, indices] : by_name)
    page.paragraph(fmt::format("{}: {}", fmt::join(indices, ", "), name), 2);
  // A device with a table of its own has its notes there.
  for (const Note& note : report.notes) {
    const auto has_table = [&note](const Result& result) {
      return result.device == note.device && !is_of_pair(result);
    };
    if (note.device && std::ranges::count(devices, note.device) > 0 &&
        std::ranges::none_of(report.results, has_table) && !page.view().quiet)
      page.paragraph(fmt::format("{}: {}", *note.device, note.text), 2);
  }
}

}  // namespace

bool is_of_pair(const Result& result) {
  return result.device && result.peer &&
         std::ranges::any_of(kMatrices,
                             [&result](const auto& matrix) { return result.key == matrix.first; });
}

void draw_pair_results(const Report& report, Page& page) {
  for (const Api api : all_values<Api>()) {
    std::map<std::string, std::vector<const Result*>> by_key;
    std::set<int> members;
    for (const Result& result : report.results) {
      if (!is_of_pair(result) || result.api != api) continue;
      by_key[result.key].push_back(&result);
      members.insert({*result.device, *result.peer});
    }
    if (members.empty()) continue;
    const std::vector<int> devices(members.begin(), members.end());
    page.heading(
        fmt::format("Copies from the row's device to the column's device ({})", name_of(api)));
    draw_members(report, devices, page);
    for (const auto& [key, title] : kMatrices) {
      if (!by_key.contains(key)) continue;
      // In a stress run, the other tests only serve to trace a fault to its pair.
      const bool of_interest = !by_key.contains(peer_tests::kLoad) ||
                               key == std::string_view(peer_tests::kLoad) || page.view().verbose ||
                               std::ranges::count(by_key[key], Status::fail, &Result::status) > 0;
      if (of_interest) draw_pair_matrix(title, by_key[key], devices, page);
    }
  }
}

}  // namespace gpuinfo
