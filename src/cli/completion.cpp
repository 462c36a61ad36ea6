#include "cli/completion.hpp"

#include "commands/list/device_fields.hpp"
#include "commands/stress/run.hpp"
#include "inventory/collect.hpp"
#include "report/finding_catalog.hpp"
#include "report/test_descriptors.hpp"

namespace gpuinfo {
namespace {

std::vector<const CLI::Option*> options_in_scope(const CLI::App* command) {
  std::vector<const CLI::Option*> options;
  for (; command; command = command->get_parent())
    std::ranges::copy(command->get_options(), std::back_inserter(options));
  return options;
}

const CLI::Option* option_with_value(const CLI::App* command, const std::string& word) {
  for (const CLI::Option* option : options_in_scope(command)) {
    if (word.starts_with('-') && option->check_name(word) && option->get_expected_min() > 0)
      return option;
  }
  return nullptr;
}

Strings device_selectors() {
  Strings lines = {"all", "gpu", "cpu"};
  // Tab must not hang on a driver, so any driver that takes over a second is left out.
  for (const PhysicalDevice& known :
       take_snapshot({.timeout_seconds = 1, .deadline = after(1)}, {}).devices) {
    const std::string description = "\t" + printable(known.device.name);
    lines.push_back(std::to_string(known.device.index) + description);
    for (const ApiEntry& entry : known.device.apis) lines.push_back(entry.id + description);
  }
  return lines;
}

Strings threshold_names() {
  Strings names;
  for (const TestDescriptor& test : test_descriptors()) {
    if (!test.family->has_thresholds) continue;
    for (const std::string& metric : test.metric_names())
      names.push_back(std::string(test.test) + "." + metric + "=");
  }
  return names;
}

Strings values_of(const CLI::Option& option) {
  if (option.check_name("--device")) return device_selectors();
  if (option.check_name("--fields")) return device_field_names();
  if (option.check_name("--phase")) return stress_phase_names();
  if (option.check_name("--min") || option.check_name("--max")) return threshold_names();
  if (option.check_name("--window")) return {"3", "5", "7", "9", "11", "13", "15"};
  if (contains(option.get_type_name(), "|")) return split(option.get_type_name(), "|");
  Strings ids;
  if (option.check_name("--fail-on")) {
    for (const Action action : all_values<Action>()) {
      if (action != Action::none) ids.push_back(name_of(action));
    }
  } else if (!option.check_name("--explain") && !option.check_name("--ignore")) {
    return ids;
  }
  for (const FindingKind& kind : finding_kinds()) ids.emplace_back(kind.name);
  return ids;
}

Strings words_for(const CLI::App* command, bool options) {
  Strings lines;
  for (const CLI::App* child :
       command->get_subcommands([options](const CLI::App*) { return !options; }))
    lines.push_back(child->get_name() + "\t" + child->get_description());
  if (!lines.empty()) return lines;
  for (const CLI::Option* option : options_in_scope(command)) {
    for (const std::string& name : option->get_lnames())
      lines.push_back("--" + name + "\t" + option->get_description());
  }
  return lines;
}

}  // namespace

std::string complete(const CLI::App& app, const Strings& words) {
  const CLI::App* command = &app;
  const CLI::Option* pending = nullptr;
  for (size_t i = 0; i + 1 < words.size(); ++i) {
    const auto named = command->get_subcommands(
        [&](const CLI::App* child) { return !pending && child->get_name() == words[i]; });
    if (!named.empty()) command = named.front();
    pending = pending ? nullptr : option_with_value(command, words[i]);
  }
  const std::string typed = words.empty() ? "" : words.back();
  if (!pending && contains(typed, "="))
    pending = option_with_value(command, typed.substr(0, typed.find('=')));
  const bool takes_files =
      !command->get_options([](const CLI::Option* option) { return !option->nonpositional(); })
           .empty();
  if (pending ? pending->get_type_name() == "FILE" : takes_files && !typed.starts_with('-'))
    return ":file\n";

  const std::string before = pending ? typed.substr(0, typed.find_last_of("=,") + 1) : "";
  std::string text;
  for (const std::string& line :
       pending ? values_of(*pending) : words_for(command, typed.starts_with('-'))) {
    if ((before + line).starts_with(typed) && !contains("\n" + text, "\n" + before + line + "\n"))
      text += before + line + "\n";
  }
  return text;
}

}  // namespace gpuinfo
