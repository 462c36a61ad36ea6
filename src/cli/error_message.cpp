#include "cli/error_message.hpp"

#include <unistd.h>

#include "cli/terminal.hpp"
#include "host/output_file.hpp"
#include "render/page.hpp"

namespace gpuinfo {
namespace {

/// The length of the start of `text` that must stay on one line.
size_t unbreakable_length(std::string_view text, std::string_view before) {
  // These introduce a command, which runs to the end of the clause.
  for (const std::string_view lead : {"see: ", "run: ", "usage: ", "did you mean "}) {
    if (before.ends_with(lead)) return std::min(text.find("; "), text.size());
  }
  if (before.ends_with("see ") && text.starts_with("gpuinfo "))
    return std::min(text.find("; "), text.size());
  const size_t closing_quote = text.starts_with('\'') ? text.find('\'', 1) : std::string_view::npos;
  const size_t from = closing_quote == std::string_view::npos ? 1 : closing_quote;
  return std::min(text.find(' ', from), text.size());
}

}  // namespace

std::string format_error(const std::string& message, std::optional<size_t> width) {
  const std::string label = "gpuinfo: ", whole = printable(message);
  if (!width) return label + whole + "\n";
  const std::string_view text = whole;
  std::string lines, line = label;
  for (size_t at = 0; at < text.size();) {
    const std::string_view piece =
        text.substr(at, unbreakable_length(text.substr(at), text.substr(0, at)));
    if (at > 0 && display_width(line) + 1 + display_width(piece) > *width) {
      lines += line + "\n";
      line.assign(label.size(), ' ');
    } else if (at > 0) {
      line += ' ';
    }
    line += piece;
    at += piece.size() + 1;
  }
  return lines + line + "\n";
}

int print_error(const std::string& message, int code) {
  // A log keeps the message on one line, where grep and `compare --fleet` can find it.
  const Terminal terminal = terminal_at(STDERR_FILENO);
  write_all(STDERR_FILENO, format_error(message, terminal.has_width ? std::optional(terminal.width)
                                                                    : std::nullopt));
  return code;
}

}  // namespace gpuinfo
