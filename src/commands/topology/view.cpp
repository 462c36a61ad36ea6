#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "commands/topology/tree.hpp"
#include "commands/views.hpp"
#include "render/matrix.hpp"
#include "report/metrics.hpp"

namespace gpuinfo {
namespace {

const Link* link_between(const Report& report, const Device& one, const Device& other) {
  const auto is_end = [](const Device& gpu, std::optional<int> index,
                         const std::optional<std::string>& address) {
    return index.value_or(-1) == gpu.index && address == gpu.pci_address;
  };
  const auto found = std::ranges::find_if(report.links, [&](const Link& link) {
    return is_end(one, link.device, link.pci_address) &&
           is_end(other, link.peer, link.peer_pci_address);
  });
  return found == report.links.end() ? nullptr : &*found;
}

/// A row for each label that the tables use, with the rates that the hardware states.
void draw_legend(const Report& report, Page& page) {
  std::map<std::pair<LinkKind, std::optional<int>>, std::set<double>> used;
  for (const Link& link : report.links) {
    std::set<double>& rates = used[{link.kind, link.count}];
    if (link.bytes_per_second) rates.insert(*link.bytes_per_second);
  }
  for (const Device& gpu : report.devices) {
    if (gpu.placement && gpu.placement->adapter_link)
      used.try_emplace({*gpu.placement->adapter_link, std::nullopt});
  }
  std::vector<Row> rows;
  for (const auto& [way, rates] : used) {
    const auto rate = [](double value) {
      return format_quantity(MetricUnit::bytes_per_second, value);
    };
    const auto& [kind, count] = way;
    std::string meaning = link_meaning(kind);
    if (kind <= LinkKind::nvswitch)
      meaning += count ? ", " + count_of(*count, "link") : ", with an unknown number of links";
    if (!rates.empty())
      meaning +=
          fmt::format(", {}{} each way", rates.size() > 1 ? rate(*rates.begin()) + " to " : "",
                      rate(*rates.rbegin()));
    rows.push_back({link_label(kind, count), {meaning, Tone::dim}});
  }
  page.gap();
  page.table({{}, {"", Column::Fit::wrap}}, rows, 2);
}

void draw_pairs(const Report& report, Page& page) {
  Strings labels, without_access;
  for (const Device& gpu : report.devices) labels.push_back(gpu_label(gpu));
  page.heading("Between GPUs");
  draw_matrix(
      labels,
      [&report](size_t row, size_t column) -> Cell {
        const Link* link = link_between(report, report.devices[std::min(row, column)],
                                        report.devices[std::max(row, column)]);
        if (!link) return "";
        return {link_label(link->kind, link->count),
                link->kind < LinkKind::pix ? Tone::good : Tone::plain};
      },
      page);
  for (const Link& link : report.links) {
    if (link.peer_access == false)
      without_access.push_back(
          fmt::format("{}-{}", link.device.value_or(-1), link.peer.value_or(-1)));
  }
  if (without_access.empty()) return;
  page.gap();
  page.paragraph(
      {fmt::format(
           "CUDA offers no peer access {}. That is normal, and those copies go through the host.",
           without_access.size() == report.links.size()
               ? "between these GPUs"
               : "for the pairs " + join(without_access, ", ")),
       Tone::dim},
      2);
}

void draw_placements(const Report& report, Page& page) {
  std::vector<Row> rows;
  for (const Device& gpu : report.devices) {
    const Placement place = gpu.placement.value_or(Placement{});
    rows.push_back({gpu_label(gpu), place.partitions > 1 ? std::to_string(place.partitions) : "",
                    place.numa_node ? std::to_string(*place.numa_node) : "?",
                    place.cpus.value_or(""),
                    place.adapter_link
                        ? link_label(*place.adapter_link) + " " + join(place.nearest_adapters, ", ")
                        : ""});
  }
  const auto says_something = [](const Device& gpu) {
    return gpu.placement && (gpu.placement->numa_node || gpu.placement->adapter_link ||
                             gpu.placement->partitions > 1);
  };
  if (std::ranges::none_of(report.devices, says_something)) return;
  using enum Column::Fit;
  page.heading("Near each GPU");
  page.table(
      {{}, {"Partitions", right}, {"NUMA", right}, {"CPUs", wrap}, {"Network adapters", wrap}},
      rows, 2);
}

void draw_topology(const Report& report, Page& page) {
  if (report.devices.empty()) return;
  draw_pci_tree(report, page);
  draw_placements(report, page);
  if (!report.links.empty()) draw_pairs(report, page);
  draw_legend(report, page);
}

std::vector<Record> link_records(const Report& report, const View& /*view*/) {
  std::vector<Record> records = {{"device", "peer", "kind", "count", "bytes_per_second",
                                  "peer_access", "pci_address", "peer_pci_address"}};
  for (const Link& link : report.links)
    records.push_back({link.device, link.peer, link.kind, link.count, link.bytes_per_second,
                       link.peer_access, link.pci_address, link.peer_pci_address});
  return records;
}

}  // namespace

CommandView topology_view() {
  return {.draw = draw_topology, .records = link_records, .title = "Topology"};
}

}  // namespace gpuinfo
