#include "render/page.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace gpuinfo {
namespace {

/// How many bytes of `text` fit in `width` cells; at least one character.
size_t bytes_that_fit(std::string_view text, size_t width) {
  std::string_view rest = text;
  for (size_t used = 0; !rest.empty();) {
    std::string_view next = rest;
    used += code_point_width(take_code_point(next));
    if (used > width && rest.size() < text.size()) break;
    rest = next;
  }
  return text.size() - rest.size();
}

/// Whether the space at `at` is between a number and its unit.
bool precedes_unit(std::string_view text, size_t at) {
  const std::string_view rest = text.substr(at + 1);
  const std::string unit(rest.substr(0, rest.find_first_of(" ,.;:)")));
  return all_digits(text.substr(at - 1, 1)) && !unit.empty() &&
         contains(" B KiB MiB GiB TiB MB/s GB/s ns µs ms s W °C MHz GHz ", " " + unit + " ");
}

}  // namespace

size_t display_width(std::string_view text) {
  size_t width = 0;
  while (!text.empty()) width += code_point_width(take_code_point(text));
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
    if (end < text.size() && space != std::string_view::npos && space > 0) {
      const size_t earlier = precedes_unit(text, space) ? text.rfind(' ', space - 1) : 0;
      end = earlier > 0 && earlier < space ? earlier : space;
    }
    lines.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(text.find_first_not_of(' ', end), text.size()));
  } while (!text.empty());
  return lines;
}

void Page::section(const std::string& title) { blocks_.push_back({Block::Kind::section, title}); }

void Page::heading(const std::string& text, bool folded) {
  blocks_.push_back({.kind = Block::Kind::heading, .body = text, .folded = folded});
}

void Page::entry(const Cell& body, const Cell& label) {
  blocks_.push_back({Block::Kind::entry, body, label});
}

void Page::paragraph(const Cell& body, size_t indent, const Cell& label) {
  blocks_.push_back({Block::Kind::paragraph, body, label, indent});
}

void Page::verbatim(const Cell& body, size_t indent) {
  blocks_.push_back({.kind = Block::Kind::verbatim, .body = body, .indent = indent});
}

void Page::line(const Row& pieces) {
  blocks_.push_back({.kind = Block::Kind::line, .rows = {pieces}});
}

void Page::table(const std::vector<Column>& columns, std::vector<Row> rows, size_t indent) {
  for (Row& row : rows) row.resize(columns.size());
  blocks_.push_back(
      {.kind = Block::Kind::table, .indent = indent, .columns = columns, .rows = std::move(rows)});
}

void Page::matrix(const std::vector<Column>& columns, std::vector<Row> rows, size_t indent) {
  table(columns, std::move(rows), indent);
  blocks_.back().kind = Block::Kind::matrix;
}

void Page::facts(std::vector<Row> rows) {
  table({{}, {"", Column::Fit::wrap}}, std::move(rows));
  blocks_.back().kind = Block::Kind::facts;
}

void Page::figure(Figure figure) {
  blocks_.push_back({.kind = Block::Kind::figure, .figure = std::move(figure)});
}

}  // namespace gpuinfo
