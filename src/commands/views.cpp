#include "commands/views.hpp"

#include <map>

#include "render/sections.hpp"

namespace gpuinfo {

CommandView view_of(const std::string& command) {
  const std::map<std::string, CommandView> views = {
      {"list", list_view()},         {"show", show_view()},      {"doctor", doctor_view()},
      {"kernel", kernel_view()},     {"maps", maps_view()},      {"bench", bench_view()},
      {"check", check_view()},       {"top", top_view()},        {"pick", pick_view()},
      {"topology", topology_view()}, {"compare", compare_view()}};
  return views.contains(command)
             ? views.at(command)
             : CommandView{[](const Report& report, Page& page) { draw_results(report, page); }};
}

}  // namespace gpuinfo
