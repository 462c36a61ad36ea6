// GitHub's and GitLab's Markdown. Text goes through markdown_text(), or into a fenced block.
#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "render/document.hpp"

namespace gpuinfo {
namespace {

bool is_word_letter(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0; }

/// GitHub and GitLab turn these into links, mentions and emoji even when they are escaped, but not
/// in code.
bool would_be_linked(std::string_view word) {
  for (size_t i = 0; i + 1 < word.size(); ++i) {
    if (word[i] == '@' || (contains("#!", word.substr(i, 1)) && is_word_letter(word[i + 1])))
      return true;
  }
  return contains(word, "://") || contains_any_case(word, "www.") ||
         (word.size() > 2 && word.starts_with(':') && word.ends_with(':'));
}

std::string markdown_text(std::string_view bytes) {
  const std::string text = printable(trim(bytes));
  const auto in_word = [](char letter) {
    return is_word_letter(letter) || contains("@#!:/._+-=?%", {&letter, 1});
  };
  std::string escaped;
  for (size_t at = 0; at < text.size();) {
    size_t end = at;
    while (end < text.size() && in_word(text[end])) ++end;
    if (const std::string word = text.substr(at, end - at); would_be_linked(word)) {
      escaped += '`' + word + '`';
      at = end;
      continue;
    }
    for (end = std::max(end, at + 1); at < end; ++at) {
      const char letter = text[at];
      const bool joins =
          letter == '_' && at > 0 && is_word_letter(text[at - 1]) && is_word_letter(text[at + 1]);
      if (contains("<>&`\\", {&letter, 1})) {
        escaped += letter == '<'   ? "&lt;"
                   : letter == '>' ? "&gt;"
                   : letter == '&' ? "&amp;"
                                   : fmt::format("&#{};", static_cast<int>(letter));
      } else {
        escaped.append(!joins && contains("*_[]|~$#{", {&letter, 1}) ? "\\" : "").push_back(letter);
      }
    }
  }
  return escaped;
}

/// The same at the start of a line, where a list, a rule or one of GitLab's commands could begin.
std::string markdown_line(std::string_view bytes) {
  std::string text = markdown_text(bytes);
  const size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  if (digits < text.size() && contains(digits > 0 ? ".)" : "-+=/:", text.substr(digits, 1)))
    text.insert(digits, "\\");
  return text;
}

std::string toned(const std::string& text, Tone tone) {
  const bool strong = tone == Tone::bold || tone == Tone::warning || tone == Tone::bad;
  return strong && !text.empty() ? "**" + text + "**" : text;
}

std::string fenced(const std::string& lines) {
  std::string fence = "```";
  for (size_t run = 0; const char letter : lines) {
    run = letter == '`' ? run + 1 : 0;
    if (run == fence.size()) fence += '`';
  }
  return fence + "text\n" + lines + fence + "\n";
}

std::string markdown_table(const Block& table) {
  std::string titles = "|", rule = "|", rows;
  for (const Column& column : table.columns) {
    titles += " " + markdown_text(column.title) + " |";
    rule += column.fit == Column::Fit::right ? " --: |" : " --- |";
  }
  for (const Row& row : table.rows) {
    for (const Cell& cell : row) {
      // Spaces that indent a row of a tree must not collapse.
      const size_t indent = std::min(cell.text.find_first_not_of(' '), cell.text.size());
      rows += "| " + replace_all(cell.text.substr(0, indent), " ", "\u00A0") +
              toned(markdown_text(cell.text), cell.tone) + " ";
    }
    rows += "|\n";
  }
  return titles + "\n" + rule + "\n" + rows;
}

std::string markdown_of(const Block& block) {
  std::string lines;
  switch (block.kind) {
    case Block::Kind::section: return "## " + markdown_text(block.body.text) + "\n";
    case Block::Kind::heading: return "### " + markdown_text(block.body.text) + "\n";
    case Block::Kind::entry:
    case Block::Kind::paragraph:
      if (block.label.text == "-") return "- " + markdown_line(block.body.text) + "\n";
      if (block.label.text.empty())
        return toned(markdown_line(block.body.text), block.body.tone) + "\n";
      return toned(markdown_line(block.label.text), Tone::bold) + " " +
             toned(markdown_text(block.body.text), block.body.tone) + "\n";
    case Block::Kind::verbatim:
      for (const Row& row : block.rows) lines += printable(row.front().text) + "\n";
      return fenced(lines);
    case Block::Kind::table:
    case Block::Kind::matrix: return markdown_table(block);
    case Block::Kind::facts:
      for (const Row& row : block.rows)
        lines +=
            fmt::format("- **{}:** {}\n", markdown_text(row[0].text), markdown_text(row[1].text));
      return lines;
    case Block::Kind::figure: {
      Page page({.width = 90});
      page.figure(*block.figure);
      return fenced(page.text());
    }
    case Block::Kind::gap:
    case Block::Kind::line: break;
  }
  return lines;
}

}  // namespace

std::string render_markdown(const Report& report, const CommandView& command, const View& view) {
  // GitHub takes 1 MiB as a job's summary, and only three sections can be long.
  constexpr size_t kSectionBytes = 300'000;
  const Document document = make_document(report, command, view);
  bool in_list = false;
  return fmt::format("# {}\n\n{}\n", markdown_text(document.title),
                     markdown_line(document.origin)) +
         write_blocks(document.page, kSectionBytes, [&in_list](const Block& block) {
           const bool item = block.label.text == "-";
           return (std::exchange(in_list, item) && item ? "" : "\n") + markdown_of(block);
         });
}

}  // namespace gpuinfo
