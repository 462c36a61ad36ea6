#include "diagnosis/errors/find_errors.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <utility>

#include "base/sort.hpp"
#include "base/text.hpp"
#include "diagnosis/errors/error_context.hpp"
#include "report/xid_catalog.hpp"

namespace gpuinfo {
namespace {

struct ErrorPattern {
  enum class Kind { name, message, vague_message };

  const KnownError* error;
  Kind kind;
  std::string_view opening;  ///< The punctuation in front of it.
  bool ends_with_colon;
  Strings parts;  ///< The letters between its wildcards.
};

std::string_view opening_of(std::string_view phrase) {
  return std::isalnum(static_cast<unsigned char>(phrase.front())) != 0 || phrase.starts_with('_')
             ? ""
             : phrase.substr(0, phrase.find(' '));
}

/// Patterns by their first part.
using PatternIndex = std::map<std::string, std::vector<ErrorPattern>, std::less<>>;

PatternIndex index_patterns() {
  using Kind = ErrorPattern::Kind;
  // Such as BUILD_PROGRAM_FAILURE. Shorter ones, such as INVALID_VALUE, could be anybody's.
  constexpr size_t kShortestOwnName = 21;
  PatternIndex index;
  for (const KnownError& error : known_errors()) {
    const auto add = [&](Kind kind, const Phrases& phrases) {
      for (const std::string_view phrase : phrases) {
        Strings parts = split(phrase, "*");
        for (std::string& part : parts) part = letters_of(part);
        index[parts.front()].push_back(
            {&error, kind, opening_of(phrase), phrase.ends_with(':'), parts});
      }
    };
    add(Kind::name, error.names);
    add(Kind::message, error.messages);
    add(Kind::vague_message, error.vague_messages);
    if (error.source != ErrorSource::opencl || error.short_name.empty()) continue;
    add(Kind::vague_message, {error.short_name});
    if (error.short_name.size() >= kShortestOwnName) add(Kind::name, {error.short_name});
  }
  return index;
}

/// The index after the first place from `index` on that spells `part`, within one message.
std::optional<size_t> skip_to_part(const PastedText& text, size_t index, std::string_view part) {
  constexpr size_t kLongestWildcard = 32;
  for (size_t at = index; at < text.size() && at <= index + kLongestWildcard; ++at) {
    if (text[at].starts_message) break;
    if (const auto end = text.spells(at, part)) return end;
  }
  return std::nullopt;
}

/// The index after the pattern, if it starts at `index`.
std::optional<size_t> match_pattern(const PastedText& text, size_t index,
                                    const ErrorPattern& pattern) {
  auto end = text.spells(index, pattern.parts.front());
  for (size_t i = 1; end && i < pattern.parts.size(); ++i)
    end = skip_to_part(text, *end, pattern.parts[i]);
  if (!end || text.continues_name(*end)) return std::nullopt;
  const std::string_view rest = text.after(*end - 1);
  if (pattern.ends_with_colon && !rest.empty() && !rest.starts_with(':')) return std::nullopt;
  // A status line may report a count of 0 for such errors.
  if (const std::string counted = letters_of(rest);
      pattern.error->advice.role == ErrorRole::hardware && (counted == "0" || counted == "count0"))
    return std::nullopt;
  switch (pattern.kind) {
    case ErrorPattern::Kind::message:
      return trim(text.before(index)).ends_with(pattern.opening) ? end : std::nullopt;
    case ErrorPattern::Kind::vague_message:
      return source_of_message(text, index) == pattern.error->source ? end : std::nullopt;
    case ErrorPattern::Kind::name:
      // "CUDA error: invalid device context" is not cudaErrorInvalidDevice.
      for (size_t at = index + 1; at < *end; ++at) {
        if (text[at].gap >= PastedText::Gap::space) return std::nullopt;
      }
  }
  return end;
}

struct ErrorMatch {
  const KnownError* error = nullptr;
  int xid = 0;
  size_t start = 0, end = 0;
};

/// The longest name or message that starts at the word.
std::optional<ErrorMatch> match_words(const PastedText& text, size_t index) {
  static const PatternIndex kPatterns = index_patterns();
  if (text.continues_name(index)) return std::nullopt;
  std::optional<ErrorMatch> longest;
  // Take one more word for as long as some pattern starts with them all.
  for (size_t last = index, length = 0; last < text.size(); ++last) {
    length += text.word(last).size();
    const std::string_view letters = text.letters_from(index).substr(0, length);
    const auto nearest = kPatterns.lower_bound(letters);
    if (nearest == kPatterns.end() || !nearest->first.starts_with(letters)) break;
    if (nearest->first != letters) continue;
    for (const ErrorPattern& pattern : nearest->second) {
      const auto end = match_pattern(text, index, pattern);
      if (end && (!longest || *end > longest->end))
        longest = ErrorMatch{pattern.error, 0, index, *end};
    }
  }
  return longest;
}

std::optional<ErrorMatch> match_number(const PastedText& text, size_t index) {
  if (const auto xid = xid_at(text, index)) return ErrorMatch{nullptr, *xid, index, index + 1};
  const auto code = error_code_at(text, index);
  if (!code) return std::nullopt;
  // An error's text takes precedence over its number, because CUDA 10.1 and cuDNN 9 changed the
  // numbers.
  constexpr size_t kReach = 6;
  for (size_t at = index + 1; at < text.size() && at <= index + kReach && !text[at].starts_message;
       ++at) {
    const auto words = match_words(text, at);
    if (words && words->error->source == code->source) return std::nullopt;
  }
  const KnownError* error = error_with_code(code->source, code->code);
  return error ? std::optional(ErrorMatch{error, 0, index, index + 1}) : std::nullopt;
}

ErrorRole role_of_xid(int number) {
  const XidMeaning meaning = xid_meaning(number);
  if (meaning.severity == Severity::error) return ErrorRole::hardware;
  return meaning.severity == Severity::warning ? ErrorRole::cause : ErrorRole::symptom;
}

std::string excerpt_around(const PastedText& text, size_t index) {
  constexpr size_t kBefore = 100, kLongest = 240;
  const std::string_view line = text.line(text[index].line);
  const size_t column = text[index].column;
  const size_t start = line.size() <= kLongest ? 0 : column - std::min(column, kBefore);
  return (start > 0 ? "..." : "") + valid_utf8(trim(line.substr(start, kLongest))) +
         (start + kLongest < line.size() ? "..." : "");
}

}  // namespace

std::vector<FoundError> find_errors(std::string_view text) {
  const PastedText words(text);
  std::vector<FoundError> found;
  struct Seen {
    size_t place, last_line;
  };
  std::map<std::pair<const KnownError*, int>, Seen> seen;
  for (size_t index = 0; index < words.size();) {
    auto match = match_words(words, index);
    if (!match) match = match_number(words, index);
    index = match ? match->end : index + 1;
    if (!match || (!match->error && !is_known_xid(match->xid))) continue;
    const size_t line = words[match->start].line + 1;
    const auto [entry, is_new] =
        seen.try_emplace({match->error, match->xid}, Seen{found.size(), line});
    if (is_new) {
      found.push_back({.error = match->error,
                       .xid = match->xid,
                       .role = match->error ? match->error->advice.role : role_of_xid(match->xid),
                       .line = line,
                       .excerpt = excerpt_around(words, match->start)});
    } else if (std::exchange(entry->second.last_line, line) != line) {
      ++found[entry->second.place].line_count;
    }
  }
  sort_by(found, &FoundError::role);
  if (!found.empty() && found.front().role < ErrorRole::summary)
    std::erase_if(found, [](const FoundError& one) { return one.role == ErrorRole::summary; });
  return found;
}

std::vector<const KnownError*> errors_called(std::string_view text) {
  const std::string letters = letters_of(text);
  const auto is_text = [&letters](std::string_view spelling) {
    return !contains(spelling, "*") && opening_of(spelling).empty() &&
           letters_of(spelling) == letters;
  };
  std::vector<const KnownError*> errors;
  for (const KnownError& error : known_errors()) {
    if (std::ranges::any_of(error.names, is_text) || std::ranges::any_of(error.messages, is_text) ||
        std::ranges::any_of(error.vague_messages, is_text) ||
        (!error.short_name.empty() && is_text(error.short_name)))
      errors.push_back(&error);
  }
  return errors;
}

}  // namespace gpuinfo
