#include "commands/top/live_view.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ctime>

#include "base/units.hpp"
#include "commands/top/tables.hpp"
#include "render/device_cells.hpp"
#include "render/screen.hpp"

namespace gpuinfo {
namespace {

Strings lines_of_page(const Page& page) {
  Strings lines;
  const std::string text = page.text();
  for (std::string_view rest = text; !rest.empty(); rest.remove_prefix(lines.back().size() + 1))
    lines.emplace_back(rest.substr(0, rest.find('\n')));
  return lines;
}

std::string title_line(const Report& frame, const View& view, const std::string& help) {
  const auto taken = static_cast<std::time_t>(parse_utc(frame.started_at).value_or(0));
  std::tm local{};
  localtime_r(&taken, &local);
  const size_t room = view.width - display_width(help);
  const std::string host = shorten(printable(frame.host.name), room / 3);
  const std::string rest =
      shorten(fmt::format("  {:02}:{:02}:{:02}  {}", local.tm_hour, local.tm_min, local.tm_sec,
                          printable(join(driver_titles(frame), "; "))),
              room - display_width(host) - 1);
  Page page(view);
  page.line({{host, Tone::bold},
             rest,
             std::string(room - display_width(host + rest), ' '),
             {help, Tone::dim}});
  return lines_of_page(page).front();
}

Strings body_lines(const Report& frame, const UsageHistory& history, const View& view,
                   bool has_spare_lines) {
  Page page(view);
  draw_gpu_table(frame, &history, has_spare_lines, page);
  draw_process_table(frame, page);
  page.gap();
  for (const Finding& finding : frame.findings) {
    page.paragraph(
        (finding.device ? fmt::format("GPU {}: ", *finding.device) : "") + finding.summary + ".", 0,
        {"!", Tone::bad});
  }
  for (const Note& note : frame.notes) page.paragraph({note.text, Tone::dim});
  return lines_of_page(page);
}

/// By how many lines the keys scroll down.
ptrdiff_t lines_scrolled(std::string_view keys, ptrdiff_t page) {
  const std::pair<std::string_view, ptrdiff_t> moves[] = {
      {"j", 1},       {"\033[B", 1}, {"\033OB", 1},     {"k", -1},         {"\033[A", -1},
      {"\033OA", -1}, {" ", page},   {"\033[6~", page}, {"\033[5~", -page}};
  ptrdiff_t lines = 0;
  for (; !keys.empty(); keys.remove_prefix(1)) {
    for (const auto& [key, step] : moves) lines += keys.starts_with(key) ? step : 0;
  }
  return lines;
}

}  // namespace

bool LiveView::update(const Report& frame, const UsageHistory& history, const View& view,
                      bool is_new) {
  const bool blank = screen_.take(), resized = view.width != width_ || view.height != height_;
  const std::string keys = screen_.keys();
  if (contains(keys, "q")) return false;
  if (!is_new && !blank && !resized && keys.empty()) return true;
  width_ = view.width;
  height_ = view.height;
  // Forget what is shown, so that every line is drawn again. Ctrl-L asks for that too.
  if (blank || resized || contains(keys, "\f")) shown_.assign(height_, "\n");

  const ptrdiff_t room = std::max<ptrdiff_t>(static_cast<ptrdiff_t>(height_) - 1, 1);
  Strings body = body_lines(frame, history, view, /*has_spare_lines=*/true);
  if (std::ssize(body) > room) body = body_lines(frame, history, view, /*has_spare_lines=*/false);
  const ptrdiff_t hidden = std::max<ptrdiff_t>(std::ssize(body) - room, 0);
  scrolled_ = std::clamp<ptrdiff_t>(scrolled_ + lines_scrolled(keys, room), 0, hidden);
  Strings lines = {
      title_line(frame, view,
                 (hidden > 0 ? fmt::format("↑{} ↓{} more  ", scrolled_, hidden - scrolled_) : "") +
                     "q quits")};
  lines.insert(lines.end(), body.begin() + scrolled_, body.end() - (hidden - scrolled_));
  return screen_.draw(repaint(std::exchange(shown_, lines), lines, width_));
}

}  // namespace gpuinfo
