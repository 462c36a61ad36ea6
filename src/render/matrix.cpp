#include "render/matrix.hpp"

#include <algorithm>

namespace gpuinfo {

void draw_matrix(const Strings& labels,
                 const std::function<Cell(size_t row, size_t column)>& cell_at, Page& page) {
  constexpr size_t kIndent = 2, kBetweenColumns = 2;
  size_t margin = kIndent;
  for (const std::string& label : labels) margin = std::max(margin, kIndent + display_width(label));
  for (size_t next = 0; next < labels.size();) {
    if (next > 0) page.gap();
    std::vector<Column> columns(1);
    std::vector<Row> rows;
    for (const std::string& label : labels) rows.push_back({{label, Tone::dim}});
    for (size_t used = margin; next < labels.size(); ++next) {
      Row cells;
      size_t width = display_width(labels[next]);
      for (size_t row = 0; row < labels.size(); ++row) {
        cells.push_back(row == next ? Cell("X", Tone::dim) : cell_at(row, next));
        width = std::max(width, display_width(cells.back().text));
      }
      used += kBetweenColumns + width;
      if (used > page.view().width && columns.size() > 1) break;
      columns.push_back({labels[next], Column::Fit::right});
      for (size_t row = 0; row < labels.size(); ++row) rows[row].push_back(cells[row]);
    }
    page.matrix(columns, rows, kIndent);
  }
}

}  // namespace gpuinfo
