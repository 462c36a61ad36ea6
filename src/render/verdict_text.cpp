#include <algorithm>
#include <array>

#include "render/formats.hpp"
#include "render/sections.hpp"

namespace gpuinfo {
namespace {

constexpr size_t kLongestVerdictLine = 79;

/// "FAIL: ecc-errors on device 3 (1 of 2): " and the sentence after it.
struct VerdictLine {
  std::string opening, sentence;

  size_t size() const { return opening.size() + sentence.size(); }
  bool fits() const { return size() <= kLongestVerdictLine; }
};

void drop_count(VerdictLine& line) {
  if (const size_t at = line.opening.rfind(" (1 of "); at != std::string::npos)
    line.opening.replace(at, std::string::npos, ": ");
}

/// Drops clauses from the end, except a clause that says what was not tested.
void drop_later_clauses(VerdictLine& line) {
  for (size_t end = line.sentence.size(); !line.fits();) {
    const size_t at = line.sentence.rfind("; ", end - 1);
    if (at == std::string::npos || at == 0) return;
    const std::string clause = line.sentence.substr(at, end - at);
    const size_t kept =
        !contains(clause, " tested") ? 0 : std::min(clause.find(", because"), clause.size());
    line.sentence.erase(at + kept, clause.size() - kept);
    end = at;
  }
}

/// Drops the devices from the opening, if the sentence names them too.
void drop_repeated_place(VerdictLine& line) {
  const size_t at = line.opening.find(" on device");
  if (at == std::string::npos) return;
  const Strings words = split(line.opening.substr(at), " :");
  if (std::ranges::any_of(words, [&line](const std::string& word) {
        return all_digits(word) && !contains(line.sentence + " ", "device " + word + " ");
      }))
    return;
  line.opening.replace(at, std::string::npos, ": ");
  for (const std::string& word : words) {
    if (all_digits(word)) line.sentence = replace_all(line.sentence, " device " + word, " " + word);
  }
}

/// The finding's id already says that initialisation failed, so the cause is worth more.
void drop_restated_id(VerdictLine& line) {
  constexpr std::string_view kRestated = "The kernel driver could not initialise the GPU: ";
  if (contains(line.opening, "gpu-init-failed") && line.sentence.starts_with(kRestated))
    line.sentence.erase(0, kRestated.size());
}

void drop_filler(VerdictLine& line) {
  for (const std::string_view start :
       {"The GPU's ", "The GPU is ", "The GPU ", "The ", "A ", "An "}) {
    if (line.sentence.starts_with(start)) line.sentence.erase(0, start.size());
  }
  for (const char* words : {" the GPU's ", " the ", " a ", " an "}) {
    if (!line.fits()) line.sentence = replace_all(line.sentence, words, " ");
  }
}

void abbreviate_limits(VerdictLine& line) {
  // Without "Expected", anything but a formula would read as what was found.
  if (contains(line.opening, "expectation-failed") && line.sentence.starts_with("Expected ") &&
      (contains(line.sentence, " of at least ") || contains(line.sentence, " of at most ")))
    line.sentence.erase(0, line.sentence.find(' ') + 1);
  const std::pair<const char*, const char*> short_forms[] = {
      {" of at least ", " >= "}, {" of at most ", " <= "}, {"_per_second", "/s"}};
  for (const auto& [from, to] : short_forms) line.sentence = replace_all(line.sentence, from, to);
}

void drop_folders(VerdictLine& line) {
  Strings words = split(line.sentence, " ");
  for (std::string& word : words) {
    if (word.starts_with('/') && !word.ends_with('/')) word.erase(0, word.rfind('/') + 1);
  }
  line.sentence = join(words, " ");
}

/// Of "A, so B", keeps the fact A.
void drop_consequence(VerdictLine& line) {
  if (const size_t at = line.sentence.find(", so "); at != std::string::npos)
    line.sentence.erase(at, line.sentence.find("; ", at) - at);
}

bool starts_with_negation(std::string_view text) {
  const std::string_view word = text.substr(0, text.find_first_of(" ,;:"));
  constexpr std::string_view kNegations[] = {"not", "no", "never", "none", "nothing", "neither"};
  return std::ranges::count(kNegations, word) > 0;
}

/// The start of a text that is longer than `room`, in whole words and with "..." after it.
std::string start_of(const std::string& text, size_t room) {
  constexpr size_t kLongestWord = 24;
  const size_t limit = room - 3;
  size_t end = text.rfind(' ', limit);
  if (end == std::string::npos || limit - end > kLongestWord) {
    end = limit;
    while ((text[end] & 0xC0) == 0x80) --end;  // Not in the middle of a character.
    return text.substr(0, end) + "...";
  }
  // "The driver can use" would suggest the opposite of "The driver can use no GPU".
  if (const size_t before = text.rfind(' ', end - 1);
      before != std::string::npos && starts_with_negation(text.substr(end + 1)))
    end = before;
  if (const size_t open = text.rfind(" (", end); open < end && text.find(')', open) > end)
    end = open;
  return text.substr(0, text.find_last_not_of(" ,;:.", end) + 1) + "...";
}

/// Words that go from the middle of a sentence change its meaning, so only its end is cut off.
std::string cut_to_fit(const VerdictLine& line) {
  constexpr size_t kShortestStart = 12;
  const std::string text = line.opening + line.sentence;
  // A later clause is still here only if it says what was not tested.
  const size_t at = line.sentence.rfind("; ");
  const std::string untested = at == std::string::npos ? "" : line.sentence.substr(at);
  if (line.opening.size() + kShortestStart + untested.size() > kLongestVerdictLine)
    return start_of(text, kLongestVerdictLine);
  return start_of(text, kLongestVerdictLine - untested.size()) + untested;
}

}  // namespace

std::string verdict_word(Verdict verdict) {
  return std::array{"PASS", "WARN", "FAIL", "UNTESTED"}.at(static_cast<size_t>(verdict));
}

Cell verdict_cell(Verdict verdict) {
  constexpr std::array kTones = {Tone::good, Tone::warning, Tone::bad, Tone::warning};
  return {verdict_word(verdict) + ":", kTones.at(static_cast<size_t>(verdict))};
}

std::string render_line(const Report& report) {
  const std::string summary = printable(report.summary());
  const size_t colon = summary.find(": "), start = colon == std::string::npos ? 0 : colon + 2;
  VerdictLine line{verdict_word(report.verdict()) + ": " + summary.substr(0, start),
                   summary.substr(start)};
  for (const auto step : {drop_later_clauses, drop_count, drop_repeated_place, drop_folders,
                          drop_consequence, drop_restated_id, drop_filler, abbreviate_limits}) {
    if (!line.fits()) step(line);
  }
  return (line.fits() ? line.opening + line.sentence : cut_to_fit(line)) + "\n";
}

}  // namespace gpuinfo
