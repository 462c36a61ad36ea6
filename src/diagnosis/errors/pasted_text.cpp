#include "diagnosis/errors/pasted_text.hpp"

#include <algorithm>
#include <cctype>
#include <utility>

#include "base/text.hpp"

namespace gpuinfo {
namespace {

constexpr std::string_view kDecimalDigits = "0123456789";
/// A shorter line cannot have been wrapped by a terminal, even before a long word.
constexpr size_t kShortestWrappedLine = 48;

bool is_word_byte(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0; }

/// The length of the colour code that `text` starts with. A paste may have lost its ESC.
size_t color_code_length(std::string_view text) {
  constexpr size_t kLongest = 24;
  const bool escaped = text.starts_with("\033[");
  if (!escaped && !text.starts_with('[')) return 0;
  const size_t end = text.substr(0, kLongest).find_first_not_of("0123456789;?", escaped ? 2 : 1);
  if (end == std::string_view::npos || text[end] == '\n') return 0;
  return escaped || (end > 1 && text[end] == 'm') ? end + 1 : 0;
}

std::string without_colors(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    const size_t length = color_code_length(text);
    if (length == 0) plain += text.front();
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return plain;
}

/// The length of a label such as "[rank3]:", "[1,0]<stderr>:", "(Worker pid=7)", "3:" or "node7:".
size_t rank_label_length(std::string_view line) {
  constexpr size_t kLongest = 64;
  line = line.substr(0, kLongest);
  if (line.starts_with("<stderr>") || line.starts_with("<stdout>")) return 8;
  const bool bracketed = line.starts_with('[') || line.starts_with('(');
  const size_t end = line.find_first_of(bracketed ? "])" : ": ");
  if (end == std::string_view::npos) return 0;
  const std::string label = lowercase(line.substr(0, end));
  if (label.find_first_of(kDecimalDigits) == std::string::npos) return 0;
  if (!bracketed)
    return line.substr(end).starts_with(": ") && label.find_first_of("._/(") == std::string::npos
               ? end + 1
               : 0;
  const bool names_rank = contains(label, "rank") || contains(label, "pid=") ||
                          contains(label, "default") ||
                          label.find_first_not_of("[0123456789,") == std::string::npos;
  return names_rank ? end + 1 : 0;
}

size_t rank_prefix_length(std::string_view line) {
  for (size_t at = 0;;) {
    const size_t label = std::min(line.find_first_not_of(" :", at), line.size());
    const size_t length = rank_label_length(line.substr(label));
    if (length == 0) return at == 0 ? 0 : label;
    at = label + length;
  }
}

/// The number in front of a line of source, as Jupyter and Rich list it in a traceback.
std::optional<int64_t> listing_number(std::string_view line) {
  const auto start = static_cast<size_t>(std::ranges::find_if(line, is_word_byte) - line.begin());
  return parse_integer<uint32_t>(line.substr(start, line.find(' ', start) - start));
}

/// Python quotes a statement below each frame of a traceback, and indents it further.
class QuotedSource {
 public:
  /// Call it for every line, in order.
  bool includes(std::string_view line) {
    const size_t frame = line.find("File \"");
    if (frame != std::string_view::npos && contains(line, "\", line ")) {
      margin_ = line.substr(0, frame);
      column_ = frame + 2;
      started_ = false;
      return false;
    }
    if (!margin_) return false;
    // The margin may have a rank or a time in it.
    const auto alike = [](unsigned char a, unsigned char b) {
      return a == b || (std::isdigit(a) != 0 && std::isdigit(b) != 0);
    };
    const size_t column = line.find_first_not_of(' ', margin_->size());
    if (!std::ranges::equal(*margin_, line.substr(0, margin_->size()), alike) ||
        column == std::string_view::npos || column < column_) {
      margin_.reset();
      return false;
    }
    if (!std::exchange(started_, true)) column_ = column;
    return true;
  }

 private:
  std::optional<std::string_view> margin_;  ///< What stands before the frame.
  size_t column_ = 0;
  bool started_ = false;
};

}  // namespace

std::string letters_of(std::string_view text) {
  std::string letters = lowercase(text);
  std::erase_if(letters, [](char c) { return !is_word_byte(c); });
  return letters;
}

PastedText::PastedText(std::string_view text) : plain_(without_colors(text)), line_starts_{0} {
  for (size_t at = 0; (at = plain_.find('\n', at)) != std::string::npos;)
    line_starts_.push_back(static_cast<uint32_t>(++at));
  Gap gap = Gap::punctuation;
  QuotedSource quoted;
  for (size_t number = 0; number < line_starts_.size(); ++number) {
    const std::string_view whole = line(number);
    // A listing shows the messages that the code around the failure could have raised, too.
    const auto listed = listing_number(whole);
    const bool is_source =
        listed && (listing_number(line(number + 1)) == *listed + 1 ||
                   (number > 0 && listing_number(line(number - 1)) == *listed - 1));
    const size_t end = quoted.includes(whole) ? 0
                       : is_source            ? std::min(whole.find_first_of("\"#"), whole.size())
                                              : whole.size();
    const size_t first = words_.size();
    add_words(number, rank_prefix_length(whole), end, gap);
    if (first < words_.size())
      words_[first].starts_message = number == 0 || line(number - 1).size() < kShortestWrappedLine;
  }
}

void PastedText::add_words(size_t number, size_t from, size_t to, Gap& gap) {
  const std::string_view text = line(number).substr(0, to);
  const size_t first = words_.size();
  bool in_word = false, spaced = false;
  for (size_t at = from; at < text.size(); ++at) {
    const char c = text[at];
    if (is_word_byte(c)) {
      if (!in_word) {
        // Space at either end of a line is only its margin.
        if (spaced && words_.size() > first) gap = std::max(gap, Gap::space);
        words_.push_back({static_cast<uint32_t>(letters_.size()), static_cast<uint32_t>(number),
                          static_cast<uint32_t>(at), gap, false});
      }
      letters_ += static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
      gap = Gap::underscore;
      spaced = false;
    } else if (text.substr(at).starts_with("\\n") || text.substr(at).starts_with("\\t")) {
      ++at;  // As in JSON, or a Python repr.
      gap = Gap::punctuation;
    } else if (c != '_') {
      const bool is_margin =
          c == '|' || c == '>' || std::ispunct(static_cast<unsigned char>(c)) == 0;
      if (is_margin) spaced = true;
      if (!is_margin) gap = Gap::punctuation;
    }
    in_word = is_word_byte(c);
  }
  gap = std::max(gap, Gap::line_break);
}

std::string_view PastedText::letters_from(size_t index) const {
  return index < size() ? std::string_view(letters_).substr(words_[index].start) : "";
}

std::string_view PastedText::word(size_t index) const {
  const std::string_view rest = letters_from(index);
  return rest.substr(0, rest.size() - letters_from(index + 1).size());
}

std::optional<size_t> PastedText::spells(size_t index, std::string_view letters) const {
  if (index >= size() || !letters_from(index).starts_with(letters)) return std::nullopt;
  const size_t end = words_[index].start + letters.size();
  while (index < size() && words_[index].start < end) ++index;
  return (index < size() ? words_[index].start : letters_.size()) == end ? std::optional(index)
                                                                         : std::nullopt;
}

bool PastedText::continues_name(size_t index) const {
  return index < size() && words_[index].gap == Gap::underscore;
}

std::string_view PastedText::before(size_t index) const {
  return line(words_[index].line).substr(0, words_[index].column);
}

std::string_view PastedText::after(size_t index) const {
  return line(words_[index].line).substr(words_[index].column + word(index).size());
}

std::string_view PastedText::line(size_t number) const {
  if (number >= line_starts_.size()) return {};
  const size_t end =
      number + 1 < line_starts_.size() ? line_starts_[number + 1] - 1 : plain_.size();
  return std::string_view(plain_).substr(line_starts_[number], end - line_starts_[number]);
}

}  // namespace gpuinfo
