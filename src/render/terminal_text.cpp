// Lays a page out for a terminal.
#include <algorithm>
#include <array>
#include <numeric>

#include "render/page.hpp"

namespace gpuinfo {
namespace {

constexpr size_t kGutter = 2, kNarrowestWrap = 16;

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

class TerminalText {
 public:
  explicit TerminalText(const View& view) : view_(view) {}

  void add(const Block& block);
  const std::string& text() const { return text_; }

 private:
  std::string painted(const std::string& text, Tone tone) const;
  void gap() { gap_ = !text_.empty(); }
  void add_line(std::string line);
  void paragraph(const Cell& body, size_t indent, const Cell& label);
  void line(const Row& pieces);
  void add_row(const std::vector<Column>& columns, const std::vector<size_t>& widths,
               const Row& row, size_t indent);
  void table(const std::vector<Column>& columns, std::vector<Row> rows, size_t indent);

  const View& view_;
  std::string text_;
  bool gap_ = false;
};

std::string TerminalText::painted(const std::string& text, Tone tone) const {
  constexpr std::array kCodes = {"", "1", "2", "32", "33", "1;31"};
  if (!view_.color || tone == Tone::plain || text.empty()) return text;
  return std::string("\033[") + kCodes.at(static_cast<size_t>(tone)) + "m" + text + "\033[0m";
}

void TerminalText::add_line(std::string line) {
  if (std::exchange(gap_, false)) text_ += '\n';
  line.erase(line.find_last_not_of(' ') + 1);
  text_ += line + '\n';
}

void TerminalText::paragraph(const Cell& body, size_t indent, const Cell& label) {
  const std::string opening = label.text.empty() ? "" : printable(label.text);
  const size_t hang = indent + (opening.empty() ? 0 : display_width(opening) + 1);
  std::string margin =
      std::string(indent, ' ') + (opening.empty() ? "" : painted(opening, label.tone) + " ");
  for (const std::string& line :
       wrap_text(printable(body.text), std::max(view_.width, hang + kNarrowestWrap) - hang)) {
    add_line(std::exchange(margin, std::string(hang, ' ')) + painted(line, body.tone));
  }
}

void TerminalText::line(const Row& pieces) {
  std::string text;
  size_t room = view_.width;
  for (const Cell& piece : pieces) {
    const std::string shown = shorten(printable(piece.text), room);
    room -= display_width(shown);
    text += painted(shown, piece.tone);
  }
  add_line(text);
}

void TerminalText::add_row(const std::vector<Column>& columns, const std::vector<size_t>& widths,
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

void TerminalText::table(const std::vector<Column>& columns, std::vector<Row> rows, size_t indent) {
  for (Row& row : rows) {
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
                indent + std::min<size_t>(widths.front(), 2) + kGutter, {});
  }
}

void TerminalText::add(const Block& block) {
  switch (block.kind) {
    case Block::Kind::gap:
    case Block::Kind::section: return gap();
    case Block::Kind::heading: gap(); return paragraph({block.body.text, Tone::bold}, 0, {});
    case Block::Kind::entry: gap(); [[fallthrough]];
    case Block::Kind::paragraph: return paragraph(block.body, block.indent, block.label);
    case Block::Kind::verbatim:
      return add_line(std::string(block.indent, ' ') +
                      painted(printable(block.body.text), block.body.tone));
    case Block::Kind::line: return line(block.rows.front());
    case Block::Kind::table:
    case Block::Kind::matrix:
    case Block::Kind::facts: return table(block.columns, block.rows, block.indent);
    case Block::Kind::figure: break;
  }
  Page drawn(view_);
  draw_as_text(*block.figure, drawn);
  gap();
  for (const Block& part : drawn.blocks()) add(part);
}

}  // namespace

std::string Page::text() const {
  TerminalText terminal(view_);
  for (const Block& block : blocks_) terminal.add(block);
  return terminal.text();
}

}  // namespace gpuinfo
