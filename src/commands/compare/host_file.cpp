#include "commands/compare/host_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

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

bool is_host_column(const std::string& title) {
  constexpr std::array kTitles = {"host", "hosts",    "hostname", "hostnames", "name",
                                  "node", "nodelist", "nodename", "nodes"};
  return std::ranges::count(kTitles, lowercase(title.substr(0, title.find(':')))) > 0;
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
    const std::string line(trim(replace_all(text.substr(0, text.find('#')), "\u00a0", " ")));
    if (line.starts_with(';') || line == "---" || take_section(line) || in_variables_) return;
    Strings words = host_words(line);
    if (words.empty()) return;
    if (std::exchange(first_line_, false) && take_header(words)) return;
    if (column_) {
      if (*column_ >= words.size()) throw UsageError("it lacks the column of the hosts");
      return add_word(words[*column_]);
    }
    if (lowercase(words[0]).starts_with("nodename=")) {
      // Its commas have been split at, so the list runs up to the next setting.
      words[0].erase(0, words[0].find('=') + 1);
      if (lowercase(words[0]) == "default") return;
    }
    if (is_ip_address(words[0]) && words.size() > 1 && is_plain_name(words[1]))
      return add_with_address(words);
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

  /// Ansible's [group] and [group:vars].
  bool take_section(std::string_view line) {
    if (!line.starts_with('[') || !line.ends_with(']') ||
        line.find_first_of(",\"' ") != std::string_view::npos)
      return false;
    in_variables_ = line.ends_with(":vars]") || line.ends_with(":children]");
    return true;
  }

  /// A header has no digits, which tells it from hosts that are called "node" or "host".
  bool take_header(const Strings& words) {
    const auto title = std::ranges::find_if(words, is_host_column);
    if (title == words.end() || join(words, "").find_first_of("0123456789=") != std::string::npos)
      return false;
    if (words.size() > 1) column_ = title - words.begin();
    return true;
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
