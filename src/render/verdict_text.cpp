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
  if (contains(line.opening, "expectation-failed") && line.sentence.starts_with("Expected "))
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

/// A sentence ends with what was found, so words go from its middle: numbers and names last.
void drop_middle(VerdictLine& line) {
  Strings words = split(line.sentence, " ");
  const auto has_digit = [&words](size_t i) {
    return words[i].find_first_of("0123456789") != std::string::npos;
  };
  const auto is_fact = [&](size_t i) {
    return has_digit(i) || words[i].find_first_of("._") != std::string::npos || has_digit(i - 1) ||
           words[i] == "not" || words[i] == "no" || words[i] == "cannot";
  };
  const auto joined = [&words] {
    std::string text;
    for (size_t i = 0; i < words.size(); ++i)
      text += !words[i].empty()      ? (i > 0 ? " " : "") + words[i]
              : words[i - 1].empty() ? ""
                                     : " ...";
    return text;
  };
  // However long it was, no more than this can stay.
  if (words.size() > kLongestVerdictLine)
    words.erase(words.begin() + 2, words.end() - kLongestVerdictLine / 2);
  for (const bool spare_facts : {true, false}) {
    for (size_t i = 1; i + 2 < words.size() && !line.fits(); ++i) {
      if (spare_facts && is_fact(i)) continue;
      words[i].clear();
      line.sentence = joined();
    }
  }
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
                          drop_consequence, drop_filler, abbreviate_limits, drop_middle}) {
    if (!line.fits()) step(line);
  }
  const std::string text = line.opening + line.sentence;
  if (line.fits()) return text + "\n";
  size_t end = kLongestVerdictLine - 3;
  while ((text[end] & 0xC0) == 0x80) --end;  // Not in the middle of a character.
  return text.substr(0, end) + "...\n";
}

}  // namespace gpuinfo
