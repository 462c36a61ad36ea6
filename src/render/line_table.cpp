#include "render/line_table.hpp"

#include <algorithm>

namespace gpuinfo {

LineTable::LineTable(std::vector<LineColumn> columns, std::vector<Row> rows, size_t width,
                     size_t gutter)
    : columns_(std::move(columns)), rows_(std::move(rows)), gutter_(gutter) {
  for (size_t i = 0; i < columns_.size(); ++i) {
    const LineColumn& column = columns_[i];
    size_t wanted = 0;
    for (Row& row : rows_) {
      row.resize(columns_.size());
      wanted = std::max(wanted, display_width(row[i].text = printable(row[i].text)));
    }
    if (wanted > 0) wanted = std::max({wanted, display_width(column.title), column.least});
    wanted_.push_back(wanted);
    widths_.push_back(column.shortest > 0 ? std::min(wanted, column.shortest) : wanted);
  }
  while (total_width() > width) {
    const auto rank = [this](size_t i) { return widths_[i] > 0 ? columns_[i].drop_rank : 0; };
    size_t first = 0;
    for (size_t i = 0; i < columns_.size(); ++i) first = rank(i) > rank(first) ? i : first;
    if (rank(first) == 0) break;
    widths_[first] = 0;
  }
  // The columns that were cut share what is left.
  for (bool grown = true; std::exchange(grown, false);) {
    for (size_t i = 0; i < columns_.size() && total_width() < width; ++i) {
      if (widths_[i] == 0 || widths_[i] == wanted_[i]) continue;
      ++widths_[i];
      grown = true;
    }
  }
}

size_t LineTable::total_width() const {
  size_t total = 0;
  for (const size_t width : widths_) total += width > 0 ? width + (total > 0 ? gutter_ : 0) : 0;
  return total;
}

bool LineTable::has_dropped(const std::string& title) const {
  for (size_t i = 0; i < columns_.size(); ++i) {
    if (columns_[i].title == title && wanted_[i] > 0 && widths_[i] == 0) return true;
  }
  return false;
}

void LineTable::draw_row(const Row& row, Page& page) const {
  Row pieces;
  for (size_t i = 0; i < columns_.size(); ++i) {
    if (widths_[i] == 0) continue;
    const std::string text = shorten(row[i].text, widths_[i]);
    const std::string padding(widths_[i] - std::min(widths_[i], display_width(text)), ' ');
    if (!pieces.empty()) pieces.emplace_back(std::string(gutter_, ' '));
    pieces.emplace_back(columns_[i].right ? padding : "");
    pieces.emplace_back(text, row[i].tone);
    pieces.emplace_back(columns_[i].right ? "" : padding);
  }
  page.line(pieces);
}

void LineTable::draw(Page& page) const {
  if (rows_.empty()) return;
  if (page.view().document) {
    std::vector<Column> columns;
    for (const LineColumn& column : columns_)
      columns.push_back({column.title, column.right          ? Column::Fit::right
                                       : column.shortest > 0 ? Column::Fit::wrap
                                                             : Column::Fit::left});
    return page.table(columns, rows_);
  }
  Row titles;
  for (const LineColumn& column : columns_) titles.emplace_back(column.title, Tone::dim);
  if (page.view().header) draw_row(titles, page);
  for (const Row& row : rows_) draw_row(row, page);
}

}  // namespace gpuinfo
