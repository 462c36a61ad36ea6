// What a command's file needs to describe its options and its action.
#pragma once

#include <CLI/CLI.hpp>
#include <functional>

#include "base/errors.hpp"
#include "commands/run_options.hpp"
#include "commands/stream.hpp"

namespace gpuinfo {

/// A file to make from the report.
struct Attachment {
  std::string path;
  std::function<std::string(const Report&)> render;
};

/// What the command line asked for. A command sets `action`, or `text` if it makes no report.
struct Invocation {
  RunOptions request;
  View view;
  std::function<Report()> action;
  std::function<std::string()> text;
  std::vector<Attachment> attachments;
  Stream stream;                       ///< Ready when `action` is called.
  bool untouched_environment = false;  ///< Drivers must get the same environment as an application.
  /// Set if `action` only reads this file. Its report is shown unchanged, and the exit code is 0.
  std::optional<std::string> saved_report;
};

struct Example {
  std::string command, purpose;
};

CLI::App& add_command(CLI::App& parent, const std::string& name, const std::string& description,
                      const std::vector<Example>& examples);
std::string examples_footer(const std::vector<Example>& examples);

/// An option whose text goes through `take`, which throws UsageError for what it cannot use.
CLI::Option* add_parsed(CLI::App& app, const std::string& names, const std::string& placeholder,
                        const std::string& help,
                        const std::function<void(const std::string&)>& take);
/// The same for an option that may be repeated and, unless `separator` is 0, may hold a list.
CLI::Option* add_repeated(CLI::App& app, const std::string& names, const std::string& placeholder,
                          const std::string& help,
                          const std::function<void(const std::string&)>& take,
                          char separator = ',');

/// A size of at least 1 MiB: a bare `512` is most likely missing its unit.
MemorySize parse_test_size(const std::string& text);

template <typename T>
T parse_count(const std::string& text, T least, T most) {
  if (const auto value = parse_integer<T>(trim(text)); value && *value >= least && *value <= most)
    return *value;
  throw UsageError("'" + text + "' is not a whole number from " + std::to_string(least) + " to " +
                   std::to_string(most));
}

template <NamedEnum E>
std::string choices_of() {
  Strings names;
  for (const E value : all_values<E>()) names.push_back(name_of(value));
  return join(names, "|");
}

template <NamedEnum E>
E parse_choice(const std::string& text) {
  if (const auto value = enum_named<E>(lowercase(trim(text)))) return *value;
  throw UsageError("'" + text + "' is not one of " + replace_all(choices_of<E>(), "|", ", "));
}

template <NamedEnum E>
CLI::Option* add_choice(CLI::App& app, const std::string& names, E& target,
                        const std::string& help) {
  return add_parsed(app, names, choices_of<E>(), help,
                    [&target](const std::string& text) { target = parse_choice<E>(text); });
}

// Options that two commands have.
void add_since(CLI::App& command, double& seconds);
void add_tolerance(CLI::App& command, double& share);

void add_list_command(CLI::App& app, Invocation& invocation);
void add_show_command(CLI::App& app, Invocation& invocation);
void add_top_command(CLI::App& app, Invocation& invocation);
void add_pick_command(CLI::App& app, Invocation& invocation);
void add_topology_command(CLI::App& app, Invocation& invocation);
void add_doctor_command(CLI::App& app, Invocation& invocation);
void add_kernel_command(CLI::App& app, Invocation& invocation);
void add_maps_command(CLI::App& app, Invocation& invocation);
void add_limits_command(CLI::App& app, Invocation& invocation);
void add_stress_command(CLI::App& app, Invocation& invocation);
void add_bench_command(CLI::App& app, Invocation& invocation);
void add_check_command(CLI::App& app, Invocation& invocation);
void add_compare_command(CLI::App& app, Invocation& invocation);
void add_report_command(CLI::App& app, Invocation& invocation);
void add_schema_command(CLI::App& app, Invocation& invocation);

}  // namespace gpuinfo
