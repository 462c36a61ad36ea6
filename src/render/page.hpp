#pragma once

#include <string>
#include <vector>

#include "render/view.hpp"

namespace gpuinfo {

enum class Tone { plain, bold, dim, good, warning, bad };

struct Cell {
  Cell(std::string content = "", Tone how = Tone::plain) : text(std::move(content)), tone(how) {}
  Cell(const char* content) : text(content) {}

  std::string text;
  Tone tone = Tone::plain;
};
using Row = std::vector<Cell>;

struct Column {
  enum class Fit { left, right, wrap };

  std::string title;
  Fit fit = Fit::left;
  /// If the table is too wide, this column moves to a second line of each row.
  bool spills = false;
};

/// The terminal cells that printable text takes.
size_t display_width(std::string_view text);
/// With "…" for what does not fit.
std::string shorten(std::string_view text, size_t width);
/// Breaks at spaces, or within a word that is longer than a line.
Strings wrap_text(std::string_view text, size_t width);

/// Text for a terminal. All that it is given is made printable and fitted to the width.
class Page {
 public:
  explicit Page(View view) : view_(std::move(view)) {}

  /// One empty line between what came before and what follows.
  void gap() { gap_ = !text_.empty(); }
  void heading(const std::string& text);
  /// Wrapped text. `label` opens the first line, and later lines hang below the text.
  void paragraph(const Cell& body, size_t indent = 0, const Cell& label = {});
  /// One line that is never broken, so that it can be copied.
  void verbatim(const Cell& body, size_t indent = 0);
  /// One line of these pieces, cut at the width.
  void line(const Row& pieces);
  /// Columns that are empty in every row are left out.
  void table(const std::vector<Column>& columns, std::vector<Row> rows, size_t indent = 0);

  const View& view() const { return view_; }
  const std::string& text() const { return text_; }

 private:
  std::string painted(const std::string& text, Tone tone) const;
  void add_line(std::string line);
  void add_row(const std::vector<Column>& columns, const std::vector<size_t>& widths,
               const Row& row, size_t indent);

  View view_;
  std::string text_;
  bool gap_ = false;
};

}  // namespace gpuinfo
