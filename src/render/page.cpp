#include "render/page.hpp"

#include <algorithm>
#include <array>
#include <numeric>

namespace gpuinfo {
namespace {

constexpr size_t kGutter = 2, kNarrowestWrap = 16;

size_t cells_of(char32_t code) {
  const auto within = [code](char32_t first, char32_t last) {
    return code >= first && code <= last;
  };
  if (within(0x300, 0x36F) || within(0x200B, 0x200F) || within(0xFE00, 0xFE0F)) return 0;
  const bool wide = within(0x1100, 0x115F) || within(0x2E80, 0xA4CF) || within(0xAC00, 0xD7A3) ||
                    within(0xF900, 0xFAFF) || within(0xFF00, 0xFF60) || within(0x1F300, 0x1FAFF) ||
                    within(0x20000, 0x3FFFD);
  return wide ? 2 : 1;
}

/// How many bytes of `text` fit in `width` cells; at least one character.
size_t bytes_that_fit(std::string_view text, size_t width) {
  std::string_view rest = text;
  for (size_t used = 0; !rest.empty();) {
    std::string_view next = rest;
    used += cells_of(take_code_point(next));
    if (used > width && rest.size() < text.size()) break;
    rest = next;
  }
  return text.size() - rest.size();
}

size_t total_width(const std::vector<size_t>& widths) {
  return std::accumulate(widths.begin(), widths.end(), size_t{0}, [](size_t sum, size_t width) {
    return width ? sum + width + kGutter : sum;
  });
}

/// The width of each column; 0 for one that is empty or spills.
std::vector<size_t> fit_columns(const std::vector<Column>& columns, const std::vector<Row>& rows,
                                size_t room) {
  std::vector<size_t> widths(columns.size());
  for (size_t i = 0; i < columns.size(); ++i) {
    for (const Row& row : rows) widths[i] = std::max(widths[i], display_width(row[i].text));
    if (widths[i] > 0) widths[i] = std::max(widths[i], display_width(columns[i].title));
  }
  room += kGutter;
  for (size_t i = columns.size(); i-- > 0 && total_width(widths) > room;) {
    if (columns[i].spills) widths[i] = 0;
  }
  while (total_width(widths) > room) {
    size_t* widest = nullptr;
    for (size_t i = 0; i < columns.size(); ++i) {
      if (columns[i].fit == Column::Fit::wrap && widths[i] > (widest ? *widest : kNarrowestWrap))
        widest = &widths[i];
    }
    if (!widest) break;
    --*widest;
  }
  return widths;
}

}  // namespace

size_t display_width(std::string_view text) {
  size_t width = 0;
  while (!text.empty()) width += cells_of(take_code_point(text));
  return width;
}

std::string shorten(std::string_view text, size_t width) {
  if (display_width(text) <= width) return std::string(text);
  const std::string_view start = text.substr(0, bytes_that_fit(text, width - 1));
  return width == 0 ? "" : std::string(display_width(start) < width ? start : "") + "…";
}

Strings wrap_text(std::string_view text, size_t width) {
  Strings lines;
  do {
    size_t end = bytes_that_fit(text, width);
    const size_t space = text.rfind(' ', end);
    if (end < text.size() && space != std::string_view::npos && space > 0) end = space;
    lines.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(text.find_first_not_of(' ', end), text.size()));
  } while (!text.empty());
  return lines;
}

std::string Page::painted(const std::string& text, Tone tone) const {
  constexpr std::array kCodes = {"", "1", "2", "32", "33", "1;31"};
  if (!view_.color || tone == Tone::plain || text.empty()) return text;
  return std::string("\033[") + kCodes.at(static_cast<size_t>(tone)) + "m" + text + "\033[0m";
}

void Page::add_line(std::string line) {
  if (std::exchange(gap_, false)) text_ += '\n';
  line.erase(line.find_last_not_of(' ') + 1);
  text_ += line + '\n';
}

void Page::heading(const std::string& text) {
  gap();
  paragraph({text, Tone::bold});
}

void Page::paragraph(const Cell& body, size_t indent, const Cell& label) {
  const std::string opening = label.text.empty() ? "" : printable(label.text);
  const size_t hang = indent + (opening.empty() ? 0 : display_width(opening) + 1);
  std::string margin =
      std::string(indent, ' ') + (opening.empty() ? "" : painted(opening, label.tone) + " ");
  for (const std::string& line :
       wrap_text(printable(body.text), std::max(view_.width, hang + kNarrowestWrap) - hang)) {
    add_line(std::exchange(margin, std::string(hang, ' ')) + painted(line, body.tone));
  }
}

void Page::verbatim(const Cell& body, size_t indent) {
  add_line(std::string(indent, ' ') + painted(printable(body.text), body.tone));
}

void Page::line(const Row& pieces) {
  std::string text;
  size_t room = view_.width;
  for (const Cell& piece : pieces) {
    const std::string shown = shorten(printable(piece.text), room);
    room -= display_width(shown);
    text += painted(shown, piece.tone);
  }
  add_line(text);
}

void Page::add_row(const std::vector<Column>& columns, const std::vector<size_t>& widths,
                   const Row& row, size_t indent) {
  std::vector<Strings> pieces(columns.size());
  size_t height = 0;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (widths[i] > 0) pieces[i] = wrap_text(row[i].text, widths[i]);
    height = std::max(height, pieces[i].size());
  }
  for (size_t level = 0; level < height; ++level) {
    std::string line(indent, ' ');
    for (size_t i = 0; i < columns.size(); ++i) {
      if (widths[i] == 0) continue;
      const std::string piece = level < pieces[i].size() ? pieces[i][level] : "";
      const std::string padding(widths[i] - std::min(widths[i], display_width(piece)), ' ');
      line += columns[i].fit == Column::Fit::right ? padding + painted(piece, row[i].tone)
                                                   : painted(piece, row[i].tone) + padding;
      line.append(kGutter, ' ');
    }
    add_line(line);
  }
}

void Page::table(const std::vector<Column>& columns, std::vector<Row> rows, size_t indent) {
  for (Row& row : rows) {
    row.resize(columns.size());
    for (Cell& cell : row) cell.text = printable(cell.text);
  }
  const auto widths = fit_columns(columns, rows, std::max(view_.width, indent) - indent);
  Row titles;
  for (const Column& column : columns) titles.emplace_back(printable(column.title), Tone::dim);
  if (view_.header &&
      std::ranges::any_of(titles, [](const Cell& title) { return !title.text.empty(); }))
    add_row(columns, widths, titles, indent);
  for (const Row& row : rows) {
    add_row(columns, widths, row, indent);
    Strings spilled;
    for (size_t i = 0; i < columns.size(); ++i) {
      if (widths[i] == 0 && !row[i].text.empty())
        spilled.push_back(lowercase(columns[i].title) + " " + row[i].text);
    }
    if (!spilled.empty())
      paragraph({join(spilled, ", "), Tone::dim},
                indent + std::min<size_t>(widths.front(), 2) + kGutter);
  }
}

}  // namespace gpuinfo
