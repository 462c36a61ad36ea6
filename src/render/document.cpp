#include "render/document.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "render/sections.hpp"

namespace gpuinfo {
namespace {

void draw_opening(const Report& report, Page& page) {
  const Verdict verdict = report.verdict();
  // A list of devices must not pass for a proof that they work.
  if (verdict == Verdict::pass && report.results.empty())
    return page.entry(report.summary() + ". Nothing was tested.", {});
  page.entry(report.summary() + ".", verdict_cell(verdict));
  draw_next_steps(report, page);
}

Block without_empty_columns(Block table) {
  for (size_t i = table.columns.size(); i-- > 0;) {
    if (std::ranges::any_of(table.rows, [i](const Row& row) { return !row[i].text.empty(); }))
      continue;
    const auto at = static_cast<ptrdiff_t>(i);
    table.columns.erase(table.columns.begin() + at);
    for (Row& row : table.rows) row.erase(row.begin() + at);
  }
  return table;
}

std::vector<Block> tidy_blocks(const Page& page) {
  std::vector<Block> blocks;
  const auto ends_with = [&blocks](Block::Kind kind) {
    return !blocks.empty() && blocks.back().kind == kind;
  };
  for (const Block& block : page.blocks()) {
    if (block.kind == Block::Kind::section && ends_with(block.kind)) blocks.pop_back();
    if (block.kind == Block::Kind::table || block.kind == Block::Kind::matrix) {
      if (Block table = without_empty_columns(block); !table.columns.empty())
        blocks.push_back(std::move(table));
    } else if (block.kind == Block::Kind::verbatim || block.kind == Block::Kind::line) {
      if (!ends_with(Block::Kind::verbatim) || blocks.back().indent != block.indent)
        blocks.push_back({.kind = Block::Kind::verbatim, .indent = block.indent});
      Cell& line = blocks.back().rows.emplace_back().emplace_back(block.body);
      for (const Cell& piece : block.rows.empty() ? Row{} : block.rows.front())
        line.text += piece.text;
    } else if (block.kind != Block::Kind::gap) {
      blocks.push_back(block);
    }
  }
  if (ends_with(Block::Kind::section)) blocks.pop_back();
  return blocks;
}

/// Drops what would take more than about `room` bytes, and returns whether there was any.
bool shorten_block(Block& block, size_t room) {
  constexpr size_t kMarkupOfCell = 48;
  if (room == 0) return true;
  if (block.body.text.size() > room) {
    block.body.text = valid_utf8(block.body.text.substr(0, room)) + "…";
    return true;
  }
  for (size_t i = 0, bytes = 0; i < block.rows.size(); ++i) {
    for (const Cell& cell : block.rows[i]) bytes += cell.text.size() + kMarkupOfCell;
    if (bytes <= room) continue;
    block.rows.resize(i);
    return true;
  }
  return false;
}

}  // namespace

Document make_document(const Report& report, const CommandView& command, View view) {
  view.width = 160;
  view.document = view.header = true;
  view.quiet = view.color = false;
  Page page(view);
  draw_opening(report, page);
  // A fleet's report, for one, is not about the machine that made it.
  page.section("Machine");
  if (!report.devices.empty() || !report.checks.empty()) draw_identity(report, page);
  page.section(command.title);
  command.draw(report, page);
  draw_spreads(report, page);
  page.section("Findings");
  draw_findings(report, page);
  page.section("Notes");
  for (const Note& note : report.notes) {
    if (!note.device) page.paragraph(note.text);
  }
  return {fmt::format("gpuinfo {} on {}", report.command, report.host.node_name()),
          describe_run(report), std::move(page)};
}

std::string write_blocks(const Page& page, size_t section_bytes,
                         const std::function<std::string(const Block&)>& write) {
  std::string text;
  size_t section_start = 0;
  bool cut = false;
  for (Block& block : tidy_blocks(page)) {
    if (block.kind == Block::Kind::section) {
      section_start = text.size();
      cut = false;
    }
    if (cut) continue;
    const size_t room = section_bytes - std::min(section_bytes, text.size() - section_start);
    cut = !page.view().verbose && shorten_block(block, room);
    if (room > 0 || !cut) text += write(block);
    if (cut)
      text += write({Block::Kind::paragraph,
                     {"The rest of this section is left out, to keep the page small. To see all of "
                      "it, use -v or the JSON report.",
                      Tone::warning}});
  }
  return text;
}

}  // namespace gpuinfo
