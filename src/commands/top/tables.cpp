#include "commands/top/tables.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/sort.hpp"
#include "base/units.hpp"
#include "render/bars.hpp"
#include "render/device_cells.hpp"
#include "render/line_table.hpp"

namespace gpuinfo {
namespace {

constexpr size_t kWideColumns = 120;

std::string short_gpu_name(const Device& device) {
  std::string name = device.name;
  if (device.index < 0) return name + " " + device.pci_address.value_or("");
  if (const size_t profile = name.rfind("MIG "); device.parent)
    return "└ " + name.substr(profile == std::string::npos ? 0 : profile);
  for (const std::string_view word : {"NVIDIA ", "GeForce ", "AMD ", "Intel(R) "}) {
    if (name.starts_with(word)) name.erase(0, word.size());
  }
  return name;
}

Cell level_bar(std::optional<double> ratio, size_t cells) {
  if (!ratio) return {};
  return {share_bar(*ratio, cells), *ratio >= 0.9 ? Tone::warning : Tone::good};
}

Cell sparkline(const UsageHistory::Ratios& ratios, size_t cells) {
  const size_t shown = std::min(cells, ratios.size());
  std::string line(cells - shown, ' ');
  for (size_t i = ratios.size() - shown; i < ratios.size(); ++i) {
    const auto& ratio = ratios[i];
    line += ratio ? level_block(*ratio) : " ";
  }
  return {trim(line).empty() ? "" : line, Tone::good};
}

std::string whole_number(std::optional<double> value, const char* unit, double scale = 1) {
  return value ? fmt::format("{:.0f}{}", *value * scale, unit) : "";
}

std::string power_text(const Device& device) {
  if (!device.power_watts) return "";
  return whole_number(device.power_watts, "") + (device.power_limit_watts ? "/" : "") +
         whole_number(device.power_limit_watts, "") + "W";
}

/// In and out, in GB/s.
std::string traffic_text(std::optional<double> in, std::optional<double> out) {
  if (!in || !out) return "";
  return fmt::format("{:.1f}/{:.1f}", *in / 1e9, *out / 1e9);
}

/// "45s", "12m", "3h05m", "2d03h".
std::string age_text(double seconds) {
  const auto minutes = static_cast<int64_t>(seconds / 60), hours = minutes / 60;
  if (hours >= 24) return fmt::format("{}d{:02}h", hours / 24, hours % 24);
  if (hours > 0) return fmt::format("{}h{:02}m", hours, minutes % 60);
  return minutes > 0 ? fmt::format("{}m", minutes) : fmt::format("{:.0f}s", seconds);
}

/// The most important fact about the device's state.
Cell state_cell(const Report& frame, const Device& device) {
  const DeviceUsage& usage = device.usage.value();
  if (usage.stale_seconds) return {"stale " + age_text(*usage.stale_seconds), Tone::bad};
  const Strings throttles = usage.throttled_by.value_or(Strings{});
  Cell mark = fault_mark(frame, device);
  if (mark.text == "! throttling" && !throttles.empty()) mark.text = "! " + throttles.front();
  if (!mark.text.empty()) return mark;
  if (usage.state == UseState::idle) return {"idle", Tone::good};
  if (!throttles.empty() && !device.parent) return {throttles.front(), Tone::warning};
  return has_mig_instances(frame, device) ? "MIG" : name_of(usage.state);
}

std::vector<LineColumn> activity_columns() {
  return {{"SM", true, 1, 4},
          {"Tensor", true, 5},
          {"DRAM", true, 7},
          {"PCIe GB/s", true, 9},
          {"NVLink GB/s", true, 10, 11}};
}

Row activity_cells(const Device& device) {
  const GpuActivity now = device.usage.value().activity.value_or(GpuActivity{});
  return {percentage(now.sm_ratio), percentage(now.tensor_ratio), percentage(now.memory_ratio),
          traffic_text(now.pcie_rx_bytes_per_second, now.pcie_tx_bytes_per_second),
          traffic_text(now.nvlink_rx_bytes_per_second, now.nvlink_tx_bytes_per_second)};
}

template <typename T>
std::vector<T> joined_parts(std::initializer_list<std::vector<T>> parts) {
  std::vector<T> all;
  for (const std::vector<T>& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

Row gpu_row(const Report& frame, const Device& device, const UsageHistory* history, size_t width) {
  const DeviceUsage& usage = device.usage.value();
  const size_t bar_cells = width < kWideColumns ? 4 : 10,
               history_cells = width < kWideColumns ? 7 : width / 8;
  std::optional<double> filled;
  if (const auto used = device.memory_used_bytes; used && device.memory_free_bytes)
    filled = static_cast<double>(*used) /
             std::max(1.0, static_cast<double>(*used + *device.memory_free_bytes));
  Row row =
      joined_parts<Cell>({{index_text(device),
                           {short_gpu_name(device), Tone::bold},
                           percentage(device.utilization_ratio),
                           history ? level_bar(device.utilization_ratio, bar_cells) : Cell(),
                           history ? sparkline(history->utilization_of(device),
                                               std::min(history_cells, UsageHistory::kFrames))
                                   : Cell()},
                          activity_cells(device),
                          {memory_in_use(device), history ? level_bar(filled, bar_cells) : Cell(),
                           whole_number(device.temperature_celsius, "°C"), power_text(device),
                           whole_number(usage.clock_hertz, "", 1e-6)}});
  for (Cell& cell : row) {
    if (usage.stale_seconds) cell.tone = Tone::dim;
  }
  row.push_back(state_cell(frame, device));
  return row;
}

LineTable gpu_table(const Report& frame, const UsageHistory* history, bool with_activity,
                    size_t width) {
  std::vector<Row> rows;
  for (Device device : frame.devices) {
    if (!with_activity) device.usage.value().activity.reset();
    rows.push_back(gpu_row(frame, device, history, width));
  }
  const std::vector<LineColumn> before = {{"#", true},
                                          {.title = "Name",
                                           .shortest = width < kWideColumns ? 9U : 20U},
                                          {"Util", true},
                                          {"", false, 8},
                                          {"History", false, 3}},
                                after = {{"Mem GiB", true, 0, 9}, {"", false, 4},
                                         {"Temp", true},          {"Power", true, 2, 8},
                                         {"MHz", true, 4, 4},     {.title = "State", .least = 9}};
  return {joined_parts({before, activity_columns(), after}), rows, width,
          history && width < kWideColumns ? 1U : 2U};
}

/// A long path would leave no room for the program's name.
std::string without_folder(const std::string& command) {
  return command.starts_with('/') ? command.substr(command.rfind('/', command.find(' ')) + 1)
                                  : command;
}

Row process_row(const Device& device, const GpuProcess& process, size_t width) {
  const Cell command =
      process.command
          ? Cell(width < kWideColumns ? without_folder(*process.command) : *process.command)
          : Cell("(" + process.why_unread() + ")", Tone::dim);
  return {index_text(device),
          std::to_string(process.pid),
          process.user.value_or("?"),
          process.memory_bytes ? format_bytes(static_cast<double>(*process.memory_bytes)) : "?",
          process.idle.value_or(false) ? Cell("idle", Tone::warning)
                                       : Cell(percentage(process.utilization_ratio)),
          process.running_seconds ? age_text(*process.running_seconds) : "",
          process.placement(),
          {command.text, process.kind == GpuProcess::Kind::graphics ? Tone::dim : command.tone}};
}

}  // namespace

void draw_gpu_table(const Report& frame, const UsageHistory* history, bool has_spare_lines,
                    Page& page) {
  const size_t width = page.view().width;
  const LineTable whole = gpu_table(frame, history, /*with_activity=*/true, width);
  const auto dropped = [&whole](const LineColumn& column) {
    return whole.has_dropped(column.title);
  };
  if (!has_spare_lines || std::ranges::none_of(activity_columns(), dropped))
    return whole.draw(page);
  gpu_table(frame, history, /*with_activity=*/false, width).draw(page);
  std::vector<Row> rows;
  for (const Device& device : frame.devices) {
    if (device.usage.value().activity)
      rows.push_back(joined_parts<Cell>({{index_text(device)}, activity_cells(device)}));
  }
  page.gap();
  LineTable(joined_parts<LineColumn>({{{"#", true}}, activity_columns()}), rows, width).draw(page);
}

void draw_process_table(const Report& frame, Page& page) {
  std::vector<Row> rows;
  for (const Device& device : frame.devices) {
    auto processes = device.processes.value_or(std::vector<GpuProcess>{});
    sort_by(processes, &GpuProcess::memory_bytes, std::greater());
    for (const GpuProcess& process : processes)
      rows.push_back(process_row(device, process, page.view().width));
  }
  page.gap();
  LineTable({{"#", true},
             {"PID", true},
             {.title = "User", .shortest = 8},
             {"Memory", true, 0, 8},
             {"Util", true, 1},
             {"Time", true, 2},
             {.title = "Job or container", .shortest = 19},
             {.title = "Command", .shortest = 12}},
            rows, page.view().width)
      .draw(page);
}

}  // namespace gpuinfo
