#include "cli/suggestion.hpp"

#include <algorithm>

#include "cli/help_formatter.hpp"

namespace gpuinfo {
namespace {

std::optional<std::string> probably_meant(const CLI::App& command, const std::string& word) {
  if (!command.get_parent() && (word == "ps" || word == "watch" || word == "smi")) return "top";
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
