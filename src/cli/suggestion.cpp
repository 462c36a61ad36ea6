#include "cli/suggestion.hpp"

#include <numeric>

#include "cli/help_formatter.hpp"

namespace gpuinfo {
namespace {

size_t edit_distance(const std::string& a, const std::string& b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i)
      diagonal = std::exchange(
          row[i], std::min({row[i] + 1, row[i - 1] + 1, diagonal + (letter == b[i - 1] ? 0 : 1)}));
  }
  return row.back();
}

std::optional<std::string> probably_meant(const CLI::App& command, const std::string& word) {
  if (all_digits(word))
    return command.get_name() == "stress" ? "--duration " + word + " or -d " + word : "-d " + word;
  if ((word.starts_with("-D") || word.starts_with("-I")) &&
      command.get_option_no_throw("--options"))
    return "--options '" + word + " ...'";
  Strings known;
  for (const CLI::App* child : command.get_subcommands([](const CLI::App*) { return true; })) {
    const auto named = [&word](const CLI::App* inner) { return inner->get_name() == word; };
    if (word.starts_with("--") ? child->get_option_no_throw(word) != nullptr
                               : !child->get_subcommands(named).empty())
      return child->get_name() + " " + word;
    known.push_back(child->get_name());
  }
  for (const CLI::App* scope = &command; scope; scope = scope->get_parent()) {
    for (const CLI::Option* option : scope->get_options()) known.push_back(option->get_name());
  }
  const auto distance = [&word](const std::string& name) { return edit_distance(word, name); };
  const auto nearest = std::ranges::min_element(known, {}, distance);
  return distance(*nearest) <= 2 && *nearest != word ? std::optional(*nearest) : std::nullopt;
}

}  // namespace

std::string explain_unexpected(const CLI::App& command, const std::string& word) {
  const auto meant = probably_meant(command, word);
  return "'" + word + "' is not expected here; " +
         (meant ? "did you mean " + *meant + "?" : "see: " + command_path(command) + " --help");
}

}  // namespace gpuinfo
