#include "commands/kernel/compiler_options.hpp"

namespace gpuinfo {

Strings split_compiler_options(std::string_view text) {
  Strings words = {""}, options;
  char quote = '\0';
  for (const char letter : text) {
    if (letter == quote || (quote == '\0' && (letter == '"' || letter == '\''))) {
      quote = quote == '\0' ? letter : '\0';
    } else if (quote == '\0' && std::isspace(static_cast<unsigned char>(letter)) != 0) {
      words.emplace_back();
    } else {
      words.back() += letter;
    }
  }
  std::erase(words, "");
  for (const std::string& word : words) {
    if (!options.empty() && !word.starts_with('-')) {
      options.back() += (options.back().size() == 2 ? "" : "=") + word;
    } else {
      options.push_back(word);
    }
  }
  return options;
}

Strings include_folders_in(std::string_view text) {
  Strings folders;
  for (const std::string& option : split_compiler_options(text)) {
    for (const std::string_view start : {"--include-path=", "-I=", "-I"}) {
      if (!option.starts_with(start)) continue;
      folders.push_back(option.substr(start.size()));
      break;
    }
  }
  return folders;
}

}  // namespace gpuinfo
