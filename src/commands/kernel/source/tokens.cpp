#include "commands/kernel/source/tokens.hpp"

namespace gpuinfo {
namespace {

bool is_name_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '$' ||
         static_cast<unsigned char>(letter) >= 0x80;
}

/// 0 if it does not end on its line, as an apostrophe under `#if 0` may not.
size_t length_of_literal(std::string_view text) {
  for (size_t at = 1; at < text.size() && text[at] != '\n'; at += text[at] == '\\' ? 2 : 1) {
    if (text[at] == text.front()) return at + 1;
  }
  return 0;
}

size_t length_of_word(std::string_view text) {
  const bool number = std::isdigit(static_cast<unsigned char>(text.front())) != 0;
  return std::ranges::find_if_not(text,
                                  [number](char letter) {
                                    return is_name_letter(letter) ||
                                           (number && (letter == '.' || letter == '\''));
                                  }) -
         text.begin();
}

}  // namespace

bool SourceToken::is_name() const {
  return is_name_letter(text.front()) &&
         std::isdigit(static_cast<unsigned char>(text.front())) == 0;
}

std::vector<SourceToken> tokenize_source(std::string_view source) {
  const std::string joined = replace_all(source, "\\\n", "");
  std::vector<SourceToken> tokens;
  bool spaced = false, line_is_empty = true, in_directive = false;
  for (std::string_view text = joined; !text.empty();) {
    const char first = text.front();
    const bool quote = first == '"' || first == '\'';
    size_t length = quote                    ? length_of_literal(text)
                    : is_name_letter(first)  ? length_of_word(text)
                    : text.starts_with("::") ? 2
                                             : 1;
    bool blank = length == 0 || static_cast<unsigned char>(first) <= ' ';
    if (text.starts_with("/*") || text.starts_with("//")) {
      length = text[1] == '*' ? std::min(text.find("*/", 2), text.size() - 2) + 2
                              : std::min(text.find('\n'), text.size());
      blank = true;
    }
    if (first == '\n') {
      line_is_empty = true;
      in_directive = false;
    } else if (in_directive) {
      tokens.back().text += blank ? " " : text.substr(0, length);
    } else if (!blank && (first != '#' || line_is_empty)) {
      tokens.push_back({std::string(text.substr(0, length)), spaced});
      in_directive = first == '#';
      line_is_empty = false;
    }
    spaced = blank;
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return tokens;
}

std::string spell_tokens(TokenSpan tokens) {
  std::string text;
  for (const SourceToken& token : tokens)
    text += (token.after_space && !text.empty() ? " " : "") + token.text;
  return text;
}

size_t closing_bracket(TokenSpan tokens, size_t open) {
  const bool angle = open < tokens.size() && tokens[open] == "<";
  int depth = 0, angles = 0;
  for (size_t i = open; i < tokens.size(); ++i) {
    depth += tokens[i].is_any_of({"(", "[", "{"})   ? 1
             : tokens[i].is_any_of({")", "]", "}"}) ? -1
                                                    : 0;
    if (angle && depth == 0) angles += tokens[i] == "<" ? 1 : tokens[i] == ">" ? -1 : 0;
    if (depth <= 0 && (angles == 0 || tokens[i] == ";")) return i;
  }
  return tokens.size();
}

}  // namespace gpuinfo
