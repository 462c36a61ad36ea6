#include "commands/snapshot_privacy.hpp"

#include <algorithm>

#include "base/json_walk.hpp"
#include "snapshot/snapshot.hpp"

namespace gpuinfo {
namespace {

/// One file or folder name, with any of these words in it replaced.
std::string without_words(std::string name, const Strings& words) {
  const auto in_word = [&name](size_t at) {
    return at < name.size() && std::isalnum(static_cast<unsigned char>(name[at]));
  };
  for (const std::string& word : words) {
    for (size_t at = name.find(word); at != std::string::npos; at = name.find(word, at + 1)) {
      if (!in_word(at - 1) && !in_word(at + word.size())) name.replace(at, word.size(), "USER");
    }
  }
  return name;
}

std::string without_users(std::string text, const Strings& user_names) {
  const auto holds_homes = [](const std::string& folder) {
    constexpr std::array kFolders = {"home", "homes", "user", "users"};
    return std::ranges::count(kFolders, lowercase(folder)) > 0;
  };
  bool is_home = false;
  for (size_t slash = text.find('/'); slash != std::string::npos;
       slash = text.find('/', slash + 1)) {
    const size_t end = std::min(text.find_first_of("/:;,'\"() \t\r\n", slash + 1), text.size());
    const std::string name = text.substr(slash + 1, end - slash - 1);
    if (name.empty()) continue;
    const bool continues = end < text.size() && text[end] == '/';
    if (!holds_homes(name))
      text.replace(slash + 1, name.size(), is_home ? "USER" : without_words(name, user_names));
    is_home = continues && holds_homes(name);
  }
  return text;
}

void remove_users(Json& json, const Strings& user_names) {
  if (json.is_string()) json = without_users(json.get<std::string>(), user_names);
  if (!json.is_structured()) return;
  for (Json& member : json) remove_users(member, user_names);
}

/// Removes the users of GPU processes, also from the reasons of tests skipped because of them.
void remove_process_owners(Json& saved) {
  std::string tests = dump(saved["tests"]);
  const auto within_json = [](const GpuProcess& process) {
    const std::string quoted = dump(process.describe());
    return quoted.substr(1, quoted.size() - 2);
  };
  for_each_with("compute_processes", saved["snapshot"], [&](Json& sensors) {
    if (!sensors["processes"].contains("value")) return;
    for (Json& process : sensors["processes"]["value"]["seen"]) {
      if (process["user"].is_null()) continue;
      const std::string named = within_json(process);
      process["user"] = "USER";
      tests = replace_all(tests, named, within_json(process));
    }
  });
  saved["tests"] = Json::parse(tests);
}

}  // namespace

void remove_user_names(Json& json, const Strings& user_names) {
  // A user's own group has the user's name.
  for (Json& node : json["snapshot"]["nodes"]) {
    if (std::ranges::count(user_names, node["group"].get<std::string>()) > 0)
      node["group"] = "USER";
  }
  remove_process_owners(json);
  remove_users(json, user_names);
}

}  // namespace gpuinfo
