#include "commands/command.hpp"

namespace gpuinfo {
namespace {

/// Puts the option's name in front of an error about its value.
void take_value(const std::string& names, const std::function<void(const std::string&)>& take,
                const std::string& text) {
  try {
    take(text);
  } catch (const UsageError& error) {
    throw UsageError(split(names, ",").back() + ": " + error.what());
  }
}

}  // namespace

MemorySize parse_test_size(const std::string& text) {
  const MemorySize size = parse_size(text);
  if (!size.share && size.bytes < kMiB)
    throw UsageError("'" + text + "' is less than 1M; try 512M, 2GiB or 80%");
  return size;
}

std::string examples_footer(const std::vector<Example>& examples) {
  std::string footer = "Examples:";
  for (const Example& example : examples)
    footer += "\n  " + example.command + "\n      " + example.purpose;
  return footer;
}

CLI::App& add_command(CLI::App& parent, const std::string& name, const std::string& description,
                      const std::vector<Example>& examples) {
  return *parent.add_subcommand(name, description)
              ->footer(examples_footer(examples))
              ->fallthrough();
}

CLI::Option* add_parsed(CLI::App& app, const std::string& names, const std::string& placeholder,
                        const std::string& help,
                        const std::function<void(const std::string&)>& take) {
  return app
      .add_option_function<std::string>(
          names, [names, take](const std::string& text) { take_value(names, take, text); }, help)
      ->type_name(placeholder)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
}

CLI::Option* add_repeated(CLI::App& app, const std::string& names, const std::string& placeholder,
                          const std::string& help,
                          const std::function<void(const std::string&)>& take, char separator) {
  const auto take_all = [names, take, separator](const CLI::results_t& values) {
    for (const std::string& value : values) {
      const Strings pieces = split(value, std::string(1, separator));
      for (const std::string& piece : pieces.empty() ? Strings{""} : pieces)
        take_value(names, take, piece);
    }
    return true;
  };
  return app.add_option(names, take_all, help)
      ->type_name(placeholder)
      ->expected(1)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

void add_since(CLI::App& command, double& seconds) {
  add_parsed(command, "--since", "DURATION",
             "Report faults in the kernel log that are older than this as info only (default 24h)",
             [&seconds](const std::string& text) { seconds = parse_duration(text); });
}

void add_tolerance(CLI::App& command, double& share) {
  add_parsed(
      command, "--tolerance", "PERCENT",
      "How much worse a measurement may be before it is reported, on top of its own noise (default "
      "10%)",
      [&share](const std::string& text) {
        std::string_view rest = trim(text);
        const auto number = take_number(rest);
        // A bare 0.1 could mean 10% as well as 0.1%.
        if (!number || (trim(rest) != "%" && (!rest.empty() || (*number > 0 && *number < 1))))
          throw UsageError("'" + text + "' is not a percentage such as 10%");
        share = *number / 100;
      });
}

}  // namespace gpuinfo
