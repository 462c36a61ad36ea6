#pragma once

#include <algorithm>
#include <span>

#include "base/text.hpp"

namespace gpuinfo {

/// A word, number, literal or mark of C or C++, or a whole preprocessor line.
struct SourceToken {
  std::string text;
  bool after_space = false;

  bool operator==(std::string_view other) const { return text == other; }
  bool is_any_of(std::initializer_list<std::string_view> others) const {
    return std::ranges::find(others, text) != others.end();
  }
  bool is_name() const;
  bool is_directive() const { return text.front() == '#'; }
};
using TokenSpan = std::span<const SourceToken>;

/// Without comments, and with continued lines joined.
std::vector<SourceToken> tokenize_source(std::string_view source);
std::string spell_tokens(TokenSpan tokens);

/// The position of the bracket that closes the (, [, { or < at `open`, or the end.
size_t closing_bracket(TokenSpan tokens, size_t open);

}  // namespace gpuinfo
