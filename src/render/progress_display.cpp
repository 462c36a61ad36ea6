#include "render/progress_display.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "render/bars.hpp"
#include "render/page.hpp"

namespace gpuinfo {
namespace {

std::string progress_line(const ProgressRow& row, bool with_bar) {
  constexpr size_t kBarCells = 12;
  std::string line = printable(row.subject) + "  ";
  if (row.fraction) {
    const double done = std::clamp(*row.fraction, 0.0, 1.0);
    if (with_bar) line += share_bar(done, kBarCells);
    line += fmt::format("{:{}.0f}%  ", done * 100, with_bar ? 4 : 1);
  }
  return line + printable(row.activity);
}

}  // namespace

std::string ProgressDisplay::update(const Progress& rows, size_t width, size_t height) {
  // A log of a day's run stays short, because the lines come ever more rarely.
  const double interval = terminal_ ? 0.1 : std::max(5.0, seconds_since(started_) / 10);
  if (seconds_since(last_drawn_) < interval || (rows.empty() && lines_drawn_ == 0)) return "";
  last_drawn_ = Clock::now();
  std::string text = erase();
  for (const ProgressRow& row : rows) {
    if (!terminal_) {
      text += "gpuinfo: " + progress_line(row, false) + "\n";
    } else if (lines_drawn_ + 1 < height) {
      text += wrap_text(progress_line(row, true), width - 1).front() + "\n";
      ++lines_drawn_;
    }
  }
  return text;
}

std::string ProgressDisplay::erase() {
  const size_t lines = std::exchange(lines_drawn_, 0);
  return lines == 0 ? "" : fmt::format("\r\033[{}A\033[J", lines);
}

}  // namespace gpuinfo
