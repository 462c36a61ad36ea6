#include "commands/compare/host_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>
#include <utility>

#include "base/errors.hpp"
#include "base/host_list.hpp"

namespace gpuinfo {
namespace {

bool is_ip_address(const std::string& word) {
  const bool version_4 =
      std::ranges::count(word, '.') == 3 && all_digits(replace_all(word, ".", ""));
  return version_4 || (std::ranges::count(word, ':') >= 2 &&
                       word.find_first_not_of("0123456789abcdefABCDEF:") == std::string::npos);
}

/// Every /etc/hosts has these.
bool is_local_address(const std::string& address) {
  return address.starts_with("127.") || address == "::1" || address.starts_with("ff0") ||
         address.starts_with("fe00:");
}

/// The least ambiguous title comes first, because sinfo's NODES is a count and squeue's NAME is a
/// job's.
std::optional<size_t> host_column(const Strings& titles) {
  for (const char* wanted : {"hostname", "hostnames", "nodelist", "nodename", "host", "node",
                             "hosts", "name", "nodes"}) {
    for (size_t column = 0; column < titles.size(); ++column) {
      if (std::ranges::count(split(lowercase(titles[column]), " \r:('\""), wanted) > 0)
        return column;
    }
  }
  return std::nullopt;
}

/// A cell may be empty or hold several words, unless spaces are what separates the cells.
Strings host_table_cells(std::string_view line, char separator) {
  if (separator == ' ') return split(line, " \t");
  Strings cells = {""};
  bool quoted = false, in_range = false;
  for (const char letter : line) {
    in_range = letter == '[' || (in_range && letter != ']');
    if (letter == '"') {
      quoted = !quoted;
    } else if (letter == separator && !quoted && !in_range) {
      cells.emplace_back();
    } else {
      cells.back() += letter;
    }
  }
  if (quoted) throw UsageError("a quote is not closed");
  return cells;
}

/// Splits at white space, commas and semicolons, but not within a range, and drops quotes.
Strings host_words(std::string_view line) {
  Strings words = {""};
  bool in_range = false;
  for (const char letter : line) {
    // A bracket that starts a word opens a list of names, and not a range.
    const bool of_list = letter == '[' ? words.back().empty() : letter == ']' && !in_range;
    in_range = letter == '[' ? !of_list : letter != ']' && in_range;
    if (!in_range && (of_list || contains(" \t,;\"'", {&letter, 1}))) {
      if (!words.back().empty()) words.emplace_back();
    } else {
      words.back() += letter;
    }
  }
  std::erase_if(words, [](const std::string& word) { return word.empty() || word == "-"; });
  return words;
}

class HostFile {
 public:
  void add_line(std::string_view text) {
    const std::string row = replace_all(text.substr(0, text.find('#')), "\u00a0", " ");
    const std::string line(trim(row));
    const bool comment = line.starts_with(';') && separator_ != ';';
    if (comment || line == "---" || take_section(line) || in_variables_) return;
    Strings words = host_words(line);
    if (words.empty()) return;
    if (column_) return add_row(row);
    if (std::exchange(first_line_, false) && take_header(row)) return;
    if (line.find_first_of(",;\t") != std::string::npos && take_header(row) && column_)
      throw UsageError("a table's header must be its first line");
    if (lowercase(words[0]).starts_with("nodename=")) {
      // The line is already split at commas, so the list runs up to the next setting.
      words[0].erase(0, words[0].find('=') + 1);
      if (lowercase(words[0]) == "default") return;
    }
    // Commas separate hosts, whereas spaces separate the aliases of one host.
    if (is_ip_address(words[0]) && words.size() > 1 && is_plain_name(words[1]) &&
        (words.size() == 2 || !contains(line, ",")))
      return add_with_address(words);
    if (alternates_with_slots(words)) std::erase_if(words, is_slots);
    for (const std::string& word : words) {
      // What follows a number of slots or a setting is about the host before it.
      if (is_setting(word) || (all_digits(word) && !all_digits(words[0]))) return;
      add_word(word);
    }
  }

  std::vector<Strings> hosts;

 private:
  static bool is_setting(const std::string& word) { return word.find('=') < word.find(':'); }
  static bool is_plain_name(const std::string& word) {
    return !is_ip_address(word) && !all_digits(word) && !contains(word, "=");
  }

  static bool is_slots(const std::string& word) {
    return all_digits(word) || word.starts_with("slots=");
  }

  /// "node01 8 node02 8", as LSF has it.
  static bool alternates_with_slots(const Strings& words) {
    for (size_t i = 0; i < words.size(); ++i) {
      if (is_slots(words[i]) != (i % 2 == 1)) return false;
    }
    return words.size() % 2 == 0;
  }

  /// Ansible's [group] and [group:vars].
  bool take_section(std::string_view line) {
    if (!line.starts_with('[') || !line.ends_with(']') ||
        line.find_first_of(",\"' ") != std::string_view::npos)
      return false;
    in_variables_ = line.ends_with(":vars]") || line.ends_with(":children]");
    return true;
  }

  /// A header has no digits, which tells it from hosts that are called "node" or "host".
  bool take_header(const std::string& row) {
    const std::string_view line = trim(row);
    if (line.find_first_of("0123456789=") != std::string_view::npos) return false;
    const size_t mark = line.find_first_of(",;\t");
    const char separator = mark == std::string_view::npos ? ' ' : line[mark];
    const Strings titles = host_table_cells(separator == ' ' ? line : row, separator);
    const auto column = host_column(titles);
    if (!column) return false;
    if (titles.size() > 1) column_ = column;
    separator_ = separator;
    return true;
  }

  void add_row(const std::string& row) {
    const Strings cells = host_table_cells(row, separator_);
    const Strings words = *column_ < cells.size() ? host_words(trim(cells[*column_])) : Strings();
    if (words.empty()) throw UsageError("it has nothing in the column of host names");
    for (const std::string& word : words) add_word(word);
  }

  void add_with_address(Strings words) {
    if (is_local_address(words[0])) return;
    std::swap(words[0], words[1]);
    hosts.push_back(std::move(words));
  }

  void add_word(std::string word) {
    if (is_ip_address(word)) return hosts.push_back({word});
    for (const std::string_view start : {"ssh://", "node/"}) {
      if (word.starts_with(start)) word.erase(0, start.size());
    }
    word.erase(0, word.rfind('@') + 1);
    for (std::string& name :
         expand_host_ranges(word, kMostHosts - std::min(kMostHosts, hosts.size()))) {
      // A port, or a number of slots.
      name.erase(std::min(name.find(':'), name.size()));
      const auto belongs = [](unsigned char letter) {
        return std::isalnum(letter) || letter == '-' || letter == '_' || letter == '.';
      };
      if (name.empty() || !std::ranges::all_of(name, belongs))
        throw UsageError(fmt::format("'{}' is not the name of a host", word.substr(0, 80)));
      hosts.push_back({std::move(name)});
    }
  }

  bool first_line_ = true, in_variables_ = false;
  std::optional<size_t> column_;
  char separator_ = ' ';
};

}  // namespace

std::vector<Strings> parse_host_file(const std::string& text) {
  HostFile file;
  std::istringstream lines(text);
  size_t number = 1;
  try {
    for (std::string line; std::getline(lines, line); ++number) file.add_line(line);
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("line {}: {}", number, error.what()));
  }
  if (file.hosts.empty()) throw UsageError("it names no host");
  return std::move(file.hosts);
}

}  // namespace gpuinfo
