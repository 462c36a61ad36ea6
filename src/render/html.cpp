// One self-contained page. Every text goes through xml_escaped().
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "render/document.hpp"
#include "render/html_style.hpp"
#include "render/markup.hpp"

namespace gpuinfo {
namespace {

/// About as many characters as a phone shows in a line, and in half of one.
constexpr size_t kPhoneColumns = 44, kLongCell = 20;

std::string tone_class(Tone tone) {
  return std::array{"", "bold", "dim", "good", "warning", "bad"}.at(static_cast<size_t>(tone));
}

std::string class_attribute(Strings names) {
  std::erase(names, "");
  return names.empty() ? "" : " class=\"" + join(names, " ") + '"';
}

bool is_tree_branch(const Cell& cell) {
  return contains(cell.text, "├") || contains(cell.text, "└");
}

std::string cell_html(const Cell& cell, const Column& column, bool in_matrix, bool titled) {
  const bool wraps = column.fit == Column::Fit::wrap ||
                     (column.fit == Column::Fit::left && cell.text.size() > kPhoneColumns);
  std::string text = xml_escaped(cell.text);
  std::string attributes = class_attribute(
      {tone_class(cell.tone), column.fit == Column::Fit::right && !in_matrix ? "right" : "",
       wraps && cell.text.size() > kPhoneColumns ? "long" : "", wraps ? "wrap" : "",
       is_tree_branch(cell) ? "tree" : ""});
  if (titled && !column.title.empty() && !text.empty())
    attributes += " data-title=\"" + xml_escaped(column.title) + '"';
  const double share = cell.share > 0 ? std::min(*cell.share, 1.0) : 0;
  if (cell.share && in_matrix)
    attributes +=
        fmt::format(R"css( style="background:rgba(var(--heat),{:.2f})")css", 0.04 + share * 0.4);
  if (cell.share && !in_matrix)
    text = fmt::format(R"(<span class="bar"><i style="width:{:.0f}%"></i></span><span>{}</span>)",
                       share * 100, text);
  return fmt::format("<td{}>{}</td>", attributes, text);
}

/// Whether its rows are better read one below the other on a phone.
bool is_wide(const Block& table) {
  size_t total = 0;
  for (size_t i = 0; i < table.columns.size(); ++i) {
    size_t width = display_width(table.columns[i].title);
    for (const Row& row : table.rows)
      width = std::max(width, row[i].text.size() + (row[i].share ? 6 : 0));
    total += width + 2;
  }
  return table.kind == Block::Kind::table && total > kPhoneColumns;
}

std::string table_html(const Block& table) {
  const bool matrix = table.kind == Block::Kind::matrix, wide = is_wide(table);
  std::string html = fmt::format(
      "<div{}><table>", class_attribute({"table", matrix ? "matrix" : "", wide ? "wide" : ""}));
  if (std::ranges::any_of(table.columns,
                          [](const Column& column) { return !column.title.empty(); })) {
    html += "<thead><tr>";
    for (const Column& column : table.columns)
      html +=
          fmt::format("<th{}>{}</th>",
                      class_attribute({column.fit == Column::Fit::right && !matrix ? "right" : ""}),
                      xml_escaped(column.title));
    html += "</tr></thead>";
  }
  html += "<tbody>\n";
  for (const Row& row : table.rows) {
    html += "<tr>";
    for (size_t i = 0; i < row.size(); ++i)
      html += cell_html(row[i], table.columns[i], matrix, wide && i > 0);
    html += "</tr>\n";
  }
  return html + "</tbody></table></div>\n";
}

std::string facts_html(const Block& facts) {
  std::string html = "<dl>\n";
  for (const Row& row : facts.rows)
    html += fmt::format("<div{}><dt>{}</dt><dd{}>{}</dd></div>\n",
                        class_attribute({row[1].text.size() > kLongCell ? "long" : ""}),
                        xml_escaped(row[0].text), class_attribute({tone_class(row[1].tone)}),
                        xml_escaped(row[1].text));
  return html + "</dl>\n";
}

std::string paragraph_html(const Block& block) {
  std::string label = block.label.text;
  const bool item = label == "-", badge = block.kind == Block::Kind::entry;
  if (badge && label.ends_with(':')) label.pop_back();
  return fmt::format(
      "<p{}>{}{}</p>\n", class_attribute({item ? "item" : "", tone_class(block.body.tone)}),
      item || label.empty()
          ? ""
          : fmt::format("<span{}>{}</span> ",
                        class_attribute({badge ? "badge" : tone_class(block.label.tone)}),
                        xml_escaped(label)),
      xml_escaped(block.body.text));
}

class HtmlBody {
 public:
  std::string write(const Block& block) {
    std::string html = close_before(block);
    const std::string text = xml_escaped(block.body.text);
    switch (block.kind) {
      case Block::Kind::section: return html + "<h2>" + text + "</h2>\n";
      case Block::Kind::heading:
        in_fold_ = block.folded;
        return html + (in_fold_ ? "<details><summary>" + text + "</summary>\n"
                                : "<h3>" + text + "</h3>\n");
      case Block::Kind::entry:
        in_entry_ = true;
        html += "<div class=\"entry is-" + tone_class(block.label.tone) + "\">\n";
        [[fallthrough]];
      case Block::Kind::paragraph: return html + paragraph_html(block);
      case Block::Kind::verbatim: {
        Strings lines;
        for (const Row& row : block.rows) lines.push_back(xml_escaped(row.front().text));
        return html + "<pre>" + join(lines, "\n") + "</pre>\n";
      }
      case Block::Kind::table:
      case Block::Kind::matrix: return html + table_html(block);
      case Block::Kind::facts: return html + facts_html(block);
      case Block::Kind::figure:
        // White space between two halves would push the second to the next line.
        return html + std::string(trim(figure_html(*block.figure)));
      case Block::Kind::gap:
      case Block::Kind::line: break;
    }
    return html;
  }

  std::string close_before(const Block& block) {
    const bool titles = block.kind == Block::Kind::section || block.kind == Block::Kind::heading;
    std::string html = block.indent == 0 && std::exchange(in_entry_, false) ? "</div>\n" : "";
    return html + (titles && std::exchange(in_fold_, false) ? "</details>\n" : "");
  }

 private:
  bool in_entry_ = false, in_fold_ = false;
};

}  // namespace

std::string render_html(const Report& report, const CommandView& command, const View& view) {
  // Only three sections can be long, so a page stays under 2 MB.
  constexpr size_t kSectionBytes = 600'000;
  const Document document = make_document(report, command, view);
  HtmlBody writer;
  std::string body = write_blocks(document.page, kSectionBytes,
                                  [&writer](const Block& block) { return writer.write(block); });
  body += writer.close_before({Block::Kind::section});
  const std::string verdict = document.page.blocks().front().label.text;
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8"/>
<meta name="viewport" content="width=device-width,initial-scale=1"/>
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:"/>
<link rel="icon" href="data:,"/>
<title>{0}{1}</title>
<style>{2}</style>
</head>
<body>
<header><h1>{1}</h1><p class="dim">{3}</p></header>
{4}</body>
</html>
)",
                     verdict.empty() ? "" : verdict + " ", xml_escaped(document.title), kStyleSheet,
                     xml_escaped(document.origin), body);
}

}  // namespace gpuinfo
