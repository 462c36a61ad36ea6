#pragma once

#include "render/page.hpp"

namespace gpuinfo {

struct LineColumn {
  std::string title;
  bool right = false;
  int drop_rank = 0;    ///< Where the table is too wide, the highest goes first. 0 always stays.
  size_t least = 0;     ///< Keeps the columns still while their values change.
  size_t shortest = 0;  ///< Unless 0, its cells may be cut to this before any column is dropped.
};

/// A table with exactly one line for each row, whatever the page's width.
class LineTable {
 public:
  /// Columns that are empty in every row are left out.
  LineTable(std::vector<LineColumn> columns, std::vector<Row> rows, size_t width,
            size_t gutter = 2);

  /// Whether the column with this title has a value, and no room.
  bool has_dropped(const std::string& title) const;
  void draw(Page& page) const;

 private:
  size_t total_width() const;
  void draw_row(const Row& row, Page& page) const;

  std::vector<LineColumn> columns_;
  std::vector<Row> rows_;
  size_t gutter_;
  std::vector<size_t> wanted_, widths_;
};

}  // namespace gpuinfo
