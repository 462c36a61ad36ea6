#include "commands/check/config_file.hpp"

#include <fmt/format.h>

#include "base/errors.hpp"
#include "base/units.hpp"
#include "commands/check/config_syntax.hpp"
#include "host/input_file.hpp"

namespace gpuinfo {
namespace {

CLI::Option* option_for(CLI::App& command, const std::string& key) {
  const size_t dot = key.find('.');
  const std::string table = dot == std::string::npos ? "default" : key.substr(0, dot),
                    name = replace_all(key.substr(dot + 1), "_", "-");
  const bool placed = table == command.get_name() || lowercase(table) == "default";
  if (!placed || name == "config" || name == "help" || name == "version") return nullptr;
  CLI::Option* option = command.get_option_no_throw("--" + name);
  return option ? option : command.get_parent()->get_option_no_throw("--" + name);
}

void apply_entries(CLI::App& command, const std::vector<ConfigEntry>& entries) {
  std::set<CLI::Option*> from_file;
  for (const auto& [key, values, line] : entries) {
    CLI::Option* option = option_for(command, key);
    if (!option) throw UsageError(fmt::format("line {}: unknown key '{}'", line, key));
    // The command line takes precedence, but a hook's --fail-on must add to the site's list.
    if (!option->empty() && !from_file.contains(option) && option->get_name() != "--fail-on")
      continue;
    const bool repeatable = option->get_multi_option_policy() == CLI::MultiOptionPolicy::TakeAll;
    if (!repeatable && (values.size() != 1 || !option->empty()))
      throw UsageError(fmt::format("line {}: '{}' takes one value", line, key));
    if (values.empty() || (repeatable && values == Strings{""})) continue;
    option->add_result(values);
    from_file.insert(option);
  }
  for (CLI::Option* option : from_file) option->run_callback();
}

}  // namespace

void apply_config_file(CLI::App& command, const std::string& path) {
  const std::string text = read_input(path, kMiB);
  try {
    apply_entries(command, parse_config(text));
  } catch (const std::runtime_error& error) {
    throw UsageError("in '" + path + "': " + error.what());
  }
}

}  // namespace gpuinfo
