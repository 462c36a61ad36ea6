#include "render/formats.hpp"

namespace gpuinfo {

std::optional<Format> format_of_file(std::string_view path) {
  const std::pair<const char*, Format> extensions[] = {
      {".json", Format::json},       {".csv", Format::csv},     {".xml", Format::junit},
      {".prom", Format::prometheus}, {".txt", Format::table},   {".html", Format::html},
      {".htm", Format::html},        {".md", Format::markdown}, {".markdown", Format::markdown}};
  for (const auto& [extension, format] : extensions) {
    if (lowercase(path).ends_with(extension)) return format;
  }
  return std::nullopt;
}

std::string render(const Report& report, Format format, const CommandView& command,
                   const View& view) {
  switch (format) {
    case Format::table: return render_table(report, command, view);
    case Format::json: return printable_json(dump(report, view.quiet ? -1 : 2)) + "\n";
    case Format::csv: return render_csv(command.records(report, view), view);
    case Format::junit: return render_junit(report);
    case Format::prometheus: return render_prometheus(report);
    case Format::line: return render_line(report);
    case Format::html: return render_html(report, command, view);
    case Format::markdown: return render_markdown(report, command, view);
  }
  return {};
}

}  // namespace gpuinfo
