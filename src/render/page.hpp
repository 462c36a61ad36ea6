#pragma once

#include <string>
#include <vector>

#include "render/figure.hpp"
#include "render/view.hpp"

namespace gpuinfo {

enum class Tone { plain, bold, dim, good, warning, bad };

struct Cell {
  Cell(std::string content = "", Tone how = Tone::plain) : text(std::move(content)), tone(how) {}
  Cell(const char* content) : text(content) {}

  std::string text;
  Tone tone = Tone::plain;
  std::optional<double> share;  ///< Of a whole, which HTML shows as a bar or, in a matrix, a shade.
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
/// Breaks at spaces, or within a word that is longer than a line. A number stays with its unit.
Strings wrap_text(std::string_view text, size_t width);

/// One thing that was drawn, as it was given. The methods of Page say what each kind is.
struct Block {
  enum class Kind {
    gap,
    section,
    heading,
    entry,
    paragraph,
    verbatim,
    line,
    table,
    matrix,
    facts,
    figure
  };

  Kind kind = Kind::gap;
  Cell body, label;
  size_t indent = 0;
  std::vector<Column> columns;
  std::vector<Row> rows;  ///< Each has a cell for every column.
  bool folded = false;
  std::optional<Figure> figure;
};

/// What views draw on. It takes any bytes, and each format makes them safe and lays them out.
class Page {
 public:
  explicit Page(View view) : view_(std::move(view)) {}

  /// One empty line between what came before and what follows.
  void gap() { blocks_.emplace_back(); }
  /// A main part of a document. A terminal leaves the title out.
  void section(const std::string& title);
  /// In HTML, what follows a `folded` one opens on a click.
  void heading(const std::string& text, bool folded = false);
  /// A paragraph that stands apart, together with what is indented below it.
  void entry(const Cell& body, const Cell& label);
  /// Wrapped text. `label` opens the first line, and later lines hang below the text.
  void paragraph(const Cell& body, size_t indent = 0, const Cell& label = {});
  /// One line that is never broken, so that it can be copied.
  void verbatim(const Cell& body, size_t indent = 0);
  /// One line of these pieces, cut at the width.
  void line(const Row& pieces);
  /// Columns that are empty in every row are left out.
  void table(const std::vector<Column>& columns, std::vector<Row> rows, size_t indent = 0);
  /// A table whose first column names the rows, and that keeps its shape on a narrow screen.
  void matrix(const std::vector<Column>& columns, std::vector<Row> rows, size_t indent = 0);
  /// Rows of a name and a value.
  void facts(std::vector<Row> rows);
  void figure(Figure figure);

  const View& view() const { return view_; }
  const std::vector<Block>& blocks() const { return blocks_; }
  /// For a terminal: printable, and fitted to the width.
  std::string text() const;

 private:
  View view_;
  std::vector<Block> blocks_;
};

}  // namespace gpuinfo
